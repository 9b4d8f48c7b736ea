// How a row's tokens become the vector that `--output embedding` writes.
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
  bool times_root_of_length = false;  // the mean becomes the sum over the root of the count of tokens
  std::vector<Step> steps;            // after the pooling
  int64_t width = 0;                  // so many of the last step's outputs are kept
  // For the text.
  std::optional<int64_t> max_length;
  bool lowercase = false;
  std::string prompt;

  size_t weight_bytes() const;
};

// An embedding's steps with their weights. They run on the host, since they see only one vector a row.
class EmbeddingSteps {
 public:
  // Refuses weights that are missing or of other shapes.
  explicit EmbeddingSteps(const Embedding& embedding);

  // `pooled` is of a row of so many `tokens`.
  void apply(std::span<const float> pooled, size_t tokens, std::span<float> out) const;

 private:
  bool times_root_of_length_;
  std::vector<std::function<void(std::vector<float>&)>> steps_;
};

}  // namespace tightfit
