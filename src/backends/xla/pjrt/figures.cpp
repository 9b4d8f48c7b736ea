#include "backends/xla/pjrt/figures.h"
#include "backends/xla/pjrt/executable.h"
#include "backends/xla/pjrt/kernel_traffic.h"
#include "base/protobuf.h"

#include <charconv>
#include <string>
#include <string_view>

namespace tightfit::pjrt {
namespace {

// Empty if the plugin does not give it.
std::string optimized_program(const Plugin& plugin, PJRT_Executable* executable) {
  PJRT_Program program{.struct_size = sizeof(program)};
  PJRT_Executable_OptimizedProgram_Args args{.executable = executable, .program = &program};
  // The first call gives only the size.
  if (plugin.attempt(&PJRT_Api::PJRT_Executable_OptimizedProgram, args)) return {};
  std::string code(program.code_size, '\0');
  program.code = code.data();
  if (plugin.attempt(&PJRT_Api::PJRT_Executable_OptimizedProgram, args)) return {};
  return code;
}

// The program is a protobuf, but each fusion's note is JSON text inside it.
int64_t sum_of_estimated_cycles(std::string_view program) {
  constexpr std::string_view kNote = R"("estimated_cycles":")";
  int64_t sum = 0;
  for (size_t at = program.find(kNote); at != std::string_view::npos; at = program.find(kNote)) {
    program.remove_prefix(at + kNote.size());
    int64_t cycles = 0;
    std::from_chars(program.data(), program.data() + program.size(), cycles);
    sum += cycles;
  }
  return sum;
}

KernelTraffic traffic_of(const Plugin& plugin, PJRT_Executable* executable) {
  if (const std::string program = optimized_program(plugin, executable); !program.empty())
    return kernel_traffic(program);
  // For an absent GPU, plugin 0.7 has it only within a StreamExecutorExecutableProto's CompilationResultProto.
  constexpr int kExecutables = 1, kModuleWithConfig = 1;
  const std::string bytes = serialize(plugin, executable);

  return kernel_traffic(protobuf::Message(protobuf::Message(bytes).text(kExecutables)).text(kModuleWithConfig));
}

}  // namespace

Figures figures_of(const Plugin& plugin, PJRT_Executable* executable) {
  const auto stats = plugin.call(&PJRT_Api::PJRT_Executable_GetCompiledMemoryStats, {.executable = executable});
  const KernelTraffic traffic = plugin.platform() == Platform::cuda ? traffic_of(plugin, executable) : KernelTraffic{};
  const bool estimates = plugin.platform() == Platform::tpu;
  return {.argument_bytes = static_cast<size_t>(stats.argument_size_in_bytes),
          .output_bytes = static_cast<size_t>(stats.output_size_in_bytes),
          .alias_bytes = static_cast<size_t>(stats.alias_size_in_bytes),
          .temporary_bytes = static_cast<size_t>(stats.temp_size_in_bytes),
          .code_bytes = static_cast<size_t>(stats.generated_code_size_in_bytes),
          .estimated_cycles = estimates ? sum_of_estimated_cycles(optimized_program(plugin, executable)) : 0,
          .traffic_bytes = traffic.bytes,
          .kernels = traffic.kernels};
}

}  // namespace tightfit::pjrt
