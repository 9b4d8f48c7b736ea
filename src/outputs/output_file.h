// Keeps `predict` and `tokenize` from overwriting a file that is not their own output.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "data/rows/row_source.h"

namespace tightfit {

// Labels and a sample submission can look just like predictions, so a file is not judged by its columns. Each output is
// marked with its kind and a digest, and only one that still agrees with its mark is replaced unasked.
class OutputFile {
 public:
  enum class Kind : uint8_t { predictions, token_ids, mask };

  OutputFile(Path path, std::string_view flag, Kind kind) : path_(std::move(path)), flag_(flag), kind_(kind) {}

  // Refuses one of the job's tables, even under --overwrite.
  void check_is_no_input(const TableRequest& data) const;
  // Refuses a file that is not ours to replace, and creates the folders that lead to it.
  void prepare(bool overwrite) const;
  void mark_as_written() const;

 private:
  std::string_view kind_in_words() const;
  std::string mark_of_content() const;

  Path path_;
  std::string flag_;
  Kind kind_;
};

}  // namespace tightfit
