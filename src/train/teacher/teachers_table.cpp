#include "train/teacher/teachers_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/text_template.h"
#include "data/files/file_checks.h"
#include "data/tokens/reading_report.h"
#include "train/tables/seen_rows.h"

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

}  // namespace

TeachersTable::TeachersTable(const Ensemble::Run& run, const Dataset& table, int threads, Observer& observer) {
  const TrainedModel& model = run.members.front().model;
  if (!table.text_keys.empty()) {
    if (!std::ranges::all_of(table.request.paths(), can_be_read_again))
      refuse("--teacher: {} can be read only once, and the teacher reads it too.\nSave it as a file, and pass that.",
             table.request.path.string());
    const std::unique_ptr<RowSource> source = open_rows(request_of(model, table));
    const TextEncoder encoder(model.tokenizer, model.encoding, model.folder.limits(), threads, model.record.prompting,
                              model.record.symmetry);
    LabelSpool labels;
    rows = read_dataset(*source, encoder, labels, report_reading(*source, observer));
    if (rows->tokens.rows() != table.tokens.rows())
      fail("{}: has changed while it was read.", table.request.path.string());
  }

  const SeenRows seen(run.folder, model.folder.config, false);
  if (!table.request.labels_optional && table.request.is_trained_on && !seen.warning(table).empty())
    refuse(
        "--teacher: {} is from a version that did not record which rows it trained on, and its table was another "
        "one.\nTrain the teacher again.",
        run.name);
  is_by_fold = seen.is_by_fold();
  is_a_copy = seen.is_a_copy();
  // Only the teacher's own reading knows a row again under another template or column.
  states = seen.in(table);
  if (rows) std::ranges::transform(states, seen.in(*rows), states.begin(), SeenRows::joined);
}

bool TeachersTable::was_taught(int32_t fold, size_t row) const {
  return states[row] != SeenRows::kNew && states[row] != fold;
}

}  // namespace tightfit
