#include "io/other_formats.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "base/error.h"
#include "base/wording.h"
#include "io/trainer_output.h"

namespace tightfit {
namespace {

struct OtherFormat {
  std::array<const char*, 5> patterns;
  std::string_view what;
  std::string_view remedy;
};

// Those that are the least trouble to mend come first.
constexpr auto kOtherFormats = std::to_array<OtherFormat>({
    {{"model-*-of-*.safetensors", "pytorch_model-*-of-*.bin"},
     "shards without their index",
     "Download or copy model.safetensors.index.json or pytorch_model.bin.index.json too."},
    {{"model.*.safetensors", "pytorch_model.*.bin"},
     "a variant of its weights",
     "Rename it to model.safetensors or pytorch_model.bin."},
    {{"adapter_model.*"}, "a PEFT adapter's weights", "Name the model that it adapts, or a merged one."},
    {{"consolidated*.pth", "consolidated*.safetensors"},
     "weights in their publisher's own layout",
     "Use the edition of this model for Transformers."},
    {{"*.h5", "*.keras", "*.ckpt*.index", "*.ckpt*.data-*", "saved_model.pb"},
     "TensorFlow weights",
     "With Transformers 4 and TensorFlow, load it by from_pretrained(folder, from_tf=True) and call "
     "save_pretrained()."},
    {{"*.msgpack"},
     "Flax weights",
     "With Transformers 4 and Flax, load it by from_pretrained(folder, from_flax=True) and call save_pretrained()."},
    {{"*.gguf"}, "GGUF weights, which are usually quantised", "Use the model that they were converted from."},
    {{"*.onnx", "onnx"}, "an ONNX export", "Use the model that it was exported from."},
    {{"*.safetensors", "*.pt", "*.pth", "*.ckpt", "*model*.bin"},
     "weights under another name",
     "If it holds the model's state_dict(), rename it to model.safetensors or pytorch_model.bin."},
});

struct Quantiser {
  const char* pattern;  // of the name of a tensor that only it writes
  std::string_view name;
};

constexpr auto kQuantisers = std::to_array<Quantiser>({{"*.g_idx", "GPTQ"},
                                                       {"*.qweight", "AWQ or GPTQ"},
                                                       {"*.SCB", "bitsandbytes, 8 bits"},

                                                       {"*.weight_packed", "compressed-tensors"}});

bool matches(const char* pattern, const std::string& name) {
  return pattern != nullptr && fnmatch(pattern, name.c_str(), FNM_PERIOD) == 0;
}

[[noreturn]] void refuse_tensor(const Path& file, std::string_view method, const TensorExtent& tensor) {
  refuse(
      "{}: has quantised weights ({}), as tensor {:?} shows.\n"
      "Use the model that they were made from, or a 4-bit one of bitsandbytes. With --lora 16 --quantize nf4 it trains "
      "in little memory.",
      file.string(), method, tensor.name);
}

}  // namespace

void refuse_other_formats(const Path& folder) {
  std::set<std::string> names;
  std::error_code fault;
  for (std::filesystem::directory_iterator entry(folder, fault), end; entry != end; entry.increment(fault)) {
    names.insert(entry->path().filename());
  }
  for (const std::string_view name : kWeightFileNames) {
    if (names.contains(std::string(name))) return;
  }
  refuse_trainer_output(folder);
  for (const OtherFormat& format : kOtherFormats) {
    for (const std::string& name : names) {
      if (std::ranges::any_of(format.patterns, [&](const char* pattern) { return matches(pattern, name); })) {
        refuse("{}: has only {} ({}).\n{}", folder.string(), format.what, printable(name), format.remedy);
      }
    }
  }
}

void refuse_quantised(const Path& file, std::span<const TensorExtent> tensors) {
  for (const Quantiser& quantiser : kQuantisers) {
    for (const TensorExtent& tensor : tensors) {
      if (matches(quantiser.pattern, tensor.name)) refuse_tensor(file, quantiser.name, tensor);
    }
  }
  for (const TensorExtent& tensor : tensors) {
    if (tensor.stored_type.starts_with("F8_")) refuse_tensor(file, "fp8", tensor);
  }
}

}  // namespace tightfit
