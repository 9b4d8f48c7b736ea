#include "train/resume/file_checks.h"

#include <algorithm>
#include <iterator>
#include <system_error>

#include "base/error.h"
#include "data/tokens/dataset.h"
#include "run_folder/manifest.h"
#include "run_folder/run_files.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// A run that was killed as it wrote its first manifest leaves no more than this.
bool holds_only_a_partial_manifest(const RunFolder& out) {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(out.records(), error)) {
    if (!entry.path().filename().native().starts_with(out.manifest().filename().native())) return false;
  }
  return !error;
}

std::vector<Path> tables_written_by(const TrainingJob& job, const RunFolder& out) {
  const TrainingData& data = job.data;
  std::vector<Path> files;
  if (!job.task().writes_predictions()) return files;
  if (data.cross_validates) files.push_back(out.out_of_fold());
  if (data.valid_table || job.settings.data.split.valid_fraction > 0) files.push_back(out.valid_predictions());
  if (data.test) files.push_back(out.test_predictions());
  if (job.submission) files.push_back(out.submission());
  return files;
}

std::vector<Path> tables_read_by(const TrainingJob& job) {
  std::vector<Path> tables = {job.submission ? job.settings.submission->sample : Path()};
  for (const Dataset* table : job.data.tables()) {
    std::ranges::copy(table->request.paths(), std::back_inserter(tables));
    tables.insert(tables.end(), {table->request.label_array, table->request.mask_array});
  }
  std::erase(tables, Path());
  return tables;
}

[[noreturn]] void refuse_to_remove(const Path& input) {
  refuse("--out: this run reads {}, which it would remove.\nName another folder.", input.string());
}

// Refuses a file that the manifest of `out` does not list, if the job would write it, or if `predict` would take it for
// the job's model.
void check_outputs_are_free(const TrainingJob& job, std::span<const int32_t> exported_folds, const RunFolder& out) {
  std::vector<Path> files = tables_written_by(job, out);
  files.insert(files.end(), {out.config(), out.plan(), out.log(), out.summary(), out.report(), out.record()});
  if (job.learner.profiles) files.insert(files.end(), {out.profile(), out.trace()});
  // `predict` prefers a model at the top of a run to its folds, and a model to an adapter.
  const auto add_exports = [&](std::optional<int32_t> fold, bool is_written) {
    const bool writes_model = is_written && job.settings.exports.model;
    for (const Path& part : {out.model(fold), out.adapter(fold)}) {
      const Path mark = part / (part == out.model(fold) ? "config.json" : "adapter_config.json");
      if (is_written && job.settings.exports.has(part)) {
        std::ranges::copy(export_files_in(part), std::back_inserter(files));
        files.insert(files.end(), {mark, partial_folder(part)});
      } else if (!writes_model && is_taken(mark)) {
        files.push_back(mark);
      }
    }
  };
  if (job.data.cross_validates && !exported_folds.empty()) add_exports(std::nullopt, false);
  for (const int32_t fold : job.wanted_folds) {
    files.push_back(out.outcome(fold));
    if (std::ranges::count(exported_folds, fold) > 0) add_exports(job.folder_number(fold), true);
  }
  Manifest::of_run(out.path()).check_free(files);
}

void check_checkpoints_are_free(const TrainingJob& job, const Path& folder) {
  const Manifest manifest = Manifest::of_checkpoints(folder);
  std::error_code ignored;
  if (is_taken(folder) && !is_directory(folder, ignored) && job.settings.checkpoints.saves)
    refuse_as_in_the_way(folder);
  for (const Path& file : checkpoint_files_in(folder)) {
    if (manifest.lists(file)) continue;
    refuse("{}: is from another run, or was put there by hand.\nMove it away.", file.string());
  }
}

// A model may be trained further in its own place, since it stays there until the new one takes that place.
void check_inputs_stay(const TrainingJob& job, const RunFolder& out) {
  if (job.teacher && job.teacher->lies_in(out.path()))
    refuse("--out: {} holds the teacher, which this run would replace.\nName another folder.", out.path().string());
  const std::vector<Path> tables = tables_read_by(job);
  const bool is_replaced = !job.data.cross_validates && job.settings.exports.any();
  for (const Path& file : Manifest::of_run(out.path()).files()) {
    if (std::ranges::any_of(tables, [&](const Path& table) { return lies_in(table, file); })) refuse_to_remove(file);
    const Path part = file.parent_path();
    if (!marks_an_export(file) || file == out.config() || !reads_a_model_in(job, part)) continue;
    if (!is_replaced || (part != out.model({}) && part != out.adapter({})) || out.is_staged()) refuse_to_remove(part);
    if (job.settings.exports.adapter && lies_in(job.model.first.path, out.model({}))) {
      refuse(
          "--out: the adapter's base model lies in this run, which would be replaced.\nName another folder, or pass "
          "--export model.");
    }
  }
}

}  // namespace

void check_folder_is_free(const RunFolder& out) {
  for (const Path& part : out.contents()) {
    if (is_taken(part) && (part != out.records() || !holds_only_a_partial_manifest(out))) refuse_as_in_the_way(part);
  }
}

bool reads_a_model_in(const TrainingJob& job, const Path& folder) {
  const auto is_inside = [&](const Path& source) { return lies_in(source, folder); };
  return std::ranges::any_of(job.model.sources, is_inside) || is_inside(job.model.first.path) ||
         is_inside(job.model.tokenizer_folder);
}

void check_files(const TrainingJob& job, const ResumePlan& plan) {
  const auto check = [&](const RunFolder& out) {
    check_inputs_stay(job, out);
    check_outputs_are_free(job, plan.exported_folds, out);
  };
  check(plan.out.settled());
  if (plan.out.is_staged()) check(plan.out);
  check_checkpoints_are_free(job, plan.checkpoint_folder);
}

}  // namespace tightfit
