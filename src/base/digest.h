#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tightfit {

// XXH3 of a stream of bytes. It tells accidents apart, and is no defence against forgery.
class Digest {
 public:
  Digest();
  Digest(const Digest&) = delete;
  Digest& operator=(const Digest&) = delete;
  ~Digest();

  void add_bytes(std::span<const std::byte> bytes);
  // These add the length too, so that no two lists of lists give the same stream.
  template <class T>
  void add(std::span<const T> values) {
    add_number(values.size());
    add_bytes(std::as_bytes(values));
  }
  void add(std::string_view text) { add(std::span(text.data(), text.size())); }
  void add_number(uint64_t number) { add_bytes(std::as_bytes(std::span(&number, 1))); }

  uint64_t value() const;
  std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The same digest of one short run of bytes.
uint64_t digest_of_bytes(std::span<const std::byte> bytes, uint64_t seed = 0);

}  // namespace tightfit
