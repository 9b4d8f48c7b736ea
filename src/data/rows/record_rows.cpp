#include "data/rows/record_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/id_list.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"
#include "data/files/file_checks.h"
#include "data/rows/file_format.h"
#include "data/rows/letter_case.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

// A shorter remainder stays with the piece before it, so that no piece is tiny.
constexpr size_t kLongestPieceBytes = RecordRows::kPieceBytes * 3 / 2;
constexpr size_t kNearBytes = 1024;

// A piece ends before white space, since many tokenizers take a space as the start of the next word.
size_t end_of_piece(std::string_view text) {
  constexpr std::string_view kSpaces = " \t";
  constexpr size_t kEarliest = RecordRows::kPieceBytes - kNearBytes;
  const std::string_view near = text.substr(kEarliest, kNearBytes);
  if (const size_t space = near.find_last_of(kSpaces); space != std::string_view::npos) return kEarliest + space;
  size_t end = RecordRows::kPieceBytes;
  while (end > kEarliest && text::is_continuation(text[end])) --end;
  return end;
}

std::optional<TextTemplate> template_of_one_column(const TableRequest& request) {
  if (request.text_template.empty() || request.in_windows) return std::nullopt;
  TextTemplate pattern(request.text_template);
  if (!pattern.has_one_column()) return std::nullopt;
  return pattern;
}

}  // namespace

RecordRows::RecordRows(TableRequest request, TextFile file)
    : request_(std::move(request)),
      template_(template_of_one_column(request_)),
      looks_like_a_table_(request_.format == FileFormat::lines && looks_like_a_table(request_, file)) {
  if (request_.tagging == Tagging::inferred) request_.tagging = Tagging::none;
  check_request();
  records_ = request_.format == FileFormat::fasta ? fasta_records(std::move(file)) : line_records(std::move(file));
  if (!start_record()) refuse("{}: the file has no records.\nCheck the step that wrote it.", request_.path.string());
}

std::string RecordRows::description() const {
  return request_.format == FileFormat::fasta ? "the sequences of a FASTA file" : "the lines of a text file";
}

bool RecordRows::next(RowChunk& chunk, size_t most_rows) {
  chunk = {.labels = {.file = request_.path.string()}};
  chunk.others.resize(request_.others.size());
  if (request_.tagging == Tagging::required) chunk.tag_unit = request_.tag_unit;
  size_t bytes = 0;
  while (chunk.rows() < most_rows && bytes < request_.chunk_bytes() &&
         (has_unread_text_ || !text_.empty() || start_record()))
    bytes += append_piece(chunk);
  if (request_.uppercase) make_uppercase(chunk.first.characters());
  return chunk.rows() > 0;
}

std::vector<std::string> RecordRows::layouts() const {
  return {fmt::format("{}: {}, {}", request_.path.filename().string(),
                      request_.format == FileFormat::fasta ? "FASTA" : "a text a line", records_->encoding())};
}

std::vector<std::string> RecordRows::notes() const {
  std::vector<std::string> notes;
  const std::string name = request_.path.string();
  if (looks_like_a_table_) {
    notes.push_back(fmt::format("{} looks like a table, and its whole lines are read as texts. {} names a column.",
                                name, request_.flag("text")));
  } else if (request_.format == FileFormat::lines && !request_.text.empty() && !request_.text_optional) {
    notes.push_back(fmt::format("{} has no header that names {}, so each of its lines is read as a text.", name,
                                quoted_list(request_.text)));
  }
  if (!request_.text_template.empty() && !template_)
    notes.push_back(fmt::format("{} has no columns, so its texts are read as they are, without the template.", name));
  if (headers_.rows > 0 && headers_.first_line == 1)
    notes.push_back(headers_.note(request_.path, "starts with >", records_read_) + " Name a FASTA file .fa.");
  // Blank lines separate the paragraphs of a corpus and give no window, so they need no note.
  if (empty_texts_.rows > 0 && !(request_.in_windows && request_.format == FileFormat::lines))
    notes.push_back(empty_texts_.note(request_.path, "is empty", records_read_));
  return notes;
}

void RecordRows::check_request() const {
  if (!request_.choices.empty())
    refuse("--choices: {} is read as {}, and has no columns.\nGive a CSV or TSV table.", request_.path.string(),
           description());
  if (request_.text.size() > 1) {
    refuse("{}: has one text in each record, and the rows must be pairs, {}.\nGive a CSV or TSV table with both.",
           request_.path.string(), quoted_list(request_.text));
  }
  if (!request_.text_template.empty() && !template_ && !request_.in_windows) {
    refuse("{}: has one text in each record, and the template {} needs several columns.\nGive a table with those.",
           request_.path.string(), in_quotes(request_.text_template));
  }
  for (const OtherColumn& other : request_.others) {
    if (other.optional) continue;
    refuse("{}: {} is read as {}, and has no columns.\nLeave it out, or give a CSV or TSV table.", other.flag,
           request_.path.string(), description());
  }
}

bool RecordRows::start_record() {
  if (records_read_ == request_.most_rows || !records_->next()) return false;
  ++records_read_;
  has_unread_text_ = true;
  is_begun_ = false;
  return true;
}

size_t RecordRows::append_piece(RowChunk& chunk) {
  const auto is_too_long = [&] { return request_.in_windows && text_.size() > kLongestPieceBytes; };
  while (has_unread_text_ && !is_too_long()) {
    require_room_to_grow(text_.size(), DecodedFile::kBlockBytes, request_.path, records_->line());
    has_unread_text_ = records_->read_on(text_);
    if (text_.size() > kMostRowBytes)
      refuse_long_row(fmt::format("{}, line {}", request_.path.string(), records_->line()),
                      "Split it into several texts.");
  }
  const std::string_view piece = std::string_view(text_).substr(0, is_too_long() ? end_of_piece(text_) : text_.size());

  require_room_for_row(kCopiesOfRow * (piece.size() + records_->id().size()), request_.path, records_->line());
  chunk.labels.lines.push_back(records_->line());
  require_utf8(piece, [&] { return place(chunk, chunk.rows()); });
  if (!is_begun_ && piece.size() == text_.size() && trimmed(piece).empty()) empty_texts_.add(records_->line());
  if (!is_begun_ && piece.starts_with('>')) headers_.add(records_->line());
  if (records_read_ == 1 && !template_ && looks_like_id_list(piece)) {
    refuse(
        "{}: looks like a list of token ids, and this file is read as text.\nGive ids in a table's column, or as a "
        ".npy file.",
        place(chunk, chunk.rows()));
  }
  if (template_) {
    chunk.first.push_back(template_->filled([&](size_t /*column*/) { return piece; }, chunk.fields));
  } else {
    chunk.first.push_back(piece);
  }
  chunk.ids.push_back(records_->id().empty() ? std::to_string(request_.first_row_number + records_read_ - 1)
                                             : records_->id());
  chunk.continuations.push_back(std::exchange(is_begun_, true));
  text_.erase(0, piece.size());

  const size_t text_bytes = chunk.first.back().size();
  const size_t bytes = text_bytes + records_->id().size();
  longest_ = {std::max(longest_.texts, text_bytes), std::max(longest_.all_columns, bytes)};
  return bytes;
}

}  // namespace tightfit
