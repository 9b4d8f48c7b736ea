#include "backends/xla/buffer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit::xla {
namespace {

// From this size, state is worth waiting for, so that the plugin does not queue a copy of it for each device.
constexpr size_t kLargeBytes = size_t{1} << 16U;

}  // namespace

XlaBuffer::XlaBuffer(pjrt::Devices& devices, const Type& type, Extents capacity, Spread spread)
    : devices_(&devices), type_(type), spread_(spread), height_(type.height(capacity)) {}

void XlaBuffer::write(std::span<const std::byte> bytes, size_t offset) {
  if (type_.extent != Extent::fixed) {
    height_ = static_cast<int64_t>(bytes.size() / (parts() * type_.width * size_of(type_.dtype)));
  }
  if (offset == 0 && bytes.size() == parts() * part_bytes()) {
    upload(bytes);
    drop_host_copy();
  } else if (type_.extent == Extent::fixed) {
    std::ranges::copy(bytes, host_copy(offset, bytes.size()).begin());
    host_copy_changed_ = true;
  } else {
    fail("xla: a batch's tensor was written in part.");
  }
}

void XlaBuffer::read(std::span<std::byte> bytes, size_t offset) const {
  if (host_copy_.empty() && offset == 0 && bytes.size() == parts() * part_bytes()) {
    download(bytes);
  } else {
    std::ranges::copy(host_copy(offset, bytes.size()), bytes.begin());
  }
}

void XlaBuffer::settle() {
  if (host_copy_changed_ || arrays_.empty()) upload(host_copy(0, parts() * part_bytes()));
  drop_host_copy();
}

const pjrt::Arrays& XlaBuffer::arrays() {
  settle();
  return arrays_;
}

void XlaBuffer::assign(pjrt::Arrays arrays, Extents extents, std::shared_ptr<pjrt::Launch> maker) {
  arrays_ = std::move(arrays);
  maker_ = std::move(maker);
  height_ = type_.height(extents);
  drop_host_copy();
}

void XlaBuffer::discard() {
  arrays_.clear();
  maker_.reset();
}

size_t XlaBuffer::part_bytes() const { return static_cast<size_t>(height_ * type_.width) * size_of(type_.dtype); }

std::span<std::byte> XlaBuffer::host_copy(size_t offset, size_t bytes) const {
  if (offset + bytes > parts() * part_bytes()) fail("xla: a transfer runs past its buffer.");
  if (host_copy_.empty()) {
    host_copy_.resize(parts() * part_bytes());
    if (!arrays_.empty()) download(host_copy_);
  }
  return std::span(host_copy_).subspan(offset, bytes);
}

void XlaBuffer::drop_host_copy() {
  host_copy_ = std::vector<std::byte>();
  host_copy_changed_ = false;
}

void XlaBuffer::upload(std::span<const std::byte> bytes) {
  const size_t size = part_bytes();
  const pjrt::Upload how =
      type_.extent == Extent::fixed && size >= kLargeBytes ? pjrt::Upload::wait : pjrt::Upload::copy;
  discard();
  for (int device = 0; device < devices_->description().count; ++device) {
    const auto part = bytes.subspan(device % parts() * size, size);
    arrays_.push_back(devices_->upload(device, {type_.dtype, height_, type_.width}, part, how));
  }
}

void XlaBuffer::download(std::span<std::byte> bytes) const {
  // One device may wait for ever in a collective with another that has failed, and only the launch hears of that.
  if (maker_) maker_->wait();
  if (arrays_.empty()) std::ranges::fill(bytes, std::byte{0});
  for (size_t part = 0; part < std::min(parts(), arrays_.size()); ++part) {
    arrays_[part]->download(bytes.subspan(part * part_bytes(), part_bytes()));
  }
}

}  // namespace tightfit::xla
