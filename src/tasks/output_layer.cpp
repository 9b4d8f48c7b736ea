#include "tasks/output_layer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"
#include "learner/learner_plan.h"
#include "model_files/model_purpose.h"
#include "model_files/weight_source.h"
#include "models/classifier.h"
#include "models/head_export.h"
#include "tasks/output_matching.h"

namespace tightfit {
namespace {

// Returns how many outputs the layer in the model's files has under this pooling and head, or 0 if they have none.
int64_t stored_outputs_of(const ModelFolder& folder, LearnerOptions options, const Classifier& classifier) {
  options.pooling = classifier.pooling;
  options.head = classifier.head;
  return WeightSource(folder, model_of(*folder.architecture, options, false), WeightInit::pretrained, 0)
      .stored_outputs();
}

}  // namespace

OutputStart kept_outputs(const FoldStart& fold, const LabelScheme& labels) {
  if (!fold.folder.word_rows.empty()) return fold.folder.word_rows;
  const LearnerOptions& learner = fold.learner;
  const bool may_be_kept = learner.start != WeightInit::random && other_purpose_of(fold.folder, learner.scored).empty();
  const int64_t stored_rows =
      may_be_kept ? stored_outputs_of(fold.folder, learner, {learner.pooling, learner.head}) : 0;
  if (stored_rows == 0) return OutputStart(labels.logits());
  return match_outputs(read_model_record(fold.folder, std::nullopt), stored_rows, labels,
                       !fold.train.targets.are_whole_numbers());
}

std::string fate_of_output_layer(const FoldStart& fold, const Task& task) {
  if (!fold.folder.word_rows.empty()) return "";
  const bool has_a_layer = scored_by(fold.folder) != Scored::rows ||
                           stored_outputs_of(fold.folder, fold.learner, fold.folder.architecture->classifier()) > 0;
  if (!has_a_layer) return "";
  if (const std::string_view purpose = other_purpose_of(fold.folder, fold.learner.scored); !purpose.empty())
    return fmt::format("replaced by a new one, since the model is {}", purpose);
  const OutputStart outputs = task.output_start(fold);
  const std::vector<std::string> names = task.output_names();
  std::vector<std::string> fresh;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].is_new()) fresh.push_back(names[i]);
  }
  if (fresh.empty()) return "kept, so training continues from the model's own classifier";
  if (fresh.size() < outputs.size())
    return fmt::format("kept for {} of the {} outputs, and new for {}", outputs.size() - fresh.size(), outputs.size(),
                       quoted_list(fresh));
  return fmt::format(
      "replaced by a new one, since the model's own does not suit these labels or this head. It is for {}",
      read_model_record(fold.folder, std::nullopt).labels.description());
}

bool is_a_reranker(const ModelFolder& folder) {
  return scored_by(folder) == Scored::rows && has_class_for(folder.config.json(), "SequenceClassification") &&
         read_model_record(folder, std::nullopt).labels.logits() == 1;
}

bool has_every_output(const ModelFolder& folder, const Targets& targets) {
  const Scored wanted = targets.scheme().tags_words() ? Scored::tokens : Scored::rows;
  const bool is_classifier = folder.config.has("tightfit") || scored_by(folder) == Scored::tokens ||
                             has_class_for(folder.config.json(), "SequenceClassification");
  // Its head for choices need not be the one that a ranking has.
  if (scored_by(folder) == Scored::choices && targets.scheme().ranks()) return false;
  if (!is_classifier || !other_purpose_of(folder, wanted).empty()) return false;
  const ModelRecord stored = read_model_record(folder, std::nullopt);
  // A model from elsewhere may suit the table by its number of outputs alone, and yet know another task.
  const std::vector<std::string>& classes = targets.scheme().classes;
  const ClassIndex known(stored.labels.classes);
  const auto is_known = [&](const std::string& name) { return known.find(name) && !parse_number(name); };
  if (!stored.from_run && (classes.empty() || !std::ranges::all_of(classes, is_known))) return false;
  const OutputStart outputs = match_outputs(stored, static_cast<int64_t>(stored.labels.logits()), targets.scheme(),
                                            !targets.are_whole_numbers());
  return std::ranges::none_of(outputs, &OutputRow::is_new);
}

}  // namespace tightfit
