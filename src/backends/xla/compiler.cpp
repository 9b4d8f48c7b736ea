#include "backends/xla/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "backends/xla/stablehlo/lowering.h"

namespace tightfit::xla {

namespace {

stablehlo::Products products_on(pjrt::Platform platform) {
  if (platform == pjrt::Platform::tpu) return stablehlo::Products::fused;
  return platform == pjrt::Platform::cuda ? stablehlo::Products::stored : stablehlo::Products::widened;
}

}  // namespace

bool Variant::operator<(const Variant& other) const {
  const auto key = [](const Variant& one) {
    return std::tie(one.graph, one.extents.tokens, one.extents.rows, one.extents.line_length);
  };
  return key(*this) < key(other);
}

Variant variant_of(const Program& program, size_t graph, Extents extents) {
  const auto is_fixed = [](const Type& type) { return type.extent == Extent::fixed; };
  return {graph, std::ranges::all_of(program.graphs.at(graph).values, is_fixed) ? Extents{} : extents};
}

std::vector<Variant> variants_of(const Program& program) {
  const Capacity& capacity = program.capacity;
  std::set<Variant> variants;
  for (size_t graph = 0; graph < program.graphs.size(); ++graph) {
    if (capacity.shapes.empty()) variants.insert(variant_of(program, graph, capacity.extents));
    for (const Extents shape : capacity.shapes) variants.insert(variant_of(program, graph, shape));
  }
  return {variants.begin(), variants.end()};
}

Compiler::Compiler(pjrt::Devices& devices, XlaOptions options) : devices_(&devices), options_(std::move(options)) {}

std::map<Variant, pjrt::Figures> Compiler::measure(const Program& program, std::span<const Variant> variants) {
  std::vector<std::string> texts;
  texts.reserve(variants.size());
  for (const Variant variant : variants) texts.push_back(text_of(program, variant));
  const std::vector<pjrt::Figures> figures = devices_->measure(texts, options_.threads);
  std::map<Variant, pjrt::Figures> measured;
  for (size_t i = 0; i < variants.size(); ++i) measured[variants[i]] = figures[i];
  return measured;
}

pjrt::Executable& Compiler::load(const Program& program, Variant variant) {
  return devices_->load(text_of(program, variant));
}

std::string Compiler::text_of(const Program& program, Variant variant) {
  const pjrt::Description& devices = devices_->description();
  std::string text = stablehlo::lower(
      program.graphs.at(variant.graph),
      {variant.extents, devices.replicas(), options_.products.value_or(products_on(devices.platform))});
  dump(text, variant);
  return text;
}

// Before compiling, so that a program which the compiler refuses can be looked at.
void Compiler::dump(const std::string& text, Variant variant) {
  if (options_.dump_folder.empty() || std::ranges::count(dumped_, text) > 0) return;
  const std::string shape = variant.extents.tokens > 0 ? fmt::format("{}-tokens", variant.extents.tokens) : "state";
  write_file(options_.dump_folder / fmt::format("{:03}-{}.mlir", dumped_.size(), shape), text);
  dumped_.push_back(text);
}

}  // namespace tightfit::xla
