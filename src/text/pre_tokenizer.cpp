#include "text/pre_tokenizer.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <utility>

#include "base/error.h"
#include "text/byte_level.h"
#include "text/component.h"
#include "text/splitter.h"

namespace tightfit::text {
namespace {

using CuttingStep = PreTokenizer::Step;

Delimiters rule_of(const JsonFields& config) {
  const std::string name = config.text("behavior", "Isolated");
  if (name == "Removed") return Delimiters::removed;
  if (name == "Isolated") return Delimiters::isolated;
  if (name == "MergedWithPrevious") return Delimiters::merged_with_previous;
  if (name == "MergedWithNext") return Delimiters::merged_with_next;
  if (name == "Contiguous") return Delimiters::contiguous;
  refuse_unsupported(config.place(), name, "Removed, Isolated, MergedWithPrevious, MergedWithNext or Contiguous");
}

template <class Predicate>
CuttingStep at_characters(Predicate is_delimiter, Delimiters rule) {
  return [=](Piece piece, const PieceSink& emit) { split_at_characters(piece, is_delimiter, rule, emit); };
}

CuttingStep at_pattern(Pattern pattern, Delimiters rule, bool invert) {
  return [pattern = std::move(pattern), rule, invert](Piece piece, const PieceSink& emit) {
    split_at_pattern(piece, pattern, rule, invert, emit);
  };
}

void start_with_space(Piece piece, const PieceSink& emit) {
  if (piece.text.starts_with(' ')) return emit(piece);
  emit(with_prefix(" ", piece).in_place_of(piece));
}

void spell_bytes(Piece piece, const PieceSink& emit) {
  if (spells_itself(piece.text)) return emit(piece);
  Rewritten spelled{spelled_bytes(piece.text)};
  if (piece.is_traced()) {
    // Each byte has become one character.
    std::vector<Origin>& origins = spelled.origins;
    origins.reserve(spelled.text.size());
    for (const Origin origin : std::span(piece.origins, piece.text.size()))
      origins.insert(origins.end(), character_bytes(spelled.text[origins.size()]), origin);
  }
  emit(spelled.in_place_of(piece));
}

Rewritten with_spaces_marked(Piece piece, std::string_view marker, bool prefix) {
  Rewritten out;
  if (piece.is_traced()) {
    const auto markers = static_cast<size_t>(std::ranges::count(piece.text, ' ')) + 1;
    out.reserve(piece, piece.text.size() + markers * (marker.size() - 1) + 1);
  }
  if (prefix) out.text += marker;
  for (size_t byte = 0; byte < piece.text.size(); ++byte) {
    if (piece.text[byte] == ' ') {
      out.text += marker;
    } else {
      out.text += piece.text[byte];
    }
    out.trace_to(piece, byte);
  }
  return out;
}

void add_byte_level(const JsonFields& config, std::vector<CuttingStep>& steps) {
  if (config.flag("add_prefix_space", true)) steps.emplace_back(start_with_space);
  if (config.flag("use_regex", true))
    steps.push_back(at_pattern({kGpt2Words, config.place()}, Delimiters::isolated, false));
  steps.emplace_back(spell_bytes);
}

void add_metaspace(const JsonFields& config, std::vector<CuttingStep>& steps) {
  const std::string marker = required_text(config, "replacement");
  if (marker.empty() || character_bytes(marker.front()) != marker.size()) {
    refuse_damaged(config.place(), "\"replacement\" must be one character");
  }
  const std::string scheme = config.flag("add_prefix_space", true) ? config.text("prepend_scheme", "always") : "never";
  if (scheme != "always" && scheme != "first" && scheme != "never") {
    refuse_unsupported(config.place(), scheme, "the prepend schemes always, first or never");
  }
  steps.emplace_back(
      [marker, always = scheme == "always", first = scheme == "first"](Piece piece, const PieceSink& emit) {
        const bool marked = piece.text.starts_with(' ') || piece.text.starts_with(marker);
        emit(with_spaces_marked(piece, marker, !marked && (always || (first && piece.starts_row))).in_place_of(piece));
      });
  if (config.flag("split", true)) {
    size_t position = 0;
    const auto is_marker = [code = next_character(marker, position)](char32_t character) { return character == code; };
    steps.push_back(at_characters(is_marker, Delimiters::merged_with_next));
  }
}

void add_steps(const JsonFields& config, std::vector<CuttingStep>& steps) {
  const std::string type = required_text(config, "type");
  if (type == "BertPreTokenizer") {
    steps.push_back(at_characters(is_whitespace, Delimiters::removed));
    steps.push_back(at_characters(is_punctuation, Delimiters::isolated));
  } else if (type == "ByteLevel") {
    add_byte_level(config, steps);
  } else if (type == "Digits") {
    const bool apart = config.flag("individual_digits", false);
    steps.push_back(at_characters(is_number, apart ? Delimiters::isolated : Delimiters::contiguous));
  } else if (type == "Metaspace") {
    add_metaspace(config, steps);
  } else if (type == "Punctuation") {
    steps.push_back(at_characters(is_punctuation, rule_of(config)));
  } else if (type == "Split") {
    steps.push_back(at_pattern(Pattern(object_at(config, "pattern")), rule_of(config), config.flag("invert", false)));
  } else if (type == "Whitespace") {
    const Pattern words(fmt::format(R"([{0}]+|[^{0}\s]+)", kWordCharacters), config.place());
    steps.push_back(at_pattern(words, Delimiters::removed, true));
  } else if (type == "WhitespaceSplit") {
    steps.push_back(at_characters(is_whitespace, Delimiters::removed));
  } else {
    refuse_unsupported(
        config.place(), type,
        "BertPreTokenizer, ByteLevel, Digits, Metaspace, Punctuation, Split, Whitespace or WhitespaceSplit");
  }
}

}  // namespace

PreTokenizer::PreTokenizer(const JsonFields& pipeline) {
  for (const JsonFields& config : steps_at(pipeline, "pre_tokenizer", "pretokenizers")) add_steps(config, steps_);
}

PieceSink PreTokenizer::feeding(PieceSink emit) const {
  for (const CuttingStep& step : std::views::reverse(steps_)) {
    emit = [&step, next = std::move(emit)](Piece piece) { step(piece, next); };
  }
  return emit;
}

}  // namespace tightfit::text
