// Implements `predict --output embedding`, in which a row's outputs are its pooled vector.
#include <fmt/format.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "outputs/table_writer.h"
#include "tasks/registry.h"
#include "tasks/task.h"

namespace tightfit {
namespace {

class EmbeddingTask final : public Task {
 public:
  explicit EmbeddingTask(Embedding embedding) : embedding_(std::move(embedding)) {}

  // The JSON results call any task of plain numbers a regression.
  std::string_view name() const override { return "regression"; }
  std::string description() const override { return fmt::format("embeddings of {} numbers", embedding_.width); }
  TaskHead head() const override { return {.outputs = embedding_.width, .embedding = embedding_}; }

  std::vector<std::string> output_names() const override {
    std::vector<std::string> names(width());
    for (size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("embedding_{}", i);
    return names;
  }

  PredictionColumns columns(const PredictionFormat& /*format*/) const override {
    return {output_names(), [](std::span<const float> vector, TableWriter& table) {
              for (const float value : vector) table.number(value);
            }};
  }

 private:
  Embedding embedding_;
};

}  // namespace

std::shared_ptr<const Task> embedding_task(Embedding embedding) {
  return std::make_shared<EmbeddingTask>(std::move(embedding));
}

}  // namespace tightfit
