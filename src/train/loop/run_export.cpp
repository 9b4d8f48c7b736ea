#include "train/loop/run_export.h"

#include <fmt/format.h>

#include "base/system.h"
#include "train/job/training_defaults.h"
#include "train/loop/model_card.h"

namespace tightfit {
namespace {

// A relative path, which starts with a dot so that it is never taken for a Hub name.
std::string way_to(const Path& folder, const Path& from) {
  const Path way = weakly_canonical(absolute(folder)).lexically_relative(weakly_canonical(absolute(from)));
  return way.native().starts_with("..") || way == "." ? way : "." / way;
}

// Transformers then cuts a text as the run did, and the export names no file of this machine.
void adapt_tokenizer_config(const Path& file, const Tokenizing& tokenizing, bool pretrains) {
  if (!is_present(file)) return;
  Json config = Json::load(file);
  // A masked language model is yet to be fine-tuned, at any length.
  if (!pretrains) {
    config.set("model_max_length", tokenizing.max_length.value_or(0));
    config.set("truncation_side", tokenizing.truncate == "tail" ? "left" : "right");
    config.erase("max_len");
    config.erase("max_length");
  }
  for (const char* key : {"name_or_path", "special_tokens_map_file", "tokenizer_file", "full_tokenizer_file",
                          "vocab_file", "merges_file"})
    config.erase(key);
  write_file(file, config.dump(2) + "\n");
}

DType dtype_of(const TrainOptions& options, Learner& learner) {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    if (options.export_dtype == name_of(dtype)) return dtype;
  }
  return learner.export_dtype();
}

}  // namespace

RunExport::RunExport(const TrainingJob& job, const RunFolder& out)
    : job_(&job), out_(&out), rows_digest_(digest_of_rows(job.data.train)) {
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
  const auto entries_of = [&](const ModelRecord& record) {
    Json::Object entries = pretrains ? masked_model_entries(record) : config_entries(record);
    if (pad_) entries.emplace_back("pad_token_id", pad_->id ? Json(*pad_->id) : Json());
    return entries;
  };
  if (pad_ && !pad_->id)
    observer.note("No special token is free to pad with, so Transformers will take one row at a time.");

  // The adapter goes first, since it is small and holds all that was learnt.
  if (exports(options, "adapter")) {
    const AdapterBase base = base_model(static_cast<int32_t>(result.fold));
    ModelRecord with_base = described;
    with_base.base_digest = learner.digest_of_base();
    if (base.name.starts_with('.'))
      with_base.base_folder = way_to(base.name, (result.finished ? out_->settled() : *out_).adapter(fold));
    save_folder(out_->adapter(fold), [&](const Path& folder) {
      learner.save_adapter(folder, entries_of(with_base), base);
      write_tokenizer(folder);
    });
    observer.fact("saved", out_->adapter(fold).string());
  }
  if (exports(options, "model")) {
    const DType dtype = dtype_of(options, learner);
    save_folder(out_->model(fold), [&](const Path& folder) {
      learner.save(folder, entries_of(described), dtype);
      write_tokenizer(folder);
      write_file(folder / "README.md", pretrains ? masked_model_card(described, options, result)
                                                 : model_card(described, options, result, learner.has_own_code()));
    });
    observer.fact("saved",
                  out_->model(fold).string() + (dtype == DType::f32 ? "" : fmt::format(", in {}", name_of(dtype))));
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
          .kmer = job_->options.tokenizing.kmer.value_or(0),
          .rows_digest = rows_digest_};
}

// A Hub name where there is one, so that the adapter can be used on any machine. A folder goes by the way to it from
// the working folder, which is where PEFT looks.
AdapterBase RunExport::base_model(int32_t fold) const {
  const std::string& name = job_->model.adapter ? job_->options.base_model_name : job_->options.model_name;
  if (name.empty()) return {way_to(job_->source_of(fold).path, ".")};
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
  adapt_tokenizer_config(folder / "tokenizer_config.json", job_->options.tokenizing, job_->options.pretraining.enabled);
}

}  // namespace tightfit
