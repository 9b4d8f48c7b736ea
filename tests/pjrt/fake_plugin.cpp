// A PJRT plugin that computes nothing, and goes wrong on request. Every program has one result, of zeros.
//
// FAKE_PJRT_FAULT    what goes wrong: one of the names that `fault_is` and `misbehave` are given below
// FAKE_PJRT_DEVICES  how many devices there are (2), FAKE_PJRT_KIND their kind, FAKE_PJRT_CAPABILITY their CUDA one
// FAKE_PJRT_HOST     which of two hosts this is (0), which decides its devices' ids
// FAKE_PJRT_RECORD   a file that gets a line for each thing that the plugin is told:
//                    "loaded", "NAME=value" for a variable, "topology NAME", "option name=value", and others

#include <pjrt_c_api.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

std::atomic<int> live_objects = 0;

struct Counted {
  Counted() { ++live_objects; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --live_objects; }
};

}  // namespace

struct PJRT_Error {
  PJRT_Error_Code code;
  std::string text;
  Counted counted;
};
struct PJRT_Event {
  enum class End : uint8_t { well, out_of_memory, never } end = End::well;
  Counted counted;
};
struct PJRT_Buffer : Counted {};
struct PJRT_Executable : Counted {};
struct PJRT_LoadedExecutable : Counted {};
struct PJRT_DeviceDescription {
  int id;
};
struct PJRT_Device : PJRT_DeviceDescription {};
struct PJRT_Client {};
struct PJRT_TopologyDescription {};

namespace {

constexpr size_t kMostDevices = 32;
constexpr int64_t kMemoryBytes = int64_t{15} << 30U;
constexpr std::string_view kVersion = "fake\nbuild 1";

std::string_view setting(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

bool fault_is(std::string_view name) { return setting("FAKE_PJRT_FAULT") == name; }

void record(const std::string& line) {
  if (const char* path = std::getenv("FAKE_PJRT_RECORD")) std::ofstream(path, std::ios::app) << line << '\n';
}

void say(const char* line) { static_cast<void>(std::fputs(line, stderr)); }

PJRT_Error* out_of_memory() {
  return new PJRT_Error{PJRT_Error_Code_RESOURCE_EXHAUSTED, "Error allocating device buffer: 4.00G were asked for."};
}

[[noreturn]] void log_fatal() {
  say("W0101 00:00:00.000000 1 fake.cc:1] a harmless warning\n"
      "F0101 00:00:00.000000 1 fake.cc:2] Check failed: the chip is on fire\n"
      "*** Check failure stack trace: ***\n    @ 0x1234 (unknown)\n");
  std::abort();
}

// The faults that can strike anywhere are named "<how>_in_<place>".
void misbehave(const std::string& place) {
  if (fault_is("abort_in_" + place)) log_fatal();
  if (fault_is("full_abort_in_" + place)) {
    static_cast<void>(
        std::fputs("F0101 00:00:00.000000 1 client.cc:1] Not all replicas ended: RESOURCE_EXHAUSTED\n", stderr));
    std::abort();
  }
  if (fault_is("thread_abort_in_" + place)) std::thread(log_fatal).join();
  while (fault_is("hang_in_" + place)) pause();
  const bool exits = fault_is("exit_in_" + place);
  const bool exits_at_once = fault_is("quick_exit_in_" + place);
  const bool crashes = fault_is("segfault_in_" + place);
  if (exits || exits_at_once || crashes) say("the chip is on fire\n");
  if (exits) std::exit(7);
  if (exits_at_once) _exit(7);
  if (crashes) static_cast<void>(std::raise(SIGSEGV));
}

size_t device_count() { return std::min(std::stoul(std::string(setting("FAKE_PJRT_DEVICES", "2"))), kMostDevices); }

int host() { return std::stoi(std::string(setting("FAKE_PJRT_HOST", "0"))); }

// As devices or as their descriptions.
template <class Device>
Device* const* device_list() {
  static std::array<PJRT_Device, kMostDevices> devices;
  static std::array<Device*, kMostDevices> list;
  for (size_t i = 0; i < kMostDevices; ++i) {
    devices[i].id = static_cast<int>(host() * device_count() + i);
    list[i] = &devices[i];
  }
  return list.data();
}

std::string text_of(const PJRT_NamedValue& option) {
  if (option.type == PJRT_NamedValue_kString) return {option.string_value, option.value_size};
  if (option.type == PJRT_NamedValue_kInt64) return std::to_string(option.int64_value);
  if (option.type == PJRT_NamedValue_kFloat) return std::to_string(option.float_value);
  if (option.type == PJRT_NamedValue_kBool) return option.bool_value ? "true" : "false";
  std::string list;
  for (const int64_t item : std::span(option.int64_array_value, option.value_size)) {
    list += (list.empty() ? "" : ",") + std::to_string(item);
  }
  return list;
}

void record_options(const auto& args) {
  for (const PJRT_NamedValue& option : std::span(args.create_options, args.num_options)) {
    record("option " + std::string(option.name, option.name_size) + "=" + text_of(option));
  }
}

void record_loading() {
  record("loaded");
  for (char** variable = environ; *variable != nullptr; ++variable) {
    for (const char* prefix : {"TPU_", "LIBTPU_", "ALLOW_MULTIPLE_LIBTPU", "XLA_", "CUDA_VISIBLE_DEVICES"}) {
      if (std::string_view(*variable).starts_with(prefix)) record(*variable);
    }
  }
}

PJRT_Error* initialize(PJRT_Plugin_Initialize_Args* /*args*/) {
  say("W0101 00:00:00.000000 1 fake.cc:1] a harmless warning\n");
  misbehave("initialize");
  if (!fault_is("takes_signals")) return nullptr;
  for (const int signal : {SIGINT, SIGTERM, SIGABRT}) static_cast<void>(std::signal(signal, std::_Exit));
  return nullptr;
}

// The value, or the code of the error.
template <class Args>
std::string look_up(PJRT_Error* (*callback)(Args*), Args args, const std::string& key) {
  PJRT_CallbackError make_error = [](PJRT_Error_Code code, const char* text, size_t size) {
    return new PJRT_Error{code, {text, size}};
  };
  args.key = key.data();
  args.key_size = key.size();
  args.callback_error = &make_error;
  if (const std::unique_ptr<PJRT_Error> error{callback(&args)}) return "error " + std::to_string(error->code);
  std::string value(args.value, args.value_size);
  args.value_deleter_callback(args.value);
  return value;
}

// As XLA's clients exchange their topologies, which are long and not text.
void meet_the_other_host(const PJRT_Client_Create_Args& client) {
  const auto key_of = [](int number) { return "topology:" + std::to_string(number); };
  const auto value_of = [](int number) { return std::string(100'000, '\0') + std::to_string(number); };
  const std::string key = key_of(host());
  const std::string value = value_of(host());
  PJRT_KeyValuePutCallback_Args put{.key = key.data(),
                                    .key_size = key.size(),
                                    .value = value.data(),
                                    .value_size = value.size(),
                                    .user_arg = client.kv_put_user_arg};
  client.kv_put_callback(&put);
  const auto get = [&](const std::string& wanted, int milliseconds) {
    return look_up(client.kv_get_callback, {.timeout_in_ms = milliseconds, .user_arg = client.kv_get_user_arg}, wanted);
  };
  const auto try_get = [&](const std::string& wanted) {
    return look_up(client.kv_try_get_callback, {.user_arg = client.kv_try_get_user_arg}, wanted);
  };
  const int other = fault_is("lone_hosts") ? 0 : 1 - host();
  if (get(key_of(other), 60'000) == value_of(other) && try_get(key_of(other)) == value_of(other)) record("met");
  record("absent: " + try_get("absent") + ", then " + get("absent", 10));
}

PJRT_Error* create_client(PJRT_Client_Create_Args* args) {
  static PJRT_Client client;
  record_options(*args);
  misbehave("client");
  if (args->kv_put_callback != nullptr) meet_the_other_host(*args);
  // These two are libtpu's own words.
  if (fault_is("busy")) {
    return new PJRT_Error{
        PJRT_Error_Code_ABORTED,
        "The TPU is already in use by process with pid 4242. Not attempting to load libtpu.so in this process."};
  }
  if (fault_is("busy_chip")) {
    return new PJRT_Error{PJRT_Error_Code_UNKNOWN,
                          "TPU initialization failed: open(/dev/vfio/0): Device or resource busy"};
  }
  if (fault_is("no_driver")) return new PJRT_Error{PJRT_Error_Code_INTERNAL, "The driver is not loaded."};
  args->client = &client;
  return nullptr;
}

PJRT_Error* create_topology(PJRT_TopologyDescription_Create_Args* args) {
  static PJRT_TopologyDescription topology;
  record("topology " + std::string(args->topology_name, args->topology_name_size));
  record_options(*args);
  args->topology = &topology;
  return nullptr;
}

void give_attributes(PJRT_DeviceDescription_Attributes_Args& args) {
  constexpr std::string_view kName = "compute_capability";
  const std::string_view capability = setting("FAKE_PJRT_CAPABILITY", "7.5");
  static PJRT_NamedValue attribute;
  attribute = {.name = kName.begin(),
               .name_size = kName.size(),
               .type = PJRT_NamedValue_kString,
               .string_value = capability.begin(),
               .value_size = capability.size()};
  args.attributes = &attribute;
  args.num_attributes = 1;
}

template <class Args>
PJRT_Error* compile(Args* args) {
  misbehave("compile");
  // The options end with the replicas' devices, a byte for each.
  const std::string_view options(args->compile_options, args->compile_options_size);
  std::string ids;
  for (const char id : options.substr(options.size() - std::min<size_t>(options.size(), 4)))
    ids += " " + std::to_string(id);
  record("the last replicas are on" + ids);
  if (fault_is("vmem"))
    return new PJRT_Error{PJRT_Error_Code_RESOURCE_EXHAUSTED, "Ran out of memory in memory space vmem."};
  if (fault_is("too_big")) return new PJRT_Error{PJRT_Error_Code_RESOURCE_EXHAUSTED, "Ran out of memory on HBM."};
  if (fault_is("full_in_compile")) return out_of_memory();
  args->executable = new std::remove_pointer_t<decltype(args->executable)>;
  return nullptr;
}

void give_optimized_program(PJRT_Executable_OptimizedProgram_Args& args) {
  constexpr std::string_view kProgram = R"(a{"estimated_cycles":"1200"}b{"estimated_cycles":"34"})";
  args.program->code_size = kProgram.size();
  if (args.program->code != nullptr) kProgram.copy(args.program->code, kProgram.size());
}

PJRT_Error* deserialize(PJRT_Executable_DeserializeAndLoad_Args* args) {
  record("deserialized");
  if (fault_is("unloadable")) return new PJRT_Error{PJRT_Error_Code_INVALID_ARGUMENT, "Made by another driver."};
  args->loaded_executable = new PJRT_LoadedExecutable;
  return nullptr;
}

PJRT_Error* upload(PJRT_Client_BufferFromHostBuffer_Args* args) {
  record("upload to " + std::to_string(args->device->id));
  if (fault_is("full_in_upload")) return out_of_memory();
  args->buffer = new PJRT_Buffer;
  args->done_with_host_buffer = new PJRT_Event;
  return nullptr;
}

void download(PJRT_Buffer_ToHostBuffer_Args& args) {
  std::memset(args.dst, 0, args.dst_size);
  args.event = new PJRT_Event{fault_is("full_in_download") ? PJRT_Event::End::out_of_memory : PJRT_Event::End::well};
}

PJRT_Error* execute(PJRT_LoadedExecutable_Execute_Args* args) {
  misbehave("launch");
  if (fault_is("full_in_launch")) return out_of_memory();
  for (size_t device = 0; device < args->num_devices; ++device) {
    args->output_lists[device][0] = new PJRT_Buffer;
    PJRT_Event* event = args->device_complete_events[device] = new PJRT_Event;
    if (fault_is("full_in_wait")) event->end = PJRT_Event::End::out_of_memory;
    // The others wait for the last one in a collective.
    if (fault_is("one_device_full")) {
      event->end = device + 1 == args->num_devices ? PJRT_Event::End::out_of_memory : PJRT_Event::End::never;
    }
  }
  return nullptr;
}

PJRT_Error* await(const PJRT_Event* event) {
  while (event->end == PJRT_Event::End::never) pause();
  return event->end == PJRT_Event::End::out_of_memory ? out_of_memory() : nullptr;
}

void call_when_ready(PJRT_Event_OnReady_Args& args) {
  static std::vector<void*>& waiting = *new std::vector<void*>;
  if (args.event->end == PJRT_Event::End::never) {
    waiting.push_back(args.user_arg);
  } else {
    args.callback(await(args.event), args.user_arg);
  }
}

void destroy_client(PJRT_Client_Destroy_Args& /*args*/) {
  while (fault_is("one_device_full")) pause();
  record("objects that outlived the client: " + std::to_string(live_objects));
}

// Makes a function of the C API from one that cannot fail.
template <class Args, class Body>
void define(PJRT_Error* (*&function)(Args*), Body body) {
  static Body kept;
  kept = body;
  function = [](Args* args) -> PJRT_Error* {
    kept(*args);
    return nullptr;
  };
}

void define_errors_and_events(PJRT_Api& api) {
  api.PJRT_Error_Destroy = [](auto* args) { delete args->error; };
  api.PJRT_Error_Message = [](auto* args) {
    args->message = args->error->text.data();
    args->message_size = args->error->text.size();
  };
  define(api.PJRT_Error_GetCode, [](auto& args) { args.code = args.error->code; });
  api.PJRT_Event_Await = [](auto* args) { return await(args->event); };
  define(api.PJRT_Event_OnReady, call_when_ready);
  define(api.PJRT_Event_Destroy, [](auto& args) { delete args.event; });
}

void define_devices(PJRT_Api& api) {
  const auto give_version = [](auto& args) {
    args.platform_version = kVersion.begin();
    args.platform_version_size = kVersion.size();
  };
  const auto give_devices = [](auto& args) {
    args.addressable_devices = device_list<PJRT_Device>();
    args.num_addressable_devices = device_count();
  };
  api.PJRT_Plugin_Initialize = initialize;
  api.PJRT_Client_Create = create_client;
  define(api.PJRT_Client_Destroy, destroy_client);
  define(api.PJRT_Client_PlatformVersion, give_version);
  define(api.PJRT_Client_AddressableDevices, give_devices);
  define(api.PJRT_LoadedExecutable_AddressableDevices, give_devices);
  api.PJRT_TopologyDescription_Create = create_topology;
  define(api.PJRT_TopologyDescription_Destroy, [](auto& /*args*/) {});
  define(api.PJRT_TopologyDescription_PlatformVersion, give_version);
  define(api.PJRT_TopologyDescription_GetDeviceDescriptions, [](auto& args) {
    args.descriptions = device_list<PJRT_DeviceDescription>();
    args.num_descriptions = device_count();
  });
  define(api.PJRT_Device_GetDescription, [](auto& args) { args.device_description = args.device; });
  define(api.PJRT_Device_MemoryStats, [](auto& args) {
    args.bytes_limit = kMemoryBytes;
    args.bytes_limit_is_set = true;
  });
  define(api.PJRT_DeviceDescription_Id, [](auto& args) { args.id = args.device_description->id; });
  define(api.PJRT_DeviceDescription_Attributes, give_attributes);
  define(api.PJRT_DeviceDescription_Kind, [](auto& args) {
    const std::string_view kind = setting("FAKE_PJRT_KIND", "fake");
    args.device_kind = kind.begin();
    args.device_kind_size = kind.size();
  });
}

void define_programs(PJRT_Api& api) {
  api.PJRT_Compile = compile;
  api.PJRT_Client_Compile = compile;
  api.PJRT_Executable_DeserializeAndLoad = deserialize;
  api.PJRT_LoadedExecutable_Execute = execute;
  define(api.PJRT_LoadedExecutable_GetExecutable, [](auto& args) { args.executable = new PJRT_Executable; });
  define(api.PJRT_LoadedExecutable_Destroy, [](auto& args) { delete args.executable; });
  define(api.PJRT_Executable_Destroy, [](auto& args) { delete args.executable; });
  define(api.PJRT_Executable_NumOutputs, [](auto& args) { args.num_outputs = 1; });
  define(api.PJRT_Executable_GetCompiledMemoryStats, [](auto& args) { args.temp_size_in_bytes = 1024; });
  define(api.PJRT_Executable_OptimizedProgram, give_optimized_program);
  define(api.PJRT_Executable_Serialize, [](auto& args) {
    args.serialized_bytes = kVersion.begin();
    args.serialized_bytes_size = kVersion.size();
    args.serialized_executable_deleter = [](PJRT_SerializedExecutable* /*nothing*/) {};
  });
}

void define_buffers(PJRT_Api& api) {
  api.PJRT_Client_BufferFromHostBuffer = upload;
  define(api.PJRT_Buffer_ToHostBuffer, download);
  define(api.PJRT_Buffer_ReadyEvent, [](auto& args) { args.event = new PJRT_Event; });
  define(api.PJRT_Buffer_Destroy, [](auto& args) { delete args.buffer; });
}

}  // namespace

extern "C" const PJRT_Api* GetPjrtApi() {
  record_loading();
  static PJRT_Api api;
  api.struct_size = fault_is("few_functions") ? offsetof(PJRT_Api, PJRT_Compile) : sizeof(api);
  api.pjrt_api_version.minor_version = fault_is("old") ? 12 : PJRT_API_MINOR;
  define_errors_and_events(api);
  define_devices(api);
  define_programs(api);
  define_buffers(api);
  return &api;
}
