#include "predict/text_predictor.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/digest.h"
#include "base/wording.h"
#include "data/cells/string_list.h"
#include "data/rows/letter_case.h"
#include "data/tokens/example.h"
#include "metrics/outputs.h"
#include "metrics/scores.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

std::unique_ptr<const TextEncoder> encoder_of(const TrainedModel& model, int threads) {
  return std::make_unique<TextEncoder>(model.tokenizer, model.encoding, model.folder.limits(), threads,
                                       model.record.prompting, model.record.symmetry);
}

void require_same_rows(std::span<const Example> rows) {
  Ranks* ranks = Ranks::joined();
  if (ranks == nullptr) return;
  Digest digest;
  for (const Example& row : rows) {
    digest.add(row.ids);
    digest.add_number(row.second_segment);
  }
  ranks->require_same("the rows of --data", fmt::format("{} of digest {}", rows.size(), digest.hex()));
}

}  // namespace

TextPredictor::TextPredictor(const TrainedModel& model, const Compute& compute, const StreamedTable& table)
    : task_(*model.task),
      uppercase_(model.uppercase),
      encoder_(table.token_ids ? nullptr : encoder_of(model, compute.threads)),
      inference_(*compute.backend, model.folder, model.head(), compute.precision, model.encoding.max_length,
                 {compute.device_memory, {}, true, compute.host_memory, compute.host_memory_is_all},
                 needs_of_prediction(table, model, compute.threads)) {}

std::vector<EncodedRow> TextPredictor::encode(const RowChunk& chunk) const {
  const auto place = [&](size_t row) { return "the text " + in_quotes(chunk.first[row]); };
  if (!uppercase_) return encoder_->encode(chunk, place);
  RowChunk capitals = {.first = chunk.first,
                       .second = chunk.second,
                       .choices = chunk.choices,
                       .tag_unit = chunk.tag_unit,
                       .tagged = chunk.tagged,
                       .fields = chunk.fields};
  make_uppercase(capitals.first.characters());
  make_uppercase(capitals.second.characters());
  for (StringList& column : capitals.choices) make_uppercase(column.characters());
  return encoder_->encode(capitals, place);
}

Outputs TextPredictor::predict(std::span<const EncodedRow> rows, PassResult& counts) {
  std::vector<Example> examples;
  std::vector<std::pair<std::vector<int32_t>, std::vector<Sequence>>> joined(rows.size());
  RowStarts starts;
  for (const EncodedRow& row : rows) {
    auto& [ids, sequences] = joined[examples.size()];
    for (const Encoding& sequence : row.sequences) {
      ids.insert(ids.end(), sequence.ids.begin(), sequence.ids.end());
      sequences.push_back({static_cast<int32_t>(sequence.ids.size()), sequence.second_segment});
    }
    examples.push_back(
        {.ids = ids, .second_segment = sequences.front().second_segment, .sequences = sequences, .words = row.places});
    starts.add_row(task_.outputs_of_row(row.places.size()));
    counts.tokens += std::ssize(ids);
    counts.truncated_rows += std::ranges::any_of(row.sequences, &Encoding::truncated) ? 1 : 0;
  }
  counts.rows += std::ssize(rows);
  require_same_rows(examples);
  Outputs logits{std::move(starts)};
  inference_.predict(examples, logits.values);
  require_finite(logits.values);
  return logits;
}

}  // namespace tightfit
