#pragma once

#include <vector>

#include "backends/xla/pjrt/completion.h"

namespace tightfit::pjrt {

// The part of a loaded program that can be inspected and serialized.
Owned<PJRT_Executable> compiled_part(const Plugin& plugin, PJRT_LoadedExecutable* loaded);

// Empty if the plugin cannot do it.
std::string serialize(const Plugin& plugin, const PJRT_Executable* executable);

class LoadedExecutable final : public Executable {
 public:
  // `devices` has the device of each replica.
  LoadedExecutable(const Plugin& plugin, Owned<PJRT_LoadedExecutable> loaded, std::span<PJRT_Device* const> devices);
  ~LoadedExecutable() override;

  std::unique_ptr<Launch> launch(std::span<const Arrays* const> arguments, std::vector<Arrays>& results) override;

 private:
  const Plugin& plugin_;
  Owned<PJRT_LoadedExecutable> loaded_;
  size_t result_count_;
  std::vector<size_t> replicas_;  // of each of the plugin's lists of arguments and results
  std::shared_ptr<const Completion> latest_;

  // Kept between launches. Each table has a row for a device, and its `rows` point to them.
  std::vector<PJRT_Buffer*> argument_table_;
  std::vector<PJRT_Buffer**> argument_rows_;
  std::vector<PJRT_Buffer*> result_table_;
  std::vector<PJRT_Buffer**> result_rows_;
};

}  // namespace tightfit::pjrt
