// Writes JSON Lines and Parquet. A column's type is known only after its last cell, so the rows wait in a scratch file.
#include <charconv>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/scratch_file.h"
#include "data/files/packed_file.h"
#include "outputs/output_format.h"
#include "outputs/parquet_process.h"

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;
// Many readers of JSON keep every number as a double.
constexpr int64_t kLargestExactInteger = int64_t{1} << 53U;

// The text must print back unchanged, so that 007 and 1.10 stay text.
bool prints_as_integer(std::string_view text) {
  int64_t value = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  return value > -kLargestExactInteger && value < kLargestExactInteger && std::to_string(value) == text;
}

struct Column {
  std::string name;
  bool has_numbers = false;
  bool has_other_text = false;  // text that is not an integer

  std::string_view type() const { return has_other_text ? "string" : has_numbers ? "float32" : "int64"; }

  std::string json_of(const std::string& cell) const {
    if (has_other_text) return Json(cell).dump();
    if (!has_numbers) return cell;
    if (cell.ends_with("nan") || cell.ends_with("inf")) return "null";
    return cell.find_first_of(".e") == std::string::npos ? cell + ".0" : cell;
  }
};

class TypedRows : public OutputFormat {
 public:
  void add(std::string_view text, Cell kind) final {
    if (!has_header_) {
      columns_.push_back({std::string(text)});
      return;
    }
    Column& column = columns_.at(place_++);
    column.has_numbers |= kind == Cell::number;
    column.has_other_text |= kind != Cell::number && !prints_as_integer(text);
    typed_bytes_ += kind == Cell::number ? sizeof(float) : sizeof(int64_t) + text.size();
    const auto size = static_cast<uint32_t>(text.size());
    block_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(text);
  }

  void declare(Cell kind) final {
    (kind == Cell::number ? columns_.back().has_numbers : columns_.back().has_other_text) = true;
  }

  void end_row() final {
    has_header_ = true;
    place_ = 0;
    if (block_.size() >= kBlockBytes) store_block();
  }

 protected:
  const std::vector<Column>& columns() const { return columns_; }
  // Returns a bound on the size of the cells, each in its column's type.
  uint64_t typed_bytes() const { return typed_bytes_; }

  // Gives each row as a line of JSON.
  void write_lines(const std::function<void(std::string_view)>& write) {
    store_block();
    std::vector<std::string> keys;
    keys.reserve(columns_.size());
    for (const Column& column : columns_) keys.push_back((keys.empty() ? "{" : ", ") + Json(column.name).dump() + ": ");
    uint64_t offset = 0;
    std::string line;
    for (const size_t bytes : block_sizes_) {
      block_.resize(bytes);
      waiting_.read_at(offset, std::as_writable_bytes(std::span(block_)));
      offset += bytes;
      for (size_t at = 0; at < bytes; line.clear()) {
        for (size_t i = 0; i < columns_.size(); ++i) line.append(keys[i]).append(columns_[i].json_of(next_cell(at)));
        write(line.append("}\n"));
      }
    }
  }

 private:
  void store_block() {
    waiting_.append(std::as_bytes(std::span(block_)));
    block_sizes_.push_back(block_.size());
    block_.clear();
  }

  std::string next_cell(size_t& at) const {
    uint32_t size = 0;
    block_.copy(reinterpret_cast<char*>(&size), sizeof(size), at);
    at += sizeof(size) + size;
    return block_.substr(at - size, size);
  }

  std::vector<Column> columns_;
  bool has_header_ = false;
  size_t place_ = 0;
  uint64_t typed_bytes_ = 0;
  std::string block_;  // whole rows, as each cell's length and bytes
  std::vector<size_t> block_sizes_;
  ScratchFile waiting_;
};

class JsonLinesFormat final : public TypedRows {
 public:
  explicit JsonLinesFormat(const Path& path) : file_(path) {}

  void commit(Observer& /*observer*/) override {
    write_lines([&](std::string_view line) { file_.write(line); });
    file_.commit();
  }

 private:
  PackedFile file_;
};

class ParquetFormat final : public TypedRows {
 public:
  explicit ParquetFormat(const Path& path) : path_(path), file_(path) {}

  void commit(Observer& /*observer*/) override {
    Json::Object types;
    types.reserve(columns().size());
    for (const Column& column : columns()) types.emplace_back(column.name, column.type());
    ParquetProcess::check_room(path_, columns().size(), typed_bytes());
    ParquetProcess process(path_, file_.descriptor());
    process.write(Json(std::move(types)).dump() + '\n');
    write_lines([&](std::string_view line) { process.write(line); });
    process.finish();
    file_.commit();
  }

 private:
  Path path_;
  AtomicFile file_;
};

}  // namespace

std::unique_ptr<OutputFormat> json_lines_format(const Path& path) { return std::make_unique<JsonLinesFormat>(path); }

std::unique_ptr<OutputFormat> parquet_format(const Path& path) { return std::make_unique<ParquetFormat>(path); }

}  // namespace tightfit
