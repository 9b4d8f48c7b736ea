#include "outputs/prediction_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/column_names.h"
#include "metrics/scores.h"

namespace tightfit {

using Kind = PredictionFormat::Kind;

std::optional<size_t> place_of_positive(const LabelScheme& labels, const std::string& positive) {
  if (positive.empty()) return std::nullopt;
  if (labels.classes.size() != 2)
    refuse("--positive: only two classes have a positive one, and this model is {}.\nLeave it out.",
           labels.description());
  const std::optional<size_t> place = ClassIndex(labels.classes).find(positive);
  if (!place)
    refuse("--positive: {} is not a class.\nThe classes are {}.", in_quotes(positive), quoted_list(labels.classes));
  return place;
}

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

bool PredictionFile::writes_both_classes() const {
  return scheme_.positive_is_open && !format_.positive && format_.kind == Kind::probability;
}

std::vector<std::string> PredictionFile::predicted_columns() const {
  if (writes_both_classes()) return {scheme_.columns[0], "p_" + scheme_.classes[0], "p_" + scheme_.classes[1]};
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

void PredictionFile::write_binary(float logit) {
  const size_t positive = format_.positive.value_or(1);
  if (positive == 0) logit = -logit;
  const auto probability = static_cast<float>(sigmoid(logit));
  if (format_.kind == Kind::predicted_class)
    return table_.cell(scheme_.classes[probability >= format_.threshold ? positive : 1 - positive]);
  table_.number(format_.kind == Kind::logit ? logit : probability);
  if (!writes_both_classes()) return;
  table_.number(static_cast<float>(sigmoid(-logit)));
  table_.number(probability);
}

void PredictionFile::write_prediction(std::span<const float> logits) {
  if (scheme_.task == Task::binary) return write_binary(logits[0]);
  if (scheme_.task == Task::multiclass) {
    table_.cell(scheme_.classes[static_cast<size_t>(std::ranges::max_element(logits) - logits.begin())]);
  }
  scores_from_logits(scheme_, logits, scores_);
  for (size_t i = 0; i < logits.size(); ++i) {
    if (format_.kind != Kind::predicted_class) {
      table_.number(format_.kind == Kind::logit ? logits[i] : scores_[i]);
    } else if (scheme_.task != Task::multiclass) {
      table_.cell(scores_[i] >= format_.threshold ? "1" : "0");
    }
  }
}

}  // namespace tightfit
