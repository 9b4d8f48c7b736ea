#include "backends/xla/discovery/discovery.h"

#include "backends/xla/discovery/hardware.h"
#include "base/cache_folder.h"
#include "fake_machine.h"

namespace tightfit {
namespace {

using pjrt::Platform;
using Discovery = FakeMachine;

TEST_F(Discovery, GooglesNetworkCardsAndDisksAreNotTpus) {
  add_file("site/libtpu/libtpu.so");
  add_pci_device("0x1ae0", "0x0042", "0x020000");
  add_pci_device("0x1ae0", "0x001f", "0x010802");
  add_pci_device("0x8086", "0x0063", "0x060000");
  EXPECT_EQ(survey(Platform::tpu).hardware, "");
  EXPECT_TRUE(refused([] { open_devices(parse_device_name("tpu"), {}); }, "no TPU chip"));
}

TEST_F(Discovery, ChipsWithoutLibtpuSayWhatToInstall) {
  for (int chip = 0; chip < 8; ++chip) add_pci_device("0x1ae0", "0x0063", "0xff0000");
  EXPECT_EQ(survey(Platform::tpu).hardware, "8 TPU v5e chips");
  EXPECT_TRUE(holds(survey(Platform::tpu).obstacle, "pip install 'tightfit[tpu]'"));
  add_file("site/libtpu/libtpu.so");
  EXPECT_EQ(survey(Platform::tpu).obstacle, "");
}

TEST_F(Discovery, TheFirstFolderOfPackagesWinsAndGivesTheVersion) {
  add_file("later site/libtpu/libtpu.so");
  add_file("later site/libtpu-0.0.55.dist-info/METADATA");
  const Path first = add_file("site/libtpu/libtpu.so");
  add_file("site/libtpu-0.0.17.dist-info/METADATA");
  EXPECT_EQ(survey(Platform::tpu).plugin->library, first);
  EXPECT_EQ(survey(Platform::tpu).plugin->origin, "libtpu 0.0.17");
}

TEST_F(Discovery, AVariableOutranksThePackages) {
  const Path installed = add_file("site/libtpu/libtpu.so");
  set("TPU_LIBRARY_PATH", root() / "stale.so");
  EXPECT_EQ(survey(Platform::tpu).plugin->library, installed);
  set("TPU_LIBRARY_PATH", add_file("shared.so"));
  EXPECT_EQ(survey(Platform::tpu).plugin->origin, "TPU_LIBRARY_PATH");
  set("TIGHTFIT_PJRT_TPU", root() / "mistyped.so");
  EXPECT_TRUE(refused([] { open_devices(parse_device_name("tpu:v5e-1"), {}); }, "TIGHTFIT_PJRT_TPU: there is no file"));
}

TEST_F(Discovery, AGpuShowsInThePciListingButItsSoundCardDoesNot) {
  add_pci_device("0x10de", "0x10f8", "0x040300");
  EXPECT_FALSE(has_nvidia_gpu(root()));
  add_pci_device("0x10de", "0x1eb8", "0x030200");
  EXPECT_TRUE(has_nvidia_gpu(root()));
}

TEST_F(Discovery, AGpuShowsInASandboxWithNoPciListing) {
  EXPECT_FALSE(has_nvidia_gpu(root()));
  add_file("dev/nvidiactl");
  EXPECT_TRUE(has_nvidia_gpu(root()));
}

TEST_F(Discovery, UnderWslOnlyNvidiasDriverShowsAGpu) {
  add_file("dev/dxg");
  EXPECT_FALSE(has_nvidia_gpu(root()));
  add_file("usr/lib/wsl/lib/libcuda.so.1");
  EXPECT_TRUE(has_nvidia_gpu(root()));
}

TEST_F(Discovery, TheCacheFollowsItsVariablesInOrder) {
  set("HOME", "/home/a");
  set("XDG_CACHE_HOME", std::nullopt);
  set("TIGHTFIT_CACHE", std::nullopt);
  EXPECT_EQ(cache_folder(), "/home/a/.cache/tightfit");
  set("XDG_CACHE_HOME", "/caches");
  EXPECT_EQ(cache_folder(), "/caches/tightfit");
  set("TIGHTFIT_CACHE", "/mine");
  EXPECT_EQ(cache_folder(), "/mine");
  set("TIGHTFIT_CACHE", "off");
  EXPECT_EQ(cache_folder(), "");
}

TEST_F(Discovery, TheUsersFlagsAreKeptAndWin) {
  for (const auto& [before, after] : {std::pair{"", "--a_flag=1"},
                                      {"--other", "--other --a_flag=1"},
                                      {"--a_flag=2", "--a_flag=2"},
                                      {"flags.txt", "flags.txt"}}) {
    set("XLA_FLAGS", before);
    add_flag_to_variable("XLA_FLAGS", "a_flag", "1");
    EXPECT_EQ(variable_text("XLA_FLAGS"), after);
  }
}

TEST_F(Discovery, AWarningInPlaceOfTheTpusHostsIsDropped) {
  add_pci_device("0x1ae0", "0x0063", "0xff0000");
  set("TIGHTFIT_PJRT_TPU", add_file("empty.so"));
  for (const char* name : {"TPU_SKIP_MDS_QUERY", "LIBTPU_INIT_ARGS"}) set(name, std::nullopt);
  set("TPU_WORKER_HOSTNAMES", "WARNING: could not determine TPU worker hostnames or IP addresses");
  set("TPU_WORKER_ADDRS", "host-0,host-1");
  EXPECT_TRUE(refused([] { open_devices(parse_device_name("tpu"), {}); }, "shared library"));
  EXPECT_EQ(variable("TPU_WORKER_HOSTNAMES"), std::nullopt);
  EXPECT_EQ(variable("TPU_WORKER_ADDRS"), "host-0,host-1");
}

}  // namespace
}  // namespace tightfit
