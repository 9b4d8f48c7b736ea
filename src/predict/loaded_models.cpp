#include "predict/loaded_models.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "devices/devices.h"
#include "plan/plan.h"

namespace tightfit {
namespace {

void check_pooling(const PredictorOptions& options, bool embeds) {
  if (embeds || options.pooling.empty()) return;
  refuse(
      "--pooling: applies only to --output embedding, since a classifier pools as it was trained to.\nLeave it out.");
}

}  // namespace

LoadedModels::LoadedModels(PredictorOptions options, Stay stay) : options_(std::move(options)), stay_(stay) {}

void LoadedModels::set_embeds(bool embeds) {
  check_pooling(options_, embeds);
  if (std::exchange(options_.embeds, embeds) == embeds) return;
  kept_.clear();
  ensemble_.reset();
}

void LoadedModels::set_template(const std::string& text_template) {
  if (options_.label_words.empty() || std::exchange(options_.text_template, text_template) == text_template) return;
  kept_.clear();
  ensemble_.reset();
}

const Ensemble& LoadedModels::ensemble() {
  if (!ensemble_) {
    check_resources(options_.resources);
    ensemble_.emplace(options_);
  }
  return *ensemble_;
}

Compute& LoadedModels::compute(Observer& observer) {
  if (!compute_.backend) compute_ = open_device(options_.resources, observer);
  return compute_;
}

LoadedModels::Use LoadedModels::use(const TrainedModel& model, const StreamedTable& table) {
  check_pooling(options_, options_.embeds);
  const size_t beside = bytes_beside(model, table);
  if (const auto found = kept_.find(&model); found != kept_.end()) {
    const Kept& kept = found->second;
    const std::optional<size_t> all = bytes_of_all(kept, beside);
    if (all && kept.token_ids == table.token_ids) return {kept.predictor, *all};
    kept_.clear();
    release_free_memory();
  }
  const auto predictor = std::make_shared<TextPredictor>(model, compute_, table);
  const size_t planned = predictor->planned_host_bytes();
  const Kept kept = {predictor, planned - std::min(planned, beside), table.token_ids};
  const std::optional<size_t> all = bytes_of_all(kept, beside);
  if (all) kept_.emplace(&model, kept);
  return {predictor, all.value_or(planned)};
}

size_t LoadedModels::bytes_beside(const TrainedModel& model, const StreamedTable& table) const {
  return sum_of(needs_of_prediction(table, model, compute_.threads).beside);
}

std::optional<size_t> LoadedModels::bytes_of_all(const Kept& one, size_t beside) {
  // Only the folds of one run are known to be of one size.
  if (stay_ == Stay::never || ensemble().runs.size() > 1) return std::nullopt;
  const size_t count = ensemble().members().size();
  const size_t host = count * (one.own_host_bytes + beside);
  const size_t device = count * one.predictor->planned_device_bytes();
  if (host > compute_.host_memory || device > compute_.device_memory.value_or(device)) return std::nullopt;
  return host;
}

}  // namespace tightfit
