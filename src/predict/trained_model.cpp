#include "predict/trained_model.h"

#include <algorithm>
#include <utility>

#include "data/labels/label_scheme.h"
#include "data/tokens/text_encoder.h"
#include "model_files/embedding.h"
#include "model_files/sentence_modules.h"
#include "models/classifier.h"
#include "run_folder/run_folder.h"
#include "tasks/model_record.h"
#include "tasks/registry.h"

namespace tightfit {

TrainedModel::TrainedModel(const PredictorOptions& options, const Path& path, const Path& base)
    : folder(path, base),
      record(read_model_record(folder.config, task_named(options.task))),
      task(task_for(record.labels)),
      tokenizer(options.tokenizing.tokenizer.empty() ? folder.tokenizer()
                                                     : model_folder_in(options.tokenizing.tokenizer)),
      uppercase(options.tokenizing.uppercase || record.uppercase) {
  const Tokenizing& given = options.tokenizing;
  encoding = {record.max_length.value_or(std::min(folder.architecture->length_limit(), kLongestDefaultLength)),
              truncation_named(given.truncate.empty() ? record.truncate : given.truncate),
              given.kmer.value_or(record.kmer)};
  if (options.embeds) {
    Embedding embedding = read_embedding(folder, pooling_named(options.pooling));
    encoding = {embedding.max_length.value_or(encoding.max_length), encoding.truncate, encoding.kmer,
                embedding.lowercase, embedding.prompt};
    task = embedding_task(std::move(embedding));
    record.labels = {};
  }
  encoding.max_length = given.max_length.value_or(encoding.max_length);
}

bool TrainedModel::reads_like(const TrainedModel& other) const {
  const auto settings = [](const TrainedModel& model) {
    const auto& [length, truncate, kmer, lowercase, prompt] = model.encoding;
    const ModelRecord& run = model.record;
    const ModelLimits limits = model.folder.limits();
    return std::tuple(length, truncate, kmer, lowercase, prompt, model.uppercase, run.text, run.text_template,
                      run.no_header, run.token_ids, run.pad_id, run.labels.classes_are_values, limits.vocabulary_size,
                      limits.blank_id, model.folder.config.json()["pad_token_id"].dump(),
                      digest_of_tokenizer(model.tokenizer));
  };
  return settings(*this) == settings(other);
}

}  // namespace tightfit
