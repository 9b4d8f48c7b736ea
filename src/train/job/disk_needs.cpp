#include "train/job/disk_needs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/disks.h"
#include "base/dtype.h"
#include "base/sizes.h"
#include "data/cells/string_list.h"
#include "data/tokens/dataset.h"
#include "data/tokens/special_ids.h"
#include "io/safetensors_writer.h"
#include "learner/saved_state.h"
#include "learner/state_store.h"
#include "tightfit/errors.h"
#include "train/job/training_job.h"

namespace tightfit {
namespace {

// Each tensor has a heading of this size in its file.
constexpr uint64_t kHeadingBytes = 256;
// This covers an export's configs and model card.
constexpr uint64_t kSmallFileBytes = kMebibyte / 4;
constexpr uint64_t kReportBytes = kMebibyte;
// These cover a log line with its TensorBoard events. A run that would pass the cap is meant to end by --max-time.
constexpr uint64_t kStepBytes = 512;
constexpr uint64_t kEvaluationBytes = 1024;
constexpr uint64_t kMostLogBytes = 256 * kMebibyte;
// A number takes this much in a table.
constexpr uint64_t kCellBytes = 16;

uint64_t tokenizer_file_bytes(const Path& folder) {
  // A tokenizer.json that is made from other files is up to this many times their size.
  constexpr uint64_t kConversionFactor = 8;
  uint64_t bytes = 0;
  for (const Path& file : tokenizer_files_in(folder)) bytes += bytes_under(file);
  return is_present(folder / "tokenizer.json") ? 2 * bytes : kConversionFactor * bytes;
}

uint64_t export_bytes(const ExportSettings& exports, const Model& model, const Path& tokenizer_folder) {
  // Without --export-dtype, the type is known only at the end.
  const uint64_t element_bytes = size_of(exports.dtype.value_or(DType::f32));
  uint64_t whole = kSmallFileBytes + tokenizer_file_bytes(tokenizer_folder);
  uint64_t adapter = whole;
  for (const Parameter& parameter : model.parameters) {
    const auto elements = static_cast<uint64_t>(TensorHeading{"", parameter.shape}.elements());
    if (parameter.origin != Origin::adapter) whole += kHeadingBytes + elements * element_bytes;
    // Under LoRA, only new tokens make the word table a trained parameter, and the adapter then holds all of it.
    if (parameter.origin != Origin::pretrained || parameter.trained)
      adapter += kHeadingBytes + elements * sizeof(float);
  }
  return (exports.model ? whole : 0) + (exports.adapter ? adapter : 0);
}

// Counts the tables of predictions, a submission as large as any of them, and each fold's own logits.
uint64_t prediction_file_bytes(const TrainingJob& job) {
  const uint64_t outputs = job.task().outputs_held_per_row();
  uint64_t bytes = 0;
  for (const Dataset* table : job.data.tables()) {
    const uint64_t copies = table == &job.data.train ? 1 : job.data.folds.count;
    // What is stored for a blend has ids too, and the labels beside the logits.
    bytes += 4 * table->ids.text_bytes() +
             table->tokens.rows() * (outputs + 1) * (2 * kCellBytes + (copies + 3) * sizeof(float));
    // A tagger has logits for each word, and at most an entity.
    bytes += table->words.all_words() * (job.task().width() * copies * sizeof(float) + kCellBytes) +
             table->words.file_bytes();
    for (const StringList& column : table->others) bytes += column.held_bytes();
  }
  return bytes;
}

void add(std::vector<PlanResult::Place>& places, const std::string& flag, const std::string& path, std::string name,
         uint64_t bytes) {
  if (bytes == 0) return;
  auto place = std::ranges::find(places, flag, &PlanResult::Place::flag);
  if (place == places.end()) {
    place = places.insert(
        place,
        {.flag = flag, .path = path, .free_bytes = static_cast<int64_t>(Disk(path.empty() ? "." : path).free_bytes)});
  }
  place->items.push_back({std::move(name), static_cast<int64_t>(bytes)});
  place->bytes += static_cast<int64_t>(bytes);
}

}  // namespace

FileSizes file_sizes(const Settings& settings, const TrainingData& data, std::span<const int32_t> folds,
                     const Model& model, const Path& tokenizer_folder) {
  const uint64_t header = kStateKinds * model.parameters.size() * kHeadingBytes;
  FileSizes sizes{.exports = export_bytes(settings.exports, model, tokenizer_folder),
                  .spill = settings.learner.spill_folder.empty() ? 0 : spill_bytes(model)};
  if (settings.checkpoints.saves) sizes.checkpoint = header + saved_bytes(model, Saved::weights_and_moments);
  for (const int32_t number : settings.selection.keeps_best ? folds : folds.first(0)) {
    const FoldSchedule fold(settings.steps, data, number);
    if (fold.steps_between_evaluations >= fold.schedule.total_steps) continue;
    const uint64_t logits = fold.split.valid.size() * data.task->outputs_held_per_row() * sizeof(float);
    sizes.best_weights = std::max(sizes.best_weights, header + saved_bytes(model, Saved::weights) + logits);
  }
  return sizes;
}

std::vector<PlanResult::Place> disk_needs(const TrainingJob& job) {
  const ResumeSettings& resume = job.settings.resume;
  const FileSizes& sizes = job.file_sizes;
  const std::vector<int32_t>& wanted = job.wanted_folds;
  const uint64_t folds = resume.resume_from.empty() ? wanted.size() : job.data.folds.count;
  const FoldSchedule fold = job.fold(wanted.front());
  const auto steps = static_cast<uint64_t>(fold.schedule.total_steps);
  const uint64_t log =
      std::min(kMostLogBytes, steps * kStepBytes + (steps / fold.steps_between_evaluations + 1) * kEvaluationBytes);
  std::vector<PlanResult::Place> places;
  add(places, "--out", resume.out, folds == 1 ? "the export" : fmt::format("{} exports", folds), folds * sizes.exports);
  add(places, "--out", resume.out, "predictions, log and report",
      kReportBytes + prediction_file_bytes(job) + std::min(kMostLogBytes, log * folds));

  const Path& elsewhere = resume.checkpoint_dir;
  const std::string flag = elsewhere.empty() ? "--out" : "--checkpoint-dir";
  const Path& path = elsewhere.empty() ? resume.out : elsewhere;
  // Nothing is removed before what replaces it is whole. The last checkpoint may have best weights of its own.
  add(places, flag, path, "a checkpoint and the next", 2 * sizes.checkpoint);
  add(places, flag, path, "the best weights", (sizes.checkpoint > 0 ? 3 : 2) * sizes.best_weights);
  add(places, "--spill-dir", job.learner.spill_folder, "weights, gradients and moments", sizes.spill);
  return places;
}

void require_disk(std::span<const PlanResult::Place> places, std::span<const Path> replaced,
                  uint64_t earlier_run_bytes) {
  for (const PlanResult::Place& place : places) {
    const Disk disk(place.path);
    uint64_t room = disk.free_bytes;
    for (const Path& path : replaced) room += Disk(path).id == disk.id ? bytes_under(path) : 0;
    uint64_t needed = 0;
    std::string items;
    for (const PlanResult::Place& other : places) {
      if (Disk(other.path).id != disk.id) continue;
      needed += other.bytes;
      for (const PlanResult::Item& item : other.items)
        items += fmt::format("\n  {:50}  {:>10}", other.flag + ": " + item.name, format_bytes(item.bytes));
    }
    if (needed <= room) continue;
    if (earlier_run_bytes > 0 && place.flag == "--out") {
      items += fmt::format("\nThe earlier run takes another {}, and stays until this one has finished.",
                           format_bytes(earlier_run_bytes));
    }
    throw DoesNotFit(
        fmt::format("this run needs {} on the disk of {}, which has room for {}.{}\nFree some space, or pass "
                    "--checkpoint-dir on another disk, --no-checkpoint, --keep last, --export-dtype bf16, or --export "
                    "with fewer parts.",
                    format_bytes(needed), place.path, format_bytes(room), items));
  }
}

std::string disk_in_words(std::span<const PlanResult::Place> places, uint64_t earlier_run_bytes) {
  std::vector<std::string> parts;
  for (const PlanResult::Place& place : places)
    parts.push_back(fmt::format("{} in {}", format_bytes(place.bytes), place.flag));
  if (earlier_run_bytes > 0) parts.push_back("beside the earlier run's " + format_bytes(earlier_run_bytes));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tightfit
