#include "io/weight_files.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "io/safetensors_header.h"

namespace tightfit {
namespace {

// Half-width values pass through a buffer of this size on the stack.
constexpr size_t kStagingBytes = size_t{32} << 10U;

bool is_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

// Judged by the name and not by where links lead, because the Hub's cache links out of the folder.
bool stays_in_folder(const std::string& name) {
  const Path path(name);
  return !name.empty() && name.find('\0') == std::string::npos && path.is_relative() &&
         std::ranges::none_of(path, [](const Path& part) { return part == ".."; });
}

[[noreturn]] void refuse_folder(const Path& folder) {
  if (!is_present(folder)) refuse("{}: there is no such folder.\nCheck the path.", folder.string());
  if (is_present(folder / "pytorch_model.bin") || is_present(folder / "pytorch_model.bin.index.json")) {
    refuse(
        "{}: has its weights only as pytorch_model.bin, and tightfit reads safetensors.\n"
        "Load the model in Transformers and call save_pretrained(), which writes model.safetensors.",
        folder.string());
  }
  refuse(
      "{}: has no weights (model.safetensors or model.safetensors.index.json).\n"
      "Name a folder that has them, or pass --random-init to train from scratch.",
      folder.string());
}

}  // namespace

struct WeightFiles::Index {
  struct Entry {
    StoredTensor tensor;
    TensorExtent extent;
    const InputFile* file;
  };

  std::deque<InputFile> files;
  std::map<std::string, Entry, std::less<>> entries;

  void add_file(const Path& path) {
    const InputFile& file = files.emplace_back(path);
    for (const TensorExtent& extent : read_safetensors_header(file)) {
      const auto [place, added] =
          entries.try_emplace(extent.name, Entry{{extent.name, extent.shape, path}, extent, &file});
      if (!added) {
        refuse("{}: tensor {:?} is stored twice, here and in {}.\nDownload or save the model again.", path.string(),
               extent.name, place->second.tensor.file.string());
      }
    }
  }

  void add_shards(const Path& listing) {
    const Json root = Json::load(listing);
    const auto* shard_of = root["weight_map"].get_if<Json::Object>();
    if (shard_of == nullptr) refuse("{}: has no \"weight_map\".\nDownload or save the model again.", listing.string());

    std::set<std::string> opened;
    for (const auto& [name, value] : *shard_of) {
      const auto* shard = value.get_if<std::string>();
      if (shard == nullptr || !stays_in_folder(*shard)) {
        refuse("{}: the shard of {:?} is {:.200}, which is not a file inside the model's folder.\nCorrect the file.",
               listing.string(), name, value.dump());
      }
      const Path path = listing.parent_path() / *shard;
      if (opened.insert(*shard).second) {
        if (!is_present(path)) {
          refuse("{}: this shard is missing, and {} lists it.\nDownload or copy it again.", path.string(),
                 listing.filename().string());
        }
        add_file(path);
      }
      if (!entries.contains(name)) {
        refuse("{}: lacks tensor {:?}, which {} places there.\nDownload or save the model again.", path.string(), name,
               listing.filename().string());
      }
    }
  }
};

WeightFiles::WeightFiles(const Path& folder) {
  auto index = std::make_unique<Index>();
  // Transformers too prefers the single file when a folder has both.
  if (const Path single = folder / "model.safetensors"; is_present(single)) {
    index->add_file(single);
  } else if (const Path listing = folder / "model.safetensors.index.json"; is_present(listing)) {
    index->add_shards(listing);
  } else {
    refuse_folder(folder);
  }
  index_ = std::move(index);
}

WeightFiles::WeightFiles(std::unique_ptr<const Index> index) : index_(std::move(index)) {}

std::unique_ptr<WeightFiles> WeightFiles::of_file(const Path& file) {
  auto index = std::make_unique<Index>();
  index->add_file(file);
  return std::unique_ptr<WeightFiles>(new WeightFiles(std::move(index)));
}

WeightFiles::~WeightFiles() = default;

std::vector<std::string> WeightFiles::names() const {
  std::vector<std::string> names;
  names.reserve(index_->entries.size());
  for (const auto& [name, entry] : index_->entries) names.push_back(name);
  return names;
}

const StoredTensor* WeightFiles::find(std::string_view name) const {
  const auto place = index_->entries.find(name);
  return place == index_->entries.end() ? nullptr : &place->second.tensor;
}

void WeightFiles::read(const StoredTensor& tensor, int64_t first, std::span<float> out) const {
  const auto place = index_->entries.find(tensor.name);
  if (place == index_->entries.end()) fail("{:?} is not a tensor of these files.", tensor.name);
  const TensorExtent& extent = place->second.extent;
  const InputFile& file = *place->second.file;
  if (!extent.float_dtype) {
    refuse("{}: tensor {:?} has the type {:?}.\nSave the model in F32, F16 or BF16, without quantisation.",
           file.path().string(), tensor.name, extent.stored_type);
  }
  if (first < 0 || static_cast<uint64_t>(first) + out.size() > extent.elements) {
    fail("{:?} has {} elements, and {} were asked for from {}.", tensor.name, extent.elements, out.size(), first);
  }

  const DType dtype = *extent.float_dtype;
  uint64_t offset = extent.begin + static_cast<uint64_t>(first) * size_of(dtype);
  if (dtype == DType::f32) {
    file.read_at(offset, std::as_writable_bytes(out));
    return;
  }
  std::array<std::byte, kStagingBytes> staging;
  while (!out.empty()) {
    const size_t count = std::min(out.size(), staging.size() / size_of(dtype));
    const auto bytes = std::span(staging).first(count * size_of(dtype));
    file.read_at(offset, bytes);
    widen(dtype, bytes, out.first(count));
    offset += bytes.size();
    out = out.subspan(count);
  }
}

}  // namespace tightfit
