#include "data/tokens/token_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include <numeric>
#include "base/disks.h"
#include "base/sizes.h"
#include "data/tokens/row_keys.h"

namespace tightfit {
namespace {

constexpr size_t kBlockHalves = TokenStore::kBlockBytes / sizeof(uint16_t);
constexpr size_t kNoticeableBytes = 32 * kMebibyte;

}  // namespace

TokenStore::TokenStore(int64_t vocabulary_size, std::shared_ptr<ScratchFile> file)
    : vocabulary_size_(vocabulary_size), scratch_(std::move(file)) {}

TokenStore::TokenStore(int64_t vocabulary_size, std::shared_ptr<const InputFile> file, Index index)
    : vocabulary_size_(vocabulary_size), index_(std::move(index)), finished_(std::move(file)) {}

void TokenStore::append_row(std::span<const Encoding> sequences) {
  std::vector<uint32_t>& ends = index_.row_ends;
  const bool lists_ends = !ends.empty() || sequences.size() != 1;
  if (lists_ends && ends.empty()) {
    ends.resize(this->sequences());
    std::iota(ends.begin(), ends.end(), 1);
  }
  const int64_t start = tokens();
  for (const Encoding& sequence : sequences) append_sequence(sequence);
  if (lists_ends) ends.push_back(static_cast<uint32_t>(this->sequences()));
  if (lists_ends) index_.longest_joined_row = std::max(index_.longest_joined_row, tokens() - start);
  index_.truncated_rows += std::ranges::any_of(sequences, &Encoding::truncated) ? 1 : 0;
}

void TokenStore::append_sequence(const Encoding& row) {
  if (halves_per_token() == 1) {
    waiting_.insert(waiting_.end(), row.ids.begin(), row.ids.end());
  } else {
    for (const int32_t id : row.ids) {
      waiting_.push_back(static_cast<uint16_t>(id));
      waiting_.push_back(static_cast<uint16_t>(static_cast<uint32_t>(id) >> 16U));
    }
  }
  if (std::vector<int32_t>& segments = index_.second_segments;
      !segments.empty() || row.second_segment != std::ssize(row.ids)) {
    segments.reserve(index_.starts.capacity());
    while (segments.size() < sequences())
      segments.push_back(static_cast<int32_t>(start_of(segments.size() + 1) - start_of(segments.size())));
    segments.push_back(row.second_segment);
  }
  index_.starts.push_back(tokens() + std::ssize(row.ids));
  index_.longest_sequence = std::max<int64_t>(index_.longest_sequence, std::ssize(row.ids));
  if (waiting_.size() >= kBlockHalves) flush();
}

void TokenStore::finish() {
  if (scratch_) flush();
  waiting_.shrink_to_fit();
  index_.starts.shrink_to_fit();
  index_.row_ends.shrink_to_fit();
  if (index_.second_segments.capacity() > index_.starts.size()) index_.second_segments.shrink_to_fit();
}

size_t TokenStore::bytes() const {
  return index_.starts.size() * sizeof(int64_t) +
         (index_.second_segments.size() + index_.row_ends.size()) * sizeof(int32_t) +
         std::min(token_bytes(), kBlockBytes);
}

std::string TokenStore::warning_of_tmpfs() const {
  if (token_bytes() < kNoticeableBytes) return "";
  const Path folder = scratch_ ? scratch_->folder() : finished_->path().parent_path();
  if (!Disk(folder).is_memory) return "";
  return fmt::format(
      "{} is kept in memory (tmpfs), so the {} of tokens there take memory beyond the budget.\nSet TIGHTFIT_CACHE to a "
      "folder on a disk.",
      folder.string(), format_bytes(token_bytes()));
}

uint64_t TokenStore::key_of(size_t row, std::span<const int32_t> ids) const {
  if (forms_ == 1) return key_of_tokens(ids);
  const auto length = static_cast<size_t>(sequence(first_sequence(row)).length);
  return std::min(key_of_tokens(ids.first(length)), key_of_tokens(ids.subspan(length)));
}

size_t TokenStore::row_of(size_t sequence) const {
  const std::vector<uint32_t>& ends = index_.row_ends;
  return ends.empty() ? sequence : static_cast<size_t>(std::ranges::upper_bound(ends, sequence) - ends.begin());
}

Sequence TokenStore::sequence(size_t number) const {
  const auto length = static_cast<int32_t>(start_of(number + 1) - start_of(number));
  return {length, index_.second_segments.empty() ? length : index_.second_segments[number]};
}

void TokenStore::read_sequences(size_t first, size_t end, std::vector<int32_t>& ids) const {
  std::array<uint16_t, 2048> block;
  const size_t last_half = static_cast<size_t>(start_of(end)) * halves_per_token();
  for (size_t half = static_cast<size_t>(start_of(first)) * halves_per_token(); half < last_half;
       half += block.size()) {
    const auto halves = std::span(block).first(std::min(block.size(), last_half - half));
    read_halves(half, halves);
    append_ids(halves, ids);
  }
}

void TokenStore::scan(const std::function<void(size_t, std::span<const int32_t>)>& visit) const {
  std::vector<uint16_t> halves;
  std::vector<int32_t> ids;
  for (size_t row = 0, end = 0; row < rows();) {
    while (end < rows() && half_at(end) - half_at(row) < kBlockHalves) ++end;
    halves.resize(half_at(end) - half_at(row));
    read_halves(half_at(row), halves);
    ids.clear();
    append_ids(halves, ids);
    for (std::span<const int32_t> rest = ids; row < end; ++row) {
      visit(row, rest.first(static_cast<size_t>(length(row))));
      rest = rest.subspan(static_cast<size_t>(length(row)));
    }
  }
}

std::vector<int32_t> TokenStore::ids_used_by(std::span<const uint32_t> rows) const {
  std::vector<bool> wanted(this->rows());
  for (const uint32_t row : rows) wanted[row] = true;
  std::vector<uint8_t> used(static_cast<size_t>(vocabulary_size_));
  scan([&wanted, marks = std::span(used)](size_t row, std::span<const int32_t> ids) {
    if (!wanted[row]) return;
    for (const int32_t id : ids) marks[static_cast<size_t>(id)] = 1;
  });
  std::vector<int32_t> ids;
  for (size_t id = 0; id < used.size(); ++id) {
    if (used[id] != 0) ids.push_back(static_cast<int32_t>(id));
  }
  return ids;
}

void TokenStore::flush() {
  if (!scratch_) scratch_ = std::make_shared<ScratchFile>();
  scratch_->append(std::as_bytes(std::span(waiting_)));
  waiting_.clear();
}

void TokenStore::read_halves(size_t first, std::span<uint16_t> out) const {
  const size_t written = half_at(rows()) - waiting_.size();
  const size_t in_file = std::min(out.size(), written - std::min(written, first));
  if (scratch_) scratch_->read_at(first * sizeof(uint16_t), std::as_writable_bytes(out.first(in_file)));
  if (finished_) finished_->read_at(first * sizeof(uint16_t), std::as_writable_bytes(out.first(in_file)));
  if (in_file == out.size()) return;
  std::ranges::copy(std::span(waiting_).subspan(first + in_file - written, out.size() - in_file),
                    out.subspan(in_file).begin());
}

void TokenStore::append_ids(std::span<const uint16_t> halves, std::vector<int32_t>& ids) const {
  if (halves_per_token() == 1) {
    ids.insert(ids.end(), halves.begin(), halves.end());
    return;
  }
  for (size_t half = 0; half < halves.size(); half += 2)
    ids.push_back(static_cast<int32_t>(halves[half] | uint32_t{halves[half + 1]} << 16U));
}

}  // namespace tightfit
