#include "base/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/wording.h"

namespace tightfit {
namespace {

std::optional<double> bytes_in_unit(std::string_view spelling) {
  const std::string unit = ascii_lowercase(spelling);
  if (unit.empty() || unit == "b") return 1;
  const size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string suffix = unit.substr(1);
  if (prefix == std::string_view::npos || !(suffix.empty() || suffix == "b" || suffix == "ib")) return std::nullopt;
  return std::pow(suffix == "b" ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

std::string_view without_spaces_around(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace

std::optional<size_t> parse_size(std::string_view text) {
  text = without_spaces_around(text);
  const size_t length = std::min(text.find_first_not_of("0123456789."), text.size());
  double number = 0;
  const char* const last = std::to_address(text.begin()) + length;
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  if (error != std::errc() || end != last) return std::nullopt;

  const std::optional<double> unit = bytes_in_unit(without_spaces_around(text.substr(length)));
  if (!unit || (*unit == 1 && number != std::floor(number)) || number * *unit >= 0x1p63) return std::nullopt;
  return static_cast<size_t>(std::llround(number * *unit));
}

std::optional<double> parse_duration(std::string_view text) {
  static const std::map<std::string, double> kUnits = {{"s", 1},     {"sec", 1},     {"second", 1},  {"seconds", 1},
                                                       {"m", 60},    {"min", 60},    {"minute", 60}, {"minutes", 60},
                                                       {"h", 3600},  {"hr", 3600},   {"hour", 3600}, {"hours", 3600},
                                                       {"d", 86400}, {"day", 86400}, {"days", 86400}};
  std::string rest = ascii_lowercase(text);
  std::erase(rest, ' ');
  // With one colon it could be minutes or hours.
  if (std::ranges::count(rest, ':') == 2) {
    rest[rest.find(':')] = 'h';
    rest[rest.find(':')] = 'm';
    rest += 's';
  }
  if (rest.find_first_not_of("0123456789.") == std::string::npos) rest += 's';
  double seconds = 0;
  while (!rest.empty()) {
    double count = 0;
    const auto [stop, error] =
        std::from_chars(rest.data(), std::to_address(rest.end()), count, std::chars_format::fixed);
    rest.erase(0, stop - rest.data());
    const auto unit = kUnits.find(rest.substr(0, rest.find_first_of("0123456789.")));
    if (error != std::errc{} || !(count >= 0) || unit == kUnits.end()) return std::nullopt;
    seconds += count * unit->second;
    rest.erase(0, unit->first.size());
  }
  return seconds;
}

std::string format_bytes(size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / 0x1p20;
  if (mebibytes < 1) return fmt::format("{:.0f} KiB", mebibytes * 1024);
  return mebibytes < 1000 ? fmt::format("{:.0f} MiB", mebibytes) : fmt::format("{:.2f} GiB", mebibytes / 1024);
}

std::string format_duration(double seconds) {
  const int64_t whole = std::llround(std::min(seconds, 1e15));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace tightfit
