#include "plan/shape_search.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/arithmetic.h"
#include "plan/lines.h"

namespace tightfit {
namespace {

// A rough cost of a micro-batch, in tokens. Attention makes a token of a long line dearer, and whatever the size, every
// weight is read twice, its gradient is read and written, and every kernel is launched.
constexpr double kLineLengthThatDoublesCost = 1024;
constexpr double kMicroBatchOverhead = 1024;
// What a further shape must save to be worth compiling, for each one that there is.
constexpr double kFurtherShapeSaving = 0.03;

// Every shape that is tried packs the steps again, so they are cut to about this many rows.
constexpr size_t kRowsPacked = 2048;
constexpr size_t kLeastStepsPacked = 8;

struct Choice {
  std::vector<Extents> shapes;
  double cost = std::numeric_limits<double>::infinity();
};

// Starts from the best single shape. It then adds the shape that saves most, and replaces each of the others by the
// best for its place, for as long as that pays.
class Search {
 public:
  Search(std::span<const std::vector<int32_t>> steps, const Workload& workload, int64_t most_tokens, int64_t devices)
      : longest_row_(workload.longest_row) {
    for (const std::vector<int32_t>& step : steps) {
      if (steps_.size() >= kLeastStepsPacked && steps_.size() * step.size() >= kRowsPacked) break;
      steps_.emplace_back(devices).start(step);
    }
    const int64_t longest = round_up(longest_row_, kLineUnit);
    for (int64_t length = kLineUnit; length < longest; length += round_up(length / 3, kLineUnit))
      add_candidates(length, workload, most_tokens, devices);
    // Somewhat longer lines than any row needs may be fuller.
    for (int64_t length = longest; length <= std::clamp(most_tokens, longest, 2 * longest);
         length += round_up(longest / 4, kLineUnit))
      add_candidates(length, workload, most_tokens, devices);
  }

  std::vector<Extents> run() {
    Choice best = with_one_more({});
    while (best.shapes.size() < kMostTrainingShapes) {
      Choice next = with_one_more(best.shapes);
      for (const Extents earlier : best.shapes) {
        std::vector<Extents> others = next.shapes;
        if (std::erase(others, earlier) > 0) next = with_one_more(others);
      }
      if (next.cost * (1 + kFurtherShapeSaving * static_cast<double>(best.shapes.size())) >= best.cost) break;
      best = std::move(next);
    }
    return best.shapes;
  }

 private:
  void add_candidates(int64_t length, const Workload& workload, int64_t most_tokens, int64_t devices) {
    // No packing that is worth having leaves its lines half empty.
    const int64_t useful =
        divide_up(std::min(workload.step_rows, divide_up(2 * workload.step_tokens, length)), devices);
    const int64_t most = std::max<int64_t>(1, std::min(useful, most_tokens / length));
    for (int64_t lines = most; lines > 0; lines -= 1 + lines / 24) {
      // Rows are cheap beside tokens, so there is room for three times as many as there are on average.
      const int64_t tokens = lines * length;
      const int64_t usual_rows = lines * divide_up(length * workload.step_rows, workload.step_tokens);
      candidates_.push_back(
          {tokens, round_up(std::min({3 * usual_rows, workload.step_rows, tokens}), kRowUnit), length});
    }
  }

  Choice with_one_more(const std::vector<Extents>& given) {
    Choice best{given};
    for (const Extents candidate : candidates_) {
      std::vector<Extents> shapes = given;
      shapes.insert(std::ranges::upper_bound(shapes, candidate, comes_before), candidate);
      if (shapes.back().line_length < longest_row_ || std::ranges::count(given, candidate) > 0) continue;
      if (const double cost = cost_of(shapes, best.cost); cost < best.cost) best = {std::move(shapes), cost};
    }
    return best;
  }

  // Gives up once it has passed `bound`.
  double cost_of(std::span<const Extents> shapes, double bound) {
    const auto of_batch = [](const Extents& shape) {
      return static_cast<double>(shape.tokens) *
                 (1 + static_cast<double>(shape.line_length) / kLineLengthThatDoublesCost) +
             kMicroBatchOverhead;
    };
    // The longest rows may be too rare for these steps, and should get a small shape all the same.
    double cost = 0;
    for (const Extents& shape : shapes) cost += of_batch(shape) / 256;
    LinePacker packer(0);
    for (size_t step = 0; step < steps_.size() && cost < bound; ++step) {
      for (packer = steps_[step]; !packer.is_done(); places_.clear()) cost += of_batch(packer.take(shapes, places_));
    }
    return cost;
  }

  int64_t longest_row_;
  std::vector<LinePacker> steps_;  // each one started
  std::vector<Extents> candidates_;
  std::vector<Place> places_;
};

}  // namespace

std::vector<Extents> cheapest_shapes(std::span<const std::vector<int32_t>> steps, const Workload& workload,
                                     int64_t most_tokens, int64_t devices) {
  return Search(steps, workload, most_tokens, devices).run();
}

}  // namespace tightfit
