// Times oneDNN alone on the products of some linear layers, and prints a JSON object.
//   tightfit-gemm-ceiling f32|bf16 trained|frozen TOKENS OUTPUTS INPUTS [OUTPUTS INPUTS]...

#include <fmt/format.h>
#include <dnnl.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

using Element = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;

// Lines, depth and columns.
using Shape = std::array<int64_t, 3>;

double median_seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kLeastRuns = 5;
  constexpr std::chrono::milliseconds kLeastTime(100);
  work();
  std::vector<double> seconds;
  for (const auto first = Clock::now(); seconds.size() < kLeastRuns || Clock::now() - first < kLeastTime;) {
    const auto start = Clock::now();
    work();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

// Zeros would draw less power, and so run faster than real operands. Each word is sound as one f32 or as two bf16.
dnnl::memory random_matrix(const dnnl::memory::desc& description, const dnnl::engine& engine) {
  const dnnl::memory matrix(description, engine);
  std::mt19937 bits(description.get_size());
  const std::span words(static_cast<uint32_t*>(matrix.get_data_handle()), description.get_size() / sizeof(uint32_t));
  for (uint32_t& word : words) word = (bits() & 0x807f807fU) | 0x3c003c00U;
  return matrix;
}

double primitive_seconds(const Shape& shape, Element element, const dnnl::engine& engine) {
  const auto [lines, depth, columns] = shape;
  const dnnl::matmul::primitive_desc plan(engine, {{lines, depth}, element, Tag::any},
                                          {{depth, columns}, element, Tag::any}, {{lines, columns}, element, Tag::any});
  const dnnl::matmul matmul(plan);
  const std::unordered_map<int, dnnl::memory> operands = {
      {DNNL_ARG_SRC, random_matrix(plan.src_desc(), engine)},
      {DNNL_ARG_WEIGHTS, random_matrix(plan.weights_desc(), engine)},
      {DNNL_ARG_DST, random_matrix(plan.dst_desc(), engine)}};
  dnnl::stream stream(engine);
  return median_seconds([&] {
    matmul.execute(stream, operands);
    stream.wait();
  });
}

double sgemm_seconds(const Shape& shape, char left_order, char right_order, const dnnl::engine& engine) {
  const auto [lines, depth, columns] = shape;
  const auto matrix = [&](int64_t size) { return random_matrix({{size}, Element::f32, Tag::a}, engine); };
  const std::array operands = {matrix(lines * depth), matrix(depth * columns), matrix(lines * columns)};
  const auto data = [&](size_t index) { return static_cast<float*>(operands[index].get_data_handle()); };
  return median_seconds([&] {
    const auto status =
        dnnl::sgemm(left_order, right_order, lines, columns, depth, 1, data(0), left_order == 'N' ? depth : lines,
                    data(1), right_order == 'N' ? columns : depth, 0, data(2), columns);
    if (status != dnnl::status::success) throw std::runtime_error("sgemm failed");
  });
}

// By whichever of oneDNN's routines and layouts is the fastest.
double best_seconds(const Shape& shape, Element element, const dnnl::engine& engine) {
  double best = primitive_seconds(shape, element, engine);
  if (element != Element::f32) return best;
  for (const char* orders : {"NN", "NT", "TN"})
    best = std::min(best, sgemm_seconds(shape, orders[0], orders[1], engine));
  return best;
}

void measure(const std::vector<std::string>& words) {
  if (words.size() < 5 || words.size() % 2 == 0) throw std::runtime_error("the arguments are not as its source says");
  const Element element = words[0] == "bf16" ? Element::bf16 : Element::f32;
  const int64_t tokens = std::stoll(words[2]);
  std::map<Shape, int> products;
  for (size_t i = 3; i < words.size(); i += 2) {
    const int64_t outputs = std::stoll(words[i]);
    const int64_t inputs = std::stoll(words[i + 1]);
    ++products[{tokens, inputs, outputs}];
    ++products[{tokens, outputs, inputs}];
    if (words[1] == "trained") ++products[{outputs, tokens, inputs}];
  }
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  double flops = 0;
  double seconds = 0;
  for (const auto& [shape, count] : products) {
    flops += static_cast<double>(2 * shape[0] * shape[1] * shape[2] * count);
    seconds += count * best_seconds(shape, element, engine);
  }
  fmt::print("{{\"flops\": {}, \"seconds\": {}}}\n", flops, seconds);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    measure({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: tightfit-gemm-ceiling: {}\n", error.what());
    return 1;
  }
}
