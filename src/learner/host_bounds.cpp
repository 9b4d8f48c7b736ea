#include "learner/host_bounds.h"

#include <algorithm>

#include "data/files/converted_tables.h"
#include "data/tokens/parallel_encoder.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

// The Python command while it downloads a model, before it becomes the engine.
constexpr size_t kLauncherBytes = 128 * kMebibyte;
// A tokenizer while its JSON is parsed, for each byte of the file.
constexpr size_t kTokenizerFactor = 10;
// A chunk of a table with its tokens, for each byte of text.
constexpr size_t kChunkFactor = 8;
// Scores, truths and ranks in double precision, for one output at a time.
constexpr size_t kMetricBytesPerRow = 56;

}  // namespace

MemoryItems python_step() { return {{"the Python step", std::max(kLauncherBytes, conversion_bytes())}}; }

size_t tokenizer_bytes(const Path& folder) {
  // A SentencePiece model is denser, and its merges are derived from it.
  constexpr size_t kSentencePieceFactor = 16;
  // So are vocab.json with merges.txt, and vocab.txt may have a token in every three bytes.
  constexpr size_t kBpeFilesFactor = 16;
  constexpr size_t kWordListFactor = 32;
  const auto size_of = [&](const Path& name) {
    std::error_code error;
    const size_t size = file_size(folder / name, error);
    return error ? 0 : size;
  };
  const Path name = tokenizer_file_of(folder).value_or(Path()).filename();
  if (name == "tokenizer.json") return kTokenizerFactor * size_of(name);
  if (name.extension() == ".model") return kSentencePieceFactor * size_of(name);
  return kBpeFilesFactor * (size_of("vocab.json") + size_of("merges.txt")) + kWordListFactor * size_of("vocab.txt");
}

size_t reading_bytes(LongestRow longest, int threads, size_t ahead) {
  const size_t chunk = ahead + kChunkBytes + longest.texts;
  // Two readers may each hold a record.
  return 2 * kGrowthFactor * longest.all_columns + kChunkFactor * chunk +
         ParallelEncoder::working_bytes(chunk, longest.texts, threads);
}

size_t scoring_bytes(size_t rows, size_t outputs) { return rows * (outputs * sizeof(float) + kMetricBytesPerRow); }

size_t bytes_of_metrics_by_target(const LabelScheme& labels) {
  return labels.task == Task::regression ? labels.outputs() * kBytesPerValue : 0;
}

}  // namespace tightfit
