#include "base/digest.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tightfit {

struct Digest::State {
  XXH3_state_t hash{};
};

Digest::Digest() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->hash); }

Digest::~Digest() = default;

void Digest::add_bytes(std::span<const std::byte> bytes) {
  if (!bytes.empty()) XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size());
}

uint64_t Digest::value() const { return XXH3_64bits_digest(&state_->hash); }

std::string Digest::hex() const { return fmt::format("{:016x}", value()); }

uint64_t digest_of_bytes(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace tightfit
