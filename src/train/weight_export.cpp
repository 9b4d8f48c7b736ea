#include "train/weight_export.h"

#include <algorithm>

#include "io/safetensors_writer.h"

namespace tightfit {
namespace {

constexpr int64_t kChunkElements = int64_t{1} << 18U;

// Elements `first`, `first + 1`, ... of a tensor of `dtype`.
void read_widened(const Buffer& buffer, DType dtype, int64_t first, std::span<float> out) {
  std::vector<std::byte> bytes(out.size() * size_of(dtype));
  buffer.read(bytes, first * size_of(dtype));
  widen(dtype, bytes, out);
}

void read_word_lines(const Buffer& compact, DType dtype, StateKind kind, const WordTable& words, int64_t first_id,
                     std::span<float> out) {
  if (kind == StateKind::weight) {
    words.read_unseen(first_id, out);
  } else {
    std::ranges::fill(out, 0.0F);
  }
  const int64_t width = words.width();
  for (int64_t i = 0; i * width < std::ssize(out); ++i) {
    const int64_t line = words.line_of(static_cast<int32_t>(first_id + i));
    if (line >= 0) read_widened(compact, dtype, line * width, out.subspan(i * width, width));
  }
}

}  // namespace

void export_state(const Path& file, const Model& model, StateKind kind, TensorStore& store, const WordTable& words) {
  std::vector<TensorHeading> headings;
  headings.reserve(model.parameters.size());
  for (const Parameter& parameter : model.parameters) headings.push_back({parameter.name, parameter.shape});
  SafetensorsWriter writer(file, headings);

  std::vector<float> chunk;
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    const Parameter& parameter = model.parameters[index];
    const bool compacted = index == words.parameter();
    const int64_t width = parameter.type.width;
    const int64_t lines = compacted ? parameter.shape[0] : parameter.type.fixed_height;
    const int64_t stride = std::max<int64_t>(1, kChunkElements / width);
    const DType dtype = kind == StateKind::weight ? parameter.type.dtype : parameter.state;
    const Buffer& buffer = store.fetch({index, kind});
    for (int64_t line = 0; line < lines; line += stride) {
      chunk.resize(std::min(stride, lines - line) * width);
      if (compacted) {
        read_word_lines(buffer, dtype, kind, words, line, chunk);
      } else {
        read_widened(buffer, dtype, line * width, chunk);
      }
      writer.append(chunk);
    }
    store.release({index, kind});
  }
  writer.commit();
}

}  // namespace tightfit
