#include "report/event_file.h"

#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/protobuf.h"
#include "base/sizes.h"

namespace tightfit {
namespace {

constexpr std::string_view kNameStart = "events.out.tfevents.";
constexpr std::string_view kNameEnd = ".tightfit";

// The fields of TensorFlow's protocol buffers Event, Summary and Summary.Value.
constexpr int kStep = 2, kFileVersion = 3, kSummary = 5, kValue = 1, kTag = 1;
// The keys of the two that have a fixed width: number << 3 | wire type.
constexpr char kWallTime = 0x09;
constexpr char kSimpleValue = 0x15;

template <class Number>
std::string bytes_of(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// CRC-32C, rotated and offset as TFRecord files have it.
uint32_t masked_checksum(std::string_view bytes) {
  uint32_t sum = ~0U;
  for (const char byte : bytes) {
    sum ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1U) ^ ((sum & 1U) * 0x82f63b78U);
  }
  return std::rotr(~sum, 15) + 0xa282ead8U;
}

// Nothing for what is not finite, which the log does not keep either.
std::string scalar(std::string_view tag, double value) {
  if (std::isnan(value) || std::abs(value) > std::numeric_limits<float>::max()) return "";
  return protobuf::bytes_field(kValue,
                               protobuf::bytes_field(kTag, tag) + kSimpleValue + bytes_of(static_cast<float>(value)));
}

std::string scalars_of(const JsonFields& line) {
  const auto* named = line.json()["metrics"].get_if<Json::Object>();
  std::string scalars;
  if (named != nullptr) {
    const JsonFields metrics = line.object("metrics");
    for (const auto& [name, value] : *named) scalars += scalar("valid/" + name, metrics.number(name, NAN));
    return scalars;
  }
  for (const char* name : {"loss", "lr", "grad_norm", "loss_scale"}) {
    scalars += scalar(std::string("train/") + name, line.number(name, NAN));
  }
  return scalars + scalar("memory/host_mib", line.number("host_bytes", NAN) / kMebibyte);
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

Path EventFile::new_path_in(const Path& folder) {
  return folder / fmt::format("{}{:.3f}{}", kNameStart, seconds_since_1970(), kNameEnd);
}

EventFile::EventFile(Path path) : path_(std::move(path)), file_(path_, std::ios::binary) {
  add_record(kWallTime + bytes_of(seconds_since_1970()) + protobuf::bytes_field(kFileVersion, "brain.Event:2"));
}

void EventFile::add(const JsonFields& line) {
  add_record(kWallTime + bytes_of(line.number("time", 0)) + protobuf::number_field(kStep, line.integer("step", 0)) +
             protobuf::bytes_field(kSummary, scalars_of(line)));
}

void EventFile::flush() {
  if (!file_.flush()) fail("{}: cannot be written.", path_.string());
}

void EventFile::add_record(std::string_view event) {
  const std::string length = bytes_of<uint64_t>(event.size());
  file_ << length << bytes_of(masked_checksum(length)) << event << bytes_of(masked_checksum(event));
}

}  // namespace tightfit
