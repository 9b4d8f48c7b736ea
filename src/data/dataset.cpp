#include "data/dataset.h"

#include <limits>

#include "base/error.h"

namespace tightfit {
namespace {

constexpr size_t kChunkRows = 2048;

}  // namespace

Dataset read_dataset(RowSource& source, const TextEncoder& encoder, LabelCells& labels,
                     const std::function<void(const TokenStore&)>& on_chunk) {
  Dataset data{TokenStore(encoder.tokenizer().vocabulary_size()), source.id_name()};
  labels = {source.request().path.string(), source.request().labels};
  for (RowChunk chunk; source.next(chunk, kChunkRows);) {
    const auto place = [&](size_t row) { return fmt::format("{}, line {}", labels.file, chunk.labels.lines[row]); };
    for (const Encoding& row : encoder.encode(chunk.texts(), place)) data.tokens.append(row);
    if (data.tokens.rows() > std::numeric_limits<uint32_t>::max()) {
      refuse("{}: the table has more than 2^32 rows.\nTake a part of it with --rows.", labels.file);
    }
    data.ids.append(chunk.ids);
    labels.cells.append(chunk.labels.cells);
    labels.lines.insert(labels.lines.end(), chunk.labels.lines.begin(), chunk.labels.lines.end());
    on_chunk(data.tokens);
  }
  data.longest = source.longest();
  data.label_text_bytes = labels.cells.held_bytes() + labels.lines.size() * sizeof(int64_t);
  return data;
}

std::span<const Example> ExampleBuffer::gather(const Dataset& data, std::span<const uint32_t> rows, bool with_targets) {
  const size_t outputs = with_targets && data.has_targets() ? data.targets.outputs() : 0;
  ids_.clear();
  targets_.clear();
  for (const uint32_t row : rows) {
    data.tokens.read(row, ids_);
    for (size_t output = 0; output < outputs; ++output) targets_.push_back(data.targets.at(row, output));
  }
  examples_.clear();
  size_t start = 0;
  for (const uint32_t row : rows) {
    const auto length = static_cast<size_t>(data.tokens.length(row));
    examples_.push_back({.ids = std::span(ids_).subspan(start, length),
                         .second_segment = data.tokens.second_segment(row),
                         .number = row,
                         .targets = std::span(targets_).subspan(examples_.size() * outputs, outputs)});
    start += length;
  }
  return examples_;
}

}  // namespace tightfit
