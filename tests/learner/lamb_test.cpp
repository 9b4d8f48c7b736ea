// LAMB's norms are of whole tensors, however their state is stored.
#include <numeric>

#include "backends/reference/reference_backend.h"
#include "io/spill_file.h"
#include "weight_changes.h"

namespace tightfit {
namespace {

struct Lamb : testing::Test {
  Lamb() { run.options.optimizer = {.weight_decay = 0.5, .algorithm = &lamb()}; }

  TinyRun run;
};

struct SpilledLamb : Lamb {
  void SetUp() override {
    if (refused([&] { SpillFile::check(disk, 0); }, "tmpfs")) GTEST_SKIP() << "the build is not on a disk";
  }

  Path disk = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "lamb-spill-test";
};

TEST_F(Lamb, IsTheSameOnTheReference) {
  run.layers = 1;
  const std::vector<float> cpu = changes(run, 3);
  run.backend = make_reference_backend();
  EXPECT_TRUE(close(changes(run, 3), cpu, 1e-4));
}

TEST_F(Lamb, CountsTheWordsThatNeverOccur) {
  const Outcome whole = run.train(3, StateKind::weight, 1);
  std::vector<int32_t>& seen = run.options.vocabulary = run.ids[0];
  std::ranges::sort(seen);
  seen.erase(std::ranges::unique(seen).begin(), seen.end());
  EXPECT_TRUE(run.train(3, StateKind::weight, 1) == whole);
}

// Each step is below bf16's last bit, so only the changes' part along the exact ones can be compared.
TEST_F(Lamb, Bf16StateMovesAsFarAsF32) {
  const std::vector<float> exact = changes(run, 10);
  run.options.state = DType::bf16;
  const auto along = [&](const std::vector<float>& x) {
    return std::inner_product(x.begin(), x.end(), exact.begin(), 0.0);
  };
  EXPECT_NEAR(along(changes(run, 10)) / along(exact), 1, 0.03);
}

TEST_F(SpilledLamb, ChangesNoBit) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    run.options.state = dtype;
    run.options.spill_folder.clear();
    const Outcome resident = run.train(3);
    run.options.spill_folder = disk;
    EXPECT_TRUE(run.train(3) == resident);
  }
}

TEST_F(SpilledLamb, UpdatesALargeTableInPiecesAndInNoMoreMemoryThanAdamW) {
  run.words = 200'000;
  for (auto& ids : run.ids) std::ranges::transform(ids, ids.begin(), [](int32_t id) { return id * 1000; });
  ASSERT_EQ(count_pieces(Type::fixed(DType::f32, run.words, run.hidden)), 3);
  const std::vector<float> resident = changes(run, 2);
  run.options.spill_folder = disk;
  EXPECT_TRUE(close(changes(run, 2), resident, 1e-4));

  const auto planned = [&] { return plan_learner(*run.backend, *run.folder().architecture, run.options).bytes(); };
  const size_t under_lamb = planned();
  run.options.optimizer.algorithm = &adamw();
  EXPECT_LT(under_lamb, planned() + 4096);
}

}  // namespace
}  // namespace tightfit
