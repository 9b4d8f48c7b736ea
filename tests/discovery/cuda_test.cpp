#include "backends/xla/discovery/cuda.h"

#include "fake_machine.h"

namespace tightfit {
namespace {

class Cuda : public FakeMachine {
 protected:
  void SetUp() override {
    FakeMachine::SetUp();
    add_file("dev/nvidiactl");
    add_library("usr/local/nvidia/lib64/libcuda.so.1");
    set("FAKE_CUDA", "13000 2 75");
  }

  void add_plugin(int release) const {
    add_file(fmt::format("site/jax_plugins/xla_cuda{}/xla_cuda_plugin.so", release));
  }
  // All that one GPU needs.
  void add_wheels_of_12() const {
    for (const char* file : {"cuda_runtime/lib/libcudart.so.12", "cublas/lib/libcublasLt.so.12",
                             "cublas/lib/libcublas.so.12", "cudnn/lib/libcudnn.so.9"}) {
      add_library(Path("later site/nvidia") / file);
    }
    add_file("later site/nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc");
  }
  static std::string obstacle() { return survey_cuda().finding.obstacle; }
  static std::string failure_with(int gpus) {
    try {
      prepare_cuda(survey_cuda(), gpus, {});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
};

TEST_F(Cuda, GpusWithoutThePluginSayWhatToInstall) {
  EXPECT_EQ(survey_cuda().finding.hardware, "2 x Model 75, driver for CUDA 13.0");
  EXPECT_TRUE(holds(obstacle(), "pip install 'tightfit[cuda]'"));
}

TEST_F(Cuda, ADriverThatIsMissingOldOrIdleIsNamed) {
  add_plugin(12);
  set("FAKE_CUDA", "11080 1 75");
  EXPECT_TRUE(holds(obstacle(), "driver is for CUDA 11.8, too old"));
  set("FAKE_CUDA", "12040 0 0");
  EXPECT_TRUE(holds(obstacle(), "offers no GPU (CUDA_ERROR_NO_DEVICE)"));
  set("TIGHTFIT_SYSTEM_ROOT", add_file("bare/dev/nvidia0").parent_path().parent_path());
  EXPECT_TRUE(holds(obstacle(), "(libcuda.so.1) is not installed"));
  EXPECT_NE(survey_cuda().finding.hardware, "");
}

TEST_F(Cuda, GpusThatTheUserHidAreNotMissed) {
  add_plugin(12);
  for (const char* hidden : {"", "-1"}) {
    set("CUDA_VISIBLE_DEVICES", hidden);
    EXPECT_TRUE(holds(obstacle(), "hides every GPU"));
    EXPECT_EQ(survey_cuda().finding.hardware, "");
  }
}

TEST_F(Cuda, ThirteenIsTakenOnlyWhereItCanRun) {
  add_plugin(13);
  EXPECT_EQ(obstacle(), "");
  set("FAKE_CUDA", "13000 1 60");
  EXPECT_TRUE(holds(obstacle(), "the Model 60 is too old for CUDA 13"));
  add_plugin(12);
  for (const auto& [machine, release] : {std::pair{"13000 1 60", 12}, {"12080 1 80", 12}, {"13000 1 80", 13}}) {
    set("FAKE_CUDA", machine);
    EXPECT_EQ(survey_cuda().release, release) << machine;
    EXPECT_EQ(obstacle(), "");
  }
}

TEST_F(Cuda, OfTwoPluginsTheOneWithItsLibrariesIsTaken) {
  add_plugin(12);
  add_plugin(13);
  add_wheels_of_12();
  EXPECT_EQ(survey_cuda().release, 12);
}

TEST_F(Cuda, NcclIsNeededOnlyForSeveralGpus) {
  add_plugin(12);
  EXPECT_TRUE(holds(failure_with(1), "libcudnn.so.9"));
  add_wheels_of_12();
  EXPECT_EQ(failure_with(1), "");
  EXPECT_TRUE(holds(failure_with(2), "libnccl.so.2"));
  add_library("usr/local/cuda/lib64/libnccl.so.2");
  EXPECT_EQ(failure_with(2), "");
  EXPECT_TRUE(holds(failure_with(3), "sees only 2 GPUs"));
}

TEST_F(Cuda, TheClientGetsItsGpusAndOnlyMemoryThatIsFree) {
  add_plugin(12);
  add_wheels_of_12();
  add_library("site/nvidia/nccl/lib/libnccl.so.2");
  set("XLA_FLAGS", "--mine");
  EXPECT_EQ(
      prepare_cuda(survey_cuda(), 1, {}),
      (pjrt::Options{{"visible_devices", std::vector<int64_t>{0}}, {"memory_fraction", 0.9F}, {"preallocate", true}}));
  EXPECT_EQ(prepare_cuda(survey_cuda(), std::nullopt, {.reserves = false}),
            (pjrt::Options{
                {"visible_devices", std::vector<int64_t>{0, 1}}, {"memory_fraction", 0.45F}, {"preallocate", false}}));
  EXPECT_EQ(variable_text("XLA_FLAGS"),
            fmt::format("--mine --xla_gpu_cuda_data_dir=\"{}/later site/nvidia/cuda_nvcc\" "
                        "--xla_gpu_enable_command_buffer= --xla_allow_excess_precision=false",
                        root().string()));
}

TEST_F(Cuda, ABudgetCapsThePool) {
  add_plugin(12);
  add_wheels_of_12();
  const auto fraction = [](size_t mebibytes) {
    return std::get<float>(prepare_cuda(survey_cuda(), 1, {.most_bytes = mebibytes << 20U}).at(1).second);
  };
  EXPECT_FLOAT_EQ(fraction(298), 0.3F);
  EXPECT_FLOAT_EQ(fraction(5000), 0.9F);
}

TEST_F(Cuda, NoRemedyOverwritesTheLibrariesOfACuda13PyTorch) {
  add_library("site/nvidia/cu13/lib/libcublas.so.13");
  EXPECT_TRUE(holds(obstacle(), "pip install 'tightfit[cuda13]'"));
  set("FAKE_CUDA", "13000 1 60");
  EXPECT_TRUE(holds(obstacle(), "pip install --target"));
}

}  // namespace
}  // namespace tightfit
