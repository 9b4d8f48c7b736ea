// Declares RowSource, which reads a table, a file of texts or .npy files in chunks of rows of bounded size.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/label_cells.h"
#include "data/cells/tagged_text.h"
#include "data/tables/dialect.h"
#include "text/text_range.h"
#include "text/tokenizer.h"

namespace tightfit {

// A chunk ends with the row that takes its input past this size.
inline constexpr size_t kChunkBytes = size_t{1} << 20U;
// A tagger has logits for each word, so its chunks are smaller.
inline constexpr size_t kTaggedChunkBytes = kChunkBytes / 8;
// A token id in the input counts for this many of those bytes, about as much as the text of one token.
inline constexpr size_t kBytesPerGivenId = 4;

// Names a column that is neither input, label nor id.
struct OtherColumn {
  std::string name;
  std::string flag;       // the flag that names it, for messages
  bool optional = false;  // a table that lacks it gives no cells
  bool holds_numbers = false;
};

// Says whether a single label column is read as lists.
enum class LabelLists : uint8_t {
  none,
  inferred,  // if its first rows are lists, which also give the length
  targets,   // likewise, unless they are class numbers, as --task multilabel allows
  possible,  // if its first rows are lists, and the length is that of `list_names`
  required,  // always, with that length; a table that lacks it may have a column for each name
};

enum class FileFormat : uint8_t { table, fasta, lines, conll };

// Says whether the words of each text get a tag.
enum class Tagging : uint8_t {
  none,
  inferred,  // if the first rows plainly have that form; opening the file settles it
  required
};

// Names one of the later files of a table that is split over several.
struct FurtherFile {
  Path path;
  // These two mean the same as in TableRequest.
  std::optional<FileFormat> format;
  std::optional<Dialect> dialect;
};

// Says which parts of a table, or which .npy files, to read.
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
  // These two go with a .npy file of token ids. `labels`, unless it is empty, then names the label array's columns.
  Path label_array;
  Path mask_array;
  std::string_view flag_start = "--";  // the prefix of its --text, --labels and --mask, for messages
  std::vector<OtherColumn> others;
  LabelLists lists = LabelLists::none;
  std::vector<std::string> list_names;  // --label-names, or a model's
  bool uppercase = false;               // of the texts
  // A long text is cut into windows: several rows, each with its own special tokens, so that none of the text is lost.
  // This is only for rows without labels.
  bool in_windows = false;
  // `text` or the template was chosen for another file, so a .txt file that lacks those columns is read by lines.
  bool text_optional = false;
  // These two record what opening the file found, so that it is read the same way again.
  std::optional<FileFormat> format;
  std::optional<Dialect> dialect;
  Reading reading;
  std::vector<FurtherFile> further;  // whose rows follow those of `path`
  int64_t first_row_number = 0;
  // These two let a stored run of format 1 resume as it began. The second reads token ids without the columns beside
  // them, and refuses no text for being empty or only numbers.
  bool keeps_totals = false;
  bool takes_input_as_it_is = false;
  std::vector<std::string> choices;  // the columns whose texts each make a pair with the row's own
  Tagging tagging = Tagging::none;
  TagUnit tag_unit = TagUnit::token;     // unless the rows' own form shows another
  bool is_trained_on = false;            // so a CoNLL file gives its tags, though no flag names them
  bool further_may_lack_labels = false;  // the rows of a further file without them have missing labels

  size_t chunk_bytes() const { return tagging == Tagging::required ? kTaggedChunkBytes : kChunkBytes; }

  std::vector<Path> paths() const;
  TableHints hints() const;
  std::string flag(std::string_view name) const { return std::string(flag_start).append(name); }
  // Asks for labels that are known already. `list_column` is empty if they have a column each.
  void expect_labels(const std::vector<std::string>& names, const std::string& list_column);
  // Returns the name of the id column to write when the ids come from no column of the table.
  std::string name_of_own_ids() const;
};

// Holds the size in bytes of the longest row that has been read.
struct LongestRow {
  size_t texts = 0;
  size_t all_columns = 0;
};

// Holds consecutive rows of a source, either as texts or as token ids.
struct RowChunk {
  StringList first;
  StringList second;                              // empty without pairs
  std::vector<std::vector<int64_t>> token_ids;    // as they were given, without what a mask marks as padding
  std::vector<std::vector<int64_t>> token_types;  // one for each of those ids; empty if none were given
  bool is_masked = false;                         // so the ids hold no padding
  StringList ids;
  LabelCells labels;                // its `lines` are filled even without labels
  std::vector<StringList> others;   // the cells of each of the request's other columns
  std::vector<bool> continuations;  // see `continues`; empty if no row does
  std::vector<StringList> choices;  // the cells of each of the request's choices
  std::optional<TagUnit> tag_unit;  // if the last text of each row is to be tagged
  // These are each row's words. A source gives them if the table lists them, and prediction fills them in otherwise.
  std::vector<TaggedText> tagged;
  std::vector<TextRange> fields;  // under a template, where its columns lie in each row's text in turn

  size_t rows() const { return ids.size(); }
  TextRow text(size_t row) const;
  std::vector<TextRow> texts() const;
  std::span<const TextRange> fields_of(size_t row) const;
  // Returns the size of the row's texts, or what its token ids count for.
  size_t input_bytes(size_t row) const;
  // Returns the row with the largest `input_bytes`.
  size_t longest_row() const;
  // Returns whether the row is a later piece of the previous row's record. Only a request for windows gives those.
  bool continues(size_t row) const { return !continuations.empty() && continuations[row]; }
  // An empty text counts too, so that this measures the work of tokenising.
  size_t text_bytes() const;
  // Returns the size of all the cells, plus what even an empty row takes once it is tokenised.
  size_t bytes() const;
};

class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual const TableRequest& request() const = 0;
  // The list is empty when the rows have no labels.
  virtual std::vector<std::string> label_names() const = 0;
  // Returns the column whose lists hold those labels, or "".
  virtual std::string list_column() const { return ""; }
  bool has_labels() const { return !label_names().empty(); }
  virtual std::string id_name() const = 0;
  // Returns all the columns of a table. An array has none.
  virtual std::vector<std::string> columns() const { return {}; }
  // Returns whether the table has the column `request().others[number]`.
  virtual bool has_other(size_t /*number*/) const { return false; }
  virtual bool holds_token_ids() const = 0;
  // Returns whether the token ids come with an attention mask.
  virtual bool has_mask() const { return false; }
  // Tells the user what the model's input is taken from.
  virtual std::string description() const = 0;

  // Replaces `chunk` with up to `most_rows` more rows. Returns false when none are left.
  virtual bool next(RowChunk& chunk, size_t most_rows) = 0;
  // Returns the location of a row's input, for messages.
  virtual std::string place(const RowChunk& chunk, size_t row) const = 0;
  // These four are about the rows read so far. `layouts` says how each file is written.
  virtual std::vector<std::string> layouts() const { return {}; }
  virtual LongestRow longest() const = 0;
  virtual std::vector<std::string> notes() const { return {}; }
  // Returns the fraction of the file that has been read, or nothing for a pipe.
  virtual std::optional<double> share_read() const = 0;
};

// Chooses the reader that suits the file. Refuses a request that does not suit it.
std::unique_ptr<RowSource> open_rows(TableRequest request);

// Refuses the flags that are about columns, for a job whose only input is .npy files.
void refuse_columns_of_array(const TableRequest& request);

// Call this for a source of token ids, which neither tagging nor --choices can use.
void refuse_token_ids_for_task(const TableRequest& request);

// Refuses rows without labels, naming the flag that gives them.
void require_labels(const RowSource& source);

}  // namespace tightfit
