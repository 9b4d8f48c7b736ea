#include "predict/text_predictor.h"

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/rows/letter_case.h"
#include "metrics/scores.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

std::string_view checked_text(std::string_view text, size_t index) {
  if (valid_utf8_prefix(text) < text.size()) refuse("text {}: is not valid UTF-8.\nDecode it first.", index);
  return text;
}

// `capitals` then holds the rows' texts.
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
  return std::make_unique<TextEncoder>(model.tokenizer, model.encoding(), model.folder.limits(), threads);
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

void add_scores(const LabelScheme& labels, Predictions& predictions) {
  require_finite(predictions.logits);
  predictions.scores.resize(predictions.logits.size());
  for (size_t start = 0; start < predictions.logits.size(); start += labels.outputs()) {
    scores_from_logits(labels, std::span(predictions.logits).subspan(start, labels.outputs()),
                       std::span(predictions.scores).subspan(start, labels.outputs()));
  }
}

TextPredictor::TextPredictor(const TrainedModel& model, const Compute& compute, const StreamedTable& table)
    : labels_(model.record.labels),
      uppercase_(model.uppercase),
      encoder_(table.token_ids ? nullptr : encoder_of(model, compute.threads)),
      scorer_(*compute.backend, model.folder, static_cast<int64_t>(labels_.outputs()), compute.precision,
              model.max_length, {compute.device_memory, {}, true, compute.host_memory, compute.host_memory_is_all},
              needs_of_prediction(table, labels_.outputs(), model.tokenizer, compute.threads), model.embeds) {}

Predictions TextPredictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  if (!second.empty() && second.size() != texts.size()) {
    refuse("there are {} first texts and {} second texts.\nGive both texts of every pair.", texts.size(),
           second.size());
  }
  Predictions predictions;
  // Chunks bound the tokens held at once, however many texts a call brings.
  const size_t chunk_rows = rows_per_call();
  for (size_t start = 0; start < texts.size(); start += chunk_rows) {
    std::vector<TextRow> rows;
    for (size_t i = start; i < std::min(start + chunk_rows, texts.size()); ++i) {
      rows.push_back({checked_text(texts[i], i)});
      if (!second.empty()) rows.back().second = checked_text(second[i], i);
    }
    StringList capitals;
    if (uppercase_) point_to_capitals(rows, capitals);
    append_logits(encoder_->encode(rows, [&](size_t row) { return "the text " + in_quotes(rows[row].first); }),
                  predictions);
  }
  add_scores(labels_, predictions);
  return predictions;
}

Predictions TextPredictor::predict(std::span<const Encoding> rows) {
  Predictions predictions;
  append_logits(rows, predictions);
  add_scores(labels_, predictions);
  return predictions;
}

void TextPredictor::append_logits(std::span<const Encoding> rows, Predictions& predictions) {
  std::vector<Example> examples;
  for (const Encoding& encoding : rows) {
    examples.push_back({encoding.ids, encoding.second_segment});
    predictions.tokens += std::ssize(encoding.ids);
    predictions.truncated_rows += encoding.truncated ? 1 : 0;
  }
  require_same_rows(examples);
  const size_t count = rows.size() * labels_.outputs();
  predictions.logits.resize(predictions.logits.size() + count);
  scorer_.predict(examples, std::span(predictions.logits).last(count));
}

}  // namespace tightfit
