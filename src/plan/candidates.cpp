#include "plan/candidates.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "plan/row_packer.h"

namespace tightfit {
namespace {

// On an accelerator, a smaller micro-batch than this loses more time than recomputing every block does.
constexpr int64_t kEfficientTokens = 1024;

// On a CPU, whatever a micro-batch's size, every weight is read twice and its gradient is read and written. That takes
// as long as about this many tokens do: with the weights as they are stored, converted, or from a disk.
constexpr double kPlainOverhead = 48;
constexpr double kConvertingOverhead = 128;
constexpr double kSpillingOverhead = 1024;
// Likewise, for reading every frozen weight from its file in both passes.
constexpr double kStreamingOverhead = 256;
// Likewise where they are held in 4 bits, and so are rounded or arranged anew on one thread each time.
constexpr double kFourBitStreamingOverhead = 4096;
// Likewise, for sending the whole state to the other ranks once, over about 10 Gbit/s.
constexpr double kTransferOverhead = 256;
// A forward pass, as a share of both passes.
constexpr double kRecomputeCost = 1.0 / 3;

// From the job's own size down to the least, each `percent` of the one before.
std::vector<int64_t> micro_batch_sizes(const Job& job, const Traits& traits, int64_t percent) {
  const int64_t least = least_micro_batch_tokens(job.workload, traits);
  std::vector sizes = {job.recipe.micro_batch_tokens};
  while (sizes.back() > least) {
    const int64_t used = training_batching(job.workload, sizes.back(), job.compute, traits).limit.tokens;
    sizes.push_back(std::max(least, used * percent / 100));
  }
  return sizes;
}

std::vector<Sharding> layouts(const Job& job, const Traits& traits) {
  if (job.budget.layout) return {*job.budget.layout};
  if (traits.devices == 1 || job.recipe.spills) return {Sharding::replicated};
  return {Sharding::replicated, Sharding::optimizer, Sharding::full};
}

struct MeanStep {
  double tokens = 0;  // on each device
  double micro_batches = 0;
};

MeanStep mean_step(const Job& job, int64_t micro_batch_tokens, const Backend& backend) {
  const std::vector<std::vector<int32_t>> steps = sample_of(job.workload);
  const double share = 1 / static_cast<double>(steps.size());
  RowPacker packer(training_batching(job.workload, micro_batch_tokens, job.compute, backend.traits()), backend);
  MeanStep mean;
  for (const std::vector<int32_t>& lengths : steps) {
    mean.tokens +=
        share * std::accumulate(lengths.begin(), lengths.end(), 0.0) / static_cast<double>(backend.traits().devices);
    for (packer.start(lengths); packer.next();) mean.micro_batches += share;
  }
  return mean;
}

double overhead_of(const Job& job) {
  if (job.recipe.spills) return kSpillingOverhead;
  const auto is_narrow = [](const Parameter& parameter) { return parameter.state != DType::f32; };
  return job.compute != DType::f32 || std::ranges::any_of(job.training->parameters, is_narrow) ? kConvertingOverhead
                                                                                               : kPlainOverhead;
}

double streaming_overhead_of(const Job& job) {
  const auto has_four_bits = [](const Parameter& parameter) { return parameter.four_bits.has_value(); };
  return std::ranges::any_of(job.training->parameters, has_four_bits) ? kFourBitStreamingOverhead : kStreamingOverhead;
}

// The early stages are the ones to recompute, since what they keep is kept longest.
Recipe recomputing(Recipe recipe, size_t stages, size_t all_stages) {
  std::vector<Recompute> policies(all_stages);
  for (size_t stage = 0; stage < all_stages; ++stage)
    policies[stage] = stage < stages ? Recompute::everything : recipe.recompute_of(stage);
  // The embeddings' stage keeps next to nothing, and recomputing it would bring in the word table beside its gradient.
  if (recipe.spills) policies.front() = recipe.recompute_of(0);
  recipe.recompute = std::move(policies);
  return recipe;
}

// The blocks up to the last one that has a frozen weight.
size_t streamable_blocks(const Job& job) {
  const Model& model = *job.training;
  const auto is_frozen = [&](const Source& source) {
    const auto* id = std::get_if<ParameterId>(&source);
    return id != nullptr && !model.parameters[id->index].trained;
  };
  size_t blocks = job.recipe.spills ? 0 : model.stages.size() - 2;
  while (blocks > 0 && std::ranges::none_of(model.stages[blocks].inputs, is_frozen)) --blocks;
  return blocks;
}

Recipe streaming(Recipe recipe, size_t blocks) {
  recipe.streamed_blocks = blocks;
  return recipe;
}

// The ways to fit one size of micro-batch, for a back end that does not compile. It is given ever smaller sizes, which
// never need more recomputing or streaming than the size before.
class Fitter {
 public:
  Fitter(const Job& job, const SeemsToFit& fits)
      : fits_(&fits), stages_(job.training->stages.size()), streamable_(streamable_blocks(job)), recomputed_(stages_) {}

  Recipe smallest(Recipe recipe) const {
    recipe.reads_ahead = streamable_ == 0;
    return streaming(recomputing(recipe, stages_, stages_), streamable_);
  }

  std::vector<Recipe> ways(const Recipe& recipe) {
    std::vector<Recipe> found;
    const Recipe lean = recomputing(recipe, stages_, stages_);
    if (recomputed_ < stages_ || (*fits_)(lean)) {
      recomputed_ =
          least_for_which(recomputed_, [&](size_t count) { return (*fits_)(recomputing(recipe, count, stages_)); });
      found.push_back(recomputing(recipe, recomputed_, stages_));
    }
    if (recomputed_ == 0 || streamable_ == 0) return found;
    add_least_streaming(recomputing(recipe, 0, stages_), found);
    if (found.empty()) add_least_streaming(lean, found);
    if (found.empty() && (*fits_)(smallest(recipe))) found.push_back(smallest(recipe));
    return found;
  }

 private:
  void add_least_streaming(const Recipe& recipe, std::vector<Recipe>& found) const {
    if (!(*fits_)(streaming(recipe, streamable_))) return;
    found.push_back(streaming(
        recipe, least_for_which(streamable_, [&](size_t blocks) { return (*fits_)(streaming(recipe, blocks)); })));
  }

  const SeemsToFit* fits_;
  size_t stages_;
  size_t streamable_;
  size_t recomputed_;
};

// How often a step sends the state: an all-reduce twice, and a gather or a reduce-scatter once.
double transfers_of(const StateLayout& layout, const MeanStep& step) {
  if (layout.devices == 1) return 0;
  if (layout.sharding == Sharding::replicated) return 2;
  return layout.sharding == Sharding::optimizer ? step.micro_batches + 1 : 3 * step.micro_batches;
}

// Of a mean step, in tokens.
double cost_of(const Recipe& recipe, const Job& job, const MeanStep& step) {
  const auto stages = static_cast<double>(job.training->stages.size());
  const double recomputed = static_cast<double>(std::ranges::count(recipe.recompute, Recompute::everything)) / stages;
  const double streamed = static_cast<double>(recipe.streamed_blocks * (recipe.reads_ahead ? 1 : 2)) / stages;
  return step.tokens * (1 + kRecomputeCost * recomputed) +
         step.micro_batches * (overhead_of(job) + streaming_overhead_of(job) * streamed) +
         kTransferOverhead * transfers_of(recipe.layout, step);
}

}  // namespace

size_t least_for_which(size_t most, const std::function<bool(size_t)>& holds) {
  if (most == 0 || holds(0)) return 0;
  return *std::ranges::partition_point(std::views::iota(size_t{1}, most + 1),
                                       [&](size_t n) { return n < most && !holds(n); });
}

// Sharding costs less than a smaller micro-batch, that less than recomputing, and that less than streaming.
std::vector<Recipe> coarse_candidates(const Job& job, const Traits& traits) {
  Recipe recipe = job.recipe;
  recipe.is_compiled = true;
  const std::vector<int64_t> sizes = micro_batch_sizes(job, traits, 50);
  std::vector<Recipe> recipes;
  for (const bool recomputes : {false, true}) {
    if (recomputes) recipe.recompute = {Recompute::everything};
    for (const int64_t tokens : sizes) {
      if (!recomputes && tokens < std::min(kEfficientTokens, sizes.front())) break;
      recipe.micro_batch_tokens = tokens;
      for (const Sharding sharding : layouts(job, traits)) {
        recipe.layout = {sharding, traits.devices};
        recipes.push_back(recipe);
      }
    }
  }
  const size_t streamable = streamable_blocks(job);
  for (const int64_t tokens : streamable > 0 ? sizes : std::vector<int64_t>{}) {
    recipe.micro_batch_tokens = tokens;
    for (size_t quarters = 1; quarters <= 4; ++quarters)
      recipes.push_back(streaming(recipe, (streamable * quarters + 3) / 4));
  }
  return recipes;
}

std::vector<Recipe> fine_candidates(const Job& job, const Backend& backend, const SeemsToFit& fits) {
  const size_t stages = job.training->stages.size();
  Recipe recipe = job.recipe;
  const std::vector<int64_t> sizes = micro_batch_sizes(job, backend.traits(), 85);
  Recipe smallest;
  std::vector<std::pair<double, Recipe>> costed;
  for (const Sharding sharding : layouts(job, backend.traits())) {
    recipe.layout = {sharding, backend.traits().devices};
    recipe.micro_batch_tokens = sizes.back();
    Fitter fitter(job, fits);
    smallest = fitter.smallest(recipe);
    if (!fits(smallest)) continue;
    for (const int64_t tokens : sizes) {
      recipe.micro_batch_tokens = tokens;
      const MeanStep step = mean_step(job, tokens, backend);
      for (const Recipe& way : fitter.ways(recipe)) costed.emplace_back(cost_of(way, job, step), way);
    }
  }
  if (costed.empty()) return {smallest};
  std::ranges::stable_sort(costed, {}, &std::pair<double, Recipe>::first);
  std::vector<Recipe> recipes;
  recipes.reserve(costed.size() + 2);
  for (auto& [cost, candidate] : costed) recipes.push_back(std::move(candidate));

  // Where a step packs each weight several times, memory that is left over keeps the packed ones. That is not
  // worth it in int16, where it would add a quarter to the state and save about a hundredth of the time.
  if (job.compute == DType::bf16 && !backend.traits().packs_in_products && !recipe.spills &&
      recipes.front().streamed_blocks == 0 && recipes.front().layout.sharding != Sharding::full &&
      mean_step(job, recipes.front().micro_batch_tokens, backend).micro_batches >= 2) {
    Recipe keeping = recipes.front();
    const size_t dropped = least_for_which(stages, [&](size_t count) {
      keeping.resident_stages = stages - count;
      return fits(keeping);
    });
    keeping.resident_stages = stages - dropped;
    recipes.insert(recipes.begin(), keeping);
  }
  recipes.push_back(smallest);
  return recipes;
}

}  // namespace tightfit
