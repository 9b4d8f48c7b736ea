#include "train/teacher/teacher.h"

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "devices/opened_device.h"
#include "metrics/blend.h"
#include "ranks/ranks.h"
#include "run_folder/blend_record.h"
#include "run_folder/run_folder.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

constexpr std::string_view kTeacherItem = "the teacher, before training";

PredictorOptions options_for(const Path& path) {
  if (!is_present(path))
    refuse("--teacher: there is no folder {}.\nName the --out of a finished run, or of a blend.", path.string());
  return {.models = {path}};
}

}  // namespace

Teacher::Teacher(const Path& path, std::optional<int64_t> pad_id, const Compute& compute)
    : name_(path), pad_id_(pad_id), compute_(&compute), ensemble_(options_for(path)) {
  const LabelScheme& labels = ensemble_.record.labels;
  if (labels.tags_words() || labels.ranks())
    refuse("--teacher: {} is {}, and taggers and rankings cannot be distilled.\nLeave it out.", name_,
           labels.description());
  if (ensemble_.has_collapsed())
    refuse(
        "--teacher: {} gives every row the same prediction, so it has nothing to teach.\nTrain it again with another "
        "--lr.",
        name_);
}

EarlierRows Teacher::rows_of(const Dataset& table, Observer& observer) {
  EarlierRows seen = {.flag = "--teacher", .name = name_, .states = std::vector(table.tokens.rows(), SeenRows::kNew)};
  for (const Ensemble::Run& run : ensemble_.runs) {
    TeachersTable own(run, table, pad_id_, compute_->threads, observer);
    std::ranges::transform(seen.states, own.states, seen.states.begin(), SeenRows::joined);
    seen.is_by_fold |= own.seen.is_by_fold();
    if (table.request.is_trained_on) tables_.push_back(std::move(own));
  }
  return seen;
}

void Teacher::require_same_task(const TrainingData& data, const Path& students_tokenizer) const {
  const LabelScheme& own = ensemble_.record.labels;
  if (!own.means_the_same_as(data.labels())) {
    refuse(
        "--teacher: {} is {}, but this run is {}.\nBoth need the same task, the same classes in the same order, and "
        "the same --label-transform.",
        name_, own.description(), data.labels().description());
  }
  for (const Ensemble::Member* member : data.trained_on_ids ? ensemble_.members() : Models()) {
    // An export rewrites the files of its tokenizer, so two are compared by what they do.
    const auto ids_of = [&](const Path& folder) {
      const Tokenizer tokenizer(folder);
      return std::pair(tokenizer.vocabulary_size(), tokenizer.encode({"A probe: ACGT, 12 words."}, {}).ids);
    };
    if (tokenizer_file_of(students_tokenizer) && tokenizer_file_of(member->model.tokenizer) &&
        ids_of(students_tokenizer) != ids_of(member->model.tokenizer))
      refuse("--teacher: {} has another tokenizer, and --train holds token ids.\nPass the texts.", member->name);
  }
}

void Teacher::choose_models(TrainingData& data, const Path& students_tokenizer, Observer& observer) {
  if (tables_.empty()) rows_of(data.train, observer);
  require_same_task(data, students_tokenizer);
  for (const std::string& warning : ensemble_.warnings()) observer.warning(warning);
  if (data.cross_validates && std::ranges::any_of(tables_, [&](const TeachersTable& table) {
        return table.states != tables_.front().states;
      })) {
    data.warnings.push_back(
        fmt::format("the runs of {} have different folds, so this run is scored only on rows that they all hold out "
                    "together.\nTrain them with the same --split-seed.",
                    name_));
  }

  // Under --fold-column, a text may be in several folds. A few such rows must not rule out every model.
  std::vector<bool> known_to_all(data.train.tokens.rows());
  for (size_t row = 0; row < known_to_all.size(); ++row) {
    known_to_all[row] = data.folds.of_row[row] >= 0 && std::ranges::any_of(tables_, [&](const TeachersTable& table) {
                          return table.states[row] == SeenRows::kTrainedOn;
                        });
  }
  if (const int64_t count = std::ranges::count(known_to_all, true);
      count > 0 && 10 * count < std::ssize(known_to_all)) {
    data.train.targets.leave_unscored(known_to_all);
    observer.note(fmt::format("The teacher has trained on {} that this run holds out, so the metrics leave those out.",
                              counted(count, "row")));
  }

  for (int32_t fold = 0; fold < data.folds.count; ++fold) {
    const RowSplit split = data.folds.split(fold);
    for (size_t run = 0; run < tables_.size(); ++run) {
      if (run == 0) allowed_.emplace_back();
      Models& models = allowed_.back().emplace_back();
      for (const Ensemble::Member& member : ensemble_.runs[run].members) {
        const auto leaks = [&](uint32_t row) {
          return data.train.targets.is_scored(row) && tables_[run].was_taught(member.fold, row);
        };
        if (std::ranges::none_of(split.valid, leaks)) models.push_back(&member);
      }
      if (models.empty()) {
        refuse(
            "--teacher: every finished, sound model of {} has trained on rows that {} holds out, so its score would be "
            "too optimistic.\nGive both runs the same folds, or pass rows that the teacher has not seen as --valid in "
            "place "
            "of folds.",
            ensemble_.runs[run].name, data.cross_validates ? fmt::format("fold {}", fold) : "this run");
      }
    }
  }
  const int64_t unlabelled = std::ranges::count_if(all_rows(known_to_all.size()),
                                                   [&](uint32_t row) { return !data.train.targets.has_a_label(row); });
  observer.fact("teacher",
                ensemble_.description() +
                    (unlabelled == 0 ? ""
                                     : fmt::format("; {} no label",
                                                   counted(unlabelled, "row") + (unlabelled == 1 ? " has" : " have"))));
}

void Teacher::pass_on_rows(SeenRows& students) const {
  for (size_t run = 0; run < tables_.size(); ++run) {
    std::map<int32_t, int32_t> folds;
    for (size_t fold = 0; fold < allowed_.size(); ++fold) {
      if (const Models& models = allowed_[fold][run]; models.size() == 1) folds.emplace(models.front()->fold, fold);
    }
    students.add_teacher(tables_[run].seen, std::move(folds));
  }
}

Teacher::Models Teacher::models_for(size_t run, int32_t fold, size_t row) const {
  Models fresh = allowed_[fold][run];
  std::erase_if(fresh, [&](const Ensemble::Member* member) { return tables_[run].was_taught(member->fold, row); });
  return fresh.empty() ? allowed_[fold][run] : fresh;
}

MemoryBudget Teacher::budget(size_t host_memory) const {
  return {compute_->device_memory, {}, true, host_memory, compute_->host_memory_is_all};
}

void Teacher::add_needs(const TrainingData& data, HostNeeds& needs) {
  size_t tables = 0;
  size_t tokenizer = 0;
  for (size_t run = 0; run < tables_.size(); ++run) {
    tables += tables_[run].rows.held_bytes() + SeenRows::bytes(data.train.tokens.rows());
    tokenizer = std::max(tokenizer, TextEncoder::bytes_to_load(ensemble_.runs[run].members.front().model.tokenizer));
  }
  needs.beside.push_back({"the teacher's rows", tables});
  beside_models_.beside = needs.beside;

  // The student's plan adds these two to whatever comes before it.
  const Traits traits = compute_->backend->traits();
  const size_t always = traits.own_host_bytes + (traits.processes > 1 ? Ranks::kHostBytes : 0);
  const auto peak_under = [&](size_t host_memory) {
    size_t peak = sum_of(needs.before) + tokenizer + kGrowthFactor * tables;
    for (size_t run = 0; run < tables_.size(); ++run) {
      const TrainedModel& model = ensemble_.runs[run].members.front().model;
      peak = std::max(peak, Inference::plan_host_bytes(*compute_->backend, model.folder, model.head(),
                                                       compute_->precision, tables_[run].rows.tokens.longest_sequence(),
                                                       budget(host_memory), beside_models_) -
                                always);
    }
    return peak;
  };
  least_bytes_ = peak_under(0);
  needs.before = {{std::string(kTeacherItem), peak_under(compute_->host_memory)}};
}

void Teacher::lower_needs(HostNeeds& needs) const {
  std::ranges::find(needs.before, kTeacherItem, &MemoryItem::name)->bytes = least_bytes_;
}

std::string Teacher::digest() const {
  Digest digest;
  for (const Ensemble::Run& run : ensemble_.runs) {
    digest.add(identity_of_run(run.folder));
    digest.add(fmt::format("{}", run.weight));
    for (const Ensemble::Member& member : run.members) digest.add(member.model.folder.config.json().dump());
  }
  return digest.hex();
}

bool Teacher::lies_in(const Path& folder) const {
  std::error_code ignored;
  const auto is_there = [&](const Path& own) { return equivalent(run_holding(own).value_or(own), folder, ignored); };
  return is_there(name_) || std::ranges::any_of(ensemble_.runs, is_there, &Ensemble::Run::folder);
}

// The rows that are not wanted get zeros.
Outputs Teacher::logits_of(const Ensemble::Member& member, const Dataset& table, const std::vector<bool>& wanted,
                           Observer& observer) const {
  // The cpu back end keeps its largest arena, which the student's plan does not count.
  const std::unique_ptr<Backend> own =
      compute_->backend->traits().compiles
          ? nullptr
          : OpenedDevice({}, {.threads = compute_->threads}, {}, compute_->backend->ranks()).backend;
  Inference model(own ? *own : *compute_->backend, member.model.folder, member.model.head(), compute_->precision,
                  table.tokens.longest_sequence(), budget(compute_->host_memory), beside_models_);
  const size_t width = ensemble_.task().width();
  const std::vector<float> zeros(width);
  const std::string activity = "predicting with " + member.name;
  Progress progress = {.activity = activity, .total = std::ranges::count(wanted, true)};
  const Stopwatch stopwatch;
  Outputs logits = Outputs::on_disk();
  ExampleBuffer buffer;
  for (uint32_t next = 0; next < wanted.size();) {
    std::vector<uint32_t> rows;
    for (; next < wanted.size() && rows.size() < model.rows_per_call(); ++next) {
      if (wanted[next]) rows.push_back(next);
    }
    Outputs some{RowStarts(rows.size(), width)};
    model.predict(buffer.gather(table, rows, false), some.values);
    require_finite(some.values);
    for (size_t taken = 0; logits.rows() < next;) logits.append(wanted[logits.rows()] ? some.row(taken++) : zeros);
    for (const uint32_t row : rows) progress.tokens += table.tokens.length(row);
    progress.done += std::ssize(rows);
    progress.seconds = stopwatch.seconds();
    observer.progress(progress);
  }
  return logits;
}

void Teacher::predict(const TrainingData& data, std::span<const int32_t> folds, Observer& observer) {
  const size_t rows = data.train.tokens.rows();
  std::map<const Ensemble::Member*, Outputs> of_model;
  for (size_t run = 0; run < tables_.size(); ++run) {
    std::map<const Ensemble::Member*, std::vector<bool>> wanted;
    for (const int32_t fold : folds) {
      for (const uint32_t row : data.folds.split(fold).train) {
        for (const Ensemble::Member* member : models_for(run, fold, row))
          wanted.try_emplace(member, rows).first->second[row] = true;
      }
    }
    for (const auto& [member, own] : wanted) {
      of_model[member] = logits_of(*member, tables_[run].rows, own, observer);
      release_free_memory();
    }
  }

  const Task& task = ensemble_.task();
  for (const int32_t fold : folds) {
    Outputs& logits = logits_[fold] = Outputs::on_disk();
    for (size_t row = 0; row < rows; ++row) {
      if (data.folds.of_row[row] == fold) {
        logits.append(std::vector<float>(task.width()));
        continue;
      }
      Blend mean(task.activation(), task.width());
      for (size_t run = 0; run < tables_.size(); ++run) {
        const Models models = models_for(run, fold, row);
        for (const Ensemble::Member* member : models) {
          Outputs own;
          own.append(of_model.at(member).row(row));
          mean.add(std::move(own), ensemble_.runs[run].weight / static_cast<double>(models.size()));
        }
      }
      logits.append(mean.take());
    }
  }
}

}  // namespace tightfit
