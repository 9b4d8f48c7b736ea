#include "data/files/file_checks.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/frames.h"
#include "base/wording.h"
#include "data/files/converted_tables.h"
#include "data/files/npy_array.h"

namespace tightfit {
namespace {

using namespace std::string_view_literals;

constexpr auto kBinaryFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\x1f\x8b"sv, "is compressed twice"},
    {"\3757zXZ"sv, "is compressed with xz"},
    {"\x28\xb5\x2f\xfd"sv, "is compressed with zstd"},
    {"BZh91AY&SY"sv, "is compressed with bzip2"},
    {"7z\xbc\xaf"sv, "is a 7z archive"},
    {"\xd0\xcf\x11\xe0"sv, "is an old or encrypted Excel workbook"},
    {"PK\x03\x04"sv, "is a zip archive or a workbook, which cannot be packed again or come through a pipe"},
    {"PAR1\x15"sv, "is Parquet, which only the tightfit command reads, and only from a whole file"},
    {"ARROW1\0"sv, "is Arrow, which only the tightfit command reads, and only from a whole file"},
});

}  // namespace

void refuse_binary_formats(const Path& path, std::string_view head) {
  if (head.starts_with(kNpyMagic))
    refuse("{}: a .npy array cannot be gzipped, or come through a pipe.\nGive it as a file.", path.string());
  for (const auto& [signature, what] : kBinaryFormats) {
    if (head.starts_with(signature)) refuse("{}: {}.\nSave it as plain text, such as CSV.", path.string(), what);
  }
}

void require_utf8(std::string_view text, const std::function<std::string()>& place) {
  if (const size_t valid = valid_utf8_prefix(text); valid < text.size()) {
    refuse("{}: the text is not valid UTF-8 at {}.\nSave the file as UTF-8, or pass its --encoding.", place(),
           in_quotes(text.substr(valid)));
  }
}

bool can_be_read_again(const Path& path) {
  std::error_code ignored;
  return is_regular_file(file_of(path), ignored) || (is_directory(path, ignored) && converted_table(path));
}

}  // namespace tightfit
