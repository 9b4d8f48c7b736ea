#include "train/prediction_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "data/column_names.h"
#include "train/scores.h"

namespace tightfit {

using Kind = PredictionFormat::Kind;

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

PredictionFile::PredictionFile(const Path& path, std::string_view id_name, LabelScheme scheme, PredictionFormat format,
                               const FurtherColumns& further)
    : table_(path, format.escapes_formulas), scheme_(std::move(scheme)), format_(format), scores_(scheme_.outputs()) {
  write_header(id_name, further);
}

std::vector<std::string> PredictionFile::predicted_columns() const {
  if (scheme_.task != Task::multiclass) return scheme_.columns;
  std::vector<std::string> names = scheme_.table_columns();
  if (names.size() > 1) names = {"label"};
  if (format_.kind == Kind::predicted_class) return names;
  names.reserve(1 + scheme_.classes.size());
  for (const std::string& name : scheme_.classes)
    names.push_back((format_.kind == Kind::logit ? "logit_" : "p_") + name);
  return names;
}

void PredictionFile::write_header(std::string_view id_name, const FurtherColumns& further) {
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
  const std::vector<std::string> predicted = predicted_columns();
  for (const std::string& name : predicted) write(name, "_predicted");
  for (const std::string& model : further.models) {
    for (const std::string& name : predicted) write(name + model, "_predicted");
  }
  if (further.fold) write("fold", "_number");
  for (const std::string& name : further.kept) write(name, "_input");
  table_.end_row();
}

void PredictionFile::append(std::string_view id, std::span<const float> logits,
                            std::span<const std::string_view> cells) {
  table_.cell(id);
  for (size_t start = 0; start < logits.size(); start += scheme_.outputs())
    write_prediction(logits.subspan(start, scheme_.outputs()));
  for (const std::string_view cell : cells) table_.cell(cell);
  table_.end_row();
}

void PredictionFile::write_prediction(std::span<const float> logits) {
  if (scheme_.task == Task::multiclass) {
    table_.cell(scheme_.classes[static_cast<size_t>(std::ranges::max_element(logits) - logits.begin())]);
  }
  scores_from_logits(scheme_, logits, scores_);
  for (size_t i = 0; i < logits.size(); ++i) {
    if (format_.kind != Kind::predicted_class) {
      table_.cell(fmt::format("{}", format_.kind == Kind::logit ? logits[i] : scores_[i]));
    } else if (scheme_.task != Task::multiclass) {
      const size_t positive = scores_[i] >= format_.threshold ? 1 : 0;
      table_.cell(scheme_.task == Task::binary ? scheme_.classes[positive] : std::to_string(positive));
    }
  }
}

}  // namespace tightfit
