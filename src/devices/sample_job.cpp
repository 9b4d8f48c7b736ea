#include "devices/sample_job.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/random.h"

namespace tightfit {
namespace {

constexpr int kWords = 200;
constexpr size_t kClasses = 3;
constexpr std::array<std::array<float, kClasses>, kClasses> kOneHot = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "tightfit-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) fail("{}: cannot be created.\nSet TMPDIR to a writable folder.", pattern);
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// With random weights, the folder is never read again.
ModelFolder random_roberta(const SampleJob::Size& size) {
  const Json config = Json::Object{{"model_type", "roberta"},
                                   {"vocab_size", kWords},
                                   {"hidden_size", size.hidden},
                                   {"intermediate_size", 4 * size.hidden},
                                   {"num_hidden_layers", size.layers},
                                   {"num_attention_heads", size.heads},
                                   {"max_position_embeddings", 514},
                                   // Keeps activations near 1, so that every block shows in the logits.
                                   {"initializer_range", 1 / std::sqrt(static_cast<double>(size.hidden))}};
  const TemporaryFolder folder;
  write_file(folder.path() / "config.json", config.dump());
  return ModelFolder(folder.path());
}

}  // namespace

SampleJob::SampleJob(const Size& size, std::span<const int32_t> row_lengths) : model_(random_roberta(size)) {
  ids_.reserve(row_lengths.size());
  for (const int32_t length : row_lengths) {
    const auto number = static_cast<uint32_t>(rows_.size());
    const Key key = derive(stream_key(0, "sample"), number);
    std::vector<int32_t>& ids = ids_.emplace_back(length);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<int32_t>(uniform(key, i) * kWords);
    rows_.push_back({ids, length, number, kOneHot.at(number % kClasses)});
  }
}

LearnerOptions SampleJob::learner_options(DType precision, const MemoryBudget& budget) const {
  LearnerOptions options{
      .outputs = kClasses, .loss = LossKind::cross_entropy, .compute = precision, .start = WeightInit::random};
  // With the usual epsilon, AdamW takes a full step on a gradient that is only rounding error.
  options.optimizer.epsilon = 1e-4;
  options.budget = budget;
  options.workload = {.step_rows = std::ssize(rows_), .step_tokens = 0, .sample_steps = {{}}};
  for (const Example& row : rows_) {
    options.workload.step_tokens += std::ssize(row.ids);
    options.workload.longest_row = std::max<int64_t>(options.workload.longest_row, std::ssize(row.ids));
    options.workload.sample_steps.front().push_back(static_cast<int32_t>(row.ids.size()));
  }
  options.workload.prediction_tokens = options.workload.step_tokens;
  return options;
}

}  // namespace tightfit
