#include "predict/table_pass.h"

#include <algorithm>
#include <iterator>
#include <memory>

#include "base/error.h"
#include "base/observer.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/files/file_checks.h"
#include "data/tokens/word_store.h"
#include "learner/compute.h"
#include "metrics/outputs.h"
#include "predict/prediction_needs.h"
#include "predict/table_request.h"
#include "predict/token_spool.h"
#include "predict/trained_model.h"
#include "ranks/ranks.h"
#include "text/tokenizer.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

bool takes_a_mean(const TablePass& pass) { return pass.models.members().size() > 1 || pass.each_model; }

ModelPass pass_of(const TablePass& pass, const TrainedModel& model, RowSource& source) {
  return {model, source, pass.loaded.options().tokenizing.pad_id};
}

// Each model reads the table by its own columns.
std::unique_ptr<RowSource> source_for(const TablePass& pass, const TrainedModel& model, const TableRequest& first) {
  return open_rows(request_for(model.record, first.path, pass.columns, {first.label_array, first.mask_array}));
}

// Each model in turn predicts the whole table. It reuses the tokens of the model before it, if both tokenise alike.
class MeanPass {
 public:
  MeanPass(const TablePass& pass, RowSource& source, const StreamedTable& table, int64_t rows, Observer& observer)
      : pass_(pass), source_(source), table_(table), rows_(static_cast<size_t>(rows)), observer_(observer) {
    const size_t kept = pass.each_model ? pass.models.members().size() : 0;
    table_.held_bytes +=
        pass.models.mean_bytes(rows_) + (kept * rows_ + (1 + kept) * std::min(rows_, kRowsWithoutAModel)) *
                                            pass.task.outputs_held_per_row() * sizeof(float);
  }

  PassResult run(Compute& compute, const RowConsumer& consume) {
    const Outputs mean = pass_.models.mean(compute, [&](const Ensemble::Member& member) { return logits_of(member); });
    pass_.needs_rows ? hand_over(mean, consume) : consume({}, mean);
    return total_;
  }

 private:
  Outputs logits_of(const Ensemble::Member& member) {
    observer_.fact("using", member.name);
    const bool begins_a_run = std::ranges::any_of(
        pass_.models.runs, [&](const Ensemble::Run& run) { return &run.members.front() == &member; });
    Outputs logits = pass_.task.no_outputs();
    logits.values.reserve(rows_ * pass_.task.outputs_held_per_row());
    const bool reuses_tokens = !begins_a_run && spool_->is_whole() && member.model.reads_like(*spooled_by_);
    const PassResult result = reuses_tokens ? replay(member.model, logits) : read(member.model, begins_a_run, logits);
    require_unchanged(logits.rows() == rows_);

    total_.rows = result.rows;
    total_.tokens += result.tokens;
    total_.seconds += result.seconds;
    total_.truncated_rows = std::max(total_.truncated_rows, result.truncated_rows);
    total_.planned_host_bytes = std::max(total_.planned_host_bytes, result.planned_host_bytes);
    if (pass_.each_model) own_logits_.push_back(logits);
    return logits;
  }

  PassResult read(const TrainedModel& model, bool reports, Outputs& logits) {
    const std::unique_ptr<RowSource> source = source_for(pass_, model, source_.request());
    ModelPass pass = pass_of(pass_, model, *source);
    if (reports) pass.describe(observer_);
    spooled_by_ = &model;
    const bool has_folds = pass_.models.members().size() > pass_.models.runs.size();
    const auto keep = [&](const RowChunk& chunk, const Outputs& more) {
      logits.append(more);
      // All the models have the same words, and only tokenising finds them.
      for (size_t row = 0; words_.rows() < logits.rows() && row < chunk.tagged.size(); ++row)
        words_.append({.tagged = chunk.tagged[row], .places = std::vector<int32_t>(chunk.tagged[row].words.size())});
    };
    const PassResult result = pass.run(pass_.loaded, table_, static_cast<int64_t>(rows_), pass_.activity, observer_,
                                       keep, has_folds ? &spool_.emplace() : nullptr);
    if (reports) pass.conclude(result, observer_);
    return result;
  }

  PassResult replay(const TrainedModel& model, Outputs& logits) {
    StreamedTable table = table_;
    table.token_ids = true;
    const LoadedModels::Use use = pass_.loaded.use(model, table);
    PassResult result{.planned_host_bytes = static_cast<int64_t>(use.planned_host_bytes)};
    const Stopwatch stopwatch;
    spool_->replay([&](std::span<const EncodedRow> rows) {
      logits.append(use.predictor->predict(rows, result));
      result.seconds = stopwatch.seconds();
      observer_.progress(
          {pass_.activity, "row", result.rows, static_cast<int64_t>(rows_), result.tokens, result.seconds});
    });
    return result;
  }

  // Reads the table once more, for the ids and the other columns that go with the logits.
  void hand_over(const Outputs& mean, const RowConsumer& consume) {
    size_t row = 0;
    std::vector<float> joined;

    for (RowChunk chunk; source_.next(chunk, kRowsWithoutAModel);) {
      require_unchanged(row + chunk.rows() <= rows_);
      Outputs logits;
      logits.values.reserve((1 + own_logits_.size()) * (mean.starts[row + chunk.rows()] - mean.starts[row]));
      chunk.tagged.clear();
      for (; logits.rows() < chunk.rows(); ++row) {
        if (chunk.tag_unit) chunk.tagged.push_back(words_.text(row));
        joined.assign(mean.row(row).begin(), mean.row(row).end());
        for (const Outputs& own : own_logits_) std::ranges::copy(own.row(row), std::back_inserter(joined));
        logits.append(joined);
      }
      consume(chunk, logits);
    }
    require_unchanged(row == rows_);
  }

  void require_unchanged(bool unchanged) const {
    if (!unchanged) fail("{}: has changed while it was read.", source_.request().path.string());
  }

  const TablePass& pass_;
  RowSource& source_;
  StreamedTable table_;
  size_t rows_;
  Observer& observer_;
  std::optional<TokenSpool> spool_;
  const TrainedModel* spooled_by_ = nullptr;
  std::vector<Outputs> own_logits_;
  WordStore words_;
  PassResult total_;
};

}  // namespace

TableSurvey survey_table(const TablePass& pass, RowSource& source, StringList* ids) {
  if (Ranks* ranks = Ranks::joined())
    ranks->require_same("the number of models in --model", std::to_string(pass.models.members().size()));
  if (takes_a_mean(pass))
    require_a_file(source.request().path, pass.each_model ? "--per-fold" : "a mean of several models");
  const ModelPass first = pass_of(pass, pass.models.first(), source);
  if (!can_be_read_again(source.request().path)) return {};

  TableSurvey survey = first.survey(pass.labels, ids);
  for (const Ensemble::Run& run : std::span(pass.models.runs).subspan(1)) {
    const TrainedModel& model = run.members.front().model;
    const std::unique_ptr<RowSource> own_source = source_for(pass, model, source.request());
    const TableSurvey own = pass_of(pass, model, *own_source).survey(nullptr, nullptr);
    if (own.rows != survey.rows) {
      refuse("--model: {} and {} do not agree on whether the table has a header.\nName its columns with --text.",
             pass.models.runs.front().name, run.name);
    }
    survey.longest.texts = std::max(survey.longest.texts, own.longest.texts);
  }
  return survey;
}

PassResult run_table_pass(const TablePass& pass, RowSource& source, const TableSurvey& survey, Observer& observer,
                          const RowConsumer& consume) {
  observer.fact("model", pass.models.description());
  for (const std::string& warning : pass.models.warnings()) observer.warning(warning);
  Compute& compute = pass.loaded.compute(observer);
  observer.fact("task", pass.task.description());
  if (survey.rows > 0) observer.fact("rows", with_commas(survey.rows));

  const StreamedTable table = {.longest = survey.longest,
                               .scored_rows = pass.labels != nullptr ? static_cast<size_t>(survey.rows) : 0,
                               .held_bytes = pass.held_bytes + survey.label_bytes};
  PassResult result;
  if (takes_a_mean(pass)) {
    result = MeanPass(pass, source, table, survey.rows, observer).run(compute, consume);
  } else {
    ModelPass model = pass_of(pass, pass.models.first(), source);
    model.describe(observer);
    result = model.run(pass.loaded, table, survey.rows, pass.activity, observer, consume);
    model.conclude(result, observer);
  }
  result.task = pass.task.name();
  result.device = compute.device;
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

void require_a_file(const Path& table, std::string_view reader) {
  if (can_be_read_again(table)) return;
  refuse("--data: {} can be read only once, and {} reads it several times.\nSave it as a file, and pass that.",
         table.string(), reader);
}

}  // namespace tightfit
