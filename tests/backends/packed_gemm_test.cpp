#include "backends/cpu/bf16/packed_gemm.h"

#include <gtest/gtest.h>

#include "backends/cpu/processor.h"

namespace tightfit::cpu {
namespace {

// A weight's layout is fixed for all buckets. If oneDNN's fast code declined one, its reference code would take over:
// right, but many times slower.
TEST(PackedGemm, NoBucketFallsBackToReferenceCode) {
  if (!this_processor().bf16 && this_processor().avx512) {
    GTEST_SKIP() << "with AVX-512 and no bf16, widened bf16 promises no speed";
  }
  PackedGemm gemm;
  for (const auto kind : {Product::Kind::forward, Product::Kind::input_grad, Product::Kind::weight_grad}) {
    for (const int64_t lines : {16, 64, 288, 1088, 2048}) {
      for (const auto& [outputs, inputs] : {std::pair{768, 768}, {3072, 768}, {768, 3072}}) {
        const std::string name = gemm.implementation({kind, lines, outputs, inputs, true});
        EXPECT_FALSE(name.empty() || name.starts_with("ref")) << lines << " lines, " << outputs << " x " << inputs;
      }
    }
  }
}

}  // namespace
}  // namespace tightfit::cpu
