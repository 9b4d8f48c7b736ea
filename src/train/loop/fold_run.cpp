#include "train/loop/fold_run.h"

#include <algorithm>
#include <utility>

#include "base/system.h"
#include "metrics/collapse.h"
#include "metrics/metrics.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "tightfit/tightfit.h"
#include "train/job/training_defaults.h"
#include "train/loop/training_loop.h"

namespace tightfit {
namespace {

// Training rows stand in where the held-out ones cannot show a collapse.
constexpr size_t kStandInRows = 32;

bool another_has_finished(const RunParts& run) {
  for (int32_t fold = 0; fold < run.job.data.folds.count; ++fold) {
    if (holds_finished_outcome(run.start.out().outcome(fold))) return true;
  }
  return false;
}

bool collapses(const RunParts& run, FoldJob& fold, std::span<const float> held_out_logits) {
  const Targets& held_out = run.job.data.held_out_table().targets;
  if (can_show_collapse(held_out, fold.split.valid)) return has_collapsed(held_out, fold.split.valid, held_out_logits);
  const Dataset& train = run.job.data.train;
  std::vector<uint32_t> rows;
  // A run of a few steps is a trial, which this would only slow.
  const size_t seen =
      std::min<size_t>(fold.split.train.size(), fold.schedule.total_steps * fold.order.rows_of(0).size() / 2);
  const size_t count = std::min(kStandInRows, seen);
  rows.reserve(count);
  for (size_t i = 0; i < count; ++i) rows.push_back(fold.split.train[i * fold.split.train.size() / count]);
  return can_show_collapse(train.targets, rows) &&
         has_collapsed(train.targets, rows, run.predict(train, rows, "checking"));
}

void export_fold(const RunParts& run, const RunExport& exporter, TrainingLoop& loop) {
  const FoldResult& result = loop.progress().totals;
  loop.write_or_save([&] { exporter.save(run.learner, result, run.observer); });
  // A part that an earlier command exported would otherwise answer for this one.
  const RunFolder& out = run.start.out();
  const std::optional<int32_t> fold = run.job.folder_number(static_cast<int32_t>(result.fold));
  for (const Path& part : {out.model(fold), out.adapter(fold)}) {
    if (!exports(run.job.options, part.filename().string())) Manifest::of_run(out.path()).remove_under(part);
  }
}

// The export goes before the other tables, so that a fault in them cannot cost the training.
std::vector<std::vector<float>> export_and_predict(const RunParts& run, const RunExport& exporter, FoldJob& fold,
                                                   TrainingLoop& loop) {
  FoldResult& result = loop.progress().totals;
  std::vector<std::vector<float>> logits;
  logits.push_back(loop.choose_weights());
  result.collapsed = !run.job.data.masking && collapses(run, fold, logits[0]);
  if (result.collapsed) {
    loop.warn(
        "the predictions have collapsed to a constant.\nTry another --lr (a lower one for a large model), a longer "
        "--warmup, more steps or another --seed.");
  }
  loop.make_room(run.sizes.exports);
  // A run cannot be resumed without its source, so that is replaced only when nothing else is left to do.
  const bool in_place = run.start.replaces_its_source();
  if (!in_place) export_fold(run, exporter, loop);

  for (const Dataset* table : run.job.data.predicted_tables()) {
    const std::vector<uint32_t> rows = all_rows(table->tokens.rows());
    logits.push_back(run.predict(*table, rows, "predicting"));
    if (!table->has_targets()) continue;
    (table == run.job.data.further_valid() ? result.valid_metrics : result.test_metrics) =
        compute_metrics(table->targets, rows, logits.back());
  }
  if (!result.valid_metrics.empty())
    run.observer.evaluated(run.job.about(fold.number, "--valid"), result.valid_metrics);
  if (in_place && result.finished) export_fold(run, exporter, loop);
  if (in_place && !result.finished)
    run.observer.warning("the model is not exported yet, since it would replace the one that --resume needs.");
  return logits;
}

}  // namespace

bool run_fold(const RunParts& run, const RunExport& exporter, int32_t number, const Backend& backend) {
  FoldJob fold = run.job.fold(number);
  TrainingLoop loop(run, fold);
  FoldResult& result = loop.progress().totals;
  std::vector<std::vector<float>> logits;
  try {
    result.finished = loop.train();
    run.forecast.saw_training_end(run, result.finished);
    if (result.finished || !another_has_finished(run)) logits = export_and_predict(run, exporter, fold, loop);
  } catch (const Stopped& stop) {
    throw Stopped(std::string(stop.what()) + '\n' + loop.save_before_stopping());
  }
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  result.compilations = backend.compilations();
  loop.write_or_save([&] {
    const RunFolder& out = run.start.out();
    Manifest::of_run(out.path()).claim(out.outcome(number));
    write_outcome(out.outcome(number), {result, std::move(logits)});
  });
  const Checkpoints checkpoints(run.start.checkpoint_folder(), number);
  if (result.finished) {
    checkpoints.remove_all();
  } else {
    checkpoints.prune(0);
  }
  return result.finished;
}

}  // namespace tightfit
