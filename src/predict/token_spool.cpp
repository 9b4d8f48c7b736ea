#include "predict/token_spool.h"
#include "base/disks.h"
#include "tightfit/errors.h"

namespace tightfit {

// A batch is stored as its count of numbers, and then its rows. A row is its counts of places and of sequences, those
// places, and each sequence's length, second segment, truncation flag and ids.
void TokenSpool::append(std::span<const EncodedRow> rows) {
  if (has_given_up_) return;
  std::vector<int32_t> numbers;
  for (const EncodedRow& row : rows) {
    numbers.insert(numbers.end(),
                   {static_cast<int32_t>(row.places.size()), static_cast<int32_t>(row.sequences.size())});
    numbers.insert(numbers.end(), row.places.begin(), row.places.end());
    for (const Encoding& one : row.sequences) {
      numbers.insert(numbers.end(), {static_cast<int32_t>(one.ids.size()), one.second_segment, one.truncated ? 1 : 0});
      numbers.insert(numbers.end(), one.ids.begin(), one.ids.end());
    }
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

void TokenSpool::replay(const std::function<void(std::span<const EncodedRow>)>& visit) const {
  for (uint64_t offset = 0, count = 0; file_ && offset < file_->size();
       offset += sizeof count + count * sizeof(int32_t)) {
    file_->read_at(offset, std::as_writable_bytes(std::span(&count, 1)));
    std::vector<int32_t> numbers(count);
    file_->read_at(offset + sizeof count, std::as_writable_bytes(std::span(numbers)));
    std::vector<EncodedRow> rows;
    for (auto next = numbers.begin(); next != numbers.end();) {
      EncodedRow& row = rows.emplace_back();
      row.sequences.resize(next[1]);
      row.places.assign(next + 2, next + 2 + next[0]);
      next += 2 + next[0];
      for (Encoding& one : row.sequences) {
        one = {{next + 3, next + 3 + next[0]}, next[1], next[2] != 0};
        next += 3 + next[0];
      }
    }
    visit(rows);
  }
}

}  // namespace tightfit
