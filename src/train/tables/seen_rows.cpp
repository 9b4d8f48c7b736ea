#include "train/tables/seen_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <numeric>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "data/tables/table_reader.h"
#include "data/tokens/row_keys.h"
#include "data/tokens/table_digest.h"
#include "run_folder/content_keys.h"
#include "run_folder/run_folder.h"

namespace tightfit {

// Holds one digest of a row, of its tokens or of its text, and the fold that held the row out.
struct SeenRows::Entry {
  uint32_t key_low;
  uint32_t key_high;
  int32_t fold;

  uint64_t key() const { return uint64_t{key_high} << 32U | key_low; }
};

namespace {

constexpr size_t kEntriesAtOnce = 4096;

std::optional<int32_t> whole_number(std::string_view text) {
  int32_t number = 0;
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  return error == std::errc{} && stop == std::to_address(text.end()) ? std::optional(number) : std::nullopt;
}

// A row without a label gives no label away. If a teacher has seen one for it, the teacher's entries say so.
bool teaches(const Dataset& table, size_t row) { return !table.has_targets() || table.targets.has_a_label(row); }

void each_key(const Dataset& table, const std::function<void(uint32_t row, uint64_t key)>& visit) {
  table.tokens.scan([&](size_t row, std::span<const int32_t> ids) {
    visit(static_cast<uint32_t>(row), table.tokens.key_of(row, ids));
    if (!table.text_keys.empty()) visit(static_cast<uint32_t>(row), table.text_keys[row]);
  });
}

}  // namespace

std::string digest_of_rows(const Dataset& table) {
  uint64_t sum = std::accumulate(table.text_keys.begin(), table.text_keys.end(), uint64_t{0});
  if (table.text_keys.empty())
    table.tokens.scan([&](size_t /*row*/, std::span<const int32_t> ids) { sum += key_of_tokens(ids); });
  return fmt::format("{:016x}", sum);
}

SeenRows::SeenRows(const Path& model, const JsonFields& config, bool pretrains) : name_(model.string()) {
  std::error_code ignored;
  Path folder = canonical(model, ignored);
  std::optional<int32_t> fold = 0;
  if (has_folds(folder)) fold.reset();
  const auto record = [&] {
    return is_present(RunFolder(folder).record()) ? RunFolder(folder).record() : RunFolder(folder).merged_rows();
  };
  const auto holds_a_record = [&] { return is_present(record()); };
  if (!holds_a_record() && (folder.filename() == "model" || folder.filename() == "adapter"))
    folder = folder.parent_path();
  if (const std::string own = folder.filename(); !holds_a_record() && own.starts_with("fold-")) {
    fold = whole_number(std::string_view(own).substr(own.find('-') + 1)).value_or(0);
    folder = folder.parent_path();
  }
  if (folder.empty() || !holds_a_record()) {
    if (config.has("tightfit")) rows_digest_ = config.object("tightfit").text("rows_digest", "");
    fold_ = 0;
    return;
  }
  try {
    header_ = StateReader(record()).header();
  } catch (const DamagedFile& damage) {
    refuse("{}\nIt says which rows --model has trained on. Copy the run's folder again.", damage.what());
  }
  if (!pretrains && header_->object("options").has("mask_rate")) return;
  record_ = record();
  fold_ = fold;
}

// If the run starts from a single model, each entry's fold becomes 0 (held out) or `kTrainedOn`.
void SeenRows::each_entry(const std::function<void(Entry)>& visit) const {
  if (record_.empty()) return;
  StateReader file(record_);
  std::vector<Entry> entries;
  for (auto left = static_cast<size_t>(file.header().integer("rows", 0)); left > 0; left -= entries.size()) {
    entries.resize(std::min(left, kEntriesAtOnce));
    file.read(std::as_writable_bytes(std::span(entries)));
    for (Entry entry : entries) {
      if (fold_) entry.fold = entry.fold == *fold_ ? 0 : kTrainedOn;
      visit(entry);
    }
  }
}

std::vector<int32_t> SeenRows::in(const Dataset& table) const {
  std::vector<int32_t> states(table.tokens.rows(), kNew);
  if (!rows_digest_.empty() && is_its_table(table)) std::ranges::fill(states, kTrainedOn);
  if (record_.empty()) return states;
  if (!header_->has("rows")) return is_its_table(table) ? by_ids(table) : states;
  std::vector<std::pair<uint64_t, uint32_t>> rows;
  rows.reserve(2 * states.size());
  each_key(table, [&](uint32_t row, uint64_t key) { rows.emplace_back(key, row); });
  std::ranges::sort(rows);
  // Equal rows would match each other's entries many times, so an entry updates only the first row with its key.
  std::vector<int32_t> of_key(rows.size(), kNew);
  const auto add = [](int32_t& state, int32_t more) { state = joined(state, more); };
  each_entry([&](Entry entry) {
    const auto first = std::ranges::lower_bound(rows, std::pair(entry.key(), 0U));
    if (first != rows.end() && first->first == entry.key()) add(of_key[first - rows.begin()], entry.fold);
  });
  for (size_t place = 0; place < rows.size(); ++place) {
    if (place > 0 && rows[place].first == rows[place - 1].first) of_key[place] = of_key[place - 1];
    add(states[rows[place].second], of_key[place]);
  }
  return states;
}

bool SeenRows::is_its_table(const Dataset& table) const {
  if (record_.empty()) return rows_digest_ == digest_of_rows(table);
  const JsonFields contents(contents_in(*header_), header_->place());
  return contents.text("train.texts", "") == digest_of_texts(table) ||
         (contents.text("train.ids", "") == digest_of_ids(table) &&
          contents.text("train.labels", "") == digest_of_labels(table, true));
}

// A run of format 1 shows its held-out rows only in its predictions, which are in the table's order.
std::vector<int32_t> SeenRows::by_ids(const Dataset& table) const {
  std::vector<int32_t> states(table.tokens.rows(), kTrainedOn);
  const RunFolder run(record_.parent_path().parent_path());
  const JsonFields options = header_->object("options");
  const Path file = options.has("folds") ? run.out_of_fold() : run.valid_predictions();
  if (!is_present(file) || (!options.has("folds") && options.number("valid_fraction", 0) == 0)) return states;
  TableReader predictions(file);
  std::optional<size_t> column = predictions.find_column("fold_number");
  if (!column) column = predictions.find_column("fold");
  for (size_t row = 0; predictions.next(); ++row) {
    while (row < states.size() && table.ids[row] != predictions[0]) ++row;
    if (row >= states.size()) break;
    const int32_t fold = options.has("folds") && column ? whole_number(predictions[*column]).value_or(kTrainedOn) : 0;
    states[row] = !fold_ ? fold : fold == *fold_ ? 0 : kTrainedOn;
  }
  return states;
}

std::string SeenRows::warning(const Dataset& train) const {
  if (record_.empty() || header_->has("rows") || is_its_table(train)) return "";
  return fmt::format(
      "{} is from a version that did not record which rows it trained on, and its table was another one.\nIf the two "
      "tables share rows, the score here is too optimistic. Pass rows that it has never seen as --valid.",
      name_);
}

void SeenRows::add_teacher(SeenRows teacher, std::map<int32_t, int32_t> students_folds) {
  teacher.students_folds_ = std::move(students_folds);
  teachers_.push_back(std::move(teacher));
}

void SeenRows::each_inherited_entry(const std::function<void(Entry)>& visit) const {
  each_entry([&](Entry entry) {
    if (!fold_ || entry.fold == kTrainedOn) visit(entry);
  });
  for (const SeenRows& teacher : teachers_) {
    teacher.each_entry([&](Entry entry) {
      // A row that a teacher's only model has held out is new to every fold.
      if (teacher.fold_ && entry.fold != kTrainedOn) return;
      const auto found = teacher.students_folds_.find(entry.fold);
      entry.fold = found == teacher.students_folds_.end() ? kTrainedOn : found->second;
      visit(entry);
    });
  }
}

void SeenRows::write_union(const Path& file, std::span<const SeenRows> models) {
  int64_t count = 0;
  for (const SeenRows& model : models) count += model.header_->integer("rows", 0);
  StateWriter writer(file, Json::Object{{"rows", count}});
  for (const SeenRows& model : models) {
    model.each_entry([&](Entry entry) {
      if (model.is_by_fold()) entry.fold = kTrainedOn;
      writer.append(std::as_bytes(std::span(&entry, 1)));
    });
  }
  writer.commit();
}

uint64_t SeenRows::entries_to_write(const Dataset& train) const {
  uint64_t count = 0;
  each_inherited_entry([&](Entry /*entry*/) { ++count; });
  for (size_t row = 0; row < train.tokens.rows(); ++row)
    count += teaches(train, row) ? (train.text_keys.empty() ? 1 : 2) : 0;
  return count;
}

void SeenRows::write(const Dataset& train, const Folds& folds, StateWriter& file) const {
  const auto append = [&](Entry entry) { file.append(std::as_bytes(std::span(&entry, 1))); };
  each_inherited_entry(append);
  each_key(train, [&](uint32_t row, uint64_t key) {
    if (teaches(train, row)) append({static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32U), folds.of_row[row]});
  });
}

size_t SeenRows::bytes(size_t rows) { return rows * (2 * sizeof(std::pair<uint64_t, uint32_t>) + 3 * sizeof(int32_t)); }

}  // namespace tightfit
