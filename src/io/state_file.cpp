#include "io/state_file.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"

namespace tightfit {
namespace {

constexpr std::array kMagic = {'T', 'F', 'S', 'T', 'A', 'T', 'E', '\n'};
constexpr uint64_t kFormat = 1;
constexpr size_t kBlockBytes = size_t{1} << 18U;

struct Start {
  std::array<char, kMagic.size()> magic = kMagic;
  uint64_t format = kFormat;
  uint64_t header_bytes = 0;
};

[[noreturn]] void report_damage(const Path& path, std::string_view how) {
  throw DamagedFile(fmt::format("{} is damaged: {}.", path.string(), how));
}

}  // namespace

StateWriter::StateWriter(const Path& path, const Json& header) : file_(path) {
  const std::string text = header.dump();
  const Start start{.header_bytes = text.size()};
  append(std::as_bytes(std::span(&start, 1)));
  append(std::as_bytes(std::span(text)));
}

void StateWriter::append(std::span<const std::byte> bytes) {
  digest_.add_bytes(bytes);
  file_.write(bytes);
}

void StateWriter::commit() {
  const uint64_t digest = digest_.value();
  file_.write(std::as_bytes(std::span(&digest, 1)));
  file_.commit();
}

StateReader::StateReader(const Path& path) : file_(path), header_(read_header()) {}

void StateReader::read(std::span<std::byte> out) {
  skip(out.size());
  file_.read_at(position_ - out.size(), out);
}

std::vector<float> StateReader::read_floats(uint64_t count) {
  std::vector<float> values(std::min(count, file_.size()));
  read(std::as_writable_bytes(std::span(values)));
  return values;
}

void StateReader::skip(uint64_t bytes) {
  if (bytes > file_.size() - sizeof(uint64_t) - position_) report_damage(path(), "it holds less than it declares");
  position_ += bytes;
}

void StateReader::check_digest() const {
  if (file_.size() < sizeof(Start) + sizeof(uint64_t)) report_damage(path(), "it is cut short");
  const uint64_t end = file_.size() - sizeof(uint64_t);
  Digest digest;
  std::vector<std::byte> block;
  for (uint64_t offset = 0; offset < end; offset += block.size()) {
    block.resize(std::min<uint64_t>(kBlockBytes, end - offset));
    file_.read_at(offset, block);
    digest.add_bytes(block);
  }
  uint64_t recorded = 0;
  file_.read_at(end, std::as_writable_bytes(std::span(&recorded, 1)));
  if (recorded != digest.value()) report_damage(path(), "its checksum does not match");
}

// The digest comes first, so that a damaged format number is not taken for a later one.
JsonFields StateReader::read_header() {
  check_digest();
  Start start;
  read(std::as_writable_bytes(std::span(&start, 1)));
  if (start.magic != kMagic || start.header_bytes > file_.size())
    report_damage(path(), "it does not start as it should");
  if (start.format != kFormat)
    refuse("{}: was written by a later version of tightfit.\nUpgrade tightfit.", path().string());
  std::string text(start.header_bytes, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return {Json::parse(text, path().string()), path().string()};
}

}  // namespace tightfit
