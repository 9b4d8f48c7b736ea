#include "predict/model_pass.h"

#include <fmt/format.h>

#include <memory>

#include "base/reading_budget.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "base/wording.h"
#include "data/labels/targets.h"
#include "data/rows/letter_case.h"
#include "data/tokens/reading_report.h"
#include "data/tokens/row_targets.h"
#include "data/tokens/special_ids.h"
#include "learner/compute.h"
#include "model_files/four_bit_matrices.h"
#include "models/classifier.h"
#include "predict/text_predictor.h"
#include "ranks/ranks.h"
#include "tasks/model_record.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

// A short table may hold nothing but texts such as "[1]".
void note_ids_in_a_text_column(const ModelRecord& record, const TableRequest& request, Observer& observer) {
  if (!record.from_run || record.token_ids || request.text.empty() || request.text != record.text) return;
  observer.note(fmt::format("The run had text in this column. If these lists are text too, pass --template \"{{{}}}\".",
                            request.text.front()));
}

}  // namespace

IdSettings id_settings(const TrainedModel& model, std::optional<int64_t> pad_id) {
  SpecialIds special = find_special_ids(model.tokenizer, model.folder.path, pad_id);
  if (!pad_id && model.record.pad_id && model.record.pad_id != special.pad) {
    // A decoder's export may pad with another token than its source, and the ids may come from either tokenizer.
    if (special.from_tokenizer && model.folder.architecture->token_pooling() == Pooling::last)
      special.other_pad = special.pad;
    special.pad = model.record.pad_id;
  }
  return {special,
          {model.encoding.max_length, model.encoding.truncate},
          model.folder.limits(),
          model.record.token_ids && model.record.pad_id.has_value()};
}

ModelPass::ModelPass(const TrainedModel& model, RowSource& source, std::optional<int64_t> pad_id)
    : model_(model), source_(source) {
  if (!source.holds_token_ids()) return;
  ids_ = id_settings(model, pad_id);
  encoder_.emplace(*ids_, source);
}

TableSurvey ModelPass::survey(const LabelScheme* labels, StringList* ids) const {
  const std::unique_ptr<RowSource> source = open_rows(source_.request());
  std::optional<IdEncoder> encoder;
  if (ids_) encoder.emplace(*ids_, *source);
  int64_t rows = 0;
  size_t label_bytes = 0;
  for (RowChunk chunk; source->next(chunk, kRowsWithoutAModel);) {
    if (encoder) encoder->encode_rows(chunk);
    if (labels != nullptr) check_labels(*labels, chunk);
    // A word has at least one byte, and a candidate has its group's name, its label and its numbers.
    if (labels != nullptr && labels->tags_words())
      label_bytes += kGrowthFactor * (chunk.text_bytes() * sizeof(WordTag) + 2 * chunk.rows() * sizeof(size_t));
    if (labels != nullptr && labels->ranks()) label_bytes += kGrowthFactor * (chunk.bytes() - chunk.text_bytes());
    if (ids != nullptr) ids->append(chunk.ids);
    rows += static_cast<int64_t>(chunk.rows());
  }
  return {rows, source->longest(), label_bytes};
}

void ModelPass::describe(Observer& observer) const {
  if (encoder_) {
    observer.fact("input", encoder_->description());
    if (!ids_->special.note.empty()) observer.note(ids_->special.note);
    note_ids_in_a_text_column(model_.record, source_.request(), observer);
  } else {
    observer.fact("text", source_.description() + (model_.record.prompting.chat ? ", in the chat template" : ""));
    observer.fact("tokenizer", describe_tokenizer(model_.tokenizer));
  }
  if (model_.folder.quantizes || model_.folder.is_quantised()) observer.fact("weights", kHeldInFourBits);
  if (!model_.words.empty()) observer.fact("words", model_.words);
}

PassResult ModelPass::run(LoadedModels& loaded, StreamedTable table, int64_t rows, std::string_view activity,
                          Observer& observer, const RowConsumer& consume, TokenSpool* spool) {
  table.token_ids = ids_.has_value();
  table.text_template = source_.request().text_template;
  const LoadedModels::Use use = loaded.use(model_, table);
  TextPredictor& predictor = *use.predictor;
  PassResult result{.planned_host_bytes = static_cast<int64_t>(use.planned_host_bytes)};
  const Stopwatch stopwatch;
  CaseCensus cases;
  const Compute& compute = loaded.compute(observer);
  for (RowChunk chunk; source_.next(chunk, predictor.rows_per_call());) {
    if (rows == 0) {
      const size_t more = unplanned_bytes(table, static_cast<size_t>(result.rows) + chunk.rows(), compute.threads);
      if (more > 0 && use.planned_host_bytes + more > compute.host_memory)
        refuse_to_read(source_.place(chunk, chunk.longest_row()) + ": the table", more, compute.host_memory);
      result.planned_host_bytes = static_cast<int64_t>(use.planned_host_bytes + more);
    }
    std::vector<EncodedRow> tokens = encoder_ ? encoder_->encode_rows(chunk) : predictor.encode(chunk);
    chunk.tagged.clear();
    for (size_t row = 0; chunk.tag_unit && row < tokens.size(); ++row)
      chunk.tagged.push_back(std::move(tokens[row].tagged));
    if (spool != nullptr) spool->append(tokens);
    consume(chunk, predictor.predict(tokens, result));
    cases.add(chunk);
    result.seconds = stopwatch.seconds();
    observer.progress({activity, "row", result.rows, rows, result.tokens, result.seconds});
  }
  // A rank with more rows is comparing those now.
  if (Ranks* ranks = Ranks::joined()) ranks->require_same("the rows of --data", "no more");
  calls_for_uppercase_ = !encoder_ && !model_.uppercase && cases.calls_for_uppercase(predictor.tokenizer());
  return result;
}

size_t ModelPass::unplanned_bytes(const StreamedTable& planned, size_t rows, int threads) const {
  // The plan's bounds have this much to spare, and it may have given all the rest of the budget to the model.
  constexpr size_t kSpareBytes = 8 * kMebibyte;
  StreamedTable seen = planned;
  seen.longest = source_.longest();
  seen.scored_rows = source_.request().labels.empty() ? 0 : rows;

  const size_t needed = bytes_of_streaming(seen, model_, threads);
  const size_t counted = bytes_of_streaming(planned, model_, threads);
  return needed > counted + kSpareBytes ? needed - counted : 0;
}

void ModelPass::conclude(const PassResult& result, Observer& observer) const {
  observer.fact("tokens",
                model_.encoding.truncate == Truncate::windows
                    ? fmt::format("{}, in windows of up to {}", with_commas(result.tokens), model_.encoding.max_length)
                    : fmt::format("{}; {} cut to {}", with_commas(result.tokens), counted(result.truncated_rows, "row"),
                                  model_.encoding.max_length));
  report_source(source_, observer);
  if (encoder_) {
    for (const std::string& note : encoder_->notes()) observer.note(note);
  }
  if (calls_for_uppercase_) observer.warning(letter_case_warning(source_.request().path.filename().string()));
}

}  // namespace tightfit
