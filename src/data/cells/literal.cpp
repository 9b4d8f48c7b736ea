#include "data/cells/literal.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <vector>

#include <fmt/format.h>
#include "base/error.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

// Rewrites a literal as JSON. It drops the commas, since NumPy has none, and puts its own between the values.
class JsonSpelling {
 public:
  explicit JsonSpelling(std::string_view text) : rest_(text) {}

  std::optional<std::string> written() && {
    do {
      if (rest_.empty() || !take_token()) return std::nullopt;
    } while (!closers_.empty());
    return rest_.empty() ? std::optional(std::move(json_)) : std::nullopt;
  }

 private:
  // The parenthesis of a call, such as `array(...)` or `np.int64(7)`, leaves nothing in the JSON.
  static constexpr char kEndOfCall = 0;

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void start_value() {
    if (!json_.empty() && std::string_view("[{:").find(json_.back()) == std::string_view::npos) json_ += ',';
  }

  bool take_token() {
    const char first = rest_.front();
    if (first == '\'' || first == '"') return take_string();
    if (std::string_view("[({])}:, \t\r\n").find(first) == std::string_view::npos) return take_word();
    take(1);
    if (first == '[' || first == '(' || first == '{') {
      start_value();
      json_ += first == '{' ? '{' : '[';
      closers_ += first == '{' ? '}' : ']';
    } else if (first == ']' || first == ')' || first == '}') {
      if (closers_.empty()) return false;
      if (closers_.back() != kEndOfCall) json_ += closers_.back();
      closers_.pop_back();
    } else if (first == ':') {
      json_ += ':';
    }
    return true;
  }

  bool take_word() {
    const std::string_view word = take(rest_.find_first_of("[({])}:, \t\r\n"));
    if (rest_.starts_with('(')) {
      take(1);
      closers_ += kEndOfCall;
    } else if (word.starts_with("dtype=")) {
      take(rest_.find(')'));
    } else {
      start_value();
      const std::optional<double> number = parse_number(word);
      json_ += number                                                               ? fmt::format("{}", *number)
               : word == "null" || word == "None" || word == "nan" || word == "NaN" ? "null"
                                                                                    : Json(word).dump();
    }
    return word != "...";
  }

  bool take_string() {
    start_value();
    const char quote = take(1).front();
    json_ += '"';
    while (!rest_.empty() && rest_.front() != quote) {
      const char byte = take(1).front();
      if (byte == '\\') {
        append_escape(take(1));
      } else if (byte == '"' || static_cast<unsigned char>(byte) < ' ') {
        append_code(static_cast<unsigned char>(byte));
      } else {
        json_ += byte;
      }
    }
    json_ += '"';
    return !take(1).empty();
  }

  void append_escape(std::string_view kind) {
    if (kind == "x" || kind == "U") {
      const std::string_view digits = take(kind == "x" ? 2 : 8);
      uint32_t code = 0;
      std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), code, 16);
      append_code(code);
    } else {
      json_.append(kind == "'" ? "" : "\\").append(kind);
    }
  }

  void append_code(uint32_t code) {
    if (code > 0xFFFF) {
      json_ += fmt::format("\\u{:04x}", 0xD800 + ((code - 0x10000) >> 10U));
      code = 0xDC00 + (code & 0x3FFU);
    }
    json_ += fmt::format("\\u{:04x}", code);
  }

  std::string_view rest_;
  std::string json_;
  std::string closers_;
};

}  // namespace

bool may_be_literal(std::string_view cell) {
  cell = trimmed(cell);
  return cell.starts_with('[') || cell.starts_with('{') || cell.starts_with("array([");
}

std::optional<Json> literal_in(std::string_view cell) try {
  if (!may_be_literal(cell)) return std::nullopt;
  const std::optional<std::string> json = JsonSpelling(trimmed(cell)).written();
  return json ? std::optional(Json::parse(*json, "")) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace tightfit
