#include "data/files/zipped_table.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/wording.h"
#include "data/files/file_names.h"

namespace tightfit {
namespace {

// Returns true for a folder, and for the hidden files that macOS adds.
bool is_no_file(const ZipEntry& entry) {
  return entry.name.ends_with('/') || entry.name.starts_with("__MACOSX/") ||
         Path(entry.name).filename().string().starts_with('.');
}

}  // namespace

ZipEntry find_zipped_table(const InputFile& archive) {
  const std::string path = archive.path().string();
  std::vector<ZipEntry> entries = read_zip_directory(archive);
  if (std::ranges::count(entries, "xl/workbook.xml", &ZipEntry::name) > 0) {
    refuse(
        "{}: is an Excel workbook, which the C++ library does not read.\nUse the tightfit command, or save it as CSV.",
        path);
  }
  if (std::ranges::count(entries, "content.xml", &ZipEntry::name) > 0)
    refuse("{}: is an OpenDocument file.\nSave it as .xlsx or CSV.", path);
  std::erase_if(entries, is_no_file);
  const auto is_table = [](const ZipEntry& entry) { return names_a_table(unpacked_extension(entry.name)); };
  if (std::ranges::any_of(entries, is_table)) std::erase_if(entries, std::not_fn(is_table));
  if (entries.empty()) refuse("{}: the zip archive holds no file.\nCheck the step that wrote it.", path);
  if (entries.size() > 1) {
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &ZipEntry::name);
    refuse("{}: the zip archive holds {}, and only one can be read.\nUnpack it, and name one of them.", path,
           quoted_list(names));
  }
  if (entries.front().packing == ZipEntry::Packing::other) {
    refuse("{}: {} is encrypted, or packed by another method than deflate.\nUnpack it first.", path,
           in_quotes(entries.front().name));
  }
  return entries.front();
}

}  // namespace tightfit
