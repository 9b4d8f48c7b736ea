// XLA's CUDA compiler, for GPUs that need not be there. It runs where TIGHTFIT_PACKAGE_PATH leads to tightfit[cuda].
#include "backends/xla/discovery/cuda_libraries.h"
#include "backends/xla/discovery/packages.h"
#include "backends/xla/xla_backend.h"
#include "base/variables.h"
#include "tiny_run.h"

namespace tightfit {
namespace {

struct Card {
  std::string name;
  int capability;
  int shared_bytes;  // of a multiprocessor
  DType compute;
  Sharding layout;
  bool decoder = false;  // with LoRA, bf16 state and long rows
};

std::string target_config(const Card& card) {
  return fmt::format(
      "platform_name: 'CUDA' device_description_str: '{0}' runtime_version {{ major: 12 minor: 9 }} "
      "dnn_version_info {{ major: 9 minor: 10 }} gpu_device_info {{ cuda_compute_capability {{ major: {1} minor: {2} "
      "}} "
      "shared_memory_per_core: {3} shared_memory_per_block_optin: {3} shared_memory_per_block: 49152 "
      "device_memory_size: 16000000000 memory_bandwidth: 320000000000 l2_cache_size: 4194304 clock_rate_ghz: 1.5 "
      "core_count: 40 fpus_per_core: 64 threads_per_warp: 32 threads_per_block_limit: 1024 "
      "threads_per_core_limit: 1024 registers_per_core_limit: 65536 registers_per_block_limit: 65536 "
      "block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535 }}",
      card.name, card.capability / 10, card.capability % 10, card.shared_bytes);
}

class TwoGpus : public testing::TestWithParam<Card> {};

TEST_P(TwoGpus, CompileARunsPrograms) {
  const std::optional<PluginFile> plugin =
      installed_plugin("jax_cuda12_pjrt", "jax_plugins/xla_cuda12/xla_cuda_plugin.so");
  if (!plugin) GTEST_SKIP() << "the CUDA 12 plugin is not installed";
  ASSERT_EQ(preload_cuda_libraries(12, true), std::vector<std::string>{});
  add_flag_to_variable("XLA_FLAGS", "xla_gpu_cuda_data_dir", cuda_data_folder(12).value().string());
  // Describing any devices needs it.
  set_variable("TPU_SKIP_MDS_QUERY", "1");

  const pjrt::Options options = {{"target_config", target_config(GetParam())}, {"topology", std::string("1x1x2")}};
  TinyRun run;
  run.hidden = 96;
  run.layers = 2;
  run.backend =
      make_xla_backend(pjrt::describe({pjrt::Platform::cuda, plugin->library, options}, "gpus", 0), {.threads = 2});
  run.options.compute = GetParam().compute;
  run.options.budget.layout = GetParam().layout;
  auto architecture = run.folder().architecture;
  if (GetParam().decoder) {
    architecture = read_architecture({Json::Object{{"model_type", "qwen3"},
                                                   {"vocab_size", 200},
                                                   {"hidden_size", 96},
                                                   {"intermediate_size", 160},
                                                   {"num_hidden_layers", 2},
                                                   {"num_attention_heads", 4},
                                                   {"num_key_value_heads", 2},
                                                   {"head_dim", 20}},
                                      "the decoder"});
    run.options.pooling = Pooling::last;
    run.options.lora = {4, 8};
    run.options.state = DType::bf16;
    run.options.workload = {.step_rows = 2, .step_tokens = 1200, .longest_row = 600};
  }
  const Plan plan = plan_learner(*run.backend, *architecture, run.options);
  EXPECT_TRUE(plan.fits);
  EXPECT_EQ(plan.recipe.layout.devices, 2);
  EXPECT_GE(run.backend->compilations(), std::ssize(plan.training.graphs));
}

INSTANTIATE_TEST_SUITE_P(Cards, TwoGpus,
                         testing::Values(Card{"T4", 75, 65536, DType::f16, Sharding::optimizer},
                                         Card{"P100", 60, 49152, DType::f16, Sharding::replicated},
                                         Card{"A100", 80, 166912, DType::bf16, Sharding::full},
                                         Card{"T4Decoder", 75, 65536, DType::f16, Sharding::replicated, true}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace tightfit
