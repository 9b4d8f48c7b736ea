#include "base/protobuf.h"

#include <algorithm>

namespace tightfit::protobuf {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// Returns the size of the value that follows, having passed over any stated length.
uint64_t take_size(uint64_t wire_type, std::string_view& bytes) {
  if (wire_type == kBytes) return take_varint(bytes);
  if (wire_type != kVarint) return wire_type == kFixed64 ? 8 : wire_type == kFixed32 ? 4 : UINT64_MAX;
  std::string_view rest = bytes;
  take_varint(rest);
  return bytes.size() - rest.size();
}

}  // namespace

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string number_field(uint64_t field, uint64_t value) { return varint((field << 3U) | kVarint) + varint(value); }

std::string bytes_field(uint64_t field, std::string_view bytes) {
  return varint((field << 3U) | kBytes) + varint(bytes.size()).append(bytes);
}

Message::Message(std::string_view bytes) {
  while (!bytes.empty()) {
    const uint64_t key = take_varint(bytes);
    const uint64_t size = take_size(key & 7U, bytes);
    if (size > bytes.size()) return;
    fields_.push_back({key >> 3U, bytes.substr(0, size)});
    bytes.remove_prefix(size);
  }
}

uint64_t Message::number(uint64_t field) const {
  std::string_view bytes = text(field);
  return take_varint(bytes);
}

std::string_view Message::text(uint64_t field) const {
  const auto found = std::ranges::find(fields_, field, &Field::number);
  return found == fields_.end() ? std::string_view() : found->bytes;
}

std::vector<uint64_t> Message::numbers(uint64_t field) const {
  std::vector<uint64_t> values;
  for (auto [number, bytes] : fields_) {
    while (number == field && !bytes.empty()) values.push_back(take_varint(bytes));
  }
  return values;
}

std::vector<Message> Message::messages(uint64_t field) const {
  std::vector<Message> nested;
  for (const auto& [number, bytes] : fields_) {
    if (number == field) nested.emplace_back(bytes);
  }
  return nested;
}

}  // namespace tightfit::protobuf
