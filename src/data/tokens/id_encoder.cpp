#include "data/tokens/id_encoder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/files/python_files.h"
#include "text/truncation.h"
#include "text/windows.h"

namespace tightfit {
namespace {

// Text seldom starts or ends in so many equal tokens, in so large a share of its rows.
constexpr size_t kSuspectRun = 3;
constexpr int64_t kSuspectOneIn = 10;

bool is_run(std::span<const int64_t> ids) { return std::ranges::count(ids, ids.front()) == std::ssize(ids); }

// Appends `ids`, which start at position `first` of a row whose second segment starts at `second_segment`.
void append(std::span<const int64_t> ids, size_t first, size_t second_segment, Encoding& encoding) {
  encoding.ids.insert(encoding.ids.end(), ids.begin(), ids.end());
  encoding.second_segment += static_cast<int32_t>(std::clamp(second_segment, first, first + ids.size()) - first);
}

}  // namespace

IdEncoder::IdEncoder(IdSettings settings, const RowSource& source) : settings_(std::move(settings)), source_(source) {
  check_length(settings_.options.max_length, settings_.limits);
}

std::vector<Encoding> IdEncoder::encode(const RowChunk& chunk) {
  std::vector<Encoding> encodings(chunk.rows());
  for (size_t row = 0; row < chunk.rows(); ++row) encodings[row] = cut_to_length(checked_tokens(chunk, row));
  refuse_unknown_padding();
  return encodings;
}

std::vector<Encoding> IdEncoder::encode_in_windows(const RowChunk& chunk, size_t row) {
  const Tokens tokens = checked_tokens(chunk, row);
  if (row + 1 == chunk.rows()) refuse_unknown_padding();
  std::span<const int64_t> ids = tokens.ids;
  const auto length = static_cast<size_t>(settings_.options.max_length);
  const auto opening = ids.first(is_end(ids.front()) && length > 2 ? 1 : 0);
  ids = ids.subspan(opening.size());
  const auto closing = ids.last(!ids.empty() && is_end(ids.back()) && length > 2 ? 1 : 0);
  std::vector<Encoding> windows;
  text::for_each_window(ids.first(ids.size() - closing.size()), length - opening.size() - closing.size(),
                        [&](std::span<const int64_t> window) {
                          Encoding& encoding = windows.emplace_back();
                          encoding.ids.reserve(opening.size() + window.size() + closing.size());
                          for (const auto part : {opening, window, closing}) {
                            append(part, static_cast<size_t>(part.data() - tokens.ids.data()), tokens.second_segment,
                                   encoding);
                          }
                        });
  return windows;
}

std::vector<EncodedRow> IdEncoder::encode_rows(const RowChunk& chunk) {
  if (settings_.options.truncate != Truncate::windows) return as_rows(encode(chunk));
  std::vector<EncodedRow> rows(chunk.rows());
  for (size_t row = 0; row < rows.size(); ++row) {
    rows[row].sequences = encode_in_windows(chunk, row);
    // A row of special tokens alone has no window.
    if (rows[row].sequences.empty()) rows[row].sequences.push_back(cut_to_length(checked_tokens(chunk, row)));
  }
  return rows;
}

IdEncoder::Tokens IdEncoder::checked_tokens(const RowChunk& chunk, size_t row) {
  const int64_t vocabulary = vocabulary_size();
  const std::span<const int64_t> ids = chunk.is_masked ? chunk.token_ids[row] : without_padding(chunk, row);
  const auto stray = std::ranges::find_if(ids, [&](int64_t id) { return id < 0 || id >= vocabulary; });
  if (stray != ids.end()) {
    const bool may_be_padding = !chunk.is_masked && (*stray == ids.front() || *stray == ids.back());
    refuse("{}: id {} is outside the model's vocabulary, whose ids are 0 to {}.\nUse this model's tokenizer{}.",
           source_.place(chunk, row), *stray, vocabulary - 1,
           may_be_padding ? fmt::format(", or pass --pad-id {} if that is padding", *stray) : "");
  }
  return {ids, second_segment(chunk, row, ids)};
}

// `ids` must be a subspan of that row's token ids.
size_t IdEncoder::second_segment(const RowChunk& chunk, size_t row, std::span<const int64_t> ids) const {
  if (chunk.token_types.empty()) return ids.size();
  const auto skipped = static_cast<size_t>(ids.data() - chunk.token_ids[row].data());
  const auto types = std::span(chunk.token_types[row]).subspan(skipped, ids.size());
  const auto second = std::ranges::find_if(types, [](int64_t type) { return type != 0; });
  if (const auto odd = std::find_if(second, types.end(), [](int64_t type) { return type != 1; }); odd != types.end()) {
    refuse(
        "{}: token {} of the row has the type {} in token_type_ids, and only a run of 0 and then a run of 1 can be "
        "read.\nCorrect the types, or remove their column to give every token type 0.",
        source_.place(chunk, row), odd - types.begin() + 1, *odd);
  }
  return static_cast<size_t>(second - types.begin());
}

std::string IdEncoder::description() const {
  if (source_.has_mask()) return source_.description();
  const std::optional<int64_t>& pad = settings_.special.pad;
  const std::optional<int64_t>& other = settings_.special.other_pad;
  return source_.description() + (pad ? fmt::format("; runs of {}{} at either end are padding", *pad,
                                                    other ? fmt::format(" or {}", *other) : "")
                                      : "; no padding id is known, so all are kept");
}

std::vector<std::string> IdEncoder::notes() const {
  std::vector<std::string> notes;
  for (const auto& [id, rows] : rows_with_runs_) {
    if (rows * kSuspectOneIn <= unmasked_rows_) continue;
    notes.push_back(fmt::format("{}: a run of id {} is read as tokens at an end of {}.",
                                source_.request().path.string(), id, counted(rows, "row")));
  }
  return notes;
}

void IdEncoder::refuse_unknown_padding() const {
  if (has_met_padding_ || settings_.special.pad_is_given) return;
  for (const auto& [id, rows] : rows_with_runs_) {
    if (rows * kSuspectOneIn <= unmasked_rows_) continue;
    refuse(
        "{}: a run of id {} is at an end of {}, and that is not the model's padding id.\nIf it is padding, pass "
        "--pad-id "
        "{} or {}. If it is tokens, pass --pad-id -1.",
        source_.request().path.string(), id, counted(rows, "row"), id, mask_remedy());
  }
}

bool IdEncoder::is_end(int64_t id) const { return std::ranges::count(settings_.special.ends, id) > 0; }

std::string IdEncoder::mask_remedy() const {
  return is_npy_file(source_.request().path) ? source_.request().flag("mask") : "add an attention_mask column";
}

std::span<const int64_t> IdEncoder::without_padding(const RowChunk& chunk, size_t row) {
  ++unmasked_rows_;
  const SpecialIds& special = settings_.special;
  const std::span<const int64_t> all = chunk.token_ids[row];
  const auto is_pad = [&](int64_t id) { return id == special.pad || id == special.other_pad; };
  size_t first = 0;
  size_t end = all.size();
  while (first < end && is_pad(all[first])) ++first;
  while (first < end && is_pad(all[end - 1])) --end;
  if (first == end) {
    refuse("{}: holds only padding (id {}).\nRemove the row, or correct --pad-id.", source_.place(chunk, row),
           all.front());
  }
  const bool is_settled = special.from_tokenizer || special.pad_is_given || settings_.pad_is_recorded;
  if (end - first < all.size() && !is_settled && special.pad && is_end(*special.pad)) {
    refuse(
        "{}: id {} is the model's padding, and also its eos or bos token, so at an end of this row it may be either.\n"
        "Pass --pad-id {} if it is always padding there, or --pad-id -1 if it never is. Otherwise give the mask: {}.",
        source_.place(chunk, row), *special.pad, *special.pad, mask_remedy());
  }
  // If the tokenizer opens or closes every text with the padding id, the one next to the text is a real token.
  if (first > 0 && all[first - 1] == special.opening) --first;
  if (end < all.size() && all[end] == special.closing) ++end;
  const std::span<const int64_t> ids = all.subspan(first, end - first);
  has_met_padding_ |= ids.size() < all.size();
  if (ids.size() < kSuspectRun) return ids;
  const bool ends_in_run = is_run(ids.last(kSuspectRun));
  if (ends_in_run || is_run(ids.first(kSuspectRun))) ++rows_with_runs_[ends_in_run ? ids.back() : ids.front()];
  return ids;
}

// Truncates as the tokenizer would a text or a pair, keeping the special tokens that open and close each.
Encoding IdEncoder::cut_to_length(Tokens tokens) const {
  const auto [ids, boundary] = tokens;
  const auto length = static_cast<size_t>(settings_.options.max_length);
  if (ids.size() <= length) return {{ids.begin(), ids.end()}, static_cast<int32_t>(boundary)};
  const bool is_pair = boundary > 0 && boundary < ids.size();
  const size_t split = is_pair ? boundary : ids.size();
  const bool keeps_frame = length > (is_pair ? 3 : 2);
  const auto opening = ids.first(keeps_frame && is_end(ids.front()) ? 1 : 0);
  const auto closing = ids.last(keeps_frame && is_end(ids.back()) ? 1 : 0);
  const size_t parting = keeps_frame && is_pair && split > opening.size() && is_end(ids[split - 1]) ? 1 : 0;
  const size_t first_end = is_pair ? split - parting : split - closing.size();
  const auto as_text = [&](size_t start, size_t end) {
    const auto part = tokens.ids.subspan(start, end - start);
    return text::Ids(part.begin(), part.end());
  };
  text::Ids first = as_text(opening.size(), first_end);
  text::Ids second = is_pair ? as_text(split, ids.size() - closing.size()) : text::Ids();
  text::truncate_longest_first(first, second, length - opening.size() - parting - closing.size(),
                               settings_.options.truncate);
  Encoding encoding = {.truncated = true};
  const auto add = [&](const auto& part) { encoding.ids.insert(encoding.ids.end(), part.begin(), part.end()); };
  encoding.ids.reserve(length);
  add(opening);
  add(first);
  add(ids.subspan(first_end, parting));
  const size_t first_segment = encoding.ids.size();
  add(second);
  add(closing);
  encoding.second_segment = static_cast<int32_t>(is_pair ? first_segment : std::min(boundary, encoding.ids.size()));
  return encoding;
}

}  // namespace tightfit
