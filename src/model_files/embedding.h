// Describes how a row's tokens become the vector that `--output embedding` writes, and runs the steps after pooling.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/files.h"
#include "models/classifier.h"

namespace tightfit {

struct Embedding {
  // Each step's `folder` holds its weights, under sentence-transformers' names.
  struct Dense {
    Path folder;
    int64_t inputs, outputs;
    bool bias, residual;
    float (*activation)(float);
  };
  struct LayerNorm {
    Path folder;
    int64_t width;
  };
  struct Normalize {};
  using Step = std::variant<Dense, LayerNorm, Normalize>;

  Pooling pooling = Pooling::first;
  bool times_root_of_length = false;  // divides the sum by the square root of the token count, not by the count
  std::vector<Step> steps;            // after the pooling
  int64_t width = 0;                  // so many of the last step's outputs are kept
  // These three apply to the text before it is tokenised.
  std::optional<int64_t> max_length;
  bool lowercase = false;
  std::string prompt;

  size_t weight_bytes() const;
};

// Holds an embedding's steps with their weights. They run on the host, since they see only one vector a row.
class EmbeddingSteps {
 public:
  // Refuses weights that are missing or of other shapes.
  explicit EmbeddingSteps(const Embedding& embedding);

  // `pooled` is the vector of a row that has `tokens` tokens.
  void apply(std::span<const float> pooled, size_t tokens, std::span<float> out) const;

 private:
  bool times_root_of_length_;
  std::vector<std::function<void(std::vector<float>&)>> steps_;
};

}  // namespace tightfit
