#include "io/torch_pickle.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

using Kind = PickleValue::Kind;
using Arguments = std::span<const PickleValue* const>;

constexpr size_t kMostPickledTensors = 16384;
constexpr size_t kMostDimensions = 8;
constexpr size_t kLongestTensorName = 512;
constexpr size_t kLongestKey = 64;

struct TorchType {
  std::string_view global;
  std::string_view name;
  uint64_t bytes;
  std::optional<DType> float_dtype;
};

constexpr auto kStorageTypes = std::to_array<TorchType>({{"torch.FloatStorage", "F32", 4, DType::f32},
                                                         {"torch.HalfStorage", "F16", 2, DType::f16},
                                                         {"torch.BFloat16Storage", "BF16", 2, DType::bf16},
                                                         {"torch.DoubleStorage", "F64", 8},
                                                         {"torch.LongStorage", "I64", 8},
                                                         {"torch.IntStorage", "I32", 4},
                                                         {"torch.ShortStorage", "I16", 2},
                                                         {"torch.CharStorage", "I8", 1},
                                                         {"torch.ByteStorage", "U8", 1},
                                                         {"torch.BoolStorage", "BOOL", 1},
                                                         {"torch.ComplexFloatStorage", "C64", 8},
                                                         {"torch.storage.UntypedStorage", "U8", 1}});

// The types that have no class of storage, and are named beside an untyped one.
constexpr auto kNewerTypes = std::to_array<TorchType>({{"torch.float8_e4m3fn", "F8_E4M3", 1},
                                                       {"torch.float8_e4m3fnuz", "F8_E4M3FNUZ", 1},
                                                       {"torch.float8_e5m2", "F8_E5M2", 1},
                                                       {"torch.float8_e5m2fnuz", "F8_E5M2FNUZ", 1},
                                                       {"torch.float8_e8m0fnu", "F8_E8M0", 1},
                                                       {"torch.uint16", "U16", 2},
                                                       {"torch.uint32", "U32", 4},
                                                       {"torch.uint64", "U64", 8}});

// Each takes a storage, an offset, a shape and strides first.
struct Rebuilder {
  std::string_view global;
  size_t arguments;  // a further one holds flags
  bool names_type = false;
};

constexpr auto kRebuilders = std::to_array<Rebuilder>({{"torch._utils._rebuild_tensor", 4},
                                                       {"torch._utils._rebuild_tensor_v2", 6},
                                                       {"torch._utils._rebuild_tensor_v3", 7, true}});

// Each takes a tensor first.
constexpr auto kParameters =
    std::to_array<std::string_view>({"torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state"});
// For a tensor with Python attributes: takes a rebuilder, the class, the rebuilder's arguments and the attributes.
constexpr std::string_view kWithAttributes = "torch._tensor._rebuild_from_type_v2";
constexpr std::string_view kTensorClass = "torch.Tensor";

template <class Row, size_t kRows>
const Row* find_global(const std::array<Row, kRows>& table, std::string_view name) {
  const auto* row = std::ranges::find(table, name, &Row::global);
  return row == table.end() ? nullptr : row;
}

bool is_parameter(std::string_view name) { return std::ranges::find(kParameters, name) != kParameters.end(); }

bool is_row_major(const TensorExtent& extent) {
  uint64_t expected = 1;
  for (size_t axis = extent.shape.size(); axis-- > 0;) {
    if (extent.shape[axis] > 1 && std::cmp_not_equal(extent.strides[axis], expected)) return false;
    expected *= static_cast<uint64_t>(extent.shape[axis]);
  }
  return true;
}

// Reads one part of the pickle, which `subject` names in an error.
class Interpreter {
 public:
  Interpreter(const InputFile& file, std::string subject) : file_(file), subject_(std::move(subject)) {}

  struct StorageView {
    std::string_view key;
    const TorchType* type;
    TorchStorage storage;
    uint64_t begin;  // of the part that may be used, in bytes
    uint64_t end;
  };

  // The id is ("storage", class, key, device, elements), and in the plain format also None or (key, offset, elements).
  StorageView storage(const PickleValue& reference) const {
    require(reference.kind == Kind::persistent);
    const Arguments id = sequence(*reference.items[0]);
    require((id.size() == 5 || id.size() == 6) && id[0]->text == "storage");
    require(id[2]->kind == Kind::text && id[2]->text.size() <= kLongestKey);
    const TorchType& type = named(kStorageTypes, *id[1]);
    const uint64_t bytes = times(count(*id[4]), type.bytes);
    StorageView view{id[2]->text, &type, {type.bytes, bytes}, 0, bytes};
    if (id.size() == 6 && id[5]->kind != Kind::none) {
      const Arguments part = sequence(*id[5]);
      require(part.size() == 3);
      view.begin = times(count(*part[1]), type.bytes);
      view.end = plus(view.begin, times(count(*part[2]), type.bytes));
      require(view.end <= bytes);
    }
    return view;
  }

  TorchTensor tensor(const std::string& name, const PickleValue& call) const {
    const PickleValue* inner = &call;
    if (is_parameter(call.text)) {
      require(!call.items.empty() && call.items[0]->kind == Kind::call);
      inner = call.items[0];
    }
    if (inner->text != kWithAttributes) {
      const Rebuilder* rebuilder = find_global(kRebuilders, inner->text);
      require(rebuilder != nullptr);
      return rebuild(name, *rebuilder, inner->items);
    }
    require(inner->items.size() == 4 && inner->items[1]->text == kTensorClass);
    return rebuild(name, named(kRebuilders, *inner->items[0]), sequence(*inner->items[2]));
  }

 private:
  TorchTensor rebuild(const std::string& name, const Rebuilder& rebuilder, Arguments arguments) const {
    require(arguments.size() == rebuilder.arguments || arguments.size() == rebuilder.arguments + 1);
    if (arguments.size() > rebuilder.arguments && !arguments.back()->items.empty()) {
      refuse("{}: {} is a negated or conjugated view.\nSave a clone() of it.", file_.path().string(), subject_);
    }
    const StorageView view = storage(*arguments[0]);
    const TorchType& type = rebuilder.names_type ? named(kNewerTypes, *arguments[6]) : *view.type;
    TensorExtent extent{.name = name,
                        .shape = counts(*arguments[2]),
                        .strides = counts(*arguments[3]),
                        .stored_type = std::string(type.name),
                        .float_dtype = type.float_dtype,
                        .elements = 1};
    require(extent.shape.size() == extent.strides.size());
    for (const int64_t size : extent.shape) extent.elements = times(extent.elements, size);
    if (extent.elements > 0) {
      uint64_t reach = 1;
      for (size_t axis = 0; axis < extent.shape.size(); ++axis) {
        reach = plus(reach, times(extent.shape[axis] - 1, extent.strides[axis]));
      }
      extent.begin = plus(view.begin, times(count(*arguments[1]), type.bytes));
      extent.end = plus(extent.begin, times(reach, type.bytes));
    }
    if (extent.end > view.end) {
      damaged(file_, fmt::format("{}, of shape {} and strides {}, ends outside its storage", subject_, extent.shape,
                                 extent.strides));
    }
    if (is_row_major(extent)) extent.strides.clear();
    return {std::string(view.key), std::move(extent)};
  }

  void require(bool holds) const {
    if (!holds) damaged(file_, fmt::format("{} is not described as torch.save describes one", subject_));
  }

  // Sums and products stay within int64_t.
  uint64_t plus(uint64_t a, uint64_t b) const {
    int64_t sum = 0;
    require(!__builtin_add_overflow(a, b, &sum));
    return sum;
  }

  uint64_t times(uint64_t a, uint64_t b) const {
    int64_t product = 0;
    require(!__builtin_mul_overflow(a, b, &product));
    return product;
  }

  template <class Row, size_t kRows>
  const Row& named(const std::array<Row, kRows>& table, const PickleValue& value) const {
    const Row* row = find_global(table, value.text);
    require(value.kind == Kind::global && row != nullptr);
    return *row;
  }

  Arguments sequence(const PickleValue& value) const {
    require(value.kind == Kind::sequence);
    return value.items;
  }

  int64_t count(const PickleValue& value) const {
    require(value.kind == Kind::integer && value.integer >= 0);
    return value.integer;
  }

  std::vector<int64_t> counts(const PickleValue& value) const {
    require(value.items.size() <= kMostDimensions);
    std::vector<int64_t> counts;
    for (const PickleValue* item : sequence(value)) counts.push_back(count(*item));
    return counts;
  }

  const InputFile& file_;
  std::string subject_;
};

void add_storages(const InputFile& file, const Pickle& pickle, StateDict& state) {
  const Interpreter interpreter(file, "a storage");
  for (const PickleValue& value : pickle.values()) {
    if (value.kind != Kind::persistent) continue;
    const auto view = interpreter.storage(value);
    const TorchStorage& known = state.storages.emplace(view.key, view.storage).first->second;
    // Empty storages of different types may share a key.
    if (known.bytes != view.storage.bytes || (known.bytes > 0 && known.element_bytes != view.storage.element_bytes)) {
      damaged(file, fmt::format("its pickle gives storage {} two sizes", in_quotes(view.key)));
    }
  }
}

void add_tensors(const InputFile& file, const PickleValue& dictionary, StateDict& state) {
  std::set<std::string_view> names;
  for (size_t i = 0; i < dictionary.items.size(); i += 2) {
    const PickleValue& key = *dictionary.items[i];
    const PickleValue& value = *dictionary.items[i + 1];
    if (key.kind != Kind::text || value.kind != Kind::call) continue;
    const std::string subject = "tensor " + in_quotes(key.text);
    if (key.text.size() > kLongestTensorName) damaged(file, subject + " has too long a name");
    if (!names.insert(key.text).second) damaged(file, subject + " is stored twice");
    if (names.size() > kMostPickledTensors) damaged(file, "has more than " + counted(kMostPickledTensors, "tensor"));
    state.tensors.push_back(Interpreter(file, subject).tensor(key.text, value));
  }
}

[[noreturn]] void refuse_content(const InputFile& file, const PickleValue& root) {
  constexpr size_t kMostKeysShown = 8;
  std::vector<std::string> keys;
  for (size_t i = 0; root.kind == Kind::dictionary && i < root.items.size() && keys.size() < kMostKeysShown; i += 2) {
    if (root.items[i]->kind == Kind::text) keys.push_back(root.items[i]->text.substr(0, kLongestTensorName));
  }
  refuse("{}: is not a dictionary of tensors{}.\nSave the model's state_dict() itself, or call save_pretrained().",
         file.path().string(), keys.empty() ? "" : "; its keys include " + quoted_list(keys));
}

}  // namespace

void check_torch_global(const InputFile& file, std::string_view name) {
  if (find_global(kStorageTypes, name) != nullptr || find_global(kNewerTypes, name) != nullptr ||
      find_global(kRebuilders, name) != nullptr || is_parameter(name) || name == kWithAttributes ||
      name == kTensorClass) {
    return;
  }
  if (name == "torch._utils._rebuild_qtensor" || name.starts_with("torch.qint") || name.starts_with("torch.quint")) {
    refuse("{}: has weights that PyTorch has quantised (its pickle names \"{}\").\nUse the model they were made from.",
           file.path().string(), printable(name));
  }
  refuse(
      "{}: its pickle names \"{}\", and only tensors and plain containers are read. Nothing was run.\n"
      "If you trust the file, load it in Python and save the model with save_pretrained().",
      file.path().string(), printable(name));
}

StateDict read_state_dict(FileCursor& cursor) {
  const Pickle pickle(cursor, check_torch_global);
  StateDict state;
  add_storages(cursor.file(), pickle, state);
  if (pickle.root().kind == Kind::dictionary) add_tensors(cursor.file(), pickle.root(), state);
  if (state.tensors.empty()) refuse_content(cursor.file(), pickle.root());
  return state;
}

}  // namespace tightfit
