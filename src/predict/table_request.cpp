#include "predict/table_request.h"

#include <algorithm>

#include "base/error.h"
#include "base/frames.h"
#include "base/wording.h"
#include "data/cells/text_template.h"
#include "data/files/python_files.h"

namespace tightfit {
namespace {

// As a template, so that a lone text such as "[1]" is not taken for token ids.
std::string template_for_texts(const ModelRecord& record, const Path& frame) {
  const TextTemplate pattern(record.text_template.empty() ? "{text}" : record.text_template);
  if (record.text.size() > 1 || !pattern.has_one_column()) {
    refuse("{}: has one text a row, and this model was trained on {}.\nPass a table with those columns.",
           frame.string(), record.text.empty() ? in_quotes(record.text_template) : quoted_list(record.text));
  }
  return pattern.pattern_for("text");
}

}  // namespace

void check_text_columns(const ModelRecord& record, const Columns& columns) {
  if (!record.from_run || record.token_ids || (columns.text.empty() && columns.text_template.empty())) return;
  const size_t texts = std::max<size_t>(record.text.size(), 1);
  if (std::max<size_t>(columns.text.size(), 1) == texts) return;
  refuse("{}: this model was trained on {}.\nName {} with --text.", columns.text.empty() ? "--template" : "--text",
         record.text.empty() ? in_quotes(record.text_template) : quoted_list(record.text),
         counted(static_cast<int64_t>(texts), "column"));
}

TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns, const Arrays& arrays) {
  TableRequest request = {.path = data,
                          .header = !columns.no_header,
                          .text = columns.text,
                          .text_template = columns.text_template,
                          .id = columns.id.empty() ? record.id : columns.id,
                          .id_optional = columns.id.empty(),
                          .label_array = arrays.labels,
                          .mask_array = arrays.mask,
                          .reading = columns.reading,
                          .takes_input_as_it_is = record.labels.classes_are_values,
                          .choices = record.labels.choices,
                          .tagging = record.labels.tags_words() ? Tagging::required : Tagging::none,
                          .tag_unit = record.labels.tag_unit};
  refuse_python_file(data);
  if (is_npy_file(data)) {
    refuse_columns_of_array(request);
  } else if (const std::optional<Frame> frame = frame_named(data); frame && frame->is_texts) {
    request.text_template = template_for_texts(record, data);
  } else if (columns.text.empty() && columns.text_template.empty()) {
    request.text_optional = true;
    request.text = record.text;
    request.text_template = record.text_template;
    // Only here, since a run's numbered columns mean nothing in a table with a header.
    request.header &= !record.no_header;
  } else if (record.from_run && !record.token_ids) {
    check_text_columns(record, columns);
    // The question goes with a text, whatever its column is called.
    if (record.is_prompted() && columns.text.size() == 1 && columns.text_template.empty()) {
      request.text_template = template_for_column(record.text_template, columns.text.front(), "--text");
      if (!request.text_template.empty()) request.text.clear();
    }
  }
  return request;
}

}  // namespace tightfit
