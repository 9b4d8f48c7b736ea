#include "backends/xla/pjrt/hosts.h"

#include <chrono>
#include <set>

#include "base/error.h"

namespace tightfit::pjrt {
namespace {

// No exception may pass into the plugin, which makes its own errors.
template <class Args, class Body>
PJRT_Error* answer(Args* args, Body body) {
  const auto error = [&](PJRT_Error_Code code, const std::string& text) {
    return (*args->callback_error)(code, text.data(), text.size());
  };
  try {
    return body(*static_cast<KeyValues*>(args->user_arg), std::string(args->key, args->key_size), error);
  } catch (const std::exception& fault) {
    return error(PJRT_Error_Code_INTERNAL, fault.what());
  }
}

template <class Args>
PJRT_Error* get(Args* args, std::chrono::milliseconds patience, PJRT_Error_Code if_absent) {
  return answer(args, [&](KeyValues& entries, const std::string& key, const auto& error) -> PJRT_Error* {
    const std::optional<std::string> value = entries.get(key, patience);
    if (!value) return error(if_absent, "No host has put " + key);
    args->value = new char[value->size()];
    args->value_size = value->copy(args->value, value->size());
    args->value_deleter_callback = [](char* given) { delete[] given; };
    return nullptr;
  });
}

PJRT_Error* put(PJRT_KeyValuePutCallback_Args* args) {
  return answer(args, [&](KeyValues& entries, const std::string& key, const auto& /*error*/) -> PJRT_Error* {
    entries.put(key, {args->value, args->value_size});
    return nullptr;
  });
}

}  // namespace

void serve_key_values(Ranks& ranks, PJRT_Client_Create_Args& args) {
  args.kv_get_user_arg = args.kv_try_get_user_arg = args.kv_put_user_arg = &ranks.watch().key_values();
  args.kv_put_callback = put;
  args.kv_try_get_callback = [](auto* given) { return get(given, {}, PJRT_Error_Code_NOT_FOUND); };
  args.kv_get_callback = [](auto* given) {
    // XLA's endless duration arrives cut to an int, as -1.
    const std::chrono::milliseconds patience(static_cast<uint32_t>(given->timeout_in_ms));
    return get(given, patience, PJRT_Error_Code_DEADLINE_EXCEEDED);
  };
}

std::vector<int> ids_of_all_hosts(Ranks& ranks, std::span<const int> own) {
  ranks.require_same("its number of devices", std::to_string(own.size()));
  std::vector<int> all(own.size() * ranks.size());
  ranks.channel().all_gather(std::as_bytes(own), std::as_writable_bytes(std::span(all)));
  if (std::set(all.begin(), all.end()).size() < all.size())
    refuse("--device: the plugin takes each host for a machine by itself.\nStart one rank on every host of one slice.");
  return all;
}

}  // namespace tightfit::pjrt
