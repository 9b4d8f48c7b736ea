#include "outputs/output_file.h"

#include <sys/xattr.h>

#include <array>
#include <fstream>
#include <vector>

#include "base/cache_folder.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/frames.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

// A mark is an extended attribute of its file. On a disk that has none, it is a note in the cache.
constexpr const char* kAttribute = "user.tightfit.output";
// This is room for some thousands of notes.
constexpr uint64_t kNoteBytes = uint64_t{1} << 17U;

// Returns an empty path if there is no cache.
Path note_for(const Path& file) {
  const Path cache = cache_folder();
  if (cache.empty()) return {};
  Digest digest;
  digest.add(weakly_canonical(absolute(file)).string());
  return cache / "outputs" / digest.hex();
}

std::string stored_mark(const Path& file) {
  std::array<char, 64> attribute{};
  const ssize_t size = getxattr(file.c_str(), kAttribute, attribute.data(), attribute.size());
  if (size > 0) return {attribute.data(), static_cast<size_t>(size)};
  std::string mark;
  std::getline(std::ifstream(note_for(file)), mark);
  return mark;
}

// Without a mark the file is only harder to replace, so a fault here is no error.
void store_mark(const Path& file, const std::string& mark) {
  if (setxattr(file.c_str(), kAttribute, mark.data(), mark.size(), 0) == 0) return;
  const Path note = note_for(file);
  if (note.empty() || !create_private_folder(cache_folder()) || !create_private_folder(note.parent_path())) return;
  std::ofstream(note) << mark;
  prune_cache(note.parent_path(), kNoteBytes, [](const Path& /*entry*/) { return true; });
}

}  // namespace

void OutputFile::check_is_no_input(const TableRequest& data) const {
  std::error_code ignored;
  for (const Path& input : {data.path, data.label_array, data.mask_array}) {
    if (equivalent(path_, input, ignored))
      refuse("{}: {} is the table being read.\nName another file.", flag_, path_.string());
  }
}

void OutputFile::prepare(bool overwrite) const {
  if (frame_named(path_)) return;
  std::error_code ignored;
  if (!overwrite && is_regular_file(path_, ignored) && file_size(path_, ignored) > 0) {
    const std::string mark = stored_mark(path_);
    if (mark.empty() || mark != mark_of_content()) {
      refuse(
          "{}: {} exists, and is not known to hold {} just as tightfit wrote them.\nName another file, or pass "
          "--overwrite to replace it.",
          flag_, path_.string(), kind_in_words());
    }
  }
  create_parent_folders(path_, flag_);
}

void OutputFile::mark_as_written() const {
  if (!frame_named(path_)) store_mark(path_, mark_of_content());
}

std::string_view OutputFile::kind_in_words() const {
  return kind_ == Kind::predictions ? "predictions" : kind_ == Kind::token_ids ? "token ids" : "attention masks";
}

std::string OutputFile::mark_of_content() const {
  InputFile file(path_);
  Digest digest;
  std::vector<char> block(size_t{1} << 16U);
  while (const size_t count = file.read_next(block)) digest.add_bytes(std::as_bytes(std::span(block).first(count)));
  return fmt::format("{} {}", kind_in_words(), digest.hex());
}

}  // namespace tightfit
