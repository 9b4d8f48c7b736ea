#include "model_files/sentence_modules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "io/other_formats.h"
#include "models/config_checks.h"
#include "text/tokenizer_class.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {
namespace {

constexpr const char* kModules = "modules.json";

struct Module {
  std::string type;
  Path folder;

  // The package has moved its classes between versions, and kept their names.
  bool is(std::string_view name) const {
    return type.starts_with("sentence_transformers.") && type.ends_with(fmt::format(".{}", name));
  }
  JsonFields config() const {
    const Path file = folder / "config.json";
    if (!is_present(file))
      refuse("{}: is missing, and {} lists that module.\nDownload or copy the whole model.", file.string(), kModules);
    return JsonFields::load(file);
  }
};

std::vector<Module> modules_in(const Path& folder) {
  const Path file = folder / kModules;
  if (!is_present(file)) return {};
  const Json listed = Json::load(file);
  const auto* entries = listed.get_if<Json::Array>();
  if (entries == nullptr) refuse("{}: is not a list of modules.\nDownload or save the model again.", file.string());
  std::vector<Module> modules;
  modules.reserve(entries->size());
  for (const Json& entry : *entries) {
    const JsonFields fields(entry, file.string());
    const Path path = fields.text("path", "");
    if (path.is_absolute() || std::ranges::count(path, Path("..")) > 0)
      refuse("{}: {} lies outside the model's folder.\nCorrect the file.", file.string(), in_quotes(path.string()));
    modules.push_back({fields.text("type", ""), path.empty() ? folder : folder / path});
  }
  return modules;
}

// An adapter without modules of its own has its base's, unless it has made a classifier of it.
Path folder_of_modules(const ModelFolder& folder) {
  if (!folder.adapter || is_present(folder.named / kModules)) return folder.named;
  return JsonFields::load(folder.named / kAdapterConfig).text("task_type", "") == "SEQ_CLS" ? folder.named
                                                                                            : folder.path;
}

void refuse_if_unfetched(const Path& folder) {
  const auto is_in_doubt = [&](const LaunchManifest::Download& download) {
    return download.modules_are_unknown && download.folder == folder.native();
  };
  if (std::ranges::none_of(launch_manifest().downloads, is_in_doubt)) return;
  refuse(
      "{}: the Hub could not be reached, and the cache does not tell whether this is a sentence-transformers model, "
      "with a pooling of its own.\nRun this once with a connection, or pass --pooling.",
      folder.string());
}

// Reads the first of these files that the folder has.
JsonFields transformer_settings(const Path& folder) {
  for (const char* family : {"bert", "roberta", "distilbert", "camembert", "xlm-roberta"}) {
    const Path file = folder / fmt::format("sentence_{}_config.json", family);
    if (is_present(file)) return JsonFields::load(file);
  }
  return {Json::Object{}, folder.string()};
}

void read_transformer(const Module& module, const ModelFolder& folder, Embedding& embedding) {
  const JsonFields settings = transformer_settings(module.folder);
  require_setting(settings, "transformer_task", R"("feature-extraction")");
  for (const char* key : {"config_args", "config_kwargs", "tokenizer_args", "processor_kwargs", "processing_kwargs"})
    require_setting(settings, key, "{}");
  // With messages, a text goes through the chat template.
  const JsonFields modalities = settings.object("modality_config");
  if (modalities.has("message")) refuse_option(modalities, "message");
  require_setting(modalities.object("text"), "method_output_name", R"("last_hidden_state")");

  embedding.lowercase = settings.flag("do_lower_case", false);
  // Newer versions keep the length in the tokenizer's config, where it may be 1e30.
  const auto limit = static_cast<double>(folder.architecture->length_limit());
  const JsonFields tokenizer = text::load_optional(folder.tokenizer() / "tokenizer_config.json");
  const double length = settings.number("max_seq_length", tokenizer.number("model_max_length", limit));
  embedding.max_length = static_cast<int64_t>(std::clamp(length, 1.0, limit));
}

// Newer versions name the modes, and older ones have a flag for each.
std::vector<std::string> pooling_modes(const JsonFields& config) {
  if (const auto* one = config.json()["pooling_mode"].get_if<std::string>()) return {*one};
  if (config.has("pooling_mode")) return config.strings("pooling_mode");
  constexpr auto kFlags = std::to_array<std::pair<const char*, const char*>>({
      {"pooling_mode_cls_token", "cls"},
      {"pooling_mode_max_tokens", "max"},
      {"pooling_mode_mean_tokens", "mean"},
      {"pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens"},
      {"pooling_mode_weightedmean_tokens", "weightedmean"},
      {"pooling_mode_lasttoken", "lasttoken"},
  });
  std::vector<std::string> modes;
  for (const auto& [flag, mode] : kFlags) {
    if (config.flag(flag, false)) modes.emplace_back(mode);
  }
  if (modes.empty()) modes.emplace_back("mean");
  return modes;
}

void read_pooling(const JsonFields& config, Embedding& embedding) {
  const std::vector<std::string> modes = pooling_modes(config);
  const std::string mode = modes.size() == 1 ? modes.front() : "";
  embedding.times_root_of_length = mode == "mean_sqrt_len_tokens";
  if (mode == "mean" || embedding.times_root_of_length) {
    embedding.pooling = Pooling::mean;
  } else if (mode == "cls" || mode == "lasttoken") {
    embedding.pooling = mode == "cls" ? Pooling::first : Pooling::last;
  } else {
    refuse("{}: pooling by {} is not supported.\nPass --pooling first, mean or last to get another embedding.",
           config.place(), quoted_list(modes));
  }
}

auto read_dense_activation(const JsonFields& config) {
  using Function = float (*)(float);
  constexpr auto kKnown = std::to_array<std::pair<std::string_view, Function>>({
      {".Identity", [](float x) { return x; }},
      {".Tanh", [](float x) { return std::tanh(x); }},
      {".ReLU", [](float x) { return std::max(x, 0.0F); }},
      {".GELU", [](float x) { return x * (1 + std::erf(x / std::numbers::sqrt2_v<float>)) / 2; }},
      {".Sigmoid", [](float x) { return 1 / (1 + std::exp(-x)); }},
      {".SiLU", [](float x) { return x / (1 + std::exp(-x)); }},
  });
  const std::string name = config.text("activation_function", "torch.nn.Tanh");
  for (const auto& [ending, function] : kKnown) {
    if (name.starts_with("torch.nn.") && name.ends_with(ending)) return function;
  }
  refuse_option(config, "activation_function");
}

void require_width(const JsonFields& config, std::string_view key, int64_t width) {
  if (config.integer(key, width) == width) return;
  refuse("{}: \"{}\" is {}, and the module before it gives {} numbers.\nUse the modules that belong to this model.",
         config.place(), key, config.integer(key, width), width);
}

// Newer versions can aim a module at the tokens' vectors instead.
void require_pooled_vector(const JsonFields& config) {
  for (const char* key : {"module_input_name", "module_output_name"})
    require_setting(config, key, R"("sentence_embedding")");
}

// Returns false for a module that cannot follow the pooling.
bool add_step(const Module& module, Embedding& embedding) {
  if (module.is("Dense")) {
    const JsonFields config = module.config();
    require_pooled_vector(config);
    require_width(config, "in_features", embedding.width);
    const int64_t outputs = read_size(config, "out_features", 0, Head::kMostUnits);
    embedding.steps.emplace_back(Embedding::Dense{module.folder, embedding.width, outputs, config.flag("bias", true),
                                                  config.flag("use_residual", false), read_dense_activation(config)});
    embedding.width = outputs;
  } else if (module.is("LayerNorm")) {
    require_width(module.config(), "dimension", embedding.width);
    embedding.steps.emplace_back(Embedding::LayerNorm{module.folder, embedding.width});
  } else if (module.is("Normalize")) {
    require_pooled_vector(text::load_optional(module.folder / "config.json"));
    embedding.steps.emplace_back(Embedding::Normalize{});
  } else {
    return module.is("Dropout");
  }
  return true;
}

[[noreturn]] void refuse_module(const Path& folder, const Module& module) {
  refuse(
      "{}: the module {} is not supported there.\nChoose a model of a Transformer, a Pooling, and then any Dense, "
      "LayerNorm and Normalize modules.",
      (folder / kModules).string(), in_quotes(module.type));
}

void follow_modules(const Path& root, const ModelFolder& folder, bool pools, Embedding& embedding) {
  const std::vector<Module> modules = modules_in(root);
  if (modules.empty()) return;
  if (!modules[0].is("Transformer")) refuse_module(root, modules[0]);
  // A cross-encoder is a classifier, and lists nothing else.
  if (modules.size() == 1) return;
  if (!modules[1].is("Pooling")) refuse_module(root, modules[1]);
  read_transformer(modules[0], folder, embedding);
  const JsonFields pooling = modules[1].config();
  if (pools) read_pooling(pooling, embedding);
  for (const Module& module : std::span(modules).subspan(2)) {
    if (!add_step(module, embedding)) refuse_module(root, module);
  }

  const JsonFields whole = text::load_optional(root / "config_sentence_transformers.json");
  embedding.width = std::min(embedding.width, read_size(whole, "truncate_dim", embedding.width));
  if (whole.has("default_prompt_name"))
    embedding.prompt = whole.object("prompts").text(whole.text("default_prompt_name", ""), "");
  if (!embedding.prompt.empty()) require_setting(pooling, "include_prompt", "true");
}

}  // namespace

Path transformer_folder_in(const Path& folder) {
  if (std::ranges::any_of(kWeightFileNames, [&](auto name) { return is_present(folder / name); })) return folder;
  const std::vector<Module> modules = modules_in(folder);
  const bool has_own =
      !modules.empty() && modules[0].is("Transformer") && is_present(modules[0].folder / "config.json");
  return has_own ? modules[0].folder : folder;
}

Embedding read_embedding(const ModelFolder& folder, std::optional<Pooling> pooling) {
  const Architecture& architecture = *folder.architecture;
  Embedding embedding{.pooling = pooling.value_or(architecture.classifier().pooling), .width = architecture.width()};
  const Path root = folder_of_modules(folder);
  if (!pooling) refuse_if_unfetched(root);
  follow_modules(root, folder, !pooling, embedding);
  if (!architecture.can_pool(embedding.pooling)) {
    refuse("{}: in a decoder, the first token cannot attend to the rest of the text.\nPass --pooling last or mean.",
           pooling ? "--pooling" : root.string());
  }
  return embedding;
}

}  // namespace tightfit
