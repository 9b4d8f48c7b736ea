// Reads files that hold texts and have no columns: FASTA, and plain text with one record a line.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "data/files/text_file.h"

namespace tightfit {

// Returns each record's text in parts, since one record may be a whole chromosome.
class TextRecords {
 public:
  explicit TextRecords(TextFile file) : file_(std::move(file)) {}
  TextRecords(const TextRecords&) = delete;
  TextRecords& operator=(const TextRecords&) = delete;
  virtual ~TextRecords() = default;

  // Moves to the next record, once the last has been read to its end. Returns false when none are left.
  virtual bool next() = 0;
  // Appends up to a block of the record to `text`. Returns false when the record has ended.
  virtual bool read_on(std::string& text) = 0;

  // The id is empty if the record has none.
  const std::string& id() const { return id_; }
  // Returns the line on which the record starts, counted from 1.
  int64_t line() const { return first_line_; }
  std::string encoding() const { return file_.encoding(); }
  std::optional<double> share_read() const { return file_.share_read(); }

 protected:
  TextFile file_;
  std::string id_;
  int64_t first_line_ = 0;
};

// Each line is a record, a blank one too.
std::unique_ptr<TextRecords> line_records(TextFile file);
// A record's id is the first word of its header, and its text is its lines joined, without spaces.
std::unique_ptr<TextRecords> fasta_records(TextFile file);

}  // namespace tightfit
