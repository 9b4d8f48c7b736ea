#include "data/tokens/prompt_encoder.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/row_cutting.h"

namespace tightfit {
namespace {

size_t sum_of_lengths(std::span<const size_t> lengths) { return std::reduce(lengths.begin(), lengths.end()); }

// Cuts the longest fields to one length, at which all of them fit in the room.
std::vector<size_t> shares_of_room(std::vector<size_t> lengths, size_t room) {
  std::vector<size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t field) { return lengths[field]; });
  size_t left = order.size();
  for (const size_t field : order) {
    lengths[field] = std::min(lengths[field], room / left--);
    room -= lengths[field];
  }
  return lengths;
}

std::vector<PromptTokens::Kept> parts_kept(std::span<const size_t> shares, Truncate keep) {
  std::vector<PromptTokens::Kept> kept(shares.size());
  std::ranges::transform(shares, kept.begin(), [&](size_t share) {
    const size_t tail = keep == Truncate::tail ? share : keep == Truncate::both ? share / 2 : 0;
    return PromptTokens::Kept{.head = share - tail, .tail = tail};
  });
  return kept;
}

}  // namespace

PromptEncoder::PromptEncoder(const Tokenizer& tokenizer, EncodeOptions options, Prompting prompting)
    : tokenizer_(tokenizer),
      special_ids_(tokenizer.special_ids()),
      options_(std::move(options)),
      prompting_(std::move(prompting)) {}

bool PromptEncoder::applies_to(const RowChunk& chunk, size_t row) const {
  if (prompting_.chat) {
    if (chunk.second.size() > 0)
      refuse("--chat: a message is one text, and --text names a pair.\nJoin the two with --template.");
    if (chunk.tag_unit || !chunk.choices.empty())
      refuse("--chat: does not go with {}.\nLeave it out.", chunk.tag_unit ? "tagging" : "--choices");
    return true;
  }
  // A tokenizer cannot tell where its tokens lay before a text was put in lower case.
  if (prompting_.merges_fields || chunk.fields.empty() || chunk.tag_unit || options_.lowercase) return false;
  const std::span<const TextRange> fields = chunk.fields_of(row);
  return fields.size() > 1 || fields[0].end - fields[0].start < chunk.first[row].size();
}

EncodedRow PromptEncoder::encode(const RowChunk& chunk, size_t row) const {
  const PromptTokens tokens(Prompt(chunk.first[row], chunk.fields_of(row), prompting_.chat, options_.prompt),
                            tokenizer_, special_ids_, options_.kmer);
  EncodedRow encoded;
  if (!chunk.choices.empty()) {
    for (const StringList& column : chunk.choices)
      encoded.sequences.push_back(column[row].empty() ? Encoding{} : with_choice(tokens, column[row]));
  } else if (options_.truncate == Truncate::windows) {
    encoded.sequences = in_windows(tokens);
  } else {
    const std::vector<size_t> shares = shares_of_room(tokens.lengths(), room_for_fields(tokens, false));
    encoded.sequences.push_back(framed(tokens.ids(parts_kept(shares, options_.truncate))));
    encoded.sequences.back().truncated = shares != tokens.lengths();
  }
  return encoded;
}

size_t PromptEncoder::room_for_fields(const PromptTokens& tokens, bool pair) const {
  if (options_.max_length == 0) return std::numeric_limits<int32_t>::max();
  const auto own = static_cast<int64_t>(tokens.own_length()) + (prompting_.chat ? 0 : tokenizer_.special_tokens(pair));
  if (own + std::ssize(tokens.lengths()) + (pair ? 1 : 0) > options_.max_length) {
    refuse(
        "--max-length: {} leaves no room for the text, since the prompt's own words take {}.\nRaise it, or shorten any "
        "--template.",
        options_.max_length, counted(own, "token"));
  }
  return static_cast<size_t>(options_.max_length - own);
}

// A chat template writes its own special tokens.
Encoding PromptEncoder::framed(const std::vector<int32_t>& ids) const {
  return prompting_.chat ? Encoding{ids, static_cast<int32_t>(ids.size())} : tokenizer_.frame(ids, {}, false);
}

// The choice is cut as one more field.
Encoding PromptEncoder::with_choice(const PromptTokens& tokens, std::string_view choice) const {
  const PromptTokens second(Prompt(choice, {}, std::nullopt, ""), tokenizer_, special_ids_, options_.kmer);
  std::vector<size_t> lengths = tokens.lengths();
  lengths.push_back(second.lengths().front());
  const std::vector<size_t> shares = shares_of_room(lengths, room_for_fields(tokens, true));
  const std::vector<PromptTokens::Kept> kept = parts_kept(shares, options_.truncate);
  Encoding encoding = tokenizer_.frame(tokens.ids(kept), second.ids(std::span(kept).last(1)), true);
  encoding.truncated = shares != lengths;
  return encoding;
}

// Each window has a part of the longest field, and all the rest. The other fields keep at least half of the room.
std::vector<Encoding> PromptEncoder::in_windows(const PromptTokens& tokens) const {
  const size_t room = room_for_fields(tokens, false);
  std::vector<size_t> others = tokens.lengths();
  const auto longest = static_cast<size_t>(std::ranges::max_element(others) - others.begin());
  const size_t length = std::exchange(others[longest], 0);
  const std::vector<size_t> shares = shares_of_room(others, std::max(room / 2, room - std::min(room, length)));
  std::vector<PromptTokens::Kept> kept = parts_kept(shares, Truncate::head);
  std::vector<Encoding> windows;
  for (const Window& window : windows_over(length, room - sum_of_lengths(shares), 0)) {
    kept[longest] = {window.start, window.end - window.start};
    windows.push_back(framed(tokens.ids(kept)));
  }
  windows.front().truncated = shares != others;
  return windows;
}

}  // namespace tightfit
