#include "io/weight_files.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "io/file_seal.h"
#include "io/four_bit_tensor.h"
#include "io/other_formats.h"
#include "io/safetensors_header.h"
#include "io/torch_file.h"

namespace tightfit {
namespace {

constexpr size_t kMostWrappers = 16;

// Judged by the name and not by where links lead, because the Hub's cache links out of the folder.
bool stays_in_folder(const std::string& name) {
  const Path path(name);
  return !name.empty() && name.find('\0') == std::string::npos && path.is_relative() &&
         std::ranges::none_of(path, [](const Path& part) { return part == ".."; });
}

[[noreturn]] void refuse_folder(const Path& folder) {
  if (!is_present(folder)) refuse("{}: there is no such folder.\nCheck the path.", folder.string());
  refuse_other_formats(folder);
  refuse(
      "{}: has no weights (model.safetensors or pytorch_model.bin, whole or in shards).\n"
      "Name a folder that has them, or pass --random-init to train from scratch.",
      folder.string());
}

std::vector<TensorExtent> read_extents(const InputFile& file) {
  std::array<char, 9> bytes{};
  file.read_at(0, std::as_writable_bytes(std::span(bytes).first(std::min<uint64_t>(bytes.size(), file.size()))));
  const std::string_view start(bytes.data(), bytes.size());
  if (start.starts_with("version ")) {
    refuse("{}: is a Git LFS pointer, and not the weights.\nRun `git lfs pull` in that folder.", file.path().string());
  }
  // The low bytes of a safetensors header's length can spell anything, so they are looked at last.
  if (start.ends_with(std::string_view("\0\0\0\0{", 5))) return read_safetensors_header(file);
  if (start.starts_with("PK\3\4")) return read_torch_zip(file);
  if (start.starts_with("\x80\x02\x8a\x0a") || file.path().extension() != ".safetensors") return read_torch_plain(file);
  return read_safetensors_header(file);
}

}  // namespace

struct WeightFiles::Index {
  struct Entry {
    StoredTensor tensor;
    TensorExtent extent;
    const InputFile* file;
  };

  std::deque<InputFile> files;
  std::deque<FourBitTensor> four_bit_tensors;
  std::map<std::string, Entry, std::less<>> entries;
  std::vector<std::string> prefixes;  // that all weights' names share, such as "module." and "module.bert."

  // Of an embedding table that it saves whole, PEFT may add two copies, which it never loads.
  void drop_spare_copies() {
    for (const std::string_view ending : {".modules_to_save.weight", ".original_module.weight"}) {
      std::erase_if(entries, [&](const auto& entry) {
        const std::string& name = entry.first;
        return name.ends_with(ending) && entries.contains(name.substr(0, name.size() - ending.size()) + ".weight");
      });
    }
  }

  // Such a matrix is stored as its codes, its scales and a record, which may lie in different shards.
  void join_four_bit_tensors() {
    const auto find = [&](const std::string& name) {
      const auto found = entries.find(name);
      return found == entries.end() ? std::nullopt
                                    : std::optional(TensorInFile{found->second.file, &found->second.extent});
    };
    for (const auto& [name, record] : entries) {
      const std::optional<std::string> matrix = four_bit_matrix_of(name);
      if (!matrix) continue;
      const FourBitTensor& joined = four_bit_tensors.emplace_back(TensorInFile{record.file, &record.extent}, find);
      StoredTensor& tensor = entries.at(*matrix).tensor;
      if (tensor.four_bits != nullptr)
        refuse("{}: the 4-bit tensor {:?} has two records.\nDownload or save the model again.", tensor.file.string(),
               *matrix);
      tensor = {tensor.name, joined.shape(), tensor.file, joined.format().rounding, &joined};
    }
    for (const auto& [name, entry] : entries) {
      if (entry.tensor.four_bits == nullptr && entries.contains(name + ".quant_map")) {
        refuse("{}: the 4-bit tensor {:?} has no record (quant_state).\nDownload or save the model again.",
               entry.tensor.file.string(), name);
      }
    }
  }

  void find_prefixes() {
    std::optional<std::string_view> shared;
    for (const auto& [name, entry] : entries) {
      // A wrapper may have a counter of its own, as AveragedModel's `n_averaged`.
      if (!entry.extent.float_dtype) continue;
      const std::string_view so_far = shared.value_or(name);
      shared = std::string_view(so_far.begin(), std::ranges::mismatch(so_far, name).in1);
    }
    const std::string_view all = shared.value_or("");
    for (size_t dot = all.find('.'); dot != std::string_view::npos && prefixes.size() < kMostWrappers;
         dot = all.find('.', dot + 1))
      prefixes.emplace_back(all.substr(0, dot + 1));
  }

  void add_file(const Path& path) {
    const InputFile& file = files.emplace_back(path);
    const std::vector<TensorExtent> extents = read_extents(file);
    refuse_quantised(path, extents);
    check_seal(file);
    for (const TensorExtent& extent : extents) {
      const auto [place, added] = entries.try_emplace(
          extent.name,
          Entry{{extent.name, extent.shape, path, extent.float_dtype.value_or(DType::f32)}, extent, &file});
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
        if (std::error_code ignored; !is_regular_file(path, ignored)) {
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
  const auto* name = std::ranges::find_if(kWeightFileNames, [&](auto file) { return is_present(folder / file); });
  if (name == kWeightFileNames.end()) refuse_folder(folder);
  auto index = std::make_unique<Index>();
  if (name->ends_with(".json")) {
    index->add_shards(folder / *name);
  } else {
    index->add_file(folder / *name);
  }
  index->join_four_bit_tensors();
  index->find_prefixes();
  index_ = std::move(index);
}

WeightFiles::WeightFiles(std::unique_ptr<const Index> index) : index_(std::move(index)) {}

std::unique_ptr<WeightFiles> WeightFiles::of_file(const Path& file) {
  auto index = std::make_unique<Index>();
  index->add_file(file);
  index->join_four_bit_tensors();
  index->drop_spare_copies();
  index->find_prefixes();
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
  auto place = index_->entries.find(name);
  for (const std::string& prefix : index_->prefixes) {
    if (place == index_->entries.end()) place = index_->entries.find(prefix + std::string(name));
  }
  return place == index_->entries.end() ? nullptr : &place->second.tensor;
}

void WeightFiles::read(const StoredTensor& tensor, int64_t first, std::span<float> out) const {
  const auto place = index_->entries.find(tensor.name);
  if (place == index_->entries.end()) fail("{:?} is not a tensor of these files.", tensor.name);
  const TensorExtent& extent = place->second.extent;
  const InputFile& file = *place->second.file;
  const FourBitTensor* four_bits = tensor.four_bits;
  if (!extent.float_dtype && four_bits == nullptr) {
    refuse("{}: tensor {:?} has the type {:?}.\nSave the model in F32, F16 or BF16, without quantisation.",
           file.path().string(), tensor.name, extent.stored_type);
  }
  const uint64_t elements = four_bits != nullptr ? four_bits->elements() : extent.elements;
  if (first < 0 || static_cast<uint64_t>(first) + out.size() > elements) {
    fail("{:?} has {} elements, and {} were asked for from {}.", tensor.name, elements, out.size(), first);
  }
  if (four_bits != nullptr) return four_bits->read(first, out);
  read_elements(file, extent, static_cast<uint64_t>(first), out);
}

}  // namespace tightfit
