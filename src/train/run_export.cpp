#include "train/run_export.h"

#include <fmt/format.h>

#include "base/system.h"
#include "train/model_card.h"
#include "train/training_defaults.h"

namespace tightfit {
namespace {

DType dtype_of(const TrainOptions& options, Learner& learner) {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    if (options.export_dtype == name_of(dtype)) return dtype;
  }
  return learner.export_dtype();
}

}  // namespace

RunExport::RunExport(const TrainingJob& job, const RunFolder& out) : job_(&job), out_(&out) {
  if (job.model.architecture->token_pooling() == Pooling::last && !exports(job.options, "none")) pad_ = choose_pad(job);
}

void RunExport::save(Learner& learner, const FoldResult& result, Observer& observer) const {
  // What evaluations and checkpoints have left in the heap would lie under the export's own buffers.
  release_free_memory();
  const TrainOptions& options = job_->options;
  const std::optional<int32_t> fold = job_->folder_number(static_cast<int32_t>(result.fold));
  ModelRecord described = record();
  described.standing = {result.finished, result.collapsed};
  const bool pretrains = options.pretraining.enabled;
  Json::Object entries = pretrains ? masked_model_entries(described) : config_entries(described);
  if (pad_) entries.emplace_back("pad_token_id", pad_->id ? Json(*pad_->id) : Json());
  if (pad_ && !pad_->id)
    observer.note("No special token is free to pad with, so Transformers will take one row at a time.");

  // The adapter goes first, since it is small and holds all that was learnt.
  if (exports(options, "adapter")) {
    save_folder(out_->adapter(fold), [&](const Path& folder) {
      learner.save_adapter(folder, entries, base_model(static_cast<int32_t>(result.fold)));
      write_tokenizer(folder);
    });
    observer.fact("saved", out_->adapter(fold).string());
  }
  if (exports(options, "model")) {
    const DType dtype = dtype_of(options, learner);
    save_folder(out_->model(fold), [&](const Path& folder) {
      learner.save(folder, entries, dtype);
      write_tokenizer(folder);
      write_file(folder / "README.md", pretrains ? masked_model_card(described, options, result)
                                                 : model_card(described, options, result, learner.has_own_code()));
    });
    observer.fact("saved",
                  out_->model(fold).string() + (dtype == DType::f32 ? "" : fmt::format(", in {}", name_of(dtype))));
  }
  // An earlier run's part that this one read would otherwise answer for it.
  for (const Path& part : {out_->model(fold), out_->adapter(fold)}) {
    if (!exports(options, part.filename().string())) remove_all(part);
  }
}

ModelRecord RunExport::record() const {
  // The export's pad id may be new, so `predict` is told the run's own, or that it had none.
  std::optional<int64_t> pad_id = job_->options.tokenizing.pad_id;
  if (pad_ && !pad_id) pad_id = job_->data.special_ids ? -1 : pad_->source;
  return {.labels = job_->data.labels(),
          .from_run = true,
          .text = job_->options.columns.text,
          .id = job_->options.columns.id,
          .no_header = job_->options.columns.no_header,
          .max_length = job_->options.tokenizing.max_length,
          .truncate = job_->options.tokenizing.truncate,
          .base_model = job_->options.random_init ? "" : job_->options.model_name,
          .text_template = job_->options.columns.text_template,
          .token_ids = job_->data.trained_on_ids,
          .pad_id = pad_id,
          .uppercase = job_->options.tokenizing.uppercase,
          .kmer = job_->options.tokenizing.kmer.value_or(0)};
}

// A Hub name where there is one, so that the adapter can be used on any machine.
AdapterBase RunExport::base_model(int32_t fold) const {
  const std::string& name = job_->model.adapter ? job_->options.base_model_name : job_->options.model_name;
  if (name.empty()) return {weakly_canonical(absolute(job_->source_of(fold).path)).string()};
  const std::optional<Adapter>& adapter = job_->model.adapter;
  if (!adapter) return {name, job_->options.revision};
  return {name, name == adapter->base_model ? adapter->base_revision : ""};
}

void RunExport::write_tokenizer(const Path& folder) const {
  if (pad_ && pad_->id && pad_->tokens) {
    pad_->tokens->export_with(*pad_->id, folder);
  } else {
    save_tokenizer(job_->data, job_->tokenizer_folder, folder);
  }
}

}  // namespace tightfit
