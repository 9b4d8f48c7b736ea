#include "train/loop/exporter.h"

#include <fmt/format.h>

#include "base/dtype.h"
#include "base/json.h"
#include "base/system.h"
#include "models/classifier.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

// Returns a relative path, which starts with a dot so that it is never taken for a Hub name.
std::string way_to(const Path& folder, const Path& from) {
  const Path way = weakly_canonical(absolute(folder)).lexically_relative(weakly_canonical(absolute(from)));
  return way.native().starts_with("..") || way == "." ? way : "." / way;
}

// A second stage goes on from the words of the first, if it has the same classes.
ModelRecord with_label_words(ModelRecord record, const TrainingJob& job) {
  const ModelSettings& model = job.settings.model;
  record.label_words = model.label_words;
  if (!record.label_words.empty() || model.random_init) return record;
  const JsonFields first = job.model.first.config.object("tightfit");
  if (first.strings("classes") == record.labels.classes) record.label_words = first.strings("label_words");
  record.had_label_words =
      record.label_words.empty() && (first.has("label_words") || first.flag("had_label_words", false));
  return record;
}

// Edits the config so that Transformers truncates as the run did, and the export names no file of this machine.
void adapt_tokenizer_config(const Path& file, const EncodeOptions& encoding, bool sets_length,
                            const std::string& chat_template) {
  if (!is_present(file)) return;
  Json config = Json::load(file);
  if (!chat_template.empty()) config.set("chat_template", chat_template);
  if (sets_length) {
    config.set("model_max_length", encoding.max_length);
    config.set("truncation_side", encoding.truncate == Truncate::tail ? "left" : "right");
    config.erase("max_len");
    config.erase("max_length");
  }
  for (const char* key : {"name_or_path", "special_tokens_map_file", "tokenizer_file", "full_tokenizer_file",
                          "vocab_file", "merges_file"})
    config.erase(key);
  write_file(file, config.dump(2) + "\n");
}

}  // namespace

Exporter::Exporter(const TrainingJob& job, const RunFolder& out)
    : job_(&job), out_(&out), rows_digest_(digest_of_rows(job.data.train)) {
  if (job.model.first.architecture->token_pooling() == Pooling::last && job.settings.exports.any())
    pad_ = choose_pad(job);
}

void Exporter::save(Learner& learner, const FoldResult& result, Observer& observer) const {
  // The export's buffers would otherwise come on top of what evaluations and checkpoints have left in the heap.
  release_free_memory();
  const ExportSettings& exports = job_->settings.exports;
  const std::optional<int32_t> fold = job_->folder_number(static_cast<int32_t>(result.fold));
  ModelRecord described = with_label_words(record(), *job_);
  described.status = {result.finished, result.collapsed};

  const auto entries_of = [&](const ModelRecord& record) {
    Json::Object entries = job_->task().config_entries(record);
    if (pad_) entries.emplace_back("pad_token_id", pad_->id ? Json(*pad_->id) : Json());
    return entries;
  };
  if (pad_ && !pad_->id)
    observer.note("No special token is free to pad with, so Transformers will take one row at a time.");

  // The adapter goes first, since it is small and holds all that was learnt.
  if (exports.adapter) {
    const AdapterBase base = base_model(static_cast<int32_t>(result.fold));
    ModelRecord with_base = described;
    with_base.base_digest = learner.digest_of_base();
    with_base.base_is_nf4 = job_->learner.four_bits.quantizes;
    if (base.name.starts_with('.'))
      with_base.base_folder = way_to(base.name, (result.finished ? out_->settled() : *out_).adapter(fold));
    save_folder(out_->adapter(fold), [&](const Path& folder) {
      learner.save_adapter(folder, entries_of(with_base), base);
      write_tokenizer(folder);
    });
    observer.fact("saved", out_->adapter(fold).string());
  }
  if (exports.model) {
    described.is_merged_into_four_bits = job_->learner.lora && job_->learner.four_bits.has_any();
    const DType dtype = exports.dtype ? *exports.dtype : learner.export_dtype();
    save_folder(out_->model(fold), [&](const Path& folder) {
      learner.save(folder, entries_of(described), dtype);
      write_tokenizer(folder);
      FoldResult shown = result;
      for (const std::string& name : job_->hidden_metrics()) shown.metrics.erase(name);
      write_file(folder / "README.md",
                 job_->task().model_card({described, job_->config.fields(), shown, learner.has_choice_head(),
                                          learner.has_own_code(), !pad_ || pad_->id.has_value()}));
    });
    observer.fact("saved",
                  out_->model(fold).string() + (dtype == DType::f32 ? "" : fmt::format(", in {}", name_of(dtype))));
  }
}

ModelRecord Exporter::record() const {
  const TokenSettings& tokens = job_->settings.data.tokens;
  const TableSettings& tables = job_->settings.data.tables;
  const ModelSettings& model = job_->settings.model;
  // The export's pad id may be new, so `predict` is told the run's own, or that it had none.
  std::optional<int64_t> pad_id = tokens.pad_id;
  if (pad_ && !pad_id) pad_id = job_->data.special_ids ? -1 : pad_->source;
  return {.labels = job_->data.labels(),
          .from_run = true,
          // A CoNLL file has a column of words that no flag names.
          .text = job_->data.train.request.format == FileFormat::conll ? job_->data.train.request.text
                                                                       : tables.columns.text,
          .id = tables.columns.id,
          .no_header = tables.columns.no_header,
          .max_length = tokens.encoding.max_length,
          .truncate = std::string(name_of(tokens.encoding.truncate)),
          .base_model = model.random_init ? "" : model.hub_name,
          .text_template = tables.columns.text_template,
          .token_ids = job_->data.trained_on_ids,
          .pad_id = pad_id,
          .uppercase = tables.train.uppercase,
          .kmer = tokens.encoding.kmer,
          .rows_digest = rows_digest_,
          .prompting = tokens.prompting,
          .symmetry = tokens.symmetry,
          .swap_classes = job_->settings.data.swap_classes};
}

// Returns a Hub name where there is one, so that the adapter can be used on any machine. A local folder is named
// relative to the working folder, which is where PEFT looks.
AdapterBase Exporter::base_model(int32_t fold) const {
  const ModelSettings& model = job_->settings.model;
  const std::string& name = job_->model.first.adapter ? model.base_hub_name : model.hub_name;
  if (name.empty()) return {way_to(job_->model.of_fold(fold).path, ".")};
  const std::optional<Adapter>& adapter = job_->model.first.adapter;
  if (!adapter) return {name, model.revision};
  return {name, name == adapter->base_model ? adapter->base_revision : ""};
}

void Exporter::write_tokenizer(const Path& folder) const {
  if (pad_ && pad_->id && pad_->tokens) {
    pad_->tokens->export_with(*pad_->id, folder);
  } else {
    save_tokenizer(job_->data, job_->model.tokenizer_folder, folder);
  }
  adapt_tokenizer_config(folder / "tokenizer_config.json", job_->settings.data.tokens.encoding,
                         job_->task().exports_length(), job_->model.chat_template);
}

}  // namespace tightfit
