#pragma once

#include "backends/xla/pjrt/plugin.h"

namespace tightfit::pjrt {

class DeviceArray final : public Array {
 public:
  explicit DeviceArray(Owned<PJRT_Buffer> buffer) : buffer_(std::move(buffer)) {}

  PJRT_Buffer* buffer() const { return buffer_.get(); }
  void download(std::span<std::byte> bytes) const override;

 private:
  Owned<PJRT_Buffer> buffer_;
};

std::unique_ptr<Array> upload_array(const Plugin& plugin, PJRT_Client* client, PJRT_Device* device, Shape shape,
                                    std::span<const std::byte> bytes, Upload how);

}  // namespace tightfit::pjrt
