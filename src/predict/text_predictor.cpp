#include "predict/text_predictor.h"

#include <fmt/format.h>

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

// Copies the rows' texts into `capitals` in upper case, and points the rows at the copies.
void point_to_capitals(std::span<TextRow> rows, StringList& capitals) {
  for (const TextRow& row : rows) {
    capitals.push_back(row.first);
    if (row.second) capitals.push_back(*row.second);
  }
  make_uppercase(capitals.characters());
  size_t next = 0;
  for (TextRow& row : rows) {
    row.first = capitals[next++];
    if (row.second) row.second = capitals[next++];
  }
}

std::unique_ptr<const TextEncoder> encoder_of(const TrainedModel& model, int threads) {
  return std::make_unique<TextEncoder>(model.tokenizer, model.encoding, model.folder.limits(), threads);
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
      inference_(*compute.backend, model.folder, task_.head().outputs, compute.precision, model.encoding.max_length,
                 {compute.device_memory, {}, true, compute.host_memory, compute.host_memory_is_all},
                 needs_of_prediction(table, model, compute.threads), task_.head().embedding) {}

std::vector<Encoding> TextPredictor::encode(std::span<const std::string_view> texts,
                                            std::span<const std::string_view> second) const {
  std::vector<TextRow> rows(texts.size());
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = {texts[i], second.empty() ? std::nullopt : std::optional(second[i])};
  StringList capitals;
  if (uppercase_) point_to_capitals(rows, capitals);
  return encoder_->encode(rows, [&](size_t row) { return "the text " + in_quotes(rows[row].first); });
}

Outputs TextPredictor::predict(std::span<const Encoding> rows, PassResult& counts) {
  std::vector<Example> examples;
  RowStarts starts;
  for (const Encoding& encoding : rows) {
    examples.push_back({encoding.ids, encoding.second_segment});
    starts.add_row(task_.outputs_of_row(encoding.ids.size()));
    counts.tokens += std::ssize(encoding.ids);
    counts.truncated_rows += encoding.truncated ? 1 : 0;
  }
  counts.rows += std::ssize(rows);
  require_same_rows(examples);
  Outputs logits{std::move(starts)};
  inference_.predict(examples, logits.values);
  require_finite(logits.values);
  return logits;
}

}  // namespace tightfit
