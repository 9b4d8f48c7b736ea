#include "io/tensor_extent.h"

#include <algorithm>
#include <array>

namespace tightfit {
namespace {

// Stored values pass through buffers of this many on the stack, which stay in the processor's cache.
constexpr size_t kStagedElements = size_t{16} << 10U;
// Skipping more than a page of the file costs more than another system call.
constexpr uint64_t kLongestStagedStride = 1024;

// One direction through a block of elements.
struct Axis {
  uint64_t count;
  uint64_t stored_stride;
  uint64_t out_stride;
};

class ElementReader {
 public:
  ElementReader(const InputFile& file, const TensorExtent& extent) : file_(file), extent_(extent) {}

  // `place` counts stored elements from the tensor's first.
  void read_run(uint64_t place, std::span<float> out) const {
    const DType dtype = *extent_.float_dtype;
    const size_t width = size_of(dtype);
    uint64_t offset = extent_.begin + place * width;
    if (dtype == DType::f32) {
      read_stored(offset, std::as_writable_bytes(out));
      return;
    }
    std::array<std::byte, 2 * kStagedElements> staging;
    while (!out.empty()) {
      const size_t count = std::min(out.size(), kStagedElements);
      const auto bytes = std::span(staging).first(count * width);
      read_stored(offset, bytes);
      widen(dtype, bytes, out.first(count));
      offset += bytes.size();
      out = out.subspan(count);
    }
  }

  // Cuts the range into blocks of the last two dimensions.
  void read_strided(uint64_t first, std::span<float> out) const {
    const size_t rank = extent_.shape.size();
    const auto columns = static_cast<uint64_t>(extent_.shape.back());
    const auto rows = static_cast<uint64_t>(rank > 1 ? extent_.shape[rank - 2] : 1);
    while (!out.empty()) {
      const uint64_t width = std::min(out.size(), columns - first % columns);
      const uint64_t height = width < columns ? 1 : std::min(out.size() / columns, rows - first / columns % rows);
      const Axis across{width, static_cast<uint64_t>(extent_.strides.back()), 1};
      const Axis down{height, static_cast<uint64_t>(rank > 1 ? extent_.strides[rank - 2] : 0), columns};
      // Lines follow the file, so that a transposed matrix takes a read a column and not one an element.
      const bool by_columns = height > 1 && (width == 1 || down.stored_stride < across.stored_stride);
      const Axis& lines = by_columns ? across : down;
      const uint64_t corner = place_of(first);
      for (uint64_t line = 0; line < lines.count; ++line) {
        read_line(corner + line * lines.stored_stride, by_columns ? down : across,
                  out.subspan(line * lines.out_stride));
      }
      first += width * height;
      out = out.subspan(width * height);
    }
  }

 private:
  void read_stored(uint64_t offset, std::span<std::byte> bytes) const {
    file_.read_at(offset, bytes);
    if (!extent_.big_endian) return;
    const size_t width = size_of(*extent_.float_dtype);
    for (size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
  }

  uint64_t place_of(uint64_t element) const {
    uint64_t place = 0;
    for (size_t axis = extent_.shape.size(); axis-- > 0;) {
      const auto size = static_cast<uint64_t>(extent_.shape[axis]);
      place += element % size * static_cast<uint64_t>(extent_.strides[axis]);
      element /= size;
    }
    return place;
  }

  void read_line(uint64_t place, const Axis& line, std::span<float> out) const {
    std::array<float, kStagedElements> staging;
    const uint64_t stride = line.stored_stride;
    const uint64_t most = stride > kLongestStagedStride ? 1 : staging.size() / std::max<uint64_t>(stride, 1);
    for (uint64_t done = 0; done < line.count; done += most) {
      const uint64_t count = std::min(most, line.count - done);
      read_run(place + done * stride, std::span(staging).first((count - 1) * stride + 1));
      for (uint64_t i = 0; i < count; ++i) out[(done + i) * line.out_stride] = staging[i * stride];
    }
  }

  const InputFile& file_;
  const TensorExtent& extent_;
};

}  // namespace

void read_elements(const InputFile& file, const TensorExtent& extent, uint64_t first, std::span<float> out) {
  const ElementReader reader(file, extent);
  if (extent.strides.empty()) {
    reader.read_run(first, out);
  } else {
    reader.read_strided(first, out);
  }
}

}  // namespace tightfit
