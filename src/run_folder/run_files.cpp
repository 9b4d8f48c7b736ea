#include "run_folder/run_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/error.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// These are the shell's extended patterns.
constexpr const char* kTokenizerFiles =
    "@(tokenizer.json|tokenizer_config.json|special_tokens_map.json|added_tokens.json|vocab.txt|vocab.json|merges.txt|"
    "sentencepiece.bpe.model|spiece.model|spm.model|tokenizer.model)";
constexpr const char* kModelFiles =
    "@(config.json|README.md|pooled_classifier.py|model.safetensors|model.safetensors.index.json|"
    "model-+([0-9])-of-+([0-9]).safetensors)";
constexpr const char* kAdapterFiles =
    "@(adapter_config.json|adapter_model.safetensors|classifier_config.json|pooled_classifier.py)";
constexpr const char* kCheckpointFiles = "fold-+([0-9])-step-+([0-9])@(?(-best-+([0-9])).checkpoint|.weights)";
constexpr const char* kOutcomeFiles = "fold-+([0-9]).state";
constexpr const char* kEventFiles = "events.out.tfevents.+([0-9.]).tightfit";
constexpr const char* kScratchFolders = ".@(model|adapter).@(partial|old)";

bool matches(const Path& file, const char* pattern) {
  return fnmatch(pattern, file.filename().c_str(), FNM_EXTMATCH) == 0;
}

std::vector<Path> entries_of(const Path& folder, const char* pattern = "*") {
  std::vector<Path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (matches(entry.path(), pattern)) found.push_back(entry.path());
  }
  return found;
}

bool is_state_file(const Path& file) {
  constexpr std::string_view kMagic = "TFSTATE\n";
  std::error_code ignored;
  if (!is_regular_file(file, ignored)) return false;
  std::string start(kMagic.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kMagic;
}

// Returns an empty object for a file that tightfit did not write.
JsonFields own_json(const Path& file) {
  try {
    JsonFields fields = JsonFields::load(file);
    if (fields.has(kConfigFormatKey)) return fields;
  } catch (const InputError&) {
    return {Json::Object{}, file.string()};
  }
  return {Json::Object{}, file.string()};
}

void append(std::vector<Path>& files, const std::vector<Path>& more) {
  files.insert(files.end(), more.begin(), more.end());
}

// Lists the files that are made from the folds' outcomes.
std::vector<Path> conclusions_of(const RunFolder& run, const JsonFields& config) {
  std::vector files = {run.summary(), run.report()};
  if (config.has("mask_rate")) return files;
  if (config.has("folds")) files.push_back(run.out_of_fold());
  if (config.has("valid") || config.number("valid_fraction", 0) > 0) files.push_back(run.valid_predictions());
  if (config.has("test")) files.push_back(run.test_predictions());
  if (config.has("sample_submission")) files.push_back(run.submission());
  return files;
}

std::vector<Path> exports_of(const RunFolder& run, const JsonFields& config) {
  std::vector<std::optional<int32_t>> folds;
  if (!config.has("folds")) folds.emplace_back();
  for (const int32_t fold : run.fold_folders()) {
    if (fold < config.integer("folds", 0)) folds.emplace_back(fold);
  }
  std::vector<std::string> parts = config.strings("export");
  // A run that was trained in the folder of its own --model has taken over the earlier run's exports.
  if (config.has("model") && lies_in(config.text("model", ""), run.path())) parts = {"model", "adapter"};
  std::vector<Path> files;
  for (const std::optional<int32_t> fold : folds) {
    append(files, entries_of(run.exports(fold), kScratchFolders));
    for (const Path& part : {run.model(fold), run.adapter(fold)}) {
      if (std::ranges::count(parts, part.filename().string()) > 0) append(files, export_files_in(part));
    }
  }
  return files;
}

}  // namespace

bool holds_records(const RunFolder& run) { return is_present(run.manifest()) || is_state_file(run.record()); }

bool is_export_file(const Path& file) {
  return matches(file, kTokenizerFiles) ||
         matches(file, file.parent_path().filename() == "adapter" ? kAdapterFiles : kModelFiles);
}

std::vector<Path> export_files_in(const Path& part) {
  std::vector<Path> files = entries_of(part);
  std::erase_if(files, [](const Path& file) { return !is_export_file(file); });
  return files;
}

bool marks_an_export(const Path& file) { return matches(file, "?(adapter_)config.json"); }

bool is_scratch_folder(const Path& folder) { return matches(folder, kScratchFolders); }

std::vector<Path> checkpoint_files_in(const Path& folder) { return entries_of(folder, kCheckpointFiles); }

std::vector<Path> infer_checkpoint_files(const Path& folder) {
  std::vector<Path> files = checkpoint_files_in(folder);
  std::erase_if(files, [](const Path& file) { return !is_state_file(file); });
  for (const Path& partial : entries_of(folder, "*.+([0-9]).partial")) {
    const Path whole = folder / partial.stem().stem();
    if (matches(whole, kCheckpointFiles) && !is_taken(whole)) files.push_back(whole);
  }
  return files;
}

std::vector<Path> infer_run_files(const RunFolder& run) {
  if (!is_state_file(run.record())) return {};
  const JsonFields config = own_json(run.config());
  std::vector<Path> files = entries_of(run.records(), kOutcomeFiles);
  if (!files.empty()) append(files, conclusions_of(run, config));
  append(files, {run.record(), run.plan(), run.log()});
  if (config.has(kConfigFormatKey)) files.push_back(run.config());
  if (own_json(run.profile()).has(kConfigFormatKey)) append(files, {run.profile(), run.trace()});
  append(files, exports_of(run, config));
  for (const Path& folder : entries_of(run.events(), "fold-+([0-9])")) append(files, entries_of(folder, kEventFiles));
  std::erase_if(files, [](const Path& file) { return !is_taken(file); });
  append(files, infer_checkpoint_files(run.checkpoints()));
  return files;
}

}  // namespace tightfit
