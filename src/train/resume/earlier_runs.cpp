#include "train/resume/earlier_runs.h"

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "run_folder/manifest.h"
#include "run_folder/replacement.h"
#include "run_folder/run_files.h"
#include "run_folder/run_folder.h"
#include "train/resume/file_checks.h"
#include "train/resume/run_fingerprint.h"

namespace tightfit {
namespace {

void lock_out(const ResumeSettings& settings, FolderLock& lock) {
  const RunFolder out(settings.out);
  const Path& path = out.path();
  if (!lock.take(path))
    refuse("--out: another tightfit process is using {}.\nWait for it to end, or name another folder.", path.string());
  Replacement(path).finish_taking_over();
  std::error_code ignored;
  if (is_taken(path) && !is_directory(path, ignored)) refuse("--out: {} is a file.\nName a folder.", path.string());
  if (!holds_records(out)) return check_folder_is_free(out);
  if (settings.overwrite || settings.resume || settings.only_fold) return;
  refuse(
      "--out: {} already holds a run.\nName another folder, or pass --resume to continue that run or --overwrite to "
      "replace it.",
      path.string());
}

}  // namespace

RunRules EarlierRuns::rules() const {
  for (const std::optional<RunRecord>* record : {&staged, &in_out, &staged_in_source, &source}) {
    if (!*record) continue;
    const RunFingerprint& earlier = (*record)->fingerprint;
    return (*record)->rules < kRules ? RunRules{(*record)->rules, earlier.options, earlier.contents, (*record)->chat}
                                     : RunRules{.chat = (*record)->chat};
  }
  return {};
}

std::string EarlierRuns::precision_on_cpu() const {
  constexpr std::string_view kOnCpu = "cpu ";
  for (const std::optional<RunRecord>* record : {&staged, &in_out, &staged_in_source, &source}) {
    if (!*record || (record == &in_out && settings.overwrite)) continue;
    const std::string& planned_for = (*record)->planned_for;
    return planned_for.starts_with(kOnCpu) ? planned_for.substr(kOnCpu.size()) : "";
  }
  return "";
}

EarlierRuns find_earlier_runs(ResumeSettings settings, FolderLock& lock) {
  const RunFolder out(settings.out);
  if (is_same_folder(settings.resume_from, out.path()) ||
      is_same_folder(settings.resume_from, out.replacement().path())) {
    settings.resume = true;
    settings.resume_from.clear();
  }
  if (settings.resume && settings.overwrite)
    refuse("--resume keeps the run in --out, and --overwrite replaces it.\nPass one of them.");
  settings.resume |= !settings.resume_from.empty() && !settings.overwrite;
  lock_out(settings, lock);

  EarlierRuns found{settings, holds_records(out)};
  if (!settings.resume_from.empty()) {
    await_replacement(settings.resume_from);
    found.source = read_record(RunFolder(settings.resume_from).record());
    if (const Replacement staged(settings.resume_from); staged.exists() && staged.is_whole())
      found.staged_in_source = record_if_sound(staged.folder());
    if (!found.source)
      refuse(
          "--resume-from: {} holds no run that can be resumed.\nName the --out of an earlier run, with its records/ "
          "folder.",
          settings.resume_from.string());
  }
  if (!found.out_holds_a_run || (settings.overwrite && !settings.only_fold)) return found;
  if (settings.resume && Replacement(out.path()).exists()) found.staged = read_record(out.replacement().record());
  found.in_out = found.staged ? record_if_sound(out) : read_record(out.record());
  // A run without a record was either killed as it began, or has lost it.
  const auto is_a_result = [&](const Path& file) { return file != out.config() && is_taken(file); };
  if (!found.in_out && !found.staged && !settings.overwrite &&
      std::ranges::any_of(Manifest::of_run(out.path()).files(), is_a_result)) {
    refuse(
        "--out: the run in {} lacks {}, so nothing can be added to it.\nName another folder, or pass --overwrite to "
        "replace it.",
        out.path().string(), out.record().string());
  }
  return found;
}

void create_out(const EarlierRuns& earlier, FolderLock& lock) {
  const ResumeSettings& settings = earlier.settings;
  const RunFolder out(settings.out);
  create_parent_folders(out.config());
  if (lock.is_held()) return;
  lock_out(settings, lock);
  if (!earlier.out_holds_a_run && holds_records(out))
    refuse("--out: another tightfit process has begun to use {} meanwhile.\nRun this command again.",
           out.path().string());
}

bool is_same_folder(const Path& one, const Path& other) {
  std::error_code ignored;
  return equivalent(one, other, ignored);
}

}  // namespace tightfit
