#include "io/sharded_writer.h"

#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/json.h"

namespace tightfit {
namespace {

constexpr const char* kSingleName = "model.safetensors";
constexpr const char* kIndexName = "model.safetensors.index.json";

uint64_t bytes_of(const TensorHeading& tensor, DType dtype) {
  return static_cast<uint64_t>(tensor.elements()) * size_of(dtype);
}

void check_written(const Path& path, const std::error_code& fault) {
  if (fault) fail("{}: cannot be replaced ({}).\nCheck its permissions.", path.string(), fault.message());
}

}  // namespace

ShardedWriter::ShardedWriter(const Path& folder, std::span<const TensorHeading> tensors, DType dtype,
                             uint64_t shard_bytes)
    : folder_(folder), dtype_(dtype), shards_(1) {
  uint64_t filled = 0;
  for (const TensorHeading& tensor : tensors) {
    const uint64_t bytes = bytes_of(tensor, dtype);
    if (filled > 0 && bytes > 0 && filled + bytes > shard_bytes) {
      shards_.emplace_back();
      filled = 0;
    }
    shards_.back().push_back(tensor);
    filled += bytes;
  }
  open_shard();
}

ShardedWriter::~ShardedWriter() {
  std::error_code ignored;
  for (size_t shard = 0; shard <= shard_; ++shard) std::filesystem::remove(waiting_path(shard), ignored);
}

void ShardedWriter::append(std::span<const float> values) {
  while (shard_ + 1 < shards_.size() && std::cmp_greater(values.size(), writer_->elements_left())) {
    const auto room = static_cast<size_t>(writer_->elements_left());
    writer_->append(values.first(room));
    values = values.subspan(room);
    writer_->commit();
    ++shard_;
    open_shard();
  }
  writer_->append(values);
}

void ShardedWriter::commit() {
  if (shard_ + 1 < shards_.size()) fail("safetensors: {} was never written.", shard_name(shard_ + 1));
  writer_->commit();
  // Without its index, a folder that is half replaced is refused and not misread.
  std::error_code fault;
  std::filesystem::remove(folder_ / kIndexName, fault);
  check_written(folder_ / kIndexName, fault);
  for (size_t shard = 0; shard < shards_.size(); ++shard) {
    std::filesystem::rename(waiting_path(shard), folder_ / shard_name(shard), fault);
    check_written(folder_ / shard_name(shard), fault);
  }
  if (shards_.size() == 1) return;
  write_index();
  // Readers would prefer it to the shards.
  std::filesystem::remove(folder_ / kSingleName, fault);
  check_written(folder_ / kSingleName, fault);
}

std::string ShardedWriter::shard_name(size_t shard) const {
  return shards_.size() == 1 ? kSingleName : fmt::format("model-{:05}-of-{:05}.safetensors", shard + 1, shards_.size());
}

Path ShardedWriter::waiting_path(size_t shard) const { return folder_ / (shard_name(shard) + ".waiting"); }

void ShardedWriter::open_shard() {
  writer_ = std::make_unique<SafetensorsWriter>(waiting_path(shard_), shards_[shard_], dtype_);
}

void ShardedWriter::write_index() const {
  uint64_t total = 0;
  Json::Object shard_of;
  for (size_t shard = 0; shard < shards_.size(); ++shard) {
    for (const TensorHeading& tensor : shards_[shard]) {
      total += bytes_of(tensor, dtype_);
      shard_of.emplace_back(tensor.name, shard_name(shard));
    }
  }
  const Json index(
      Json::Object{{"metadata", Json::Object{{"total_size", total}}}, {"weight_map", std::move(shard_of)}});
  write_file(folder_ / kIndexName, index.dump(2) + "\n");
}

}  // namespace tightfit
