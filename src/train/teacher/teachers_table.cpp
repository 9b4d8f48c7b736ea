#include "train/teacher/teachers_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/text_template.h"
#include "data/files/file_checks.h"
#include "data/tokens/reading_report.h"
#include "predict/model_pass.h"

namespace tightfit {
namespace {

// The teacher keeps its own columns if the table has them, and otherwise reads the student's.
TableRequest request_of(const TrainedModel& model, const Dataset& table) {
  TableRequest request = table.request;
  request.others.clear();
  request.uppercase = model.uppercase;
  const ModelRecord& record = model.record;
  const std::vector<std::string> own =
      record.text_template.empty() ? record.text : TextTemplate(record.text_template).columns();
  const std::vector<std::string> present = open_rows(table.request)->columns();
  const auto is_there = [&](const std::string& name) {
    return std::ranges::count(present, folded_name(name), folded_name) > 0;
  };
  if (!own.empty() && !record.token_ids && std::ranges::all_of(own, is_there)) {
    request.text = record.text;
    request.text_template = record.text_template;
  } else if (record.from_run && !record.token_ids && std::max<size_t>(own.size(), 1) != request.text.size()) {
    refuse("--teacher: it reads the columns {}, and {} lacks some of them.\nAdd them, or name as many with --text.",
           quoted_list(own), request.path.string());
  } else if (!record.text_template.empty()) {
    request.text_template = template_for_column(record.text_template, request.text.front(), "--teacher");
    request.text.clear();
  }
  return request;
}

Dataset read_as_teacher(const TrainedModel& model, const Dataset& table, std::optional<int64_t> pad_id, int threads,
                        Observer& observer) {
  if (!std::ranges::all_of(table.request.paths(), can_be_read_again))
    refuse("--teacher: {} can be read only once, and the teacher reads it too.\nSave it as a file, and pass that.",
           table.request.path.string());
  LabelSpool labels;
  if (table.text_keys.empty()) {
    const std::unique_ptr<RowSource> source = open_rows(table.request);
    IdEncoder encoder(id_settings(model, pad_id), *source);
    return read_dataset(*source, encoder, labels, report_reading(*source, observer));
  }
  const std::unique_ptr<RowSource> source = open_rows(request_of(model, table));
  const TextEncoder encoder(model.tokenizer, model.encoding, model.folder.limits(), threads, model.record.prompting,
                            model.record.symmetry);
  return read_dataset(*source, encoder, labels, report_reading(*source, observer));
}

}  // namespace

TeachersTable::TeachersTable(const Ensemble::Run& run, const Dataset& table, std::optional<int64_t> pad_id, int threads,
                             Observer& observer)
    : rows(read_as_teacher(run.members.front().model, table, pad_id, threads, observer)),
      seen(run.folder, run.members.front().model.folder.config, false),
      states(seen.in(table)) {
  if (rows.tokens.rows() != table.tokens.rows())
    fail("{}: has changed while it was read.", table.request.path.string());
  if (run.members.front().model.record.from_run && (seen.is_empty() || seen.is_a_copy()))
    refuse(
        "--teacher: {} has left its run, so nothing says which rows it has trained on.\nName the run's folder, with "
        "its records/.",
        run.name);
  if (table.request.is_trained_on && !seen.warning(table).empty())
    refuse(
        "--teacher: {} is from a version that did not record which rows it trained on, and its table was another "
        "one.\nTrain the teacher again.",
        run.name);
  // Only the teacher's own reading knows a row again under another template, column or length.
  std::ranges::transform(states, seen.in(rows), states.begin(), SeenRows::joined);
}

bool TeachersTable::was_taught(int32_t fold, size_t row) const {
  return states[row] != SeenRows::kNew && states[row] != fold;
}

}  // namespace tightfit
