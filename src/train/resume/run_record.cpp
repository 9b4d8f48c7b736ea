#include "train/resume/run_record.h"

#include "base/error.h"
#include "base/json.h"
#include "io/state_file.h"
#include "plan/recipe_record.h"
#include "run_folder/content_keys.h"
#include "tightfit/errors.h"

namespace tightfit {

RunRecord record_of(const TrainingJob& job) {
  const RunFingerprint fingerprint = fingerprint_of(job);
  const JsonFields options = job.config.fields();
  return {.id = fingerprint.digest(),
          .fingerprint = fingerprint,
          .planned_for = options.text("device", "") + " " + options.text("precision", ""),
          .rules = job.rules.number,
          .chat = job.settings.data.tokens.prompting.chat};
}

void write_record(const Path& file, const RunRecord& record, const TrainingJob& job) {
  create_parent_folders(file);
  StateWriter writer(file, Json::Object{{"format", kRecordFormat},
                                        {"id", record.id},
                                        {"rules", record.rules},
                                        {"chat", json_of(record.chat)},
                                        {"rows", job.seen.entries_to_write(job.data.train)},
                                        {"options", record.fingerprint.options},
                                        {"contents", record.fingerprint.contents},
                                        {"checkpoint_folder", record.checkpoint_folder.string()},
                                        {"planned_for", record.planned_for},
                                        {"recipe", recipe_json(record.recipe)}});
  job.seen.write(job.data.train, job.data.folds, writer);
  writer.commit();
}

std::optional<RunRecord> read_record(const Path& file) try {
  if (!is_present(file)) return std::nullopt;
  const StateReader reader(file);
  const JsonFields& header = reader.header();
  return RunRecord{header.text("id", ""),
                   {*header.object("options").json().get_if<Json::Object>(), contents_in(header)},
                   header.text("checkpoint_folder", ""),
                   header.text("planned_for", ""),
                   read_recipe(header.object("recipe")),
                   header.integer("rules", kFirstRules),
                   chat_in(header)};
} catch (const DamagedFile& damage) {
  refuse("{}\nCopy the run's folder again, or pass --overwrite alone to start anew.", damage.what());
}

std::optional<RunRecord> record_if_sound(const RunFolder& run) try {
  return read_record(run.record());
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace tightfit
