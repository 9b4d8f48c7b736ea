#include "tightfit/launch_manifest.h"

#include <algorithm>
#include <utility>

#include "base/json.h"

namespace tightfit {
namespace {

constinit const LaunchManifest* active_manifest = nullptr;

// JSON must be UTF-8 and a path need not be, so the manifest writes each byte of a path as one Latin-1 character.
std::string path_bytes(std::string_view latin1) {
  std::string bytes;
  for (size_t i = 0; i < latin1.size(); ++i) {
    const auto lead = static_cast<unsigned char>(latin1[i]);
    const bool is_wide = lead >= 0x80 && i + 1 < latin1.size();
    bytes += is_wide ? static_cast<char>((lead << 6U) | (static_cast<unsigned char>(latin1[++i]) & 0x3fU)) : latin1[i];
  }
  return bytes;
}

std::vector<std::string> paths_at(const JsonFields& manifest, std::string_view key) {
  std::vector<std::string> paths = manifest.strings(key);
  std::ranges::transform(paths, paths.begin(), path_bytes);
  return paths;
}

std::map<std::string, LaunchManifest::StandIn> stand_ins_of(const JsonFields& listed) {
  std::map<std::string, LaunchManifest::StandIn> stand_ins;
  for (const auto& [name, entry] : *listed.json().get_if<Json::Object>()) {
    const JsonFields own(entry, listed.place());
    stand_ins[path_bytes(name)] = {own.text("file", ""), own.text("schema", ""), own.text("origin", ""),
                                   own.flag("is_sheet", false), own.flag("is_texts", false)};
  }
  return stand_ins;
}

// Replaces a name that was downloaded for this flag by its folder. Gives the name if it did so, and otherwise "".
std::string to_folder(const LaunchManifest& manifest, std::string_view flag, std::string& value) {
  for (const LaunchManifest::Download& download : manifest.downloads) {
    if (download.flag == flag && download.name == value) return std::exchange(value, download.folder);
  }
  return "";
}

// A base that was downloaded although no option names it is the one that the only model, an adapter, names.
std::string to_base_folder(const LaunchManifest& manifest, std::string& base) {
  for (const LaunchManifest::Download& download : manifest.downloads) {
    if (download.flag == "--base-model" && base.empty()) base = download.name;
  }
  return to_folder(manifest, "--base-model", base);
}

}  // namespace

LaunchManifest LaunchManifest::parse(std::string_view json) {
  constexpr const char* kPlace = "the manifest";
  const JsonFields fields(Json::parse(json, kPlace), kPlace);
  LaunchManifest manifest{.frames = stand_ins_of(fields.object("frames")),
                          .tables = stand_ins_of(fields.object("tables")),
                          .conversion_bytes = static_cast<size_t>(fields.integer("conversion_bytes", 0)),
                          .package_folders = paths_at(fields, "package_folders"),
                          .parquet_writer = paths_at(fields, "parquet_writer"),
                          .seconds_spent = fields.number("seconds_spent", 0),
                          .python_listens = fields.flag("python_listens", false)};
  for (const Json& entry : fields.list("downloads")) {
    const JsonFields own(entry, kPlace);
    manifest.downloads.push_back({own.text("flag", ""), own.text("name", ""), path_bytes(own.text("folder", "")),
                                  own.flag("modules_are_unknown", false)});
  }
  const JsonFields piped = fields.object("piped_files");
  for (const auto& entry : *piped.json().get_if<Json::Object>())
    manifest.piped_files[path_bytes(entry.first)] = path_bytes(piped.text(entry.first, ""));
  const JsonFields chats = fields.object("chat_frames");
  for (const auto& [folder, frame] : *chats.json().get_if<Json::Object>())
    manifest.chat_frames[path_bytes(folder)] = frame.dump();
  if (const JsonFields failure = fields.object("failure"); failure.has("message"))
    manifest.failure = Failure{static_cast<int>(failure.integer("status", 1)), failure.text("message", "")};
  return manifest;
}

LaunchManifest LaunchManifest::load(const std::string& file) { return parse(read_file(file)); }

LaunchScope::LaunchScope(LaunchManifest manifest)
    : manifest_(std::move(manifest)), outer_(std::exchange(active_manifest, &manifest_)) {}

LaunchScope::~LaunchScope() { active_manifest = outer_; }

const LaunchManifest& launch_manifest() {
  static const LaunchManifest empty;
  return active_manifest == nullptr ? empty : *active_manifest;
}

void apply_manifest(const LaunchManifest& manifest, TrainOptions& options) {
  options.model_name = to_folder(manifest, "--model", options.model);
  options.base_model_name = to_base_folder(manifest, options.base_model);
  to_folder(manifest, "--tokenizer", options.tokenizing.tokenizer);
  options.checkpointing.seconds_spent = manifest.seconds_spent;
}

void apply_manifest(const LaunchManifest& manifest, PredictorOptions& options) {
  if (options.models.size() == 1) {
    options.model_name = to_folder(manifest, "--model", options.models.front());
    to_base_folder(manifest, options.base_model);
  } else {
    // Each of several adapters finds its own base among the downloads.
    for (std::string& model : options.models) to_folder(manifest, "--model", model);
    to_folder(manifest, "--base-model", options.base_model);
  }
  to_folder(manifest, "--tokenizer", options.tokenizing.tokenizer);
}

void apply_manifest(const LaunchManifest& manifest, TokenizeOptions& options) {
  to_folder(manifest, "--model", options.model);
  to_base_folder(manifest, options.base_model);
  to_folder(manifest, "--tokenizer", options.tokenizing.tokenizer);
}

}  // namespace tightfit
