#pragma once

#include <atomic>
#include <string>

#include "backends/xla/pjrt/cache.h"
#include "backends/xla/pjrt/target.h"

namespace tightfit::pjrt {

struct Compiled {
  Figures figures;
  Owned<PJRT_LoadedExecutable> loaded;
};

// Gets programs from the cache, or else from the plugin's compiler. Safe from several threads.
class Compiler {
 public:
  Compiler(const Target& target, ProgramCache cache) : target_(target), cache_(std::move(cache)) {}

  // The program is loaded only if that came with compiling it.
  Compiled measure(const std::string& text);
  // The program is loaded if it fits. Needs attached devices.
  Compiled load(const std::string& text);
  int64_t compilations() const { return compilations_; }

 private:
  Compiled compile(const std::string& text);
  Compiled compile_for_client(const std::string& text) const;
  Compiled compile_for_topology(const std::string& text) const;
  Compiled refusal(const std::string& text, const Fault& fault) const;

  const Target& target_;
  ProgramCache cache_;
  std::atomic<int64_t> compilations_ = 0;
};

}  // namespace tightfit::pjrt
