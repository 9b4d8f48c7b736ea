#include "plan/row_packer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "plan/shape_search.h"
#include "scripted_devices.h"

namespace tightfit {
namespace {

// Mostly short rows and a few long ones, as in real text.
Workload random_workload(uint64_t seed, int64_t rows, int64_t longest) {
  const Key key = stream_key(seed, "lengths");
  Workload workload{.step_rows = rows, .longest_row = longest};
  for (int64_t step = 0; step < 20; ++step) {
    std::vector<int32_t>& lengths = workload.sample_steps.emplace_back();
    for (int64_t row = 0; row < rows; ++row) {
      lengths.push_back(
          1 + static_cast<int32_t>(std::pow(uniform(key, step * rows + row), 2) * static_cast<double>(longest)));
    }
    workload.step_tokens = std::max<int64_t>(workload.step_tokens, std::accumulate(lengths.begin(), lengths.end(), 0));
  }
  return workload;
}

// Gives the tokens of all the micro-batches, filler included.
int64_t expect_a_proper_packing(const Batching& batching, const Backend& backend, const std::vector<int32_t>& lengths) {
  RowPacker packer(batching, backend);
  packer.start(lengths);
  const int64_t devices = backend.traits().devices;
  std::vector<int> times_placed(lengths.size());
  int64_t tokens = 0;
  while (const std::optional<MicroBatch> batch = packer.next()) {
    EXPECT_EQ(std::ranges::count(batching.shapes, batch->extents), 1);
    std::vector<int32_t> rows(devices);
    std::vector<int32_t> ends(devices);
    for (const Place& place : batch->places) {
      ++times_placed.at(place.row);
      EXPECT_EQ(place.slot, rows.at(place.device)++);
      EXPECT_GE(place.first, ends[place.device]);
      ends[place.device] = place.first + lengths[place.row];
      EXPECT_EQ(place.first / batch->extents.line_length, (ends[place.device] - 1) / batch->extents.line_length);
    }
    EXPECT_LE(std::ranges::max(rows), batch->extents.rows);
    EXPECT_LE(std::ranges::max(ends), batch->extents.tokens);
    tokens += devices * batch->extents.tokens;
  }
  EXPECT_EQ(times_placed, std::vector(lengths.size(), 1));
  return tokens;
}

// The CPU back end as one of several ranks would see it.
class OneOfSeveral final : public Backend {
 public:
  explicit OneOfSeveral(int64_t ranks) : ranks_(ranks) {}
  Traits traits() const override { return {.devices = ranks_, .processes = ranks_, .process = ranks_ - 1}; }
  int64_t bucket(int64_t count, DType /*compute*/) const override { return count; }
  size_t buffer_bytes(const Type& /*type*/, Extents /*capacity*/) override { return 0; }
  std::unique_ptr<Buffer> allocate(const Type& /*type*/, Extents /*capacity*/, Spread /*spread*/) override {
    return {};
  }
  Footprint least_footprint(const Program& /*program*/) override { return {}; }
  std::unique_ptr<Executor> load(const Program& /*program*/) override { return {}; }
  int64_t compilations() const override { return 0; }

 private:
  int64_t ranks_;
};

TEST(BackToBack, RanksGetEachRowOnceAndEvenSharesInOneMicroBatchIfItMayBeLarge) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const int64_t ranks = 2 + static_cast<int64_t>(seed % 4);
    const int64_t most_tokens = seed % 3 == 0 ? 100 : 100'000;
    const OneOfSeveral backend(ranks);
    const Workload workload = random_workload(seed, 1 + 3 * static_cast<int64_t>(seed), 90);
    const Batching batching = training_batching(workload, most_tokens, DType::f32, backend.traits());
    RowPacker packer(batching, backend);
    for (const std::vector<int32_t>& lengths : workload.sample_steps) {
      std::vector<int> times_placed(lengths.size());
      std::vector<int64_t> totals(ranks);
      packer.start(lengths);
      while (const std::optional<MicroBatch> batch = packer.next()) {
        std::vector<int64_t> tokens(ranks);
        for (const Place& place : batch->places) {
          ++times_placed.at(place.row);
          EXPECT_EQ(place.first, tokens.at(place.device));
          tokens[place.device] += lengths[place.row];
          totals[place.device] += lengths[place.row];
        }
        EXPECT_LE(std::ranges::max(tokens), batching.limit.tokens);
        EXPECT_EQ(batch->extents.tokens, std::max<int64_t>(tokens.back(), 1));
        EXPECT_TRUE(packer.is_done() || most_tokens == 100);
      }
      EXPECT_EQ(times_placed, std::vector(lengths.size(), 1));
      EXPECT_LE(std::ranges::max(totals) - std::ranges::min(totals), std::ranges::max(lengths));
    }
  }
}

TEST(Lines, EveryRowGetsOnePlaceWithinALineInOneOfAFewShapes) {
  ScriptedDevices::Record record;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const auto draw = [&](uint64_t which, int most) {
      return 1 + static_cast<int>(uniform(stream_key(seed, "case"), which) * most);
    };
    const auto backend = scripted_backend(draw(0, 8), record);
    const Workload workload = random_workload(seed, draw(1, 150), draw(2, 512));
    const Batching training = training_batching(workload, draw(3, 4096), DType::f32, backend->traits());
    const Batching prediction = prediction_batching(workload, draw(3, 4096), DType::f32, backend->traits());
    EXPECT_LE(training.shapes.size(), kMostTrainingShapes);
    EXPECT_LE(prediction.shapes.size(), 2);
    for (const Batching& batching : {training, prediction}) {
      expect_a_proper_packing(batching, *backend, workload.sample_steps.front());
      // Steps unlike any that were sampled.
      expect_a_proper_packing(batching, *backend, std::vector(3 * workload.step_rows, 1));
      expect_a_proper_packing(batching, *backend,
                              std::vector(workload.step_rows, static_cast<int32_t>(workload.longest_row)));
    }
  }
}

TEST(Lines, AreMostlyFull) {
  ScriptedDevices::Record record;
  const auto backend = scripted_backend(8, record);
  const Workload workload = random_workload(0, 256, 192);
  const Batching batching = training_batching(workload, 8192, DType::f32, backend->traits());
  double real = 0;
  double packed = 0;
  for (const std::vector<int32_t>& step : workload.sample_steps) {
    real += std::accumulate(step.begin(), step.end(), 0);
    packed += static_cast<double>(expect_a_proper_packing(batching, *backend, step));
  }
  EXPECT_GT(real / packed, 0.9);
}

// The pairs of a query and a key that attention works on.
double pairs_in(const Batching& batching, const Workload& workload, const Backend& backend) {
  RowPacker packer(batching, backend);
  double pairs = 0;
  for (const std::vector<int32_t>& step : workload.sample_steps) {
    for (packer.start(step); const std::optional<MicroBatch> batch = packer.next();)
      pairs += static_cast<double>(batch->extents.tokens * batch->extents.line_length);
  }
  return pairs;
}

TEST(Lines, StayShortWhenOnlyARareRowIsLong) {
  ScriptedDevices::Record record;
  const auto backend = scripted_backend(1, record);
  const Workload usual = random_workload(0, 64, 192);
  Workload rare = usual;
  rare.longest_row = 2048;
  for (const auto batching_of : {training_batching, prediction_batching}) {
    const auto pairs = [&](const Workload& workload) {
      return pairs_in(batching_of(workload, 8192, DType::f32, backend->traits()), usual, *backend);
    };
    EXPECT_LT(pairs(rare), (batching_of == training_batching ? 1.2 : 3) * pairs(usual));
  }
}

}  // namespace
}  // namespace tightfit
