#include "io/safetensors_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "io/file_seal.h"

namespace tightfit {
namespace {

constexpr size_t kStagingElements = size_t{16} << 10U;

const char* stored_name(DType dtype) {
  if (!is_float(dtype)) fail("safetensors: {} is not a type of weights.", name_of(dtype));
  if (dtype == DType::f32) return "F32";
  return dtype == DType::bf16 ? "BF16" : "F16";
}

bool overflows_f16(float value) { return std::fabs(value) >= kF16Overflow && std::isfinite(value); }

}  // namespace

int64_t TensorHeading::elements() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

SafetensorsWriter::SafetensorsWriter(const Path& path, std::span<const TensorHeading> tensors, DType dtype)
    : path_(path), file_(path), tensors_(tensors.begin(), tensors.end()), dtype_(dtype) {
  const auto element_bytes = static_cast<int64_t>(size_of(dtype));
  Json::Object entries;
  for (const TensorHeading& tensor : tensors) {
    const int64_t begin = elements_ * element_bytes;
    elements_ += tensor.elements();
    entries.emplace_back(tensor.name, Json::Object{{"dtype", stored_name(dtype)},
                                                   {"shape", Json::Array(tensor.shape.begin(), tensor.shape.end())},
                                                   {"data_offsets", Json::Array{begin, elements_ * element_bytes}}});
  }
  std::string header = unsealed_header_start() + (entries.empty() ? "" : ", ");
  // Without its opening brace.
  header += Json(std::move(entries)).dump().substr(1);
  // Readers that map the file want aligned data.
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  write(std::as_bytes(std::span(&length, 1)));
  write(std::as_bytes(std::span(header)));
}

void SafetensorsWriter::append(std::span<const float> values) {
  if (std::cmp_greater(values.size(), elements_left())) {
    fail("safetensors: {} elements were given, and the headings have room for {}.", values.size(), elements_left());
  }
  if (dtype_ == DType::f32) {
    write(std::as_bytes(values));
  } else {
    append_halves(values);
  }
  written_ += std::ssize(values);
}

void SafetensorsWriter::commit() {
  if (elements_left() != 0) fail("safetensors: {} elements were never written.", elements_left());
  file_.commit();
  seal(path_, digest_);
}

void SafetensorsWriter::write(std::span<const std::byte> bytes) {
  digest_.add_bytes(bytes);
  file_.write(bytes);
}

void SafetensorsWriter::append_halves(std::span<const float> values) {
  if (dtype_ == DType::f16) {
    if (const auto large = std::ranges::find_if(values, overflows_f16); large != values.end()) {
      refuse("tensor {:?} holds {}, which is too large for f16.\nExport in bf16 or f32.",
             name_at(written_ + (large - values.begin())), *large);
    }
  }
  std::array<uint16_t, kStagingElements> staging;
  while (!values.empty()) {
    const auto block = values.first(std::min(values.size(), staging.size()));
    const auto bytes = std::as_writable_bytes(std::span(staging).first(block.size()));
    narrow(dtype_, block, bytes);
    write(bytes);
    values = values.subspan(block.size());
  }
}

const std::string& SafetensorsWriter::name_at(int64_t element) const {
  auto tensor = tensors_.begin();
  for (; element >= tensor->elements(); ++tensor) element -= tensor->elements();
  return tensor->name;
}

}  // namespace tightfit
