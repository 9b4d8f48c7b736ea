// Maps between Hub names and their downloaded folders. The library opens no network connection: the Python command
// downloads what the flags name, and lists each name with its folder in the launch manifest.
#pragma once

#include <string>

namespace tightfit {

// Gives the folder of an adapter's base, or "" if that was not downloaded.
std::string hub_folder_of(const std::string& name);
// Returns the folder itself when it is not from the Hub.
std::string hub_name_of(const std::string& folder);

}  // namespace tightfit
