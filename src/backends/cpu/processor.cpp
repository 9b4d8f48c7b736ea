#include "backends/cpu/processor.h"

#include <cpuid.h>

#include <algorithm>
#include <array>
#include <oneapi/dnnl/dnnl.hpp>

namespace tightfit::cpu {
namespace {

// oneDNN's names for instruction sets are masks, each of which holds those that it extends.
bool onednn_uses(dnnl::cpu_isa isa) {
  const auto wanted = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

Processor identify() {
  unsigned signature = 0;
  std::array<unsigned, 3> others{};
  __get_cpuid(1, &signature, others.data(), &others[1], &others[2]);
  const auto bits = [&](unsigned first, unsigned count) { return signature >> first & ((1U << count) - 1); };
  using enum Processor::Maker;
  return {.maker = __builtin_cpu_is("amd")     ? amd
                   : __builtin_cpu_is("intel") ? intel
                                               : other,
          .family = bits(8, 4) + bits(20, 8),
          .model = bits(16, 4) << 4U | bits(4, 4),
          .avx2 = onednn_uses(dnnl::cpu_isa::avx2),
          .avx512 = onednn_uses(dnnl::cpu_isa::avx512_core),
          .vnni = {onednn_uses(dnnl::cpu_isa::avx2_vnni), onednn_uses(dnnl::cpu_isa::avx512_core_vnni)},
          .bf16 = onednn_uses(dnnl::cpu_isa::avx512_core_bf16)};
}

}  // namespace

const Processor& this_processor() {
  static const Processor processor = identify();
  return processor;
}

bool int16_is_faster(const Processor& processor) {
  // VNNI takes twice as many products as a multiply-add of floats. Without it, AVX-512 takes no more.
  if (processor.avx512) return processor.vnni.with_avx512;
  if (processor.vnni.with_avx2) return true;
  // Otherwise a product takes two instructions, which pays only with two integer multipliers and a further adder.
  constexpr unsigned kZen3Family = 0x19;
  constexpr std::array<unsigned, 7> kSkylakeToCometLake = {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6};
  if (!processor.avx2) return false;
  if (processor.maker == Processor::Maker::amd) return processor.family >= kZen3Family;
  return processor.maker == Processor::Maker::intel && processor.family == 6 &&
         std::ranges::count(kSkylakeToCometLake, processor.model) > 0;
}

}  // namespace tightfit::cpu
