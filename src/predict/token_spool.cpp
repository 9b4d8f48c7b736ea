#include "predict/token_spool.h"
#include "base/disks.h"
#include "tightfit/errors.h"

namespace tightfit {

// A batch is stored as its count of numbers, and then each row's length, second segment, truncation flag and ids.
void TokenSpool::append(std::span<const Encoding> rows) {
  if (has_given_up_) return;
  std::vector<int32_t> numbers;
  for (const Encoding& row : rows) {
    numbers.insert(numbers.end(), {static_cast<int32_t>(row.ids.size()), row.second_segment, row.truncated ? 1 : 0});
    numbers.insert(numbers.end(), row.ids.begin(), row.ids.end());
  }
  const uint64_t count = numbers.size();
  try {
    if (!file_) file_.emplace();
    file_->append(std::as_bytes(std::span(&count, 1)));
    file_->append(std::as_bytes(std::span(numbers)));
    has_given_up_ = Disk(file_->folder()).is_memory;
  } catch (const InputError&) {
    has_given_up_ = true;
  }
  if (has_given_up_) file_.reset();
}

void TokenSpool::replay(const std::function<void(std::span<const Encoding>)>& visit) const {
  for (uint64_t offset = 0, count = 0; file_ && offset < file_->size();
       offset += sizeof count + count * sizeof(int32_t)) {
    file_->read_at(offset, std::as_writable_bytes(std::span(&count, 1)));
    std::vector<int32_t> numbers(count);
    file_->read_at(offset + sizeof count, std::as_writable_bytes(std::span(numbers)));
    std::vector<Encoding> rows;
    for (auto row = numbers.begin(); row != numbers.end(); row += 3 + row[0])
      rows.push_back({{row + 3, row + 3 + row[0]}, row[1], row[2] != 0});
    visit(rows);
  }
}

}  // namespace tightfit
