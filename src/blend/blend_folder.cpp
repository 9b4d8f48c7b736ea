#include "blend/blend_folder.h"

#include <algorithm>

#include "base/error.h"
#include "run_folder/blend_record.h"
#include "run_folder/manifest.h"
#include "run_folder/run_files.h"

namespace tightfit {

BlendFolder::BlendFolder(const BlendOptions& options) : out_(options.out) {
  std::error_code ignored;
  if (is_taken(out_.path()) && !is_directory(out_.path(), ignored))
    refuse("--out: {} is a file.\nName a folder.", options.out);
  lock();
  for (const std::string& run : options.runs) {
    if (equivalent(run_holding(run).value_or(run), out_.path(), ignored))
      refuse("--out: {} is one of the runs.\nName another folder.", options.out);
  }
  const Manifest manifest = Manifest::of_run(out_.path());
  const bool has_a_config = holds_records(out_) && manifest.lists(out_.config()) && is_present(out_.config());
  const Json config = has_a_config ? Json::load(out_.config()) : Json();
  if (is_present(out_.record()) || (has_a_config && config[kBlendKey].is_null() && config[kMergeKey].is_null()))
    refuse("--out: {} holds a trained run, which a blend never replaces.\nName another folder.", options.out);
  if (has_a_config && !options.overwrite)
    refuse("--out: {} already holds a blend.\nName another folder, or pass --overwrite to replace it.", options.out);
  manifest.check_free(std::array{out_.config(), out_.summary(), out_.out_of_fold(), out_.valid_predictions(),
                                 out_.test_predictions(), out_.submission(), out_.model({}) / "config.json"});
  if (!options.sample_submission.empty() &&
      std::ranges::any_of(manifest.files(), [&](const Path& file) { return lies_in(options.sample_submission, file); }))
    refuse("--out: {} holds the sample, which this blend would remove.\nName another folder.", options.out);
}

void BlendFolder::lock() {
  if (!lock_.is_held() && !lock_.take(out_.path()))
    refuse("--out: another tightfit process is using {}.\nWait for it to end, or name another folder.",
           out_.path().string());
}

void BlendFolder::begin(const Json::Object& entries) {
  create_parent_folders(out_.config());
  lock();
  const Manifest manifest = Manifest::of_run(out_.path());
  manifest.remove(out_.summary());
  manifest.remove(manifest.files());
  Json::Object config = {{std::string(kConfigFormatKey), kConfigFormat}};
  config.insert(config.end(), entries.begin(), entries.end());
  write_file(claim(out_.config()), Json(std::move(config)).dump(2) + '\n');
}

Path BlendFolder::claim(Path file) const {
  Manifest::of_run(out_.path()).claim(file);
  return file;
}

void BlendFolder::finish(const BlendResult& result) const { write_file(claim(out_.summary()), to_json(result) + '\n'); }

}  // namespace tightfit
