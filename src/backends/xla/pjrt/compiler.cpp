#include "backends/xla/pjrt/compiler.h"

#include "backends/xla/pjrt/executable.h"
#include "backends/xla/pjrt/figures.h"
#include "backends/xla/pjrt/options.h"

namespace tightfit::pjrt {
namespace {

// Null if the plugin does not take it.
Owned<PJRT_LoadedExecutable> deserialize(const Target& target, const std::string& bytes) {
  PJRT_Executable_DeserializeAndLoad_Args args{
      .client = target.client.get(), .serialized_executable = bytes.data(), .serialized_executable_size = bytes.size()};
  if (bytes.empty() || target.plugin.attempt(&PJRT_Api::PJRT_Executable_DeserializeAndLoad, args)) return nullptr;
  return target.plugin.own(args.loaded_executable);
}

}  // namespace

Compiled Compiler::measure(const std::string& text) {
  if (const auto entry = cache_.find(text)) return {.figures = entry->figures};
  return compile(text);
}

Compiled Compiler::load(const std::string& text) {
  if (const auto entry = cache_.find(text)) {
    Compiled cached{.figures = entry->figures, .loaded = deserialize(target_, entry->executable)};
    if (cached.loaded || !cached.figures.fits) return cached;
  }
  return compile(text);
}

Compiled Compiler::compile(const std::string& text) {
  ++compilations_;
  return target_.description.attached ? compile_for_client(text) : compile_for_topology(text);
}

Compiled Compiler::compile_for_client(const std::string& text) const {
  const Plugin& plugin = target_.plugin;
  const PJRT_Program program = stablehlo_program(text);
  PJRT_Client_Compile_Args args{.client = target_.client.get(),
                                .program = &program,
                                .compile_options = target_.compile_options.data(),
                                .compile_options_size = target_.compile_options.size()};
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Client_Compile, args)) return refusal(text, *fault);
  Owned<PJRT_LoadedExecutable> loaded = plugin.own(args.executable);
  const Owned<PJRT_Executable> executable = compiled_part(plugin, loaded.get());
  const Figures figures = figures_of(plugin, executable.get());
  if (cache_.usable()) cache_.store(text, {.figures = figures, .executable = serialize(plugin, executable.get())});
  return {.figures = figures, .loaded = std::move(loaded)};
}

Compiled Compiler::compile_for_topology(const std::string& text) const {
  const Plugin& plugin = target_.plugin;
  const PJRT_Program program = stablehlo_program(text);
  PJRT_Compile_Args args{.topology = target_.topology.get(),
                         .program = &program,
                         .compile_options = target_.compile_options.data(),
                         .compile_options_size = target_.compile_options.size()};
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Compile, args)) return refusal(text, *fault);
  const Figures figures = figures_of(plugin, plugin.own(args.executable).get());
  cache_.store(text, {.figures = figures});
  return {.figures = figures};
}

Compiled Compiler::refusal(const std::string& text, const Fault& fault) const {
  if (!blames_device_memory(fault)) fail_to_compile(target_.plugin.platform(), fault);
  const Figures too_big{.fits = false, .refusal = first_lines(fault.text)};
  // An attached device may only be full for now, as when a GPU has no room to try out kernels.
  // The TPU's compiler has its own words for a program that can never fit.
  const bool lasting = !target_.description.attached || fault.text.find("Ran out of memory") != std::string::npos;
  if (lasting) cache_.store(text, {.figures = too_big});
  return {.figures = too_big};
}

}  // namespace tightfit::pjrt
