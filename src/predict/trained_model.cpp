#include "predict/trained_model.h"

#include <algorithm>

#include "data/tokens/text_encoder.h"
#include "model_files/sentence_modules.h"
#include "run_folder/run_folder.h"

namespace tightfit {

TrainedModel::TrainedModel(const PredictorOptions& options, const Path& path, const Path& base)
    : folder(path, base),
      record(read_model_record(folder.config, task_named(options.task))),
      tokenizer(options.tokenizing.tokenizer.empty() ? folder.tokenizer()
                                                     : model_folder_in(options.tokenizing.tokenizer)),
      max_length(options.tokenizing.max_length.value_or(
          record.max_length.value_or(std::min(folder.architecture->length_limit(), kLongestDefaultLength)))),
      truncate(options.tokenizing.truncate.empty() ? record.truncate : options.tokenizing.truncate),
      uppercase(options.tokenizing.uppercase || record.uppercase),
      kmer(options.tokenizing.kmer.value_or(record.kmer)) {
  if (!options.embeds) return;
  embeds = read_embedding(folder, pooling_named(options.pooling));
  max_length = options.tokenizing.max_length.value_or(embeds->max_length.value_or(max_length));
  record.labels = {.task = Task::regression};
  for (int64_t number = 0; number < embeds->width; ++number)
    record.labels.columns.push_back("embedding_" + std::to_string(number));
}

EncodeOptions TrainedModel::encoding() const {
  return {max_length, truncation_named(truncate), kmer, embeds && embeds->lowercase, embeds ? embeds->prompt : ""};
}

}  // namespace tightfit
