#include "tasks/model_record.h"

#include <fmt/format.h>

#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/text_template.h"
#include "data/labels/label_transform.h"
#include "model_files/model_purpose.h"
#include "tightfit/options.h"

namespace tightfit {
namespace {

// In format 1, a binary model had one logit, and a number named its class by its value.
constexpr int kFormatWithoutPrompts = 2;
// Only a model with a prompt or a rounded base has this format, since an earlier version would give it other tokens or
// weights.
constexpr int kFormatOfPrompts = 3;
// Likewise, only a model that averages two forms of a row has this one.
constexpr int kFormat = 4;
constexpr int64_t kMostLabels = int64_t{1} << 20U;

std::string_view problem_type(TaskKind task) {
  if (task == TaskKind::regression || task == TaskKind::choice || task == TaskKind::ranking) return "regression";
  return task == TaskKind::multilabel ? "multi_label_classification" : "single_label_classification";
}

// A binary model is exported with a logit for each class, so that Transformers' pipeline names them.
std::vector<std::string> exported_names(const LabelScheme& labels) {
  if (labels.task == TaskKind::choice) return {"score"};
  return labels.task == TaskKind::binary ? labels.classes : labels.output_names();
}

std::vector<std::string> names_in_config(const JsonFields& config) {
  const auto* entries = config.json()["id2label"].get_if<Json::Object>();
  const int64_t count = entries != nullptr ? std::ssize(*entries) : config.integer("num_labels", 2);
  if (count < 1 || count > kMostLabels)
    refuse("{}: a classifier cannot have {} labels.\nCorrect the file.", config.place(), count);
  std::vector<std::string> names(static_cast<size_t>(count));
  for (size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("LABEL_{}", i);
  if (entries == nullptr) return names;
  for (const auto& [key, name] : *entries) {
    size_t position = names.size();
    std::from_chars(std::to_address(key.begin()), std::to_address(key.end()), position);
    if (position >= names.size()) {
      refuse("{}: the keys of \"id2label\" must be 0 to {}.\nCorrect the file.", config.place(), count - 1);
    }
    const auto* text = name.get_if<std::string>();
    names[position] = text != nullptr ? *text : name.dump();
  }
  return names;
}

TaskKind stock_task(const JsonFields& config, size_t outputs) {
  const std::string type = config.text("problem_type", "");
  if (type == problem_type(TaskKind::multilabel)) return outputs == 1 ? TaskKind::binary : TaskKind::multilabel;
  return type == problem_type(TaskKind::regression) || outputs == 1 ? TaskKind::regression : TaskKind::multiclass;
}

LabelScheme stock_labels(const JsonFields& config, std::optional<TaskKind> chosen) {
  const std::vector<std::string> names = names_in_config(config);
  const TaskKind task = chosen.value_or(stock_task(config, names.size()));
  if ((task == TaskKind::binary && names.size() > 2) || (task == TaskKind::multiclass && names.size() == 1)) {
    refuse("--task: a model with {} output{} cannot be {}.\nLeave --task out.", names.size(),
           names.size() == 1 ? "" : "s", name_of(task));
  }
  if (task == TaskKind::multiclass || task == TaskKind::tokens) return {task, {"label"}, names, true};
  if (task == TaskKind::choice || task == TaskKind::ranking) return {task, {"label"}};
  if (task == TaskKind::binary && names.size() == 2) {
    return {.task = task,
            .columns = {"label"},
            .classes = names,
            .accepts_positions = true,
            .positive_is_open = positive_among(names, "") == 0};
  }
  if (task == TaskKind::binary) return {task, names, {"0", "1"}};
  return {task, names};
}

bool is_whole(const LabelScheme& labels) {
  if (!labels.grades.empty() && labels.grades.size() != labels.outputs()) return false;
  if (labels.transform != LabelTransform::none && labels.task != TaskKind::regression) return false;
  if (!labels.tag_column.empty() && labels.task != TaskKind::multilabel) return false;
  if (labels.task == TaskKind::choice && (labels.choices.size() < 2 || labels.choices.size() != labels.classes.size()))
    return false;
  if (labels.tags_words() && labels.classes.size() < 2) return false;
  if (labels.task == TaskKind::binary) return labels.columns.size() == 1 && labels.classes.size() == 2;
  if (labels.task == TaskKind::multiclass && labels.columns.size() > 1) return labels.classes == labels.columns;
  return !labels.columns.empty();
}

LabelTransform transform_in(const JsonFields& fields) {
  const std::string name = fields.text("label_transform", "");
  const std::optional<LabelTransform> transform = transform_named(name);
  if (!transform)
    refuse("{}: {} is not a label transform that this version knows.\nUpgrade tightfit.", fields.place(),
           in_quotes(name));
  return *transform;
}

ModelRecord classifier_record(const ModelFolder& folder, std::optional<TaskKind> task) {
  const JsonFields& config = folder.config;
  if (config.has("tightfit")) {
    ModelRecord record = run_record(config.object("tightfit"));
    // Transformers keeps unknown keys, so a model that was trained further there carries a stale record.
    const std::vector<std::string> names = names_in_config(config);
    if (names == exported_names(record.labels) || names == record.labels.output_names()) {
      if (task.value_or(record.labels.task) == record.labels.task) return record;
      refuse("--task: this model was trained for a {} task.\nLeave --task out.", name_of(record.labels.task));
    }
  }
  const std::optional<Scored> scored = scored_by(folder);
  if (!task && scored == Scored::tokens) task = TaskKind::tokens;
  if (!task && scored == Scored::choices) task = TaskKind::choice;
  return {stock_labels(config, task)};
}

}  // namespace

ModelRecord run_record(const JsonFields& fields) {
  const int64_t format = fields.integer("format", 0);
  if (format < 1 || format > kFormat) {
    refuse("{}: was written by another version of tightfit.\nUpgrade tightfit.", fields.place());
  }
  const std::optional<TaskKind> task = task_named(fields.text("task", ""));
  ModelRecord record = {.labels = {task.value_or(TaskKind::binary), fields.strings("label"), fields.strings("classes")},
                        .from_run = true,
                        .text = fields.strings("text"),
                        .id = fields.text("id", ""),
                        .no_header = fields.flag("no_header", false),
                        .max_length = fields.integer("max_length", 0),
                        .truncate = fields.text("truncate", ""),
                        .base_model = fields.text("base_model", ""),
                        .text_template = fields.text("template", ""),
                        .token_ids = fields.flag("token_ids", false),
                        .status = {fields.flag("finished", true), fields.flag("collapsed", false)}};
  record.labels.list_column = fields.text("list_column", "");
  record.labels.transform = transform_in(fields);
  record.labels.tag_column = fields.text("tag_column", "");
  record.labels.accepts_positions = fields.flag("accepts_positions", false);
  record.labels.numbered_classes = fields.strings("numbered_classes");
  record.prompting = {chat_in(fields), format < kFormatOfPrompts && !record.text_template.empty()};
  record.label_words = fields.strings("label_words");
  record.symmetry = symmetry_named(fields.text("augment", ""));
  record.swap_classes = fields.strings("swap_classes");
  record.had_label_words = fields.flag("had_label_words", false);
  record.rows_digest = fields.text("rows_digest", "");
  record.labels.tag_unit = tag_unit_named(fields.text("tag_unit", "")).value_or(TagUnit::word);
  record.labels.f_beta = fields.number("f_beta", 0);
  record.labels.choices = fields.strings("choices");
  record.labels.group = fields.text("group", "");
  record.labels.missing = fields.strings("missing_label");
  record.labels.positive_is_open = fields.flag("positive_is_open", false);
  record.labels.classes_are_values = fields.flag("classes_are_values", format == 1);
  for (const Json& entry : fields.list("grades")) {
    const JsonFields range(entry, fields.place());
    record.labels.grades.push_back({range.number("lowest", 0), range.number("highest", 0)});
  }
  if (fields.has("pad_id")) record.pad_id = fields.integer("pad_id", 0);
  const bool has_input = !record.text.empty() || !record.text_template.empty() || record.token_ids;
  if (!task || !is_whole(record.labels) || !has_input || record.text.size() > 2) {
    refuse("{}: its task, columns and classes do not agree.\nCorrect it, or remove it.", fields.place());
  }
  return record;
}

std::string template_for_column(const std::string& text_template, const std::string& column, std::string_view asker) {
  if (text_template.empty()) return "";
  const TextTemplate pattern(text_template);
  if (pattern.has_one_column()) return pattern.pattern_for(column);
  refuse("{}: gives one text, and the prompt {} has several columns.\nGive a table with those columns instead.", asker,
         in_quotes(text_template));
}

Json::Object classifier_entries(const ModelRecord& record) {
  Json::Object id2label;
  Json::Object label2id;
  for (const std::string& name : exported_names(record.labels)) {
    label2id.emplace_back(name, id2label.size());
    id2label.emplace_back(std::to_string(id2label.size()), name);
  }
  Json::Array grades;
  for (const auto& [lowest, highest] : record.labels.grades)
    grades.emplace_back(Json::Object{{"lowest", lowest}, {"highest", highest}});
  const bool has_prompt = record.is_prompted() || (!record.text_template.empty() && !record.prompting.merges_fields);
  Json::Object ours = {{"format", record.symmetry != Symmetry::none  ? kFormat
                                  : has_prompt || record.base_is_nf4 ? kFormatOfPrompts
                                                                     : kFormatWithoutPrompts},
                       {"task", name_of(record.labels.task)},
                       {"label", list_of(record.labels.columns)},
                       {"classes", list_of(record.labels.classes)},
                       {"numbered_classes", list_of(record.labels.numbered_classes)},
                       {"grades", grades},
                       {"list_column", record.labels.list_column},
                       {"tag_column", record.labels.tag_column},
                       {"accepts_positions", record.labels.accepts_positions},
                       {"missing_label", list_of(record.labels.missing)},
                       {"positive_is_open", record.labels.positive_is_open},
                       {"classes_are_values", record.labels.classes_are_values},
                       {"label_transform", name_of(record.labels.transform)},
                       {"text", list_of(record.text)},
                       {"id", record.id},
                       {"no_header", record.no_header},
                       {"max_length", record.max_length.value_or(0)},
                       {"truncate", record.truncate},
                       {"uppercase", record.uppercase},
                       {"kmer", record.kmer},
                       {"base_model", record.base_model},
                       {"template", record.text_template},
                       {"token_ids", record.token_ids},
                       {"pad_id", record.pad_id ? Json(*record.pad_id) : Json()},
                       {"rows_digest", record.rows_digest},
                       {"finished", record.status.finished},
                       {"collapsed", record.status.collapsed}};
  if (record.labels.tags_words())
    ours.insert(ours.end(), {{"tag_unit", name_of(record.labels.tag_unit)}, {"f_beta", record.labels.f_beta}});
  if (!record.labels.choices.empty()) ours.emplace_back("choices", list_of(record.labels.choices));
  if (record.labels.ranks()) ours.emplace_back("group", record.labels.group);
  if (record.prompting.chat) ours.emplace_back("chat", record.prompting.chat->json());
  if (!record.label_words.empty()) ours.emplace_back("label_words", list_of(record.label_words));
  if (record.symmetry != Symmetry::none)
    ours.insert(ours.end(), {{"augment", name_of(record.symmetry)}, {"swap_classes", list_of(record.swap_classes)}});
  if (record.had_label_words) ours.emplace_back("had_label_words", true);
  if (record.is_merged_into_four_bits) ours.emplace_back("merged_into_four_bits", true);
  if (record.base_is_nf4) ours.emplace_back("quantize", "nf4");
  if (!record.base_digest.empty())
    ours.insert(ours.end(), {{"base_digest", record.base_digest}, {"base_folder", record.base_folder}});
  return {{"id2label", id2label},
          {"label2id", label2id},
          {"problem_type", problem_type(record.labels.task)},
          {"tightfit", ours}};
}

Json::Object masked_model_entries(const ModelRecord& record) {
  return {{"tightfit_uppercase", record.uppercase}, {"tightfit_kmer", record.kmer}};
}

int64_t kmer_of(const JsonFields& config) {
  const int64_t kmer =
      config.has("tightfit") ? config.object("tightfit").integer("kmer", 0) : config.integer("tightfit_kmer", 0);
  if (kmer < 0 || kmer > kLongestKmer)
    refuse("{}: its k-mers cannot have {} letters.\nCorrect the file.", config.place(), kmer);
  return kmer;
}

bool reads_capitals(const JsonFields& config) {
  if (config.has("tightfit")) return config.object("tightfit").flag("uppercase", false);
  return config.flag("tightfit_uppercase", false);
}

ModelRecord read_model_record(const ModelFolder& folder, std::optional<TaskKind> task) {
  const JsonFields& config = folder.config;
  ModelRecord record = classifier_record(folder, task);
  // A masked language model has these too.
  record.uppercase = reads_capitals(config);
  record.kmer = kmer_of(config);
  return record;
}

}  // namespace tightfit
