#include "data/files/npy_array.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/dtype.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

constexpr size_t kArrayBlockBytes = size_t{1} << 17U;
constexpr uint64_t kLongestHeader = uint64_t{1} << 20U;
constexpr size_t kWidestRow = size_t{1} << 20U;
constexpr std::array<std::string_view, 12> kTypes = {"b1", "i1", "i2", "i4", "i8", "u1",
                                                     "u2", "u4", "u8", "f2", "f4", "f8"};

uint64_t bits_of(std::span<const std::byte> bytes, bool big_endian) {
  uint64_t bits = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bits = bits << 8U | std::to_integer<uint64_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return bits;
}

[[noreturn]] void refuse_header(std::string_view name) {
  refuse("{}: its .npy header is damaged.\nWrite it again with numpy.save.", name);
}

// The header is a Python dict, and this returns the text that follows one of its keys.
std::string_view after_key(std::string_view header, std::string_view key, std::string_view name) {
  const size_t start = std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
  const size_t colon = header.find(':', start);
  if (colon == std::string_view::npos) refuse_header(name);
  return trimmed(header.substr(colon + 1));
}

// Opening a named pipe would wait for its writer.
Path seekable(Path path) {
  if (std::error_code ignored; is_other(status(path, ignored))) {
    refuse("{}: a .npy array cannot come through a pipe.\nGive it as a file.", path.string());
  }
  return path;
}

}  // namespace

NpyArray::NpyArray(const Path& path) : file_(seekable(path)) {
  const std::string header = read_header();
  parse_type(header);
  parse_shape(header);
  check_size();
}

std::string NpyArray::shape() const {
  return fmt::format("({}{})", fmt::join(shape_, ", "), dimensions() == 1 ? "," : "");
}

std::string NpyArray::read_header() {
  const auto text_at = [&](uint64_t offset, uint64_t length) {
    std::string text(length, '\0');
    file_.read_at(offset, std::as_writable_bytes(std::span(text)));
    return text;
  };
  if (file_.size() == 0) refuse("{}: the file is empty.\nCheck the step that wrote it.", name());
  if (text_at(0, std::min<uint64_t>(file_.size(), kNpyMagic.size())) != kNpyMagic) {
    refuse("{}: is not a .npy file.\nWrite the array with numpy.save.", name());
  }
  const int version = static_cast<unsigned char>(text_at(kNpyMagic.size(), 2).front());
  if (version < 1 || version > 3) {
    refuse("{}: is in version {} of the .npy format, and 1 to 3 are known.\nWrite it again with numpy.save.", name(),
           version);
  }
  const std::string length_field = text_at(kNpyMagic.size() + 2, version == 1 ? 2 : 4);
  const uint64_t start = kNpyMagic.size() + 2 + length_field.size();
  const uint64_t length = bits_of(std::as_bytes(std::span(length_field)), false);
  if (length > kLongestHeader) refuse_header(name());
  data_start_ = start + length;
  return text_at(start, length);
}

void NpyArray::parse_type(std::string_view header) {
  const std::string_view value = after_key(header, "descr", name());
  if (value.starts_with('['))
    refuse("{}: holds records with named fields.\nSave each field as an array of its own.", name());
  if (value.size() < 2 || (value.front() != '\'' && value.front() != '"')) refuse_header(name());
  const std::string_view descr = value.substr(1, value.find(value.front(), 1) - 1);
  const std::string_view type = descr.substr(std::min(descr.size(), descr.find_first_not_of("<>|=")));
  if (type.starts_with('O')) {
    refuse(
        "{}: holds pickled Python objects, which can run code and so are never read.\n"
        "Pad the rows to one length and save np.array(rows, dtype=np.int32), or write them as lists in a CSV column.",
        name());
  }
  if (std::ranges::count(kTypes, type) == 0) {
    refuse("{}: holds values of type {}, not integers, floats or bools.\n{}", name(), in_quotes(descr),
           type.starts_with('U') || type.starts_with('S') ? "Number the classes, or put texts and names in a CSV table."
                                                          : "Convert it with .astype() before saving it.");
  }
  kind_ = type[0];
  item_bytes_ = static_cast<size_t>(type[1] - '0');
  big_endian_ = descr.starts_with('>');
}

void NpyArray::parse_shape(std::string_view header) {
  const std::string_view order = after_key(header, "fortran_order", name());
  by_column_ = order.starts_with("True");
  std::string_view text = after_key(header, "shape", name());
  const size_t end = text.find(')');
  if ((!by_column_ && !order.starts_with("False")) || !text.starts_with('(') || end == std::string_view::npos) {
    refuse_header(name());
  }
  for (text = trimmed(text.substr(1, end - 1)); !text.empty();) {
    int64_t& extent = shape_.emplace_back();
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), extent);
    if (error != std::errc{} || extent < 0) refuse_header(name());
    text.remove_prefix(static_cast<size_t>(stop - std::to_address(text.begin())));
    // Python 2 ended long integers with an L.
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("L, ")));
  }
  if (shape_.empty() || dimensions() > 3 || (dimensions() == 3 && shape_[1] != 1) || width() > kWidestRow) {
    refuse("{}: has the shape {}.\nSave an array with one row for each example.", name(), shape());
  }
  if (rows() == 0 || width() == 0)
    refuse("{}: is empty, with the shape {}.\nCheck the step that wrote it.", name(), shape());
}

void NpyArray::check_size() const {
  const uint64_t row_bytes = width() * item_bytes_;
  const uint64_t bytes = file_.size() - data_start_;
  if (bytes / row_bytes < static_cast<uint64_t>(rows())) {
    refuse("{}: the file is cut short, with room for {} of its {}.\nSave or copy it again.", name(),
           with_commas(static_cast<int64_t>(bytes / row_bytes)), counted(rows(), "row"));
  }
  if (const uint64_t extra = bytes - static_cast<uint64_t>(rows()) * row_bytes; extra > 0) {
    refuse("{}: has {} after its array of shape {}.\nJoin the rows into one array, and save that.", name(),
           counted(static_cast<int64_t>(extra), "byte"), shape());
  }
}

std::span<const double> NpyArray::row(int64_t index) {
  if (index < block_start_ || index >= block_start_ + block_rows_) load_block(index);
  const auto within = static_cast<size_t>(index - block_start_);
  row_.resize(width());
  for (size_t column = 0; column < row_.size(); ++column) {
    row_[column] =
        value_at(by_column_ ? column * static_cast<size_t>(block_rows_) + within : within * width() + column);
  }
  return row_;
}

void NpyArray::load_block(int64_t first_row) {
  const size_t row_bytes = width() * item_bytes_;
  block_start_ = first_row;
  block_rows_ = std::clamp<int64_t>(static_cast<int64_t>(kArrayBlockBytes / row_bytes), 1, rows() - first_row);
  block_.resize(static_cast<size_t>(block_rows_) * row_bytes);
  const auto first = static_cast<uint64_t>(first_row);
  if (!by_column_) {
    file_.read_at(data_start_ + first * row_bytes, block_);
    return;
  }
  const size_t strip = block_.size() / width();
  for (size_t column = 0; column < width(); ++column) {
    file_.read_at(data_start_ + (column * static_cast<uint64_t>(rows()) + first) * item_bytes_,
                  std::span(block_).subspan(column * strip, strip));
  }
}

double NpyArray::value_at(size_t item) const {
  const uint64_t bits = bits_of(std::span(block_).subspan(item * item_bytes_, item_bytes_), big_endian_);
  if (kind_ == 'b') return bits == 0 ? 0 : 1;
  if (kind_ == 'u') return static_cast<double>(bits);
  if (kind_ == 'i') {
    const uint64_t sign = uint64_t{1} << (8 * item_bytes_ - 1);
    return static_cast<double>(static_cast<int64_t>((bits ^ sign) - sign));
  }
  if (item_bytes_ == 2) return f16_to_float(static_cast<uint16_t>(bits));
  return item_bytes_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace tightfit
