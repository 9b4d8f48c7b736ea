#include "options/config_precedence.h"

#include <algorithm>

#include "data/tokens/text_encoder.h"
#include "model_files/hub_names.h"
#include "train/job/training_defaults.h"

namespace tightfit {
namespace {

class Precedence {
 public:
  Precedence(TrainOptions& file, bool recorded, const TrainOptions& flags, std::span<const std::string> given)
      : file_(file), recorded_(recorded), flags_(flags), given_(given) {}

  void settle_model() {
    const bool other_model = has("model") && flags_.model != file_.model && flags_.model_name != file_.model;
    const bool other_tokenizer =
        has("tokenizer") && hub_name_of(flags_.tokenizing.tokenizer) != file_.tokenizing.tokenizer;
    if (has("tokenizer")) file_.pretraining.train_tokenizer.reset();
    if (has("train-tokenizer")) file_.tokenizing.tokenizer.clear();
    if (other_model && !file_.model.empty()) file_.base_model = file_.revision = "";
    if (flags_.random_init && has("random-init") && exports(file_, "adapter")) file_.exports.clear();
    if (!recorded_) return;
    if (other_model || other_tokenizer) file_.tokenizing.pad_id.reset();
    if (other_model && (file_.pooling == "first" || file_.pooling == "last")) file_.pooling.clear();
    if (other_model && file_.tokenizing.max_length == kLongestDefaultLength) file_.tokenizing.max_length.reset();
    if (has("lora") && !file_.lora && !exports(file_, "none")) file_.exports.clear();
    if (has("lora") && file_.lora && file_.lora_alpha == 2 * *file_.lora) file_.lora_alpha.reset();
  }

  void settle_columns() {
    if (has("template")) file_.columns.text.clear();
    if (has("text")) file_.columns.text_template.clear();
    const bool other_labels = has("label") && flags_.columns.label != file_.columns.label;
    if (has("task") && flags_.task != "binary") file_.positive.clear();
    if (has("task") && flags_.task != "regression") file_.label_transform.clear();
    if (other_labels && !file_.columns.label.empty()) file_.columns.label_names.clear();
    if (recorded_ && other_labels) file_.columns.missing_label.clear();
    if (recorded_ && has("label-transform") && file_.label_transform.empty() && file_.choosing.metric == "mse")
      file_.choosing.metric.clear();
    if (!recorded_ || !(other_labels || (has("task") && flags_.task != file_.task))) return;
    file_.task = file_.positive = file_.loss = file_.choosing.metric = "";
  }

  void settle_splitting() {
    const bool folds = has("folds") || has("fold-column");
    const bool fraction = has("valid-fraction") && flags_.valid_fraction > 0.0;
    const bool had_one_split = !cross_validates(file_) && (!file_.valid.empty() || file_.valid_fraction != 0.0);
    const bool keeps_by_default = recorded_ && file_.choosing.keep == (had_one_split ? "best" : "last");
    if (keeps_by_default && (folds || has("valid") || has("valid-fraction"))) file_.choosing.keep.clear();

    if (folds || has("valid")) file_.valid_fraction.reset();
    if (has("folds")) file_.folding.fold_column.clear();
    // Under a column, a recorded count is only what that table had.
    if (has("fold-column") || (recorded_ && !file_.folding.fold_column.empty())) file_.folding.folds.reset();
    if (has("valid-fraction") && !folds) file_.folding = {.group = file_.folding.group};
    if (fraction) {
      file_.valid.clear();
      file_.valid_text.clear();
      file_.valid_arrays = {};
    }
    const bool validates = fraction || folds || has("valid") || cross_validates(file_) || !file_.valid.empty();
    if (has("valid-fraction") && !validates) file_.choosing = {.metric = file_.choosing.metric};
  }

  void settle_optimisation() {
    Optimisation& optimisation = file_.optimisation;
    if (has("epochs")) optimisation.max_steps.reset();
    if (has("warmup")) optimisation.warmup_steps.reset();
    if (has("warmup-steps")) optimisation.warmup.reset();
  }

  void settle_resources() {
    Resources& resources = file_.resources;
    if (has("device") && flags_.resources.device != resources.device) {
      const bool on_cpu = flags_.resources.device == "cpu";
      if (recorded_ || (on_cpu && resources.precision == "f16")) resources.precision = "auto";
      if (on_cpu) {
        resources = {.precision = resources.precision,
                     .threads = resources.threads,
                     .memory = resources.memory,
                     .rank_timeout = resources.rank_timeout};
      }
      if (!on_cpu && flags_.resources.device != "auto") file_.spill_dir.clear();
    }
    const bool needs_xla =
        has("device-memory") || has("dump-stablehlo") || (has("precision") && flags_.resources.precision == "f16");
    if (recorded_ && needs_xla && !has("device") && resources.device == "cpu") resources.device = "auto";
  }

  void settle_checkpoints() {
    Checkpointing& checkpointing = file_.checkpointing;
    if (has("no-checkpoint")) checkpointing.save_every.reset();
    if (has("save-every")) checkpointing.no_checkpoint = false;
    if (has("overwrite")) checkpointing.resume = false;
    if (has("resume")) file_.overwrite = false;
  }

 private:
  bool has(std::string_view flag) const { return std::ranges::count(given_, flag) > 0; }

  TrainOptions& file_;
  bool recorded_;
  const TrainOptions& flags_;
  std::span<const std::string> given_;
};

}  // namespace

void give_way(TrainOptions& file, bool recorded, const TrainOptions& flags, std::span<const std::string> given) {
  Precedence precedence(file, recorded, flags, given);
  precedence.settle_model();
  precedence.settle_columns();
  precedence.settle_splitting();
  precedence.settle_optimisation();
  precedence.settle_resources();
  precedence.settle_checkpoints();
}

}  // namespace tightfit
