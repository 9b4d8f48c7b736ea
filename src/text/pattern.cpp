#include "text/pattern.h"

#include <pcre2.h>

#include <array>
#include <new>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

PCRE2_SPTR units_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

std::string describe(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// Patterns are written for Oniguruma, whose `\s` is Unicode's White_Space. PCRE2's also takes U+180E.
std::string in_pcre2_dialect(std::string_view regex) {
  std::string out;
  while (!regex.empty()) {
    const std::string_view unit = regex.substr(0, regex.front() == '\\' ? 2 : 1);
    if (unit == R"(\s)") {
      out += R"(\p{White_Space})";
    } else if (unit == R"(\S)") {
      out += R"(\P{White_Space})";
    } else {
      out += unit;
    }
    regex.remove_prefix(unit.size());
  }
  return out;
}

std::string regex_of(const JsonFields& config) {
  return config.has("String") ? literal_pattern(config.text("String", "")) : required_text(config, "Regex");
}

pcre2_match_data* match_data_of_this_thread() {
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (!data) throw std::bad_alloc();
  return data.get();
}

}  // namespace

std::string literal_pattern(std::string_view text) {
  std::string regex;
  for (size_t position = 0; position < text.size();) {
    regex += fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(next_character(text, position)));
  }
  return regex;
}

Pattern::Pattern(std::string_view regex, std::string place) : place_(std::move(place)) {
  const std::string source = in_pcre2_dialect(regex);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(
      pcre2_compile(units_of(source), source.size(), PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C,
                    &error, &offset, nullptr),
      pcre2_code_free);
  if (!code_) refuse_damaged(place_, fmt::format("{:?} is not a valid pattern ({})", regex, describe(error)));
  // Where this fails, matching falls back on the interpreter.
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
}

Pattern::Pattern(const JsonFields& config) : Pattern(regex_of(config), config.place()) {}

void Pattern::for_each_match(std::string_view text, const std::function<void(size_t, size_t)>& visit) const {
  pcre2_match_data* data = match_data_of_this_thread();
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data);
  // Checking the UTF-8 again at each match would take quadratic time.
  uint32_t options = PCRE2_NO_UTF_CHECK;
  for (size_t position = 0; !text.empty();) {
    int status = pcre2_match(code_.get(), units_of(text), text.size(), position, options, data, nullptr);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT) {
      status = pcre2_match(code_.get(), units_of(text), text.size(), position, options | PCRE2_NO_JIT, data, nullptr);
    }
    if (status == PCRE2_ERROR_NOMATCH) return;
    if (status < 0) {
      refuse("{}: the pattern gave up on a text of {} bytes ({}).\nShorten the text, or choose another tokenizer.",
             place_, text.size(), describe(status));
    }
    const size_t begin = bounds[0];
    position = bounds[1];  // read before `visit`, which may match too
    options |= PCRE2_NOTEMPTY_ATSTART;
    visit(begin, position);
  }
}

}  // namespace tightfit::text
