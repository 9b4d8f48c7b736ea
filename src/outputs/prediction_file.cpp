#include "outputs/prediction_file.h"

#include <algorithm>
#include <set>
#include <utility>

#include "data/cells/column_names.h"

namespace tightfit {

std::vector<std::string> kept_columns(std::span<const std::string> wanted, const TableRequest& table,
                                      std::string_view id_name) {
  std::vector<std::string> kept;
  for (const std::string& name : wanted) {
    // Row numbers may go by the name of a column that they have nothing to do with.
    const bool is_id = name == id_name && (name == table.id || folded_name(name) == "id");
    if (!is_id && std::ranges::count(kept, name) == 0) kept.push_back(name);
  }
  return kept;
}

PredictionFile::PredictionFile(const Path& path, bool escapes_formulas, std::string_view id_name,
                               PredictionColumns columns, const FurtherColumns& further)
    : table_(path, escapes_formulas), columns_(std::move(columns)), predictions_per_row_(1 + further.models.size()) {
  std::set<std::string> taken;
  const auto write = [&](std::string name, std::string_view ending) {
    // A new name must not be one that a kept column has by right.
    for (bool renamed = false; taken.contains(name) || (renamed && std::ranges::count(further.kept, name) > 0);) {
      name += ending;
      renamed = true;
    }
    table_.cell(name);
    taken.insert(std::move(name));
  };
  write(std::string(id_name), "");

  for (const std::string& name : columns_.names) {
    write(name, "_predicted");
    if (columns_.types.contains(name)) table_.declare(columns_.types.at(name));
  }
  for (const std::string& model : further.models) {
    for (const std::string& name : columns_.names) write(name + model, "_predicted");
  }
  if (further.fold) write("fold", "_number");
  for (const std::string& name : further.kept) write(name, "_input");
  table_.end_row();
}

void PredictionFile::append(std::string_view id, std::span<const float> logits, std::span<const std::string_view> cells,
                            const TaggedText& text) {
  const size_t length = logits.size() / predictions_per_row_;
  for (size_t lines = columns_.start_lines ? columns_.start_lines(logits, text) : 1; lines > 0; --lines) {
    table_.cell(id);
    for (size_t model = 0; model < predictions_per_row_; ++model)
      columns_.write_row(logits.subspan(model * length, length), table_);
    for (const std::string_view cell : cells) table_.cell(cell);
    table_.end_row();
  }
}

}  // namespace tightfit
