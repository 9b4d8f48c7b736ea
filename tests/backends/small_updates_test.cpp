// An update of 1e-5 to a weight of 1 is far below bf16's last bit.
#include <gtest/gtest.h>

#include <numeric>

#include "backends/cpu/cpu_backend.h"
#include "backends/reference/reference_backend.h"
#include "base/random.h"
#include "optim/adamw.h"
#include "runtime/program.h"
#include "xla_cpu.h"

namespace tightfit {
namespace {

class SmallUpdates : public testing::TestWithParam<std::tuple<bool, DType>> {
 protected:
  SmallUpdates() {
    Graph graph =
        adamw().update(optimizer_, rates_type({}), std::vector{Parameter{.type = type_, .state = type_.dtype}}, 1);
    for (size_t kind = 0; kind < graph.outputs.size(); ++kind) graph.donations.push_back({kState + kind, kind});
    executor_ = backend_->load({.graphs = {graph}});
    for (const ValueId input : graph.inputs) {
      owned_.push_back(backend_->allocate(graph.values[input], {}, Spread::same));
      buffers_.push_back(owned_.back().get());
    }
    for (const size_t line : {1, 2, 3}) buffers_[line]->write(std::array<std::byte, sizeof(int32_t)>{}, 0);
  }

  std::vector<std::byte> all_of(double value) const {
    std::vector<std::byte> bytes(type_.plain_bytes({}));
    reference::encode(type_.dtype, std::vector(type_.elements({}), value), bytes);
    return bytes;
  }
  Buffer& state(StateKind kind) { return *buffers_[kState + static_cast<size_t>(kind)]; }

  double mean_of(StateKind kind) {
    std::vector<std::byte> bytes(type_.plain_bytes({}));
    std::vector<double> values(type_.elements({}));
    state(kind).read(bytes, 0);
    reference::decode(type_.dtype, bytes, values);
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }

  void take_a_thousand_steps(double gradient) {
    const std::vector<std::byte> gradients = all_of(gradient);
    for (int64_t step = 0; step < 1000; ++step) {
      const AdamWRates rates = adamw_rates(optimizer_, step, 1e-5);
      const std::array key = {derive(Key{3, 4}, static_cast<uint64_t>(step))};
      buffers_[0]->write(std::as_bytes(std::span(rates)), 0);
      buffers_[kState - 1]->write(std::as_bytes(std::span(key)), 0);
      state(StateKind::gradient).write(gradients, 0);
      executor_->run(0, buffers_, std::span(buffers_).subspan(kState), {});
    }
  }

 private:
  static constexpr size_t kState = 6;  // after the rates, their three lines, the norm and the key
  Type type_ = Type::fixed(std::get<DType>(GetParam()), 256, 256);
  OptimizerOptions optimizer_{.weight_decay = 0, .clip = 0};
  std::unique_ptr<Backend> backend_ = std::get<bool>(GetParam()) ? xla_cpu(1) : make_cpu_backend({1});
  std::unique_ptr<Executor> executor_;
  std::vector<std::unique_ptr<Buffer>> owned_;
  std::vector<Buffer*> buffers_;
};

TEST_P(SmallUpdates, AddUpAndTheSecondMomentDecays) {
  state(StateKind::weight).write(all_of(1), 0);
  take_a_thousand_steps(-1);
  EXPECT_NEAR(mean_of(StateKind::weight), 1.01, 5e-4);
  state(StateKind::second_moment).write(all_of(1), 0);
  take_a_thousand_steps(0);
  EXPECT_NEAR(mean_of(StateKind::second_moment), 0.368, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(OnXlaAndIn, SmallUpdates,
                         testing::Combine(testing::Bool(), testing::Values(DType::f32, DType::bf16)));

}  // namespace
}  // namespace tightfit
