#include "text/pattern.h"

#include <pcre2.h>

#include <algorithm>
#include <array>
#include <limits>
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

// A pattern may take a time that grows with the square of a text's length, or faster, and PCRE2's own limit starts anew
// at each place. So a long text, or one that meets a low limit, is matched by a slower copy that counts its work.
constexpr size_t kLongestUncountedText = size_t{1} << 13U;
constexpr uint32_t kUncountedMatchLimit = 20'000;
constexpr size_t kWorkPerByte = 200;
constexpr size_t kWorkPerText = 2'000'000;
constexpr uint32_t kMostHeapKibibytes = 96 << 10U;

using MatchContext = std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)>;

MatchContext new_context() {
  MatchContext context(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  if (!context) throw std::bad_alloc();
  pcre2_set_heap_limit(context.get(), kMostHeapKibibytes);
  return context;
}

pcre2_match_context* uncounted_context() {
  static const MatchContext context = [] {
    MatchContext limited = new_context();
    pcre2_set_match_limit(limited.get(), kUncountedMatchLimit);
    return limited;
  }();
  return context.get();
}

// Each step of a pattern, and each byte that it moves over.
struct Work {
  size_t left = 0;
  size_t position = 0;
};

int count_work(pcre2_callout_block* step, void* counter) {
  Work& work = *static_cast<Work*>(counter);
  const size_t last = std::exchange(work.position, step->current_position);
  const size_t cost = 1 + std::max(last, work.position) - std::min(last, work.position);
  if (cost > work.left) return PCRE2_ERROR_MATCHLIMIT;
  work.left -= cost;
  return 0;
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
  const auto compile = [&](uint32_t options) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    options |= PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
    std::shared_ptr<pcre2_code> code(pcre2_compile(units_of(source), source.size(), options, &error, &offset, nullptr),
                                     pcre2_code_free);
    if (!code) refuse_damaged(place_, fmt::format("{:?} is not a valid pattern ({})", regex, describe(error)));
    // Where this fails, matching falls back on the interpreter.
    pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
    return code;
  };
  code_ = compile(0);
  counted_code_ = compile(PCRE2_AUTO_CALLOUT);
}

Pattern::Pattern(const JsonFields& config) : Pattern(regex_of(config), config.place()) {}

void Pattern::for_each_match(std::string_view text, const std::function<void(size_t, size_t)>& visit) const {
  pcre2_match_data* data = match_data_of_this_thread();
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data);
  // Checking the UTF-8 again at each match would take quadratic time.
  uint32_t options = PCRE2_NO_UTF_CHECK;
  Work work = {.left = kWorkPerText + kWorkPerByte * text.size()};
  MatchContext counting(nullptr, pcre2_match_context_free);
  const auto start_counting = [&] {
    counting = new_context();
    pcre2_set_match_limit(counting.get(), std::numeric_limits<uint32_t>::max());
    pcre2_set_callout(counting.get(), count_work, &work);
  };
  const auto match = [&](size_t position, uint32_t more_options) {
    return pcre2_match((counting ? counted_code_ : code_).get(), units_of(text), text.size(), position,
                       options | more_options, data, counting ? counting.get() : uncounted_context());
  };
  if (text.size() > kLongestUncountedText) start_counting();
  for (size_t position = 0; !text.empty();) {
    int status = match(position, 0);
    if (status < PCRE2_ERROR_NOMATCH && !counting) {
      start_counting();
      status = match(position, 0);
    }
    if (status == PCRE2_ERROR_JIT_STACKLIMIT) status = match(position, PCRE2_NO_JIT);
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
