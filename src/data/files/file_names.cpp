#include "data/files/file_names.h"

#include <algorithm>
#include <initializer_list>

#include "base/wording.h"

namespace tightfit {
namespace {

bool is_among(std::string_view extension, std::initializer_list<std::string_view> known) {
  return std::ranges::count(known, extension) > 0;
}

}  // namespace

std::string unpacked_extension(const Path& path) {
  const std::string last = ascii_lowercase(path.extension().string());
  return is_among(last, {".gz", ".bgz"}) ? ascii_lowercase(path.stem().extension().string()) : last;
}

bool names_json(std::string_view extension) { return is_among(extension, {".json", ".jsonl", ".ndjson"}); }

bool names_a_table(std::string_view extension) {
  return names_json(extension) || is_among(extension, {".csv", ".tsv", ".tab"});
}

bool names_fasta(std::string_view extension) {
  return is_among(extension, {".fa", ".fasta", ".fna", ".ffn", ".faa", ".fas"});
}

bool names_conll(std::string_view extension) {
  return extension.starts_with(".conll") || is_among(extension, {".iob", ".iob2", ".bio", ".bioes", ".bmes"});
}

}  // namespace tightfit
