#include "run_folder/fold_outcome.h"

#include "base/error.h"
#include "io/state_file.h"
#include "run_folder/summary.h"

namespace tightfit {

void write_outcome(const Path& file, const FoldOutcome& outcome) {
  Json::Array tables;
  for (const std::vector<float>& logits : outcome.logits) tables.emplace_back(Json::Object{{"logits", logits.size()}});
  StateWriter writer(
      file, Json::Object{{"result", fold_json(outcome.result)}, {"tables", tables}, {"curves", outcome.curves}});
  for (const std::vector<float>& logits : outcome.logits) writer.append(std::as_bytes(std::span(logits)));
  writer.commit();
}

std::optional<FoldOutcome> read_outcome(const Path& file, std::optional<size_t> table) try {
  if (!is_present(file)) return std::nullopt;
  StateReader reader(file);
  const JsonFields& header = reader.header();
  FoldOutcome outcome{.result = read_fold_result(header.object("result")), .curves = header.object("curves").json()};
  for (const Json& entry : header.list("tables")) {
    const auto count = static_cast<uint64_t>(JsonFields(entry, header.place()).integer("logits", 0));
    if (outcome.logits.size() == table) {
      outcome.logits.push_back(reader.read_floats(count));
    } else {
      reader.skip(count * sizeof(float));
      outcome.logits.emplace_back();
    }
  }
  return outcome;
} catch (const DamagedFile& damage) {
  refuse("{}\nRemove it and pass --resume, to train that fold again.", damage.what());
}

bool holds_finished_outcome(const Path& file) {
  const std::optional<FoldOutcome> outcome = read_outcome(file);
  return outcome && outcome->result.finished;
}

}  // namespace tightfit
