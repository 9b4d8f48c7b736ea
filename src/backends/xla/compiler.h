#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backends/xla/xla_backend.h"
#include "runtime/program.h"

namespace tightfit::xla {

// One of a Program's graphs, at one shape.
struct Variant {
  size_t graph;
  Extents extents;

  bool operator<(const Variant& other) const;
};

// The graph as it runs on a batch of these extents. One that has no tensor of a batch has a single variant.
Variant variant_of(const Program& program, size_t graph, Extents extents);
// Every variant that the program's calls can need.
std::vector<Variant> variants_of(const Program& program);

// Turns variants into StableHLO, and has that compiled.
class Compiler {
 public:
  Compiler(pjrt::Devices& devices, XlaOptions options);

  std::map<Variant, pjrt::Figures> measure(const Program& program, std::span<const Variant> variants);
  pjrt::Executable& load(const Program& program, Variant variant);

 private:
  std::string text_of(const Program& program, Variant variant);
  void dump(const std::string& text, Variant variant);

  pjrt::Devices* devices_;
  XlaOptions options_;
  std::vector<std::string> dumped_;
};

}  // namespace tightfit::xla
