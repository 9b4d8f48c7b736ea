#include "entry.h"

#include <fstream>
#include <vector>

#include "base/error.h"
#include "base/variables.h"
#include "parsers.h"

namespace tightfit::fuzz {
namespace {

constexpr std::string_view kNextFile = "\n==> ";
constexpr size_t kMostFiles = 8;
constexpr size_t kLongestName = 40;

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestName && name.front() != '.' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string_view::npos;
}

bool is_plain_path(std::string_view path) {
  const size_t slash = path.find('/');
  return is_plain_name(path.substr(0, slash)) &&
         (slash == std::string_view::npos || is_plain_name(path.substr(slash + 1)));
}

std::vector<Path> write_files(std::string_view input, const Path& folder) {
  std::vector<Path> files;
  while (input.starts_with(kNextFile.substr(1)) && files.size() < kMostFiles) {
    input.remove_prefix(kNextFile.size() - 1);
    const std::string_view name = input.substr(0, input.find('\n'));
    if (!is_plain_path(name) || name.size() == input.size()) break;
    input.remove_prefix(name.size() + 1);
    const std::string_view content = input.substr(0, input.find(kNextFile));
    std::error_code is_a_file;
    create_directory(files.emplace_back(folder / name).parent_path(), is_a_file);
    std::ofstream(files.back(), std::ios::binary) << content;
    input.remove_prefix(std::min(input.size(), content.size() + 1));
  }
  return files;
}

void run(std::string_view input) {
  static const Parser parser = parser_named(variable_text("TIGHTFIT_FUZZ_PARSER"));
  static const Path folder = variable_text("TIGHTFIT_FUZZ_FOLDER");
  if (parser == nullptr || folder.empty())
    fail("Set TIGHTFIT_FUZZ_PARSER and TIGHTFIT_FUZZ_FOLDER, as ./run fuzz does.");
  const std::vector<Path> files = write_files(input, folder);
  try {
    if (!files.empty()) parser(files.front());
  } catch (const InputError& refusal) {
    if (std::string_view(refusal.what()).empty()) fail("a refusal has no message.");
  }
  for (const Path& file : files) remove_all(folder / *file.lexically_relative(folder).begin());
}

}  // namespace
}  // namespace tightfit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tightfit::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
