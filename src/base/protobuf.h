// The wire format of protocol buffers, for the few fields that we exchange with XLA and TensorBoard.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit::protobuf {

std::string varint(uint64_t value);
std::string number_field(uint64_t field, uint64_t value);
// For a string, a nested message or packed numbers.
std::string bytes_field(uint64_t field, std::string_view bytes);

// A view of an encoded message. One that is malformed seems to end at the fault.
class Message {
 public:
  explicit Message(std::string_view bytes);

  // A field that is absent gives 0 or "", as it does in protocol buffers.
  uint64_t number(uint64_t field) const;
  std::string_view text(uint64_t field) const;
  // They may be packed or not.
  std::vector<uint64_t> numbers(uint64_t field) const;
  std::vector<Message> messages(uint64_t field) const;

 private:
  struct Field {
    uint64_t number;
    std::string_view bytes;
  };

  std::vector<Field> fields_;
};

}  // namespace tightfit::protobuf
