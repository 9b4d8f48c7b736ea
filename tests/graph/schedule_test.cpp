#include "plan/schedule.h"
#include "optim/adamw.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/cpu/cpu_backend.h"
#include "backends/reference/reference_backend.h"
#include "base/random.h"
#include "graph/builder.h"
#include "optim/rate_schedule.h"
#include "runtime/runner.h"

namespace tightfit {
namespace {

constexpr int64_t kWidth = 5;
const Capacity kCapacity{{48, 48}, 1};

// Keeps state on the host between calls, as a spilling store would. A change that is not written back is lost.
class EvictingStore final : public TensorStore {
 public:
  EvictingStore(Backend& backend, const Model& model) : backend_(&backend), model_(&model) {}

  std::vector<float>& values(StateId id) {
    std::vector<float>& values = values_[key(id)];
    if (values.empty()) {
      values.resize(model_->parameters[id.parameter].type.elements({}));
      if (id.kind == StateKind::weight) fill_normal({1, static_cast<uint32_t>(id.parameter)}, 0, 0.5F, values);
    }
    return values;
  }
  size_t fetched() const { return buffers_.size(); }

  Buffer& fetch(StateId id) override {
    auto& buffer = buffers_[key(id)];
    EXPECT_FALSE(buffer) << "fetched twice";
    buffer = backend_->allocate(model_->parameters[id.parameter].type, {}, Spread::same);
    buffer->write(std::as_bytes(std::span(values(id))), 0);
    return *buffer;
  }
  void write_back(StateId id) override { buffers_.at(key(id))->read(std::as_writable_bytes(std::span(values(id))), 0); }
  void release(StateId id) override { EXPECT_EQ(buffers_.erase(key(id)), 1); }

 private:
  static size_t key(StateId id) { return id.parameter * kStateKinds + static_cast<size_t>(id.kind); }

  Backend* backend_;
  const Model* model_;
  std::map<size_t, std::vector<float>> values_;
  std::map<size_t, std::unique_ptr<Buffer>> buffers_;
};

Value layer(const Scope& s, Value x, DType compute) {
  Value weight = s.parameter({.name = "weight", .type = Type::fixed(DType::f32, kWidth, kWidth)});
  if (compute != DType::f32) weight = emit(op::Pack{compute, Layout::packed_for_forward}, {weight});
  return cast(emit(op::Activate{Activation::tanh}, {emit(op::Linear{}, {cast(x, compute), weight})}), DType::f32);
}

// The first stage's weight serves the last one too, and its result is read by every later stage.
Model sharing_model(DType compute) {
  ModelBuilder builder(true);
  const Wire first = builder.stage([&](const Scope& s) {
    return layer(s / "tied", s.read(Port::outside_lines, Type::per_row(DType::f32, kWidth)), compute);
  });
  Wire x = first;
  for (const char* name : {"a", "b", "c", "tied"}) {
    x = builder.stage([&](const Scope& s) {
      const Value y = layer(s / name, s.read(x), compute);
      return y + s.read(first);
    });
  }
  return std::move(builder).finish(x);
}

class SharedParameters : public testing::TestWithParam<bool> {
 protected:
  SharedParameters() {
    std::vector<float> values(kCapacity.extents.rows * kWidth);
    for (const Port port : {Port::outside_lines, Port::targets}) {
      fill_normal({2, static_cast<uint32_t>(port)}, 0, 1, values);
      runner.write<float>(port, values);
    }
    runner.write<float>(Port::target_weights,
                        std::vector(model.wires[model.logits.index].elements(kCapacity.extents), 1.0F / 48));
  }

  double batch_loss() {
    std::array<float, 1> loss{};
    runner.write<float>(Port::loss, loss);
    runner.run(Phase::batch, kCapacity.extents);
    runner.read(Port::loss, loss);
    return loss[0];
  }

  std::unique_ptr<Backend> backend = GetParam() ? make_cpu_backend({2, true}) : make_reference_backend();
  Model model = sharing_model(DType::f32);
  EvictingStore store{*backend, model};
  OptimizerOptions optimizer{.weight_decay = 0, .clip = 0};
  Runner runner{training_program(model, LossKind::squared_error, optimizer, {}, kCapacity), *backend, store};
};

TEST_P(SharedParameters, GetTheGradientOfEveryUse) {
  ASSERT_EQ(model.parameters.size(), 4);
  batch_loss();
  const std::vector<float> gradient = store.values({0, StateKind::gradient});
  std::vector<float>& weight = store.values({0, StateKind::weight});
  for (size_t i = 0; i < weight.size(); ++i) {
    constexpr float kStep = 0x1p-8F;
    weight[i] += kStep;
    const double above = batch_loss();
    weight[i] -= 2 * kStep;
    const double below = batch_loss();
    weight[i] += kStep;
    EXPECT_NEAR(gradient[i], (above - below) / (2 * kStep), 3e-4) << i;
  }
  EXPECT_EQ(store.fetched(), 0);
}

TEST_P(SharedParameters, AreUpdatedOnce) {
  batch_loss();
  const std::vector<float> before = store.values({0, StateKind::weight});
  runner.write<AdamWRates>(Port::rates, std::vector(rates_type(model).fixed_height, adamw_rates(optimizer, 0, 0.01)));
  runner.run(Phase::update);
  // Adam's first step moves each weight by the rate.
  for (size_t i = 0; i < before.size(); ++i)
    EXPECT_NEAR(std::abs(store.values({0, StateKind::weight})[i] - before[i]), 0.01, 1e-5);
  EXPECT_EQ(std::ranges::count(store.values({0, StateKind::gradient}), 0.0F), before.size());
}

INSTANTIATE_TEST_SUITE_P(OnCpu, SharedParameters, testing::Bool());

bool packs(const Graph& graph) { return std::holds_alternative<op::Pack>(graph.nodes.front().op); }

TEST(Schedule, PackingIsACallOfItsOwnThatLikeStagesShare) {
  const Model model = sharing_model(DType::bf16);
  const Program program = training_program(model, LossKind::squared_error, {}, {}, kCapacity);
  const auto is_pack = [&](const Call& call) { return packs(program.graphs[call.graph]); };
  // Five forward; four backward, since the first stage's input needs no gradient.
  EXPECT_EQ(std::ranges::count_if(program.calls(Phase::batch), is_pack), 9);
  EXPECT_EQ(std::ranges::count_if(program.graphs, packs), 2);

  const Program packed_once = prediction_program(model, {.resident_stages = 5}, kCapacity);
  // Two of the five stages share a weight.
  EXPECT_EQ(packed_once.calls(Phase::setup).size(), 4);
  EXPECT_EQ(packed_once.calls(Phase::batch).size(), 5);
}

TEST(Optimizer, RatesWarmUpAndThenDecay) {
  RateSchedule schedule{.peak = 8, .warmup_steps = 2, .total_steps = 6};
  EXPECT_EQ(schedule.at(0), 0);
  EXPECT_EQ(schedule.at(1), 4);
  EXPECT_EQ(schedule.at(2), 8);
  EXPECT_EQ(schedule.at(5), 2);
  schedule.decay = Decay::cosine;
  EXPECT_NEAR(schedule.at(3), 4 + 2 * std::sqrt(2), 1e-12);
  schedule.decay = Decay::constant;
  EXPECT_EQ(schedule.at(5), 8);
}

}  // namespace
}  // namespace tightfit
