#include "io/safetensors_writer.h"

#include <utility>

#include "base/error.h"
#include "base/json.h"

namespace tightfit {

SafetensorsWriter::SafetensorsWriter(const Path& path, std::span<const TensorHeading> tensors) : file_(path) {
  constexpr int64_t kElementBytes = sizeof(float);
  Json::Object entries{{"__metadata__", Json::Object{{"format", "pt"}}}};
  for (const TensorHeading& tensor : tensors) {
    int64_t elements = 1;
    for (const int64_t size : tensor.shape) elements *= size;
    const int64_t begin = elements_left_ * kElementBytes;
    elements_left_ += elements;
    entries.emplace_back(tensor.name,
                         Json::Object{{"dtype", "F32"},
                                      {"shape", Json::Array(tensor.shape.begin(), tensor.shape.end())},
                                      {"data_offsets", Json::Array{begin, elements_left_ * kElementBytes}}});
  }
  std::string header = Json(std::move(entries)).dump();
  // Readers that map the file want aligned data.
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  file_.write(std::as_bytes(std::span(&length, 1)));
  file_.write(header);
}

void SafetensorsWriter::append(std::span<const float> values) {
  if (std::cmp_greater(values.size(), elements_left_)) {
    fail("safetensors: {} elements were given, and the headings have room for {}.", values.size(), elements_left_);
  }
  elements_left_ -= std::ssize(values);
  file_.write(std::as_bytes(values));
}

void SafetensorsWriter::commit() {
  if (elements_left_ != 0) fail("safetensors: {} elements were never written.", elements_left_);
  file_.commit();
}

}  // namespace tightfit
