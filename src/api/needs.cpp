#include "tightfit/needs.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/sizes.h"
#include "data/cells/text_template.h"
#include "models/architecture.h"
#include "run_folder/blend_record.h"
#include "run_folder/run_folder.h"
#include "tightfit/errors.h"
#include "tightfit/option_table.h"

namespace tightfit {
namespace {

bool is_remote(const std::string& name) { return !name.empty() && !is_present(name); }

// Their adapters may need a base.
void add_runs_of_blend(Needs& needs, const std::string& folder) try {
  for (const BlendedRun& run : blended_runs(folder)) needs.models.push_back(run.folder);
} catch (const InputError&) {
  // The job refuses it, once the other models are there.
  return;
}

// The teacher reads the table too, by its own columns.
void need_teacher(Needs& needs, const std::string& folder) {
  if (folder.empty() || !is_present(folder)) return;
  const size_t first = needs.models.size();
  add_runs_of_blend(needs, folder);
  if (needs.models.size() == first) needs.models.push_back(folder);
  for (const std::string& run : std::span(needs.models).subspan(first)) {
    if (!is_run_folder(run) || !is_present(RunFolder(run).config())) continue;
    const JsonFields config = JsonFields::load(RunFolder(run).config());
    std::ranges::move(
        config.has("template") ? TextTemplate(config.text("template", "")).columns() : config.strings("text"),
        std::back_inserter(needs.columns));
  }
}

void need_models(Needs& needs, const std::vector<std::string>& models, const std::string& base,
                 const Tokenizing& tokenizing) {
  const auto need = [&](const char* flag, const std::string& name) {
    if (is_remote(name)) needs.downloads.push_back({flag, name});
  };
  need("--tokenizer", tokenizing.tokenizer);
  for (const std::string& model : models) {
    if (!model.empty()) needs.models.push_back(model);
    need("--model", model);
    add_runs_of_blend(needs, model);
  }
  need("--base-model", base);
  needs.needs_bases = base.empty();
  if (!tokenizing.chat) return;
  needs.chat_sources = needs.models;
  needs.chat_sources.insert(needs.chat_sources.end(), {tokenizing.tokenizer, base, needs.config_base});
  std::erase(needs.chat_sources, "");
}

// Every option that names columns has COL in its placeholder, so a new one needs no line here.
void need_columns(Needs& needs, const Columns& columns, const OptionTable& table) {
  needs.sheet = columns.reading.sheet;
  needs.text_template = columns.text_template;
  needs.names_text = !columns.text.empty() || !columns.text_template.empty();
  needs.names_label = !columns.label.empty();
  needs.columns = columns.label_names;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      if (!option.placeholder.starts_with("COL")) continue;
      if (const auto* several = std::get_if<std::vector<std::string>*>(&option.field)) {
        needs.columns.insert(needs.columns.end(), (*several)->begin(), (*several)->end());
      } else if (std::string one = option.spelled(); !one.empty()) {
        needs.columns.push_back(std::move(one));
      }
    }
  }
}

// These are the keywords of `load` that are not at their default.
Json keywords_of(const Resources& resources) {
  Json::Object keywords = {{"device", resources.device},
                           {"memory", resources.memory},
                           {"device_memory", resources.device_memory},
                           {"precision", resources.precision},
                           {"threads", resources.threads ? std::to_string(*resources.threads) : ""}};
  std::erase_if(keywords, [](const Json::Object::value_type& keyword) {
    const std::string& value = *keyword.second.get_if<std::string>();
    return value.empty() || value == "auto";
  });
  return keywords;
}

}  // namespace

void Needs::keep_if_piped(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) piped_files.emplace(file, read_file(file));
}

void Needs::add(TrainOptions options, std::span<const std::string> given) {
  const auto is_flag = [&](std::string_view name) { return std::ranges::count(given, name) > 0; };
  if (!is_flag("base-model")) config_base = std::exchange(options.base_model, "");
  // A second stage may inherit --chat, and a new tokenizer brings its own template.
  options.tokenizing.chat |= !options.tokenizing.tokenizer.empty() && !options.random_init;
  need_models(*this, {options.model}, options.base_model, options.tokenizing);
  // A config's revision is left over if its model has since become a folder.
  if (is_flag("revision") || is_remote(options.model)) revision = options.revision;
  reads_model_weights = command != "plan" && !options.random_init;
  // Only an adapter's weights tell the shape of its head, and they are small.
  reads_adapter_weights = true;
  tables = options.train;
  if (!options.valid.empty()) tables.push_back(options.valid);
  predicted_table = options.test;
  sample_submission = options.sample_submission;
  need_columns(*this, options.columns, option_table(options));
  need_teacher(*this, options.distilling.teacher);
  resources = options.resources;
  out = options.out;
  quiet = options.quiet;
}

void Needs::add(const PredictorOptions& options) {
  need_models(*this, options.models, options.base_model, options.tokenizing);
  revision = options.revision;
  reads_model_weights = reads_adapter_weights = true;
  resources = options.resources;
}

void Needs::add(PredictOptions options) {
  add(options.predictor);
  predicted_table = options.data;
  sample_submission = options.sample_submission;
  need_columns(*this, options.columns, option_table(options));
  quiet = options.quiet;
}

void Needs::add(EvaluateOptions options) {
  add(options.predictor);
  predicted_table = options.data;
  need_columns(*this, options.columns, option_table(options));
  quiet = options.quiet;
}

void Needs::add(TokenizeOptions options) {
  need_models(*this, {options.model}, options.base_model, options.tokenizing);
  revision = options.revision;
  predicted_table = options.data;
  need_columns(*this, options.columns, option_table(options));
  quiet = options.quiet;
}

void Needs::add(const BlendOptions& options) {
  sample_submission = options.sample_submission;
  out = options.out;
  quiet = options.quiet;
}

void Needs::add(const DevicesOptions& options) { resources.device = options.device; }

std::string to_json(const Needs& needs) {
  Json::Array downloads;
  for (const auto& [flag, name] : needs.downloads) downloads.emplace_back(Json::Array{flag, name});
  const std::optional<size_t> memory = parse_size(needs.resources.memory);
  return Json(Json::Object{{"command", needs.command},
                           {"piped_files", Json::Object(needs.piped_files.begin(), needs.piped_files.end())},
                           {"downloads", std::move(downloads)},
                           {"models", list_of(needs.models)},
                           {"revision", needs.revision},
                           {"needs_bases", needs.needs_bases},
                           {"config_base", needs.config_base},
                           {"reads_model_weights", needs.reads_model_weights},
                           {"reads_adapter_weights", needs.reads_adapter_weights},
                           {"chat_sources", list_of(needs.chat_sources)},
                           {"tables", list_of(needs.tables)},
                           {"predicted_table", needs.predicted_table},
                           {"sample_submission", needs.sample_submission},
                           {"sheet", needs.sheet},
                           {"columns", list_of(needs.columns)},
                           {"template", needs.text_template},
                           {"names_text", needs.names_text},
                           {"names_label", needs.names_label},
                           {"resources", keywords_of(needs.resources)},
                           {"memory_bytes", memory ? Json(*memory) : Json()},
                           {"out", needs.out},
                           {"quiet", needs.quiet}})
      .dump();
}

std::string describe_support(const std::string& folder, const std::string& name) {
  const Path config = Path(folder) / "config.json";
  const std::string place = name + "/config.json";
  try {
    // A folder that has no config is left for the job to refuse, which can tell what else the folder holds.
    if (is_present(config)) read_architecture({Json::parse(read_file(config), place), place});
  } catch (const InputError& error) {
    return Json(Json::Object{{"is_supported", false}, {"reason", error.what()}}).dump();
  }
  return Json(Json::Object{{"is_supported", true}}).dump();
}

}  // namespace tightfit
