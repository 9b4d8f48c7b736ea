#pragma once

#include <memory>
#include <vector>

#include "backends/xla/pjrt/devices.h"
#include "runtime/backend.h"

namespace tightfit::xla {

// An array on each device. Arrays never change, so a write or a call replaces them, and one that covers only a part
// goes through a single copy of the tensor on the host.
class XlaBuffer final : public Buffer {
 public:
  XlaBuffer(pjrt::Devices& devices, const Type& type, Extents capacity, Spread spread);

  void write(std::span<const std::byte> bytes, size_t offset) override;
  void read(std::span<std::byte> bytes, size_t offset) const override;
  void settle() override;

  const pjrt::Arrays& arrays();
  void assign(pjrt::Arrays arrays, Extents extents, std::shared_ptr<pjrt::Launch> maker);
  void discard();

 private:
  size_t parts() const { return spread_ == Spread::split ? devices_->description().count : 1; }
  size_t part_bytes() const;
  std::span<std::byte> host_copy(size_t offset, size_t bytes) const;
  void drop_host_copy();
  void upload(std::span<const std::byte> bytes);
  void download(std::span<std::byte> bytes) const;

  pjrt::Devices* devices_;
  Type type_;
  Spread spread_;
  int64_t height_;
  pjrt::Arrays arrays_;                  // none while the tensor is still all zeros
  std::shared_ptr<pjrt::Launch> maker_;  // of the arrays, unless the host wrote them
  mutable std::vector<std::byte> host_copy_;
  bool host_copy_changed_ = false;
};

}  // namespace tightfit::xla
