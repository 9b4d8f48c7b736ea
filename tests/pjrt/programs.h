// Small programs, and the steps of running one on XLA's CPU plugin.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <string>
#include <vector>

#include "backends/xla/pjrt/devices.h"
#include "plugins.h"

namespace tightfit::pjrt {

inline PluginRequest cpu_request(int64_t devices, const Path& cache = {}) {
  return {.library = cpu_plugin(), .options = {{"cpu_device_count", devices}}, .cache = cache};
}

// Multiplies a 2 x 3 matrix by a constant.
inline std::string scaling(int factor) {
  return fmt::format(R"(func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {{
  %factor = stablehlo.constant dense<{}.0> : tensor<2x3xf32>
  %y = stablehlo.multiply %x, %factor : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}})",
                     factor);
}

// Adds the sum of the replicas' second arguments to the first, which is donated, and also returns them stacked.
inline std::string accumulation(int replicas) {
  std::vector<int> group(replicas);
  std::iota(group.begin(), group.end(), 0);
  return fmt::format(R"(func.func @main(%total: tensor<1x2xf32> {{tf.aliasing_output = 0 : i32}}, %x: tensor<1x2xf32>)
    -> (tensor<1x2xf32>, tensor<{0}x2xf32>) {{
  %sum = "stablehlo.all_reduce"(%x) ({{
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }}) {{replica_groups = dense<[{1}]> : tensor<1x{0}xi64>}} : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %next = stablehlo.add %total, %sum : tensor<1x2xf32>
  %all = "stablehlo.all_gather"(%x) {{all_gather_dim = 0 : i64, replica_groups = dense<[{1}]> : tensor<1x{0}xi64>}}
      : (tensor<1x2xf32>) -> tensor<{0}x2xf32>
  return %next, %all : tensor<1x2xf32>, tensor<{0}x2xf32>
}})",
                     replicas, group);
}

// Gives each device its own values.
inline Arrays upload_each(Devices& devices, int64_t height, int64_t width,
                          const std::vector<std::vector<float>>& values) {
  Arrays arrays;
  for (const std::vector<float>& own : values) {
    arrays.push_back(devices.upload(static_cast<int>(arrays.size()), {DType::f32, height, width},
                                    std::as_bytes(std::span(own)), Upload::copy));
  }
  return arrays;
}

inline std::vector<float> download(const Array& array, size_t count) {
  std::vector<float> values(count);
  array.download(std::as_writable_bytes(std::span(values)));
  return values;
}

inline std::vector<Arrays> run(Executable& executable, const std::vector<const Arrays*>& arguments) {
  std::vector<Arrays> results;
  executable.launch(arguments, results)->wait();
  return results;
}

// What `scaling(factor)` makes of the numbers 1 to 6, on one device.
inline std::vector<float> scaled(Devices& devices, int factor) {
  const Arrays x = upload_each(devices, 2, 3, {{1, 2, 3, 4, 5, 6}});
  return download(*run(devices.load(scaling(factor)), {&x})[0][0], 6);
}

}  // namespace tightfit::pjrt
