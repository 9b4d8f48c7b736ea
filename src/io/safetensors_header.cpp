#include "io/safetensors_header.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <tuple>

#include "base/error.h"
#include "base/json.h"
#include "io/file_cursor.h"

namespace tightfit {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr uint64_t kLengthBytes = sizeof(uint64_t);
constexpr size_t kMostTensors = 100'000;
constexpr uint64_t kMaxHeaderBytes = uint64_t{16} << 20U;

struct StoredType {
  std::string_view name;
  uint64_t bytes;
  std::optional<DType> float_dtype;
};

constexpr auto kStoredTypes = std::to_array<StoredType>({{"F32", 4, DType::f32},
                                                         {"F16", 2, DType::f16},
                                                         {"BF16", 2, DType::bf16},
                                                         {"F64", 8},
                                                         {"I64", 8},
                                                         {"U64", 8},
                                                         {"I32", 4},
                                                         {"U32", 4},
                                                         {"I16", 2},
                                                         {"U16", 2},
                                                         {"I8", 1},
                                                         {"U8", 1},
                                                         {"BOOL", 1}});

std::string read_header_text(const InputFile& file) {
  if (file.size() <= kLengthBytes) damaged(file, fmt::format("is cut short at {} bytes", file.size()));
  std::array<char, kLengthBytes> start{};
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  const auto length = std::bit_cast<uint64_t>(start);
  if (length > kMaxHeaderBytes) {
    damaged(file, fmt::format("is not a safetensors file: its header claims {} bytes, and the limit is {}", length,
                              kMaxHeaderBytes));
  }
  if (length > file.size() - kLengthBytes) damaged(file, "is cut short inside its header");
  std::string text(length, '\0');
  file.read_at(kLengthBytes, std::as_writable_bytes(std::span(text)));
  return text;
}

// Before the header is parsed, which takes many times its size.
void check_tensor_count(const InputFile& file, std::string_view text) {
  constexpr std::string_view kKey = "\"data_offsets\"";
  size_t tensors = 0;
  for (size_t at = text.find(kKey); at != std::string_view::npos; at = text.find(kKey, at + 1)) ++tensors;
  if (tensors > kMostTensors) damaged(file, fmt::format("has {} tensors, and the limit is {}", tensors, kMostTensors));
}

// Empty unless `list` holds only whole numbers that are not negative.
std::optional<std::vector<int64_t>> sizes_in(const Json& list) {
  const auto* items = list.get_if<Json::Array>();
  if (items == nullptr) return std::nullopt;
  std::vector<int64_t> sizes;
  for (const Json& item : *items) {
    const auto* size = item.get_if<int64_t>();
    if (size == nullptr || *size < 0) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

TensorExtent parse_extent(const InputFile& file, uint64_t data_start, const std::string& name, const Json& entry) {
  const auto* type_name = entry["dtype"].get_if<std::string>();
  const auto shape = sizes_in(entry["shape"]);
  const auto offsets = sizes_in(entry["data_offsets"]);
  if (type_name == nullptr || !shape || !offsets || offsets->size() != 2 || offsets->front() > offsets->back()) {
    damaged(file, fmt::format("tensor {:?} has no valid dtype, shape and data_offsets", name));
  }
  TensorExtent extent{.name = name,
                      .shape = *shape,
                      .stored_type = *type_name,
                      .elements = 1,
                      .begin = data_start + static_cast<uint64_t>(offsets->front()),
                      .end = data_start + static_cast<uint64_t>(offsets->back())};
  if (extent.end > file.size()) {
    damaged(file, fmt::format("is cut short: it has {} bytes, and tensor {:?} ends at byte {}", file.size(), name,
                              extent.end));
  }

  bool mismatch = false;
  for (const int64_t size : *shape) mismatch |= __builtin_mul_overflow(extent.elements, size, &extent.elements);
  // A type that is not listed is never read, so its width does not matter.
  if (const auto* type = std::ranges::find(kStoredTypes, *type_name, &StoredType::name); type != kStoredTypes.end()) {
    uint64_t bytes = 0;
    mismatch |= __builtin_mul_overflow(extent.elements, type->bytes, &bytes) || bytes != extent.end - extent.begin;
    extent.float_dtype = type->float_dtype;
  }
  if (mismatch) {
    damaged(file, fmt::format("tensor {:?} has {} bytes, which do not match its shape [{}]", name,
                              extent.end - extent.begin, fmt::join(*shape, ", ")));
  }
  return extent;
}

}  // namespace

std::vector<TensorExtent> read_safetensors_header(const InputFile& file) {
  const std::string text = read_header_text(file);
  check_tensor_count(file, text);
  const Json header = Json::parse(text, file.path().string() + ", header");
  const auto* entries = header.get_if<Json::Object>();
  if (entries == nullptr) damaged(file, "its header is not a JSON object");

  std::vector<TensorExtent> extents;
  for (const auto& [name, entry] : *entries) {
    if (name != "__metadata__") extents.push_back(parse_extent(file, kLengthBytes + text.size(), name, entry));
  }
  std::ranges::sort(extents, {}, [](const TensorExtent& extent) { return std::tie(extent.begin, extent.end); });
  for (size_t i = 1; i < extents.size(); ++i) {
    if (extents[i].begin < extents[i - 1].end) {
      damaged(file, fmt::format("tensors {:?} and {:?} overlap", extents[i - 1].name, extents[i].name));
    }
  }
  return extents;
}

}  // namespace tightfit
