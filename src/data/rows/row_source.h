#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/label_cells.h"
#include "data/tables/dialect.h"
#include "text/tokenizer.h"

namespace tightfit {

// A chunk ends with the row that takes its input past this.
inline constexpr size_t kChunkBytes = size_t{1} << 20U;
// What a given token id counts for in those bytes: about as much as the text of one token.
inline constexpr size_t kBytesPerGivenId = 4;

// A column that is neither input, label nor id.
struct OtherColumn {
  std::string name;
  std::string flag;       // that names it, for messages
  bool optional = false;  // a table that lacks it gives no cells
  bool holds_numbers = false;
};

// Whether a single label column is read as lists.
enum class LabelLists : uint8_t {
  none,
  inferred,  // if its first rows are lists, which also give the length
  targets,   // likewise, unless they are class numbers, as --task multilabel allows
  possible,  // if its first rows are lists, and the length is that of `list_names`
  required,  // always, with that length; a table that lacks it may have a column for each name
};

enum class FileFormat : uint8_t { table, fasta, lines };

// A further file of a table that is in several.
struct FurtherFile {
  Path path;
  // As in the request.
  std::optional<FileFormat> format;
  std::optional<Dialect> dialect;
};

// Which parts of a table, or which .npy files, to read.
struct TableRequest {
  Path path;
  bool header = true;
  std::vector<std::string> text;  // one column, or a pair
  std::string text_template;      // in place of `text`
  std::vector<std::string> labels;
  bool labels_optional = false;  // a table that has none of them is unlabelled
  std::string id;                // "" is the column `id` if there is one, else the row's number from 0
  bool id_optional = false;      // a table that lacks it is treated as if none was named
  int64_t most_rows = std::numeric_limits<int64_t>::max();
  // Beside a .npy file of ids. `labels` then names the columns of the first, if it is not empty.
  Path label_array;
  Path mask_array;
  std::string_view flag_start = "--";  // of its --text, --labels and --mask, for messages
  std::vector<OtherColumn> others;
  LabelLists lists = LabelLists::none;
  std::vector<std::string> list_names;  // --label-names, or a model's
  bool uppercase = false;               // of the texts
  // A long text becomes several rows, each with its own special tokens, and none of it is lost. For rows without
  // labels.
  bool in_windows = false;
  // `text` or the template was chosen for another file, so a .txt file that lacks those columns is read by lines.
  bool text_optional = false;
  // What opening the file has found, so that it is read the same way again.
  std::optional<FileFormat> format;
  std::optional<Dialect> dialect;
  Reading reading;
  std::vector<FurtherFile> further;  // whose rows follow those of `path`
  int64_t first_row_number = 0;
  // These two are for a run of format 1, which goes on as it began. The second reads token ids without the columns
  // beside them, and refuses no text for being empty or only numbers.
  bool keeps_totals = false;
  bool takes_input_as_it_is = false;

  std::vector<Path> paths() const;
  TableHints hints() const;
  std::string flag(std::string_view name) const { return std::string(flag_start).append(name); }
  // Asks for labels that are known already. `list_column` is empty if they have a column each.
  void expect_labels(const std::vector<std::string>& names, const std::string& list_column);
  // The column's name for ids that come from no column.
  std::string name_of_own_ids() const;
};

// In bytes, among the rows that have been read.
struct LongestRow {
  size_t texts = 0;
  size_t all_columns = 0;
};

// Its rows hold either texts or token ids.
struct RowChunk {
  StringList first;
  StringList second;                              // empty without pairs
  std::vector<std::vector<int64_t>> token_ids;    // as they were given, less what a mask left out
  std::vector<std::vector<int64_t>> token_types;  // one for each of those ids; empty if none were given
  bool is_masked = false;                         // so the ids hold no padding
  StringList ids;
  LabelCells labels;                // its `lines` are filled even without labels
  std::vector<StringList> others;   // the cells of each of the request's
  std::vector<bool> continuations;  // empty for none

  size_t rows() const { return ids.size(); }
  TextRow text(size_t row) const;
  std::vector<TextRow> texts() const;
  // Of the row's texts, or what its token ids count for.
  size_t input_bytes(size_t row) const;
  // The row that has most of those.
  size_t longest_row() const;
  // Whether the row is a later piece of the record of the row before it, as only a request for windows gives.
  bool continues(size_t row) const { return !continuations.empty() && continuations[row]; }
  // An empty text counts too, so that this measures the work of tokenising.
  size_t text_bytes() const { return first.held_bytes() + second.held_bytes(); }
  // Of all its cells, with what even an empty row takes once it is tokenised.
  size_t bytes() const;
};

// The rows of a table, of a file of texts or of .npy files, in chunks of bounded size.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual const TableRequest& request() const = 0;
  // Empty when the rows have no labels.
  virtual std::vector<std::string> label_names() const = 0;
  // The column whose lists hold those labels, or "".
  virtual std::string list_column() const { return ""; }
  bool has_labels() const { return !label_names().empty(); }
  virtual std::string id_name() const = 0;
  // All of a table's. An array has none.
  virtual std::vector<std::string> columns() const { return {}; }
  // Whether the request's other column of this number is there.
  virtual bool has_other(size_t /*number*/) const { return false; }
  virtual bool holds_token_ids() const = 0;
  // Whether those come with an attention mask.
  virtual bool has_mask() const { return false; }
  // For people: what the model's input is taken from.
  virtual std::string description() const = 0;

  // Replaces `chunk` with up to `most_rows` more rows. False when none are left.
  virtual bool next(RowChunk& chunk, size_t most_rows) = 0;
  // Where a row of that chunk has its input, for messages.
  virtual std::string place(const RowChunk& chunk, size_t row) const = 0;
  // These four are about the rows read so far. The first says, for each file, how it is written.
  virtual std::vector<std::string> layouts() const { return {}; }
  virtual LongestRow longest() const = 0;
  virtual std::vector<std::string> notes() const { return {}; }
  // Of the file; nothing for a pipe.
  virtual std::optional<double> share_read() const = 0;
};

// Chooses the reader by the file. Refuses a request that does not suit it.
std::unique_ptr<RowSource> open_rows(TableRequest request);

// Refuses the flags that are about columns, for a job whose only input is .npy files.
void refuse_columns_of_array(const TableRequest& request);

// Refuses rows without labels, naming the flag that gives them.
void require_labels(const RowSource& source);

}  // namespace tightfit
