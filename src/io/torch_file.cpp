#include "io/torch_file.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "io/torch_pickle.h"
#include "io/zip_directory.h"

namespace tightfit {
namespace {

// Where each storage starts in the file, by its key.
using StorageStarts = std::map<std::string, uint64_t>;

// 0x1950a86a20f9469cfc6c, as a pickle stores it.
constexpr std::string_view kPlainMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr int64_t kPlainVersion = 1001;

[[noreturn]] void refuse_storage(const InputFile& file, std::string_view key) {
  damaged(file, fmt::format("storage {} is missing, or not of the size that the pickle gives", in_quotes(key)));
}

std::vector<TensorExtent> place_tensors(const InputFile& file, StateDict state, const StorageStarts& starts,
                                        bool big_endian) {
  std::vector<TensorExtent> extents;
  for (auto& [storage, extent] : state.tensors) {
    const auto start = starts.find(storage);
    if (start == starts.end()) refuse_storage(file, storage);
    extent.begin += start->second;
    extent.end += start->second;
    extent.big_endian = big_endian;
    extents.push_back(std::move(extent));
  }
  return extents;
}

bool is_big_endian(const InputFile& file, const ZipEntry& entry) {
  constexpr uint64_t kLongestShown = 16;
  FileCursor cursor(file, locate_zip_entry(file, entry), entry.bytes, "its byte order");
  const std::string order = cursor.text(std::min(entry.bytes, kLongestShown));
  if (order != "little" && order != "big") damaged(file, "has the unknown byte order " + in_quotes(order));
  return order == "big";
}

void read_plain_preamble(FileCursor& cursor) {
  const InputFile& file = cursor.file();
  if (file.size() == 0) damaged(file, "is empty");
  // Pickles of protocol 0 and 1 start with a global, a mark or a container. They are read only to show what they name.
  const bool is_pickle = std::string_view(
                             "\x80"
                             "c(]}")
                             .find(FileCursor(cursor).number<char>()) != std::string::npos;
  if (!is_pickle || Pickle(cursor, check_torch_global).root().text != kPlainMagic) {
    damaged(file, "was written neither by torch.save nor as safetensors");
  }
  if (Pickle(cursor, check_torch_global).root().integer != kPlainVersion) {
    damaged(file, "has an unknown version of torch.save's format");
  }
  // Describes the machine that wrote the file, and changes nothing: storages are little-endian on all.
  const Pickle machine(cursor, check_torch_global);
}

}  // namespace

std::vector<TensorExtent> read_torch_zip(const InputFile& file) {
  // All entries are in one folder, which may have any name.
  std::map<std::string, ZipEntry> entries;
  for (const ZipEntry& entry : read_zip_directory(file)) {
    const size_t slash = entry.name.find('/');
    if (slash != std::string::npos && !entries.emplace(entry.name.substr(slash + 1), entry).second) {
      damaged(file, fmt::format("is a zip archive that holds {} twice", in_quotes(entry.name.substr(slash + 1))));
    }
  }
  const auto pickle = entries.find("data.pkl");
  if (pickle == entries.end()) {
    refuse("{}: is a zip archive that torch.save did not write: it has no data.pkl.\nIf it holds the model, unpack it.",
           file.path().string());
  }
  FileCursor cursor(file, locate_zip_entry(file, pickle->second), pickle->second.bytes, "its pickle");
  StateDict state = read_state_dict(cursor);

  StorageStarts starts;
  for (const auto& [key, storage] : state.storages) {
    const auto entry = entries.find("data/" + key);
    if (entry == entries.end() || entry->second.bytes != storage.bytes) refuse_storage(file, key);
    starts[key] = locate_zip_entry(file, entry->second);
  }
  const auto order = entries.find("byteorder");
  return place_tensors(file, std::move(state), starts, order != entries.end() && is_big_endian(file, order->second));
}

std::vector<TensorExtent> read_torch_plain(const InputFile& file) {
  FileCursor cursor(file, 0, file.size(), "its pickle");
  read_plain_preamble(cursor);
  StateDict state = read_state_dict(cursor);
  const Pickle keys(cursor, check_torch_global);

  FileCursor data(file, cursor.position(), cursor.left(), "its tensors");
  StorageStarts starts;
  for (const PickleValue* key : keys.root().items) {
    const auto known = state.storages.find(key->text);
    if (known == state.storages.end()) refuse_storage(file, key->text);
    const TorchStorage& storage = known->second;
    if (data.number<uint64_t>() != storage.bytes / storage.element_bytes) refuse_storage(file, key->text);
    starts[key->text] = data.position();
    data.skip(storage.bytes);
  }
  return place_tensors(file, std::move(state), starts, false);
}

}  // namespace tightfit
