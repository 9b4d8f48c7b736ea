#include "base/variables.h"

#include <fmt/format.h>

#include <cstdlib>

namespace tightfit {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::string variable_text(const char* name) { return variable(name).value_or(""); }

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void set_variable_if_unset(const char* name, const std::string& value) { setenv(name, value.c_str(), 0); }

void unset_variable(const char* name) { unsetenv(name); }

void add_flag_to_variable(const char* name, std::string_view flag, std::string_view value) {
  const std::string flags = variable_text(name);
  const size_t start = flags.find_first_not_of(" \t\r\n");
  // XLA takes a value that starts with anything else as the name of a file of flags.
  const bool names_a_file = start != std::string::npos && flags[start] != '-';
  if (names_a_file || flags.find(flag) != std::string::npos) return;
  set_variable(name, fmt::format("{}{}--{}={}", flags, flags.empty() ? "" : " ", flag, value));
}

}  // namespace tightfit
