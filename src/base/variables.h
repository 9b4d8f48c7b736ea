// Environment variables. Plugins take their settings from them, once, when they are loaded.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tightfit {

std::optional<std::string> variable(const char* name);
// "" when it is not set.
std::string variable_text(const char* name);

void set_variable(const char* name, const std::string& value);
void set_variable_if_unset(const char* name, const std::string& value);
void unset_variable(const char* name);
// Adds `--flag=value` to a variable that lists flags, unless the user has given that flag.
void add_flag_to_variable(const char* name, std::string_view flag, std::string_view value);

}  // namespace tightfit
