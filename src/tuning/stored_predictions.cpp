#include "tuning/stored_predictions.h"

#include <algorithm>

#include <numeric>
#include <utility>
#include "base/disks.h"
#include "base/error.h"
#include "base/reading_budget.h"
#include "io/state_file.h"
#include "tasks/model_record.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

template <class T>
void append_one(StateWriter& file, const T& value) {
  file.append(std::as_bytes(std::span(&value, 1)));
}

// A list is stored as the length of each text, and then all their bytes.
template <class TextOf>
void append_texts(StateWriter& file, size_t count, TextOf text_of) {
  for (size_t i = 0; i < count; ++i) append_one(file, static_cast<uint32_t>(text_of(i).size()));
  for (size_t i = 0; i < count; ++i) {
    const auto text = text_of(i);
    file.append(std::as_bytes(std::span(text)));
  }
}

template <class T>
std::vector<T> read_some(StateReader& file, uint64_t count) {
  // The reader refuses what the file lacks, and nothing larger than the file is allocated first.
  std::vector<T> values(std::min(count, bytes_under(file.path())));
  file.read(std::as_writable_bytes(std::span(values)));
  return values;
}

StringList read_texts(StateReader& file, size_t count) {
  const std::vector<uint32_t> lengths = read_some<uint32_t>(file, count);
  const std::vector<char> bytes = read_some<char>(file, std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}));
  std::string_view rest(bytes.data(), bytes.size());
  StringList texts;
  for (const uint32_t length : lengths) texts.push_back(std::exchange(rest, rest.substr(length)).substr(0, length));
  return texts;
}

}  // namespace

void store_predictions(const Path& file, const PredictedRows& predicted) {
  const auto& [table, rows, logits, folds, samples_ids] = predicted;
  const Targets& targets = table.targets;
  const TableRequest& request = table.request;
  // Without texts, a row's key depends on how its ids were cut.
  const Json reading = table.text_keys.empty()
                           ? Json::Array{table.tokens.longest_sequence()}
                           : Json::Array{list_of(request.text), request.text_template, request.uppercase,
                                         list_of(request.choices), targets.groups().empty()};
  const Json entries = classifier_entries({.labels = targets.scheme(), .token_ids = true});
  StateWriter writer(file, Json::Object{{"labels", entries["tightfit"]},
                                        {"reading", reading.dump()},
                                        {"id", table.id_name},
                                        {"rows", rows.size()},
                                        {"has_labels", table.has_targets()},
                                        {"has_groups", !table.group_numbers.empty()},
                                        {"has_folds", !folds.empty()},
                                        {"has_samples_ids", samples_ids != nullptr}});
  append_texts(writer, rows.size(), [&](size_t place) { return table.ids[rows[place]]; });
  if (samples_ids != nullptr)
    append_texts(writer, rows.size(), [&](size_t place) { return (*predicted.samples_ids)[place]; });
  writer.append(std::as_bytes(std::span<const uint64_t>(keys_of(table, rows))));
  for (const uint32_t row : folds.empty() ? rows.first(0) : rows) append_one(writer, folds[row]);
  for (const uint32_t row : rows) append_one(writer, static_cast<uint8_t>(targets.is_scored(row) ? 0 : 1));
  for (const uint32_t row : table.has_targets() ? rows : rows.first(0)) {
    for (size_t output = 0; output < targets.outputs(); ++output) append_one(writer, targets.label(row, output));
  }
  writer.append(std::as_bytes(std::span(logits.values)));
  writer.commit();
}

StoredPredictions StoredPredictions::read(const Path& file) try {
  require_room(2 * bytes_under(file), [&] { return file.string(); });
  StateReader reader(file);
  const JsonFields& header = reader.header();
  const auto rows = static_cast<size_t>(header.integer("rows", 0));
  StoredPredictions stored = {.reading = header.text("reading", ""),
                              .id_name = header.text("id", ""),
                              .ids = read_texts(reader, rows),
                              .targets = Targets(run_record(header.object("labels")).labels)};
  if (header.flag("has_samples_ids", false)) stored.samples_ids = read_texts(reader, rows);
  stored.has_groups = header.flag("has_groups", false);
  stored.keys = read_some<uint64_t>(reader, rows);
  if (header.flag("has_folds", false)) stored.folds = read_some<int32_t>(reader, rows);
  const std::vector<uint8_t> unscored = read_some<uint8_t>(reader, rows);
  stored.unscored.assign(unscored.begin(), unscored.end());
  const size_t width = stored.targets.outputs();
  if (header.flag("has_labels", false)) {
    const std::vector<float> labels = reader.read_floats(rows * width);
    for (size_t row = 0; row < rows; ++row) stored.targets.append_row(std::span(labels).subspan(row * width, width));
  }
  if (stored.targets.scheme().ranks()) {
    std::vector<uint64_t> sorted = stored.keys;
    std::ranges::sort(sorted);
    std::vector<uint32_t> groups(rows);
    std::ranges::transform(stored.keys, groups.begin(), [&](uint64_t key) {
      return static_cast<uint32_t>(std::ranges::lower_bound(sorted, key) - sorted.begin());
    });
    stored.targets.set_groups(std::move(groups));
  }
  stored.logits = {RowStarts(rows, width), reader.read_floats(rows * width)};
  return stored;
} catch (const DamagedFile& damage) {
  refuse("{}\nRemove it, and run that run's train command with --resume, which writes it again.", damage.what());
}

}  // namespace tightfit
