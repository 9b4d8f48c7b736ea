// Finds the predictions that each fold of a student learns from, under --teacher.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "learner/compute.h"
#include "learner/inference.h"
#include "predict/ensemble.h"
#include "train/tables/training_data.h"
#include "train/teacher/teachers_table.h"

namespace tightfit {

// A fold learns only from those of the teacher's models that have trained on none of its held-out rows. Among those, a
// row takes the mean of the ones that have not trained on it either, which is its out-of-fold prediction, or else of
// all. The teacher's own oof.csv would not do for a student with folds: its rows come from models that have seen all
// other folds.
class Teacher {
 public:
  // Opens the models, and loads nothing large. `compute` must outlive this.
  Teacher(const Path& path, std::optional<int64_t> pad_id, const Compute& compute);

  // Call this for each table that may be scored, beginning with --train.
  EarlierRows rows_of(const Dataset& table, Observer& observer);
  // Call this once the rows are split. Refuses a fold that no model may teach.
  void choose_models(TrainingData& data, const Path& students_tokenizer, Observer& observer);
  // Has the student's record list the teacher's rows, which a later stage must not be scored on either.
  void pass_on_rows(SeenRows& students) const;
  // Adds what the teacher takes before the student is loaded, and beside it.
  void add_needs(const TrainingData& data, HostNeeds& needs);
  // Changes those needs to the least that would do.
  void lower_needs(HostNeeds& needs) const;
  // It changes when the teacher is trained again.
  std::string digest() const;
  bool lies_in(const Path& folder) const;

  // Loads the models one after another. Under MPI, every rank makes this call.
  void predict(const TrainingData& data, std::span<const int32_t> folds, Observer& observer);
  // It has a row for each row of --train. The fold must have been predicted for.
  const Outputs& logits_for(int32_t fold) const { return logits_.at(fold); }

 private:
  using Models = std::vector<const Ensemble::Member*>;

  void require_same_task(const TrainingData& data, const Path& students_tokenizer) const;
  Models models_for(size_t run, int32_t fold, size_t row) const;

  MemoryBudget budget(size_t host_memory) const;
  Outputs logits_of(const Ensemble::Member& member, const Dataset& table, const std::vector<bool>& wanted,
                    Observer& observer) const;

  std::string name_;
  std::optional<int64_t> pad_id_;
  const Compute* compute_;
  Ensemble ensemble_;
  std::vector<TeachersTable> tables_;         // --train, for each of the ensemble's runs
  std::vector<std::vector<Models>> allowed_;  // by the student's fold, then by run
  HostNeeds beside_models_;
  size_t least_bytes_ = 0;
  std::map<int32_t, Outputs> logits_;
};

}  // namespace tightfit
