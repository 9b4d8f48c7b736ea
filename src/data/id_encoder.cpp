#include "data/id_encoder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/python_files.h"
#include "text/windows.h"

namespace tightfit {
namespace {

// Text seldom starts or ends in so many equal tokens, in so large a share of its rows.
constexpr size_t kSuspectRun = 3;
constexpr int64_t kSuspectOneIn = 10;

bool is_run(std::span<const int64_t> ids) { return std::ranges::count(ids, ids.front()) == std::ssize(ids); }

Encoding joined(std::initializer_list<std::span<const int64_t>> parts) {
  size_t length = 0;
  for (const auto part : parts) length += part.size();
  Encoding encoding = {.second_segment = static_cast<int32_t>(length)};
  encoding.ids.reserve(length);
  for (const auto part : parts) encoding.ids.insert(encoding.ids.end(), part.begin(), part.end());
  return encoding;
}

}  // namespace

IdEncoder::IdEncoder(IdSettings settings, const RowSource& source) : settings_(std::move(settings)), source_(source) {
  check_length(settings_.options.max_length, settings_.limits);
}

std::vector<Encoding> IdEncoder::encode(const RowChunk& chunk) {
  std::vector<Encoding> encodings(chunk.rows());
  for (size_t row = 0; row < chunk.rows(); ++row) encodings[row] = cut_to_length(checked_ids(chunk, row));
  return encodings;
}

std::vector<Encoding> IdEncoder::encode_in_windows(const RowChunk& chunk, size_t row) {
  std::span<const int64_t> ids = checked_ids(chunk, row);
  const auto length = static_cast<size_t>(settings_.options.max_length);
  const auto opening = ids.first(is_end(ids.front()) && length > 2 ? 1 : 0);
  ids = ids.subspan(opening.size());
  const auto closing = ids.last(!ids.empty() && is_end(ids.back()) && length > 2 ? 1 : 0);
  std::vector<Encoding> windows;
  text::for_each_window(
      ids.first(ids.size() - closing.size()), length - opening.size() - closing.size(),
      [&](std::span<const int64_t> window) { windows.push_back(joined({opening, window, closing})); });
  return windows;
}

std::span<const int64_t> IdEncoder::checked_ids(const RowChunk& chunk, size_t row) {
  ++rows_;
  const int64_t vocabulary = vocabulary_size();
  std::span<const int64_t> ids = chunk.token_ids[row];
  if (!has_mask()) ids = without_padding(ids);
  if (ids.empty()) {
    refuse("{}: holds only padding (id {}).\nRemove the row, or correct --pad-id.", source_.place(chunk, row),
           chunk.token_ids[row].front());
  }
  const auto stray = std::ranges::find_if(ids, [&](int64_t id) { return id < 0 || id >= vocabulary; });
  if (stray != ids.end()) {
    const bool may_be_padding = !has_mask() && (*stray == ids.front() || *stray == ids.back());
    refuse("{}: id {} is outside the model's vocabulary, whose ids are 0 to {}.\nUse this model's tokenizer{}.",
           source_.place(chunk, row), *stray, vocabulary - 1,
           may_be_padding ? fmt::format(", or pass --pad-id {} if that is padding", *stray) : "");
  }
  return ids;
}

std::string IdEncoder::description() const {
  if (has_mask()) return source_.description();
  const std::optional<int64_t>& pad = settings_.special.pad;
  const std::optional<int64_t>& other = settings_.special.other_pad;
  return source_.description() + (pad ? fmt::format("; runs of {}{} at either end are padding", *pad,
                                                    other ? fmt::format(" or {}", *other) : "")
                                      : "; no padding id is known, so all are kept");
}

std::vector<std::string> IdEncoder::notes() const {
  if (has_mask()) return {};
  const TableRequest& request = source_.request();
  const std::string mask = is_npy_file(request.path) ? request.flag("mask") : "";
  std::vector<std::string> notes;
  if (const std::optional<int64_t>& pad = settings_.special.pad; pad && is_end(*pad)) {
    notes.push_back(fmt::format(
        "{}: the padding id, {}, is also the model's eos or bos token, so a real one at a row's end is lost too. {}",
        request.path.string(), *pad,
        mask.empty() ? "If the lists are not padded, pass --pad-id -1; else use .npy files with --mask."
                     : fmt::format("Pass {} to keep it.", mask)));
  }
  for (const auto& [id, rows] : rows_with_runs_) {
    if (rows * kSuspectOneIn <= rows_) continue;
    notes.push_back(
        fmt::format("{}: a run of id {} is read as tokens at an end of {}. If it is padding, pass --pad-id {}{}.",
                    request.path.string(), id, counted(rows, "row"), id, mask.empty() ? "" : " or " + mask));
  }
  return notes;
}

bool IdEncoder::is_end(int64_t id) const { return std::ranges::count(settings_.special.ends, id) > 0; }

std::span<const int64_t> IdEncoder::without_padding(std::span<const int64_t> ids) {
  const auto is_pad = [&](int64_t id) { return id == settings_.special.pad || id == settings_.special.other_pad; };
  while (!ids.empty() && is_pad(ids.front())) ids = ids.subspan(1);
  while (!ids.empty() && is_pad(ids.back())) ids = ids.first(ids.size() - 1);
  if (ids.size() < kSuspectRun) return ids;
  const bool ends_in_run = is_run(ids.last(kSuspectRun));
  if (ends_in_run || is_run(ids.first(kSuspectRun))) ++rows_with_runs_[ends_in_run ? ids.back() : ids.front()];
  return ids;
}

// As a text is cut: between the special tokens that open and close it.
Encoding IdEncoder::cut_to_length(std::span<const int64_t> ids) const {
  const auto length = static_cast<size_t>(settings_.options.max_length);
  size_t head = ids.size();
  size_t tail = 0;
  if (ids.size() > length) {
    const size_t opening = is_end(ids.front()) && length > 2 ? 1 : 0;
    const size_t closing = is_end(ids.back()) && length > 2 ? 1 : 0;
    const size_t room = length - opening - closing;
    tail = closing;
    if (settings_.options.truncate == Truncate::tail) tail += room;
    if (settings_.options.truncate == Truncate::both) tail += room / 2;
    head = length - tail;
  }
  Encoding encoding = joined({ids.first(head), ids.last(tail)});
  encoding.truncated = ids.size() > length;
  return encoding;
}

}  // namespace tightfit
