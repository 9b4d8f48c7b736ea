#include "text/normalizer.h"

#include <utility>

#include "text/charsmap.h"
#include "text/component.h"
#include "text/pattern.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

using Step = Normalizer::Step;

// `append(out, character)` writes what takes the place of one character.
template <class Append>
Step per_character(Append append) {
  return [append](Piece piece) {
    Rewritten out;
    out.reserve(piece, piece.text.size());
    for (size_t position = 0; position < piece.text.size();) {
      const size_t start = position;
      append(out.text, next_character(piece.text, position));
      out.trace_to(piece, start);
    }
    return out;
  };
}

Step without(bool (*is_dropped)(char32_t)) {
  return per_character([is_dropped](std::string& out, char32_t character) {
    if (character < 0x80 || !is_dropped(character)) append_character(out, character);
  });
}

// `rewrite(text, used)` gives the new text, and fills `used` unless that is null.
template <class Rewrite>
Step counting_characters(Rewrite rewrite) {
  return [rewrite = std::move(rewrite)](Piece piece) {
    CharactersUsed used;
    std::string text = rewrite(piece.text, piece.is_traced() ? &used : nullptr);
    return traced_in_order(std::move(text), used, piece);
  };
}

Step normal_form(NormalForm form) {
  return counting_characters(
      [form](std::string_view text, CharactersUsed* used) { return to_normal_form(text, form, used); });
}

void append_cleaned(std::string& out, char32_t character) {
  const bool is_blank = character == '\t' || character == '\n' || character == '\r';
  if (character == 0xfffd || (!is_blank && is_control(character))) return;
  append_character(out, is_whitespace(character) ? U' ' : character);
}

// The ranges of `tokenizers`, which starts Extension E at 0x2b920 and not at 0x2b820.
bool is_ideograph(char32_t character) {
  const auto within = [character](char32_t first, char32_t last) { return first <= character && character <= last; };
  return character >= 0x3400 &&
         (within(0x3400, 0x4dbf) || within(0x4e00, 0x9fff) || within(0xf900, 0xfaff) || within(0x20000, 0x2a6df) ||
          within(0x2a700, 0x2b81f) || within(0x2b920, 0x2ceaf) || within(0x2f800, 0x2fa1f));
}

void append_with_ideographs_apart(std::string& out, char32_t character) {
  const bool apart = is_ideograph(character);
  if (apart) out += ' ';
  append_character(out, character);
  if (apart) out += ' ';
}

void add_bert_steps(const JsonFields& config, std::vector<Step>& steps) {
  const bool lowercase = config.flag("lowercase", true);
  if (config.flag("clean_text", true)) steps.push_back(per_character(append_cleaned));
  if (config.flag("handle_chinese_chars", true)) steps.push_back(per_character(append_with_ideographs_apart));
  if (config.flag("strip_accents", lowercase)) {
    steps.push_back(normal_form({}));
    steps.push_back(without(is_nonspacing_mark));
  }
  if (lowercase) steps.push_back(per_character(append_lowercase));
}

Step strip(const JsonFields& config) {
  return [left = config.flag("strip_left", true), right = config.flag("strip_right", true)](Piece piece) {
    if (left) piece = piece.part(piece.text.size() - strip_left(piece.text).size(), piece.text.size());
    if (right) piece = piece.part(0, strip_right(piece.text).size());
    Rewritten out;
    out.append(piece);
    return out;
  };
}

Step prepend(const JsonFields& config) {
  return [prefix = required_text(config, "prepend")](Piece piece) { return with_prefix(prefix, piece); };
}

// As in `tokenizers`, the content comes from the character before the end of the match.
Step replace(const JsonFields& config) {
  return [pattern = Pattern(object_at(config, "pattern")), content = required_text(config, "content")](Piece piece) {
    Rewritten out;
    size_t copied = 0;
    pattern.for_each_match(piece.text, [&](size_t begin, size_t end) {
      out.append(piece.part(copied, begin));
      out.text += content;
      if (end > 0) {
        out.trace_to(piece, end - 1);
      } else if (piece.is_traced()) {
        out.origins.resize(out.text.size(), piece.origins[0] | kBeforeCharacter);
      }
      copied = end;
    });
    out.append(piece.part(copied, piece.text.size()));
    return out;
  };
}

Step make_step(const JsonFields& config) {
  const std::string type = required_text(config, "type");
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
    return normal_form({.compatibility = type[2] == 'K', .composed = type.back() == 'C'});
  }
  if (type == "Lowercase") return per_character(append_lowercase);
  if (type == "Precompiled") return counting_characters(Charsmap(config));
  if (type == "Prepend") return prepend(config);
  if (type == "Replace") return replace(config);
  if (type == "Strip") return strip(config);
  if (type == "StripAccents") return without(is_mark);
  refuse_unsupported(
      config.place(), type,
      "BertNormalizer, Lowercase, NFC, NFD, NFKC, NFKD, Precompiled, Prepend, Replace, Strip or StripAccents");
}

}  // namespace

Normalizer::Normalizer(const JsonFields& pipeline) {
  for (const JsonFields& config : steps_at(pipeline, "normalizer", "normalizers")) {
    if (config.text("type", "") == "BertNormalizer") {
      add_bert_steps(config, steps_);
    } else {
      steps_.push_back(make_step(config));
    }
  }
}

std::string Normalizer::operator()(std::string_view text) const {
  Rewritten storage;
  return std::string(apply({text}, storage).text);
}

Piece Normalizer::apply(Piece piece, Rewritten& storage) const {
  for (const Step& step : steps_) {
    storage = step(piece);
    piece = storage.in_place_of(piece);
  }
  return piece;
}

}  // namespace tightfit::text
