#include "backends/xla/pjrt/compiler.h"

#include "backends/xla/pjrt/executable.h"
#include "backends/xla/pjrt/figures.h"
#include "backends/xla/pjrt/options.h"

namespace tightfit::pjrt {
namespace {

Compiled refusal(Platform platform, const Fault& fault) {
  if (!fault.out_of_memory) fail_to_compile(platform, fault);
  return {.figures = {.fits = false}};
}

}  // namespace

Compiled compile(const Target& target, const std::string& text) {
  const Plugin& plugin = target.plugin;
  const PJRT_Program program = stablehlo_program(text);
  if (!target.description.attached) {
    PJRT_Compile_Args args{.topology = target.topology.get(),
                           .program = &program,
                           .compile_options = target.compile_options.data(),
                           .compile_options_size = target.compile_options.size()};
    if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Compile, args)) return refusal(plugin.platform(), *fault);
    return {.figures = figures_of(plugin, plugin.own(args.executable).get())};
  }
  PJRT_Client_Compile_Args args{.client = target.client.get(),
                                .program = &program,
                                .compile_options = target.compile_options.data(),
                                .compile_options_size = target.compile_options.size()};
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Client_Compile, args)) {
    return refusal(plugin.platform(), *fault);
  }
  Compiled compiled{.loaded = plugin.own(args.executable)};
  compiled.figures = figures_of(plugin, compiled_part(plugin, compiled.loaded.get()).get());
  return compiled;
}

}  // namespace tightfit::pjrt
