#include "data/dataset.h"

#include <algorithm>
#include <limits>

#include "base/error.h"

namespace tightfit {
namespace {

constexpr size_t kChunkRows = 2048;

Dataset read_rows(RowSource& source, int64_t vocabulary_size,
                  const std::function<std::vector<Encoding>(const RowChunk&)>& encode, LabelSpool& labels,
                  const std::function<void(const TokenStore&)>& on_chunk) {
  Dataset data{TokenStore(vocabulary_size), source.id_name()};
  data.request = source.request();
  data.others.resize(data.request.others.size());
  for (RowChunk chunk; source.next(chunk, kChunkRows);) {
    for (const Encoding& row : encode(chunk)) data.tokens.append(row);
    if (data.tokens.rows() > std::numeric_limits<uint32_t>::max()) {
      refuse("{}: has more than 2^32 rows.\nTake a part of it with --rows.", source.request().path.string());
    }
    data.ids.append(chunk.ids);
    for (size_t other = 0; other < chunk.others.size(); ++other) data.others[other].append(chunk.others[other]);
    labels.append(chunk.labels);
    on_chunk(data.tokens);
  }
  data.longest = source.longest();
  data.dropped_text_bytes = labels.held_bytes();
  return data;
}

}  // namespace

const StringList* Dataset::other(std::string_view name) const {
  for (size_t number = 0; number < others.size(); ++number) {
    if (request.others[number].name == name && others[number].size() > 0) return &others[number];
  }
  return nullptr;
}

Dataset read_dataset(RowSource& source, const TextEncoder& encoder, LabelSpool& labels,
                     const std::function<void(const TokenStore&)>& on_chunk) {
  const std::optional<int32_t> unknown_id = encoder.tokenizer().unknown_id();
  int64_t unknown_tokens = 0;
  const auto encode = [&](const RowChunk& chunk) {
    std::vector<Encoding> rows = encoder.encode(chunk.texts(), [&](size_t row) { return source.place(chunk, row); });
    for (const Encoding& row : rows) unknown_tokens += unknown_id ? std::ranges::count(row.ids, *unknown_id) : 0;
    return rows;
  };
  Dataset data = read_rows(source, encoder.tokenizer().vocabulary_size(), encode, labels, on_chunk);
  data.unknown_tokens = unknown_tokens;
  return data;
}

Dataset read_dataset(RowSource& source, IdEncoder& encoder, LabelSpool& labels,
                     const std::function<void(const TokenStore&)>& on_chunk) {
  const auto encode = [&](const RowChunk& chunk) { return encoder.encode(chunk); };
  return read_rows(source, encoder.vocabulary_size(), encode, labels, on_chunk);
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
                         .targets = std::span(targets_).subspan(examples_.size() * outputs, outputs),
                         .weight = data.weights.empty() ? 1 : data.weights[row]});
    start += length;
  }
  return examples_;
}

}  // namespace tightfit
