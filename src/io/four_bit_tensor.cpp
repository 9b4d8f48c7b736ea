#include "io/four_bit_tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <utility>
#include "base/error.h"
#include "base/json.h"
#include "base/wording.h"

namespace tightfit {
namespace {

constexpr std::string_view kRecordMark = ".quant_state.bitsandbytes__";
constexpr uint64_t kLongestRecord = 4096;
constexpr int64_t kLongestSide = int64_t{1} << 24U;

// Checks one matrix's record and tensors, and names them in its refusals.
class RecordChecks {
 public:
  RecordChecks(TensorInFile record, const FourBitTensor::Finder& find)
      : record_(record), find_(&find), name_(four_bit_matrix_of(record.extent->name).value()), fields_(read_fields()) {}

  const JsonFields& fields() const { return fields_; }

  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    refuse("{}: the 4-bit tensor {} {}.\nDownload or save the model again.", record_.file->path().string(),
           in_quotes(name_), fault);
  }

  std::vector<int64_t> shape() const {
    std::vector<int64_t> sides;
    for (const Json& side : fields_.list("shape"))
      sides.push_back(side.get_if<int64_t>() != nullptr ? *side.get_if<int64_t>() : 0);
    const auto is_sound = [](int64_t side) { return side > 0 && side <= kLongestSide; };
    require(sides.size() == 2 && std::ranges::all_of(sides, is_sound), "does not have the shape of a matrix");
    return sides;
  }

  int64_t block(std::string_view key) const {
    const int64_t size = fields_.integer(key, 0);
    require(size >= 32 && size <= 4096 && std::has_single_bit(static_cast<uint64_t>(size)),
            fmt::format("has the {} {}, which bitsandbytes never writes", key, size));
    return size;
  }

  DType dtype() const {
    const std::string name = fields_.text("dtype", "");
    require(name == "float32" || name == "bfloat16" || name == "float16", "has the unknown dtype " + in_quotes(name));
    return name == "float32" ? DType::f32 : name == "bfloat16" ? DType::bf16 : DType::f16;
  }

  Levels levels() const {
    const std::string type = fields_.text("quant_type", "");
    require(type == "nf4" || type == "fp4", "has the unknown quant_type " + in_quotes(type));
    require(record_.extent->name.ends_with(type), fmt::format("has a record of {} under another type's name", type));
    const Levels levels = type == "nf4" ? Levels::nf4 : Levels::fp4;
    // A model may have been cast to 16 bits with this table in it. bitsandbytes never reads it.
    const auto is_near = [](float stored, float own) { return std::abs(stored - own) < 0.005F; };
    require(std::ranges::equal(table(".quant_map", 16), values_of(levels), is_near),
            fmt::format("has a quant_map that is not that of {}", type));
    return levels;
  }

  // For sharding, codes may be stored as a wider type, and are then padded to a whole element of it.
  TensorInFile bytes(std::string_view ending, int64_t count) const {
    const TensorInFile tensor = part(ending);
    const TensorExtent& extent = *tensor.extent;
    const auto stored = static_cast<int64_t>(extent.end - extent.begin);
    const int64_t unit = extent.float_dtype && ending.empty() ? static_cast<int64_t>(size_of(*extent.float_dtype)) : 1;
    require(stored == round_up(count, unit) && stored == static_cast<int64_t>(extent.elements) * unit &&
                extent.strides.empty() && (unit == 1 || !extent.big_endian),
            fmt::format("should have {} bytes in {}, and has {} of {}", count, in_quotes(extent.name), extent.elements,
                        printable(extent.stored_type)));
    return tensor;
  }

  TensorInFile floats(std::string_view ending, int64_t count) const {
    const TensorInFile tensor = part(ending);
    const TensorExtent& extent = *tensor.extent;
    require(extent.float_dtype && std::cmp_equal(extent.elements, count),
            fmt::format("should have {} floats in {}, and has {} of {}", count, in_quotes(extent.name), extent.elements,
                        printable(extent.stored_type)));
    return tensor;
  }

  std::vector<float> table(std::string_view ending, int64_t count) const {
    const TensorInFile tensor = floats(ending, count);
    std::vector<float> values(count);
    read_elements(*tensor.file, *tensor.extent, 0, values);
    return values;
  }

 private:
  // The record is JSON text in a tensor of bytes.
  JsonFields read_fields() const {
    const TensorExtent& extent = *record_.extent;
    require(extent.elements == extent.end - extent.begin && extent.elements <= kLongestRecord,
            "has a record that is not a short text");
    std::string text(extent.elements, '\0');
    record_.file->read_at(extent.begin, std::as_writable_bytes(std::span(text)));
    const std::string place =
        fmt::format("{}, the record of the 4-bit tensor {}", record_.file->path().string(), in_quotes(name_));
    return {Json::parse(text, place), place};
  }

  TensorInFile part(std::string_view ending) const {
    const std::string name = name_ + std::string(ending);
    const std::optional<TensorInFile> tensor = (*find_)(name);
    require(tensor.has_value(), "lacks its part " + in_quotes(name));
    return *tensor;
  }

  TensorInFile record_;
  const FourBitTensor::Finder* find_;
  std::string name_;
  JsonFields fields_;
};

std::vector<uint8_t> read_stored_bytes(TensorInFile tensor, int64_t first, int64_t count) {
  std::vector<uint8_t> bytes(count);
  tensor.file->read_at(tensor.extent->begin + first, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace

std::optional<std::string> four_bit_matrix_of(std::string_view name) {
  const size_t mark = name.rfind(kRecordMark);
  return mark == std::string_view::npos ? std::nullopt : std::optional<std::string>(name.substr(0, mark));
}

FourBitTensor::FourBitTensor(TensorInFile record, const Finder& find) {
  const RecordChecks checks(record, find);
  shape_ = checks.shape();
  levels_ = checks.levels();
  dtype_ = checks.dtype();
  block_ = checks.block("blocksize");
  codes_ = checks.bytes("", divide_up(elements(), 2));
  const int64_t count = divide_up(elements(), block_);
  if (!checks.fields().has("nested_blocksize")) {
    scales_ = checks.floats(".absmax", count);
    return;
  }
  scales_ = checks.bytes(".absmax", count);
  const int64_t nested_block = checks.block("nested_blocksize");
  checks.require(checks.fields().has("nested_offset") && checks.fields().text("nested_dtype", "") == "float32",
                 "has nested scales without an offset in float32");
  nested_ = {nested_block, static_cast<float>(checks.fields().number("nested_offset", 0)),
             checks.table(".nested_quant_map", 256), checks.floats(".nested_absmax", divide_up(count, nested_block))};
}

void FourBitTensor::read_scales(int64_t first_block, std::span<float> out) const {
  if (!nested_) return read_elements(*scales_.file, *scales_.extent, first_block, out);
  const std::vector<uint8_t> codes = read_stored_bytes(scales_, first_block, std::ssize(out));
  const int64_t first_outer = first_block / nested_->block;
  std::vector<float> outer(divide_up(first_block + std::ssize(out), nested_->block) - first_outer);
  read_elements(*nested_->scales.file, *nested_->scales.extent, first_outer, outer);
  for (int64_t i = 0; i < std::ssize(out); ++i)
    out[i] = nested_->levels[codes[i]] * outer[(first_block + i) / nested_->block - first_outer] + nested_->offset;
}

CodedBlocks FourBitTensor::blocks(int64_t first, int64_t end) const {
  CodedBlocks coded{.first = first / block_ * block_, .block = block_};
  const int64_t count = std::min(round_up(end, block_), elements()) - coded.first;
  const std::vector<uint8_t> pairs = read_stored_bytes(codes_, coded.first / 2, divide_up(count, 2));
  coded.codes.resize(2 * pairs.size());
  // The first of a pair has the high bits.
  for (size_t i = 0; i < pairs.size(); ++i) {
    coded.codes[2 * i] = pairs[i] >> 4U;
    coded.codes[2 * i + 1] = pairs[i] & 15U;
  }
  coded.scales.resize(divide_up(count, block_));
  read_scales(coded.first / block_, coded.scales);
  return coded;
}

void FourBitTensor::read(int64_t first, std::span<float> out) const {
  if (!out.empty()) blocks(first, first + std::ssize(out)).widen(levels_, dtype_, first, out);
}

}  // namespace tightfit
