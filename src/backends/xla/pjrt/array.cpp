#include "backends/xla/pjrt/array.h"

#include <array>

#include "base/error.h"

namespace tightfit::pjrt {
namespace {

PJRT_Buffer_Type buffer_type(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return PJRT_Buffer_Type_F32;
    case DType::bf16:
      return PJRT_Buffer_Type_BF16;
    case DType::f16:
      return PJRT_Buffer_Type_F16;
    case DType::i32:
      return PJRT_Buffer_Type_S32;
    case DType::u32:
      return PJRT_Buffer_Type_U32;
    case DType::i16:
    case DType::i8:
      break;
  }
  return PJRT_Buffer_Type_INVALID;
}

void await(const Plugin& plugin, const Owned<PJRT_Event>& event) {
  plugin.call(&PJRT_Api::PJRT_Event_Await, {.event = event.get()});
}

void await_values(const Plugin& plugin, PJRT_Buffer* buffer) {
  await(plugin, plugin.own(plugin.call(&PJRT_Api::PJRT_Buffer_ReadyEvent, {.buffer = buffer}).event));
}

}  // namespace

void DeviceArray::download(std::span<std::byte> bytes) const {
  const Plugin& plugin = *buffer_.get_deleter().plugin;
  // To a plugin, a null destination is a question about the size.
  if (bytes.empty()) {
    await_values(plugin, buffer());
    return;
  }
  // Without this, a TPU gives the order in which it keeps the values.
  constexpr std::array<int64_t, 2> kMinorToMajor = {1, 0};
  PJRT_Buffer_MemoryLayout row_major{.struct_size = sizeof(row_major),
                                     .tiled = {.struct_size = sizeof(PJRT_Buffer_MemoryLayout_Tiled),
                                               .minor_to_major = kMinorToMajor.data(),
                                               .minor_to_major_size = kMinorToMajor.size()},
                                     .type = PJRT_Buffer_MemoryLayout_Type_Tiled};
  const auto args =
      plugin.call(&PJRT_Api::PJRT_Buffer_ToHostBuffer,
                  {.src = buffer(), .host_layout = &row_major, .dst = bytes.data(), .dst_size = bytes.size()});
  await(plugin, plugin.own(args.event));
}

std::unique_ptr<Array> upload_array(const Plugin& plugin, PJRT_Client* client, PJRT_Device* device, Shape shape,
                                    std::span<const std::byte> bytes, Upload how) {
  if (bytes.size() != static_cast<size_t>(shape.height * shape.width) * size_of(shape.dtype)) {
    fail("upload: {} bytes are not a {} x {} matrix of {}.", bytes.size(), shape.height, shape.width,
         name_of(shape.dtype));
  }
  // An empty matrix needs an address too.
  static constexpr uint32_t kNothing = 0;
  const std::array<int64_t, 2> dims = {shape.height, shape.width};
  const auto semantics = how == Upload::copy ? PJRT_HostBufferSemantics_kImmutableOnlyDuringCall
                                             : PJRT_HostBufferSemantics_kImmutableUntilTransferCompletes;
  const auto args = plugin.call(&PJRT_Api::PJRT_Client_BufferFromHostBuffer,
                                {.client = client,
                                 .data = bytes.empty() ? static_cast<const void*>(&kNothing) : bytes.data(),
                                 .type = buffer_type(shape.dtype),
                                 .dims = dims.data(),
                                 .num_dims = dims.size(),
                                 .host_buffer_semantics = semantics,
                                 .device = device});
  Owned<PJRT_Buffer> buffer = plugin.own(args.buffer);
  const Owned<PJRT_Event> bytes_are_read = plugin.own(args.done_with_host_buffer);
  if (how == Upload::wait) {
    await(plugin, bytes_are_read);
    await_values(plugin, buffer.get());
  }
  return std::make_unique<DeviceArray>(std::move(buffer));
}

}  // namespace tightfit::pjrt
