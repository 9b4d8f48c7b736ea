// Runs trained models on texts that were given directly, and turns their logits into answers.

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "api/job_console.h"
#include "api/run_choices.h"
#include "base/error.h"
#include "base/wording.h"
#include "metrics/entities.h"
#include "options/option_values.h"
#include "predict/given_texts.h"
#include "predict/loaded_models.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

void check_without_table(PredictOptions options) {
  OptionTable table = option_table(options);
  for (OptionGroup& group : table)
    std::erase_if(group.options, [](const Option& option) { return option.name == "data" || option.name == "out"; });
  check_options(table);
}

void check_given_texts(std::span<const std::string> texts, Observer& observer) {
  for (const std::string& text : texts) {
    if (valid_utf8_prefix(text) < text.size())
      refuse("the text {} is not valid UTF-8.\nConvert it to UTF-8.", in_quotes(text));
    std::error_code ignored;
    if (std::filesystem::is_regular_file(text, ignored)) {
      observer.warning(
          fmt::format("{} is read as a text, though a file has that name.\nTo predict the rows of a table, pass --data "
                      "FILE --out FILE.",
                      in_quotes(text)));
    } else if (!text.empty() && std::filesystem::exists(Path(text) / "config.json", ignored)) {
      observer.warning(fmt::format(
          "{} is read as a text, though a model has that name.\nTo average several models, write --model before each.",
          in_quotes(text)));
    }
  }
}

// Returns how many texts make a row, which must be the same for all the models.
size_t texts_in_a_row(const Ensemble& models, const Columns& given, size_t texts) {
  const TextLayout first(models.record, given);
  const std::vector<std::string>& columns = first.columns();
  for (const Ensemble::Member* member : models.members()) {
    if (!TextLayout(member->model.record, given).can_take(first))
      refuse("--model: {} and {} do not read the same columns.\nUse them one by one, or give a table as --data.",
             models.runs.front().name, member->name);
  }
  if (texts % columns.size() != 0) {
    refuse(
        "this model reads {} texts at a time, for {}, and was given {}.\nGive them in that order, each in its own "
        "quotes.",
        columns.size(), quoted_list(columns), texts);
  }
  return columns.size();
}

struct PredictedTexts {
  Outputs logits;
  std::vector<TaggedText> tagged;  // for a tagger, each row's words
  int64_t truncated_rows = 0;
};

PredictedTexts predict_given(LoadedModels& loaded, const Columns& given, std::span<const std::string> texts,
                             size_t per_row, Observer& observer) {
  const Ensemble& models = loaded.ensemble();
  const size_t rows = texts.size() / per_row;
  PredictedTexts predicted;
  predicted.logits = models.mean(loaded.compute(observer), [&](const Ensemble::Member& member) {
    const TextLayout layout(member.model.record, given);
    const std::vector<std::string> own = layout.reordered(texts, TextLayout(models.record, given));
    const RowChunk all = layout.rows_of(own);
    const size_t longest = all.input_bytes(all.longest_row());
    const LoadedModels::Use use = loaded.use(member.model, {.longest = {longest, longest},
                                                            .held_bytes = models.mean_bytes(rows),
                                                            .text_template = layout.text_template()});
    TextPredictor& predictor = *use.predictor;
    PassResult counts;
    Outputs logits = models.task().no_outputs();
    predicted.tagged.clear();
    for (size_t row = 0; row < rows; row += predictor.rows_per_call()) {
      const size_t count = std::min(predictor.rows_per_call(), rows - row);
      const std::vector<EncodedRow> encoded =
          predictor.encode(layout.rows_of(std::span(own).subspan(row * per_row, count * per_row)));
      logits.append(predictor.predict(encoded, counts));
      for (const EncodedRow& one : encoded) predicted.tagged.push_back(one.tagged);
    }
    predicted.truncated_rows = std::max(predicted.truncated_rows, counts.truncated_rows);
    return logits;
  });
  return predicted;
}

// The tokenizer may have read `given` in capitals, which have the same places.
std::vector<TextsResult::Entity> entities_in(const LabelScheme& labels, std::span<const float> logits,
                                             const TaggedText& tagged, std::string_view given) {
  const TagSet tags(labels.classes);
  CharacterCursor cursor(given);
  std::vector<TextsResult::Entity> entities;
  for (const Entity& entity : predicted_entities(tags, logits)) {
    const TextRange range = without_spaces(given, {tagged.words[entity.first].start, tagged.words[entity.end - 1].end});
    entities.push_back({static_cast<int64_t>(cursor.character_at(range.start)),
                        static_cast<int64_t>(cursor.character_at(range.end)), std::string(tags.types()[entity.type]),
                        std::string(given.substr(range.start, range.end - range.start)),
                        probability_of(entity, tags, logits)});
  }
  return entities;
}

void decide_row(const Task& task, const LabelScheme& labels, std::span<const float> logits, double threshold,
                const Decisions* tuned, TextsResult::Row& row) {
  std::vector<float> scores(task.width());
  task.write_scores(logits, scores);
  if (labels.task == TaskKind::binary) {
    row.scores = {{labels.classes[0], sigmoid(-logits[0])}, {labels.classes[1], sigmoid(logits[0])}};
    const size_t untuned = scores[0] >= threshold ? 1 : 0;
    row.classes = {labels.classes[tuned != nullptr ? tuned->predicted_class(logits) : untuned]};
    return;
  }
  const std::vector<std::string> names = task.output_names();
  for (size_t i = 0; i < names.size(); ++i) {
    row.scores.push_back({names[i], scores[i]});
    if (labels.task == TaskKind::multilabel &&
        (tuned != nullptr ? tuned->grade(logits, i) > 0 : scores[i] >= threshold))
      row.classes.push_back(names[i]);
    if (labels.are_amounts() && tuned != nullptr) row.classes.push_back(fmt::format("{}", tuned->grade(logits, i)));
  }
  if (labels.has_one_class())
    row.classes = {names[tuned != nullptr ? tuned->predicted_class(logits) : place_of_largest(logits)]};
}

}  // namespace

TextsResult answer_texts(const PredictOptions& options, std::span<const std::string> texts) {
  check_without_table(options);
  JobConsole console(true);
  check_given_texts(texts, console);
  LoadedModels loaded(options.predictor, LoadedModels::Stay::never);
  loaded.set_embeds(false);
  loaded.set_template(options.columns.text_template);
  const Ensemble& models = loaded.ensemble();
  const LabelScheme& labels = models.record.labels;
  check_threshold(options, models.task());
  if (labels.tags_words() && !options.columns.text_template.empty())
    refuse("--template: does not apply to a tagger, whose entities are places in the text itself.\nLeave it out.");
  const size_t per_row = texts_in_a_row(models, options.columns, texts.size());
  for (const std::string& warning : models.warnings()) console.warning(warning);
  const std::shared_ptr<const Decisions> tuned = options.threshold ? nullptr : tuned_decisions(models, console);

  TextsResult result = {.task = std::string(models.task().name())};
  if (labels.has_one_class() || labels.task == TaskKind::binary)
    result.label = labels.table_columns().size() == 1 ? labels.table_columns().front() : "label";
  if (tuned) result.tuned = tuned->in_words();
  if (texts.empty()) return result;
  const PredictedTexts predicted = predict_given(loaded, options.columns, texts, per_row, console);
  for (size_t number = 0; number < predicted.logits.rows(); ++number) {
    const std::span<const std::string> own = texts.subspan(number * per_row, per_row);
    TextsResult::Row& row = result.rows.emplace_back(TextsResult::Row{.texts = {own.begin(), own.end()}});
    const std::span<const float> logits = predicted.logits.row(number);
    if (labels.tags_words()) {
      row.entities = entities_in(labels, logits, predicted.tagged[number], own.back());
    } else {
      decide_row(models.task(), labels, logits, options.threshold.value_or(PredictionFormat{}.threshold), tuned.get(),
                 row);
    }
  }
  if (predicted.truncated_rows > 0) {
    console.warning(fmt::format(
        "{} had to be cut to {} tokens.\nRaise --max-length if the model allows it, or pass --truncate windows.",
        counted(predicted.truncated_rows, "text"), models.first().encoding.max_length));
  }
  return result;
}

}  // namespace tightfit
