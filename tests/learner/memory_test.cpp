#include <atomic>
#include <cstdlib>
#include <new>

#include "base/system.h"
#include "tiny_run.h"

// The sanitizers bring their own allocator, and shadow memory that swamps a measurement.
#ifndef __SANITIZE_ADDRESS__

namespace {
std::atomic<int64_t> allocations;
}

void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace tightfit {
namespace {

TEST(Memory, AStepAndAPredictionAllocateNothing) {
  for (const DType compute : {DType::f32, DType::i16}) {
    TinyRun run;
    run.options.compute = compute;
    run.options.recipe.micro_batch_tokens = 40;
    Learner learner(*run.backend, run.folder(), run.options);
    std::vector<float> logits(run.rows.size() * 3);
    // oneDNN generates its kernels on first use.
    learner.step(run.rows, 0, 1e-3);

    const int64_t before = allocations;
    learner.step(std::span(run.rows).last(5), 1, 1e-3);
    learner.predict(run.rows, logits);
    EXPECT_EQ(allocations - before, 0);
  }
}

TEST(Memory, ThePlanIsWhatBecomesResidentAndItStaysFlat) {
  TinyRun(std::vector(4, 100)).train(1);  // pages in the libraries
  TinyRun run(std::vector(8, 250));
  run.hidden = 384;
  run.layers = 4;
  run.backend = make_cpu_backend({.threads = 2});
  release_free_memory();
  const auto before = static_cast<double>(resident_bytes());
  Learner learner(*run.backend, run.folder(), run.options);
  learner.step(run.rows, 0, 1e-3);
  std::vector<float> logits(run.rows.size() * 3);
  learner.predict(run.rows, logits);
  const auto after_one_step = static_cast<double>(resident_bytes());
  EXPECT_GT(after_one_step - before, 0.9 * static_cast<double>(learner.plan().bytes()));
  EXPECT_LT(after_one_step - before, static_cast<double>(learner.plan().host_bytes()));

  for (int step = 1; step < 6; ++step) learner.step(std::span(run.rows).first(step), step, 1e-3);
  EXPECT_LT(static_cast<double>(resident_bytes()), after_one_step * 1.02);
}

TEST(Memory, EachRecomputePolicyNeedsLess) {
  TinyRun run(std::vector(8, 250));
  run.layers = 12;
  const auto planned = [&](Recompute policy) {
    run.options.recipe.recompute = {policy};
    return Learner(*run.backend, run.folder(), run.options).plan().bytes();
  };
  EXPECT_LT(planned(Recompute::cheap), planned(Recompute::nothing));
  EXPECT_LT(planned(Recompute::everything), planned(Recompute::cheap) / 2);
}

TEST(Programs, DeeperModelsCompileNoMoreGraphs) {
  TinyRun run;
  const auto graphs = [&] { return Learner(*run.backend, run.folder(), run.options).plan().training.graphs.size(); };
  const size_t shallow = graphs();
  run.layers = 24;
  EXPECT_EQ(graphs(), shallow);
}

}  // namespace
}  // namespace tightfit

#endif
