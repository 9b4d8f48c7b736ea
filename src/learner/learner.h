// Holds a model and its optimizer state on one back end, and takes training steps. It knows no flags, folds or tasks.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/json.h"
#include "learner/learner_options.h"
#include "learner/saved_state.h"
#include "model_files/model_folder.h"
#include "runtime/backend.h"

namespace tightfit {

// Under MPI, every rank makes and loads a Learner, and then all but rank 0 call `follow`.
class Learner {
 public:
  // Checks the weight files against the config, and plans and compiles, but loads nothing. Throws `DoesNotFit`.
  Learner(Backend& backend, const ModelFolder& folder, LearnerOptions options);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  const Plan& plan() const;

  // Whether the export needs model code of its own, because no class of Transformers computes this classifier.
  bool has_own_code() const;
  // Whether it is exported as Transformers' class for multiple choice.
  bool has_choice_head() const;
  void load();
  // Joins in what rank 0 does, until that calls `dismiss`.
  void follow(const std::function<ModelFolder(int32_t fold)>& source_of);
  void dismiss();

  // Returns how many steps to leave unfinished when starting the next: 1 on an asynchronous device, else 0.
  size_t steps_ahead() const;
  // The step's rows must last until it is finished.
  void start_step(const Step& step);
  // Waits for the oldest unfinished step.
  StepResult finish_step();
  // Starts a step and finishes it.
  StepResult step(std::span<const Example> rows, int64_t number, double rate);

  // The rest need every step to be finished.

  // Returns the profile of the steps so far, or null unless the options ask for one.
  const Profile* profile() const;
  // Fills `logits` with each row's values, in the labels' own unit. Any number of rows may be given.
  void predict(std::span<const Example> rows, std::span<float> logits);
  // Forgets all training, and starts from `folder`, which has the first one's architecture. Nothing is allocated or
  // compiled anew. The other ranks find their own copies of the folder by `fold`.
  void restart(const ModelFolder& folder, OutputStart outputs, int32_t fold = 0);
  // Writes a state file, with the caller's entries in its header and the numbers `after` at its end.
  void store(const Path& file, Json header, Saved what, std::span<const float> after = {});
  // Loads a file that `store` wrote, under whatever plan or back end.
  void restore(StateReader& file);
  // Returns f32, or above so many parameters the source's type, if rounding to that keeps what was learnt.
  DType export_dtype(int64_t most_in_f32 = 1'000'000'000);
  // Writes the config, the weights and any model code into an existing folder.
  // `config_entries` (labels, problem type, the run's record) go into `config.json`.
  void save(const Path& folder, const Json::Object& config_entries, DType dtype = DType::f32);
  // Works like `save` for a LoRA run, and writes only what `base` lacks.
  void save_adapter(const Path& folder, const Json::Object& config_entries, const AdapterBase& base);
  // Returns the digest of the weights that an adapter of this model would need from its base.
  std::string digest_of_base() const;
  // Writes one kind of state as a safetensors file, under the parameters' names and in their full shapes.
  void save_state(const Path& file, StateKind kind);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tightfit
