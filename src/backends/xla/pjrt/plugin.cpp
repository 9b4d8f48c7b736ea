#include "backends/xla/pjrt/plugin.h"

#include <map>
#include <mutex>

#include "backends/xla/pjrt/library.h"

namespace tightfit::pjrt {

const Plugin& Plugin::load(Platform platform, const Path& library) {
  static std::mutex mutex;
  // Never destroyed, since a plugin's threads may call back while the process ends.
  static auto& started = *new std::map<std::pair<Platform, const PJRT_Api*>, Plugin>;
  const std::scoped_lock lock(mutex);

  const PJRT_Api* api = open_library(platform, library);
  if (const auto found = started.find({platform, api}); found != started.end()) return found->second;
  const Plugin plugin(platform, api);
  PJRT_Plugin_Initialize_Args args{};
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Plugin_Initialize, args)) fail_to_start(platform, *fault);
  return started.try_emplace({platform, api}, platform, api).first->second;
}

std::optional<Fault> Plugin::take(PJRT_Error* error) const {
  if (error == nullptr) return std::nullopt;
  PJRT_Error_Message_Args message{.struct_size = sizeof(message), .error = error};
  api_->PJRT_Error_Message(&message);
  PJRT_Error_GetCode_Args code{.struct_size = sizeof(code), .error = error};
  PJRT_Error* no_code = api_->PJRT_Error_GetCode(&code);
  Fault fault{.out_of_memory = code.code == PJRT_Error_Code_RESOURCE_EXHAUSTED,
              .text = std::string(message.message, message.message_size)};
  for (PJRT_Error* spent : {error, no_code}) {
    PJRT_Error_Destroy_Args args{.struct_size = sizeof(args), .error = spent};
    if (spent != nullptr) api_->PJRT_Error_Destroy(&args);
  }
  return fault;
}

void Plugin::destroy(PJRT_Buffer* buffer) const { call_regardless(&PJRT_Api::PJRT_Buffer_Destroy, {.buffer = buffer}); }

void Plugin::destroy(PJRT_Client* client) const {
  if (!abandoned_) call_regardless(&PJRT_Api::PJRT_Client_Destroy, {.client = client});
}

void Plugin::destroy(PJRT_Event* event) const { call_regardless(&PJRT_Api::PJRT_Event_Destroy, {.event = event}); }

void Plugin::destroy(PJRT_Executable* executable) const {
  call_regardless(&PJRT_Api::PJRT_Executable_Destroy, {.executable = executable});
}

void Plugin::destroy(PJRT_LoadedExecutable* executable) const {
  if (!abandoned_) call_regardless(&PJRT_Api::PJRT_LoadedExecutable_Destroy, {.executable = executable});
}

void Plugin::destroy(PJRT_TopologyDescription* topology) const {
  call_regardless(&PJRT_Api::PJRT_TopologyDescription_Destroy, {.topology = topology});
}

}  // namespace tightfit::pjrt
