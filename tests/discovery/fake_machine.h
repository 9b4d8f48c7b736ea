#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "base/variables.h"
#include "helpers.h"
#include "plugins.h"

namespace tightfit {

// A machine with no accelerator and no plugin, until a test adds them. The environment is put back afterwards.
class FakeMachine : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"TIGHTFIT_PJRT_CPU", "TIGHTFIT_PJRT_CUDA", "TIGHTFIT_PJRT_TPU", "TPU_LIBRARY_PATH",
                             "CUDA_VISIBLE_DEVICES", "CUDA_HOME", "CUDA_PATH", "XLA_FLAGS"}) {
      set(name, std::nullopt);
    }
    set("TIGHTFIT_SYSTEM_ROOT", root());
    set("TIGHTFIT_PACKAGE_PATH", fmt::format("{0}/absent::{0}/site:{0}/later site", root().string()));
  }
  void TearDown() override {
    for (const auto& [name, value] : originals_) assign(name, value);
  }

  const Path& root() const { return scratch_.path(); }

  void set(const std::string& name, const std::optional<std::string>& value) {
    originals_.emplace(name, variable(name.c_str()));
    assign(name, value);
  }
  Path add_file(const Path& file, std::string_view content = "") const {
    create_directories((root() / file).parent_path());
    return scratch_.write(file, content);
  }
  void add_library(const Path& file) const {
    create_directories((root() / file).parent_path());
    create_symlink(beside_this_program("libfake_cuda_driver.so"), root() / file);
  }
  void add_pci_device(const std::string& vendor, const std::string& device, const std::string& device_class) {
    const Path slot = fmt::format("sys/bus/pci/devices/0000:00:{:02x}.0", slots_++);
    add_file(slot / "vendor", vendor + '\n');
    add_file(slot / "device", device + '\n');
    add_file(slot / "class", device_class + '\n');
  }

 private:
  static void assign(const std::string& name, const std::optional<std::string>& value) {
    ASSERT_EQ(value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str()), 0);
  }

  ScratchFolder scratch_;
  std::map<std::string, std::optional<std::string>> originals_;
  int slots_ = 0;
};

inline testing::AssertionResult holds(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the text was: " << text;
}

}  // namespace tightfit
