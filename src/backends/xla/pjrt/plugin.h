// A loaded plugin, and the one way in which its functions are called.
#pragma once

#include <pjrt_c_api.h>

#include <atomic>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "backends/xla/pjrt/faults.h"

namespace tightfit::pjrt {

class Plugin {
 public:
  // Loads and initialises a library, once a process. It is never unloaded.
  static const Plugin& load(Platform platform, const Path& library);

  Plugin(Platform platform, const PJRT_Api* api) : platform_(platform), api_(api) {}

  Platform platform() const { return platform_; }
  const PJRT_Api_Version& api_version() const { return api_->pjrt_api_version; }

  template <class Args>
  using Function = PJRT_Error* (*PJRT_Api::*)(Args*);

  template <class Args>
  std::optional<Fault> attempt(Function<Args> function, Args& args) const {
    args.struct_size = sizeof(Args);
    return take((api_->*function)(&args));
  }

  // Returns the arguments with their outputs filled in, or throws.
  template <class Args>
  Args call(Function<Args> function, std::type_identity_t<Args> args) const {
    if (const auto fault = attempt(function, args)) fail_on_device(platform_, *fault);
    return args;
  }

  // Reads and destroys an error, if there is one.
  std::optional<Fault> take(PJRT_Error* error) const;

  // For when a device may never finish. Clients and programs are then left alone, since destroying them would wait.
  void abandon() const { abandoned_ = true; }
  bool abandoned() const { return abandoned_; }

  void destroy(PJRT_Buffer* buffer) const;
  void destroy(PJRT_Client* client) const;
  void destroy(PJRT_Event* event) const;
  void destroy(PJRT_Executable* executable) const;
  void destroy(PJRT_LoadedExecutable* executable) const;
  void destroy(PJRT_TopologyDescription* topology) const;

  struct Destroyer {
    const Plugin* plugin = nullptr;
    void operator()(auto* object) const { plugin->destroy(object); }
  };

  template <class Object>
  std::unique_ptr<Object, Destroyer> own(Object* object) const {
    return {object, Destroyer{this}};
  }

 private:
  // For destructors, where nothing can be done about a fault.
  template <class Args>
  void call_regardless(Function<Args> function, std::type_identity_t<Args> args) const {
    attempt(function, args);
  }

  Platform platform_;
  const PJRT_Api* api_;
  mutable std::atomic<bool> abandoned_ = false;
};

template <class Object>
using Owned = std::unique_ptr<Object, Plugin::Destroyer>;

}  // namespace tightfit::pjrt
