#include "learner/learner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "io/safetensors_writer.h"
#include "learner/learner_plan.h"
#include "learner/rank_commands.h"
#include "learner/weight_export.h"
#include "learner/whole_state.h"
#include "model_files/model_digest.h"
#include "models/head_export.h"
#include "runtime/profile.h"

namespace tightfit {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace

struct Learner::Parts {
  Parts(Backend& device, const ModelFolder& folder, LearnerOptions given)
      : backend(&device),
        ranks(device.ranks()),
        architecture(folder.architecture),
        options(with_vocabulary(std::move(given), *architecture, device.traits())),
        model(model_of(*architecture, options, true)),
        source(folder, model, options.start, options.seed_of_weights(), options.output_start),
        words(model, source, options.vocabulary),
        plan(plan_learner(device, *architecture, options)) {
    if (!plan.fits) throw DoesNotFit(refusal_of(plan, device, *architecture, options));
    store.emplace(device, model, source, words,
                  Storage{plan.recipe.layout, plan.streamed, options.spill_folder, plan.recipe.reads_ahead});
    whole.emplace(*store, ranks);
  }

  void load() {
    if (optimizer_step) return;
    // Planning leaves freed pages behind.
    release_free_memory();
    const RowReading reading = {options.pooling, options.joining, options.loss, options.temperature, options.mirror};
    trainer = std::make_unique<BatchRunner>(plan.training, plan.training_batches, *backend, *store, *architecture,
                                            reading, words);
    predictor = std::make_unique<BatchRunner>(plan.prediction, plan.prediction_batches, *backend, *store, *architecture,
                                              reading, words, &trainer->runner());
    store->load_for_training();
    optimizer_step = std::make_unique<OptimizerStep>(*trainer, *backend, words, options);
    first_memory = optimizer_step->memory();
    if (options.profiles) profile = std::make_unique<Profile>();
  }

  void require_idle() const {
    if (optimizer_step && !optimizer_step->idle()) fail("training: the model was read while a step was unfinished.");
  }

  void resume(const command::Resume& saved) {
    send_command(ranks, saved);
    words.decay_so_far() = saved.word_decay;
    optimizer_step->memory() = saved.memory;
    trainer->runner().run(Phase::setup);
  }

  // Under --ema, all but a step and a whole checkpoint see the average in the place of the weights.
  void show_average(bool shown) {
    if (options.optimizer.average_decay == 0 || !optimizer_step || std::exchange(shows_average, shown) == shown) return;
    send_command(ranks, command::ShowAverage{shown});
    store->exchange_weights_and_averages();
    std::swap(words.decay_so_far().of_weights, words.decay_so_far().of_average);
    trainer->runner().run(Phase::setup);
  }

  CurrentWeights weights() {
    require_idle();
    show_average(true);
    return {&model, &*whole, &source, &words, options.lora, options.exports_two_logits};
  }

  ModelFiles model_files() const {
    return architecture->files({.pooling = options.pooling,
                                .head = options.head,
                                .dropout = options.dropout,
                                .mask_rate = options.mask_rate,
                                .scored = options.scored});
  }

  void write_config(const Path& file, const Json::Object& entries, DType dtype) const {
    ModelFiles files = model_files();
    // These describe the source's weights and task, not ours.
    for (const char* key :
         {"_name_or_path", "torch_dtype", "num_labels", "_num_labels", "id2label", "label2id", "problem_type",
          "finetuning_task", "sbert_ce_default_activation_function", "sentence_transformers", "tightfit",
          "tightfit_uppercase", "tightfit_kmer", "quantization_config"}) {
      files.config.erase(key);
    }
    files.config.set("dtype", dtype == DType::f32 ? "float32" : dtype == DType::f16 ? "float16" : "bfloat16");
    for (const auto& [key, value] : entries) files.config.set(key, value);
    if (files.config["id2label"].is_null() && !options.mask_rate) files.config.set("num_labels", options.outputs);
    for (const auto& [name, code] : files.code) write_file(file.parent_path() / name, code);
    write_file(file, files.config.dump(2) + "\n");
  }

  Backend* backend;
  Ranks* ranks;
  std::shared_ptr<const Architecture> architecture;
  LearnerOptions options;
  Model model;
  WeightSource source;
  EmbeddingTable words;
  Plan plan;
  std::optional<StateStore> store;
  std::optional<WholeState> whole;
  SentRows sent_rows;
  std::unique_ptr<BatchRunner> trainer;
  std::unique_ptr<BatchRunner> predictor;
  std::unique_ptr<OptimizerStep> optimizer_step;
  StepCounters first_memory;
  std::unique_ptr<Profile> profile;
  bool shows_average = false;
};

Learner::Learner(Backend& backend, const ModelFolder& folder, LearnerOptions options)
    : parts_(std::make_unique<Parts>(backend, folder, std::move(options))) {}

Learner::~Learner() = default;

const Plan& Learner::plan() const { return parts_->plan; }

bool Learner::has_own_code() const { return !parts_->model_files().code.empty(); }

bool Learner::has_choice_head() const { return has_class_for(parts_->model_files().config, "MultipleChoice"); }

void Learner::load() { parts_->load(); }

void Learner::follow(const std::function<ModelFolder(int32_t)>& source_of) {
  Parts& parts = *parts_;
  std::array<SentRows, 2> unfinished;
  std::vector<float> floats;
  bool is_dismissed = false;
  const Overloaded obey{[&](const command::Dismiss& /*command*/) { is_dismissed = true; },
                        [&](const command::StartStep& step) {
                          start_step({unfinished.at(step.number % 2).receive(*parts.ranks), step.number, step.rate,
                                      step.schedule_factor});
                        },
                        [&](const command::FinishStep& /*command*/) { finish_step(); },
                        [&](const command::Predict& /*command*/) {
                          const std::span<const Example> rows = parts.sent_rows.receive(*parts.ranks);
                          size_t count = 0;
                          for (const Example& row : rows) count += parts.predictor->logits_of(row);
                          floats.resize(count);
                          predict(rows, floats);
                        },
                        [&](const command::Restart& next) {
                          OutputStart outputs;
                          parts.ranks->broadcast_all(outputs);
                          restart(source_of(next.fold), std::move(outputs));
                          release_free_memory();
                        },
                        [&](const command::Resume& saved) { parts.resume(saved); },
                        [&](const command::ShowAverage& wanted) { parts.show_average(wanted.shown); },
                        [&](const auto& about_state) { parts.whole->obey(about_state); }};
  while (!is_dismissed) std::visit(obey, await_command(*parts.ranks));
}

void Learner::dismiss() { send_command(parts_->ranks, command::Dismiss{}); }

size_t Learner::steps_ahead() const { return parts_->backend->traits().asynchronous ? 1 : 0; }

void Learner::start_step(const Step& step) {
  load();
  parts_->show_average(false);
  if (send_command(parts_->ranks, command::StartStep{step.number, step.rate, step.schedule_factor}))
    parts_->sent_rows.send(*parts_->ranks, step.rows);
  Profile* profile = parts_->profile.get();
  const double start = profile != nullptr ? profile->now() : 0;
  // Restarting and resuming run the program too, and the profile must not count that as part of a step.
  parts_->trainer->runner().watch(profile);
  parts_->optimizer_step->start(step);
  parts_->trainer->runner().watch(nullptr);
  if (profile != nullptr) profile->add_step(step.number + 1, start);
}

const Profile* Learner::profile() const { return parts_->profile.get(); }

StepResult Learner::finish_step() {
  load();
  send_command(parts_->ranks, command::FinishStep{});
  return parts_->optimizer_step->finish();
}

StepResult Learner::step(std::span<const Example> rows, int64_t number, double rate) {
  parts_->require_idle();
  start_step({rows, number, rate});
  return finish_step();
}

void Learner::predict(std::span<const Example> rows, std::span<float> logits) {
  parts_->require_idle();
  load();
  parts_->show_average(true);
  if (send_command(parts_->ranks, command::Predict{})) parts_->sent_rows.send(*parts_->ranks, rows);
  parts_->predictor->predict(rows, logits);
  const OutputStart& outputs = parts_->source.outputs();
  const auto is_scaled = [](const OutputRow& output) { return output.scale.shift != 0 || output.scale.unit != 1; };
  if (std::ranges::none_of(outputs, is_scaled)) return;
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = outputs[i % outputs.size()].scale.restored(logits[i]);
}

void Learner::restart(const ModelFolder& folder, OutputStart outputs, int32_t fold) {
  Parts& parts = *parts_;
  parts.require_idle();
  parts.show_average(false);
  if (send_command(parts.ranks, command::Restart{fold})) parts.ranks->broadcast_all(outputs);
  parts.source =
      WeightSource(folder, parts.model, parts.options.start, parts.options.seed_of_weights(), std::move(outputs));
  if (!parts.optimizer_step) return;
  parts.words.decay_so_far() = {};
  parts.optimizer_step->memory() = parts.first_memory;
  parts.store->restart();
  parts.trainer->runner().run(Phase::load);
  parts.trainer->runner().run(Phase::setup);
}

void Learner::store(const Path& file, Json header, Saved what, std::span<const float> after) {
  Parts& parts = *parts_;
  parts.require_idle();
  load();
  parts.show_average(what == Saved::weights);
  const StepCounters& memory = parts.optimizer_step->memory();
  Json own = Json::Object{{"word_decay", parts.words.decay_so_far().of_weights},
                          {"precision", name_of(parts.options.compute)},
                          {"loss_scale", memory.loss_scale},
                          {"steps_at_this_scale", memory.steps_at_this_scale},
                          {"skipped_steps", memory.skipped_steps},
                          {"tensors", list_tensors(parts.model, what)}};
  if (parts.options.optimizer.average_decay > 0 && !parts.shows_average)
    own.set("average_word_decay", parts.words.decay_so_far().of_average);
  header.set("learner", std::move(own));
  StateWriter writer(file, header);
  write_tensors(writer, parts.model, *parts.whole, what);
  writer.append(std::as_bytes(after));
  writer.commit();
}

void Learner::restore(StateReader& file) {
  Parts& parts = *parts_;
  parts.require_idle();
  load();
  const JsonFields saved = file.header().object("learner");
  parts.show_average(!saved.has("average_word_decay"));
  read_tensors(file, saved.list("tensors"), parts.model, *parts.whole);
  StepCounters memory = parts.first_memory;
  memory.skipped_steps = saved.integer("skipped_steps", 0);
  if (saved.text("precision", "") == name_of(parts.options.compute)) {
    memory.loss_scale = saved.number("loss_scale", 1);
    memory.steps_at_this_scale = saved.integer("steps_at_this_scale", 0);
  }
  parts.resume(
      {memory,
       {saved.number("word_decay", 1), saved.number("average_word_decay", parts.words.decay_so_far().of_average)}});
}

DType Learner::export_dtype(int64_t most_in_f32) {
  int64_t parameters = 0;
  for (const Parameter& parameter : parts_->model.parameters) {
    if (parameter.origin == Origin::pretrained) parameters += TensorHeading{"", parameter.shape}.elements();
  }
  const DType source = parts_->source.stored_dtype();
  const auto survives = [&](const OutputRow& output) { return output.scale.survives_in(source); };
  const bool narrows =
      parameters > most_in_f32 && source != DType::f32 && std::ranges::all_of(parts_->source.outputs(), survives);
  return narrows && rounding_keeps_training(parts_->weights(), source) ? source : DType::f32;
}

void Learner::save(const Path& folder, const Json::Object& config_entries, DType dtype) {
  export_model(folder, parts_->weights(), dtype);
  parts_->write_config(folder / "config.json", config_entries, dtype);
}

void Learner::save_adapter(const Path& folder, const Json::Object& config_entries, const AdapterBase& base) {
  const std::vector<Parameter> saved =
      export_adapter(folder / kAdapterWeights, parts_->weights(), *parts_->architecture);
  write_file(folder / kAdapterConfig,
             adapter_config(saved, parts_->options.lora, base, parts_->model_files().config).dump(2) + "\n");
  parts_->write_config(folder / kClassifierConfig, config_entries, DType::f32);
}

std::string Learner::digest_of_base() const { return base_digest(parts_->model, parts_->source); }

void Learner::save_state(const Path& file, StateKind kind) { export_state(file, parts_->weights(), kind); }

}  // namespace tightfit
