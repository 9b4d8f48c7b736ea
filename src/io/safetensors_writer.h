#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/dtype.h"
#include "base/files.h"

namespace tightfit {

struct TensorHeading {
  std::string name;
  std::vector<int64_t> shape;

  int64_t elements() const;
};

// Streams tensors of one type into one safetensors file, so that none has to be in memory whole.
// The file records a digest of its own bytes.
class SafetensorsWriter {
 public:
  // `dtype` is f32, bf16 or f16.
  SafetensorsWriter(const Path& path, std::span<const TensorHeading> tensors, DType dtype = DType::f32);

  // The next elements, in the order of the headings, rounded to nearest with ties to even.
  // Refuses a finite value that is too large for f16.
  void append(std::span<const float> values);
  int64_t elements_left() const { return elements_ - written_; }
  void commit();

 private:
  void write(std::span<const std::byte> bytes);
  void append_halves(std::span<const float> values);
  const std::string& name_at(int64_t element) const;

  Path path_;
  AtomicFile file_;
  Digest digest_;
  std::vector<TensorHeading> tensors_;
  DType dtype_;
  int64_t elements_ = 0;
  int64_t written_ = 0;
};

}  // namespace tightfit
