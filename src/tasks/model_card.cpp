#include "tasks/model_card.h"

#include <fmt/format.h>

#include "base/wording.h"
#include "data/cells/text_template.h"

namespace tightfit {
namespace {

// Keeps the user's names from being read as Markdown or HTML.
std::string as_plain_text(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (std::string_view("\\`*_[]<>|&$~").find(byte) != std::string_view::npos) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::string front_matter(const ModelRecord& record, std::string_view pipeline) {
  const std::string base =
      record.base_model.empty() ? "" : fmt::format("base_model: {}\n", Json(record.base_model).dump());
  return fmt::format("---\nlibrary_name: transformers\npipeline_tag: {}\n{}tags:\n- tightfit\n---\n", pipeline, base);
}

std::string origin_of(const ModelRecord& record) {
  return record.base_model.empty() ? "" : " from " + printable(record.base_model);
}

std::string kmer_clause(const ModelRecord& record) {
  return record.kmer > 0 ? fmt::format(", cut into overlapping {0}-mers with spaces between (--kmer {0})", record.kmer)
                         : "";
}

std::string input_of(const ModelRecord& record) {
  if (record.token_ids) return "given as token ids";
  // The template is not cut short, since whoever uses the model must make the same text.
  const std::string text =
      record.text_template.empty() ? quoted_list(record.text) : "the template " + Json(record.text_template).dump();
  const std::string chat = record.prompting.chat ? ", as a user's message in the chat template (--chat)" : "";
  return text + chat + (record.uppercase ? ", with a to z turned into capitals (--uppercase)" : "") +
         kmer_clause(record);
}

// Python's `str.upper` would change more than a to z.
std::string in_its_case(const ModelRecord& record, const std::string& text) {
  return record.uppercase ? text + ".encode().upper().decode()" : text;
}

// Transformers would cut a long prompt at its end, where the question is, so this code cuts nothing.
std::string batch_of_a_prompt(const ModelRecord& record) {
  const std::string pattern = record.text_template.empty() ? "{text}" : record.text_template;
  Json row;
  const TextTemplate parsed(pattern);
  for (const std::string& column : parsed.columns()) row.set(column, "some text");
  std::string text = in_its_case(record, Json(pattern).dump() + ".format(**row)");
  const std::optional<ChatFrame>& chat = record.prompting.chat;
  if (chat)
    text = fmt::format("{} + {}{} + {}", Json(chat->before).dump(), text, chat->trims ? ".strip()" : "",
                       Json(chat->after).dump());
  return fmt::format(R"(row = {}
# tightfit shortens a row's values until the prompt has {} tokens. truncation=True would cut off its end instead.
batch = tokenizer([{}]{}, return_tensors="pt"))",
                     row.dump(), record.max_length.value_or(0), text, chat ? ", add_special_tokens=False" : "");
}

std::string batch_of_texts(const CardFacts& facts) {
  const ModelRecord& record = facts.record;
  if (record.kmer == 0 && record.prompting.makes_prompts(record.text_template)) return batch_of_a_prompt(record);
  const auto list = [&](std::string_view text) {
    if (record.kmer > 0)
      return fmt::format(R"([" ".join("GATTACAGATTACAGATTACA"[i : i + {}] for i in range({}))])", record.kmer,
                         22 - record.kmer);
    return "[" + in_its_case(record, Json(text).dump()) + "]";
  };
  return fmt::format(R"(batch = tokenizer({}, truncation=True, max_length={}{}, return_tensors="pt"))",
                     record.text.size() == 2 ? list("one text") + ", " + list("the other") : list("some text"),
                     record.max_length.value_or(0), facts.can_pad ? ", padding=True" : "");
}

std::string usage(const CardFacts& facts, std::string_view scores) {
  const ModelRecord& record = facts.record;
  const std::string_view own_code = facts.has_own_code ? ", trust_remote_code=True" : "";
  if (record.token_ids) {
    return fmt::format(R"(## Use

```sh
tightfit predict --model FOLDER --data ids.npy --mask mask.npy --out predictions.csv
```

```python
from transformers import AutoModelForSequenceClassification

model = AutoModelForSequenceClassification.from_pretrained(FOLDER{})
scores = {}  # padded on the right
```
)",
                       own_code, fmt::format(fmt::runtime(scores), "model(input_ids=ids, attention_mask=mask).logits"));
  }
  return fmt::format(R"(## Use

```sh
tightfit predict --model FOLDER --data rows.csv --out predictions.csv
```

```python
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER{}{})
model = AutoModelForSequenceClassification.from_pretrained(FOLDER{})
{}
scores = {}
```
)",
                     record.truncate == "tail" ? ", truncation_side=\"left\"" : "", own_code, own_code,
                     batch_of_texts(facts), fmt::format(fmt::runtime(scores), "model(**batch).logits"));
}

// `task_lines` completes the table's row for the max length, and may add further rows.
std::string training(const JsonFields& options, const FoldResult& result, const std::string& task_lines) {
  return fmt::format(
      R"(## Training

| setting | value |
|---|---|
| steps | {} |
| batch size | {} |
| optimizer | {} |
| learning rate | {}, {} schedule |
| max length | {}; {} |
| LoRA | {} |
| precision | {} |
| seed | {} |
{})",
      result.kept_step, options.integer("batch_size", 0), options.text("optimizer", ""), options.number("lr", 0),
      options.text("schedule", ""), options.integer("max_length", 0), task_lines,
      options.has("lora")
          ? fmt::format("rank {}, alpha {}; merged{}", options.integer("lora", 0), options.number("lora_alpha", 0),
                        options.has("quantize") ? " into weights that were rounded to NF4" : "")
          : "none",
      options.text("precision", ""), options.integer("seed", 0),
      options.has("ema") ? fmt::format("| moving average of the weights | decay {} |\n", options.number("ema", 0))
                         : "");
}

std::string validation(const Metrics& metrics) {
  if (metrics.empty()) return "";
  std::string table = "\n## Validation\n\n| metric | value |\n|---|---|\n";
  for (const auto& [name, value] : metrics) table += fmt::format("| {} | {:.4f} |\n", name, value);
  return table;
}

std::string usage_with(std::string_view python) {
  return fmt::format(
      "## Use\n\n```sh\ntightfit predict --model FOLDER --data rows.csv --out "
      "predictions.csv\n```\n\n```python\n{}\n```\n",
      python);
}

std::string labelled_card(const CardFacts& facts, std::string_view pipeline, const std::string& use) {
  const ModelRecord& record = facts.record;
  const JsonFields& options = facts.options;
  const std::string cutting = record.truncate == "windows" ? "a longer text is cut into windows"
                                                           : "part kept of a longer text: " + record.truncate;
  const std::string head =
      record.labels.tags_words()
          ? ""
          : fmt::format("| pooling | {} |\n| head | {} |\n", options.text("pooling", ""), options.text("head", ""));
  const std::string task_lines = fmt::format("{} |\n{}| loss | {}", cutting, head, options.text("loss", ""));
  const std::string forms = record.symmetry == Symmetry::none
                                ? ""
                                : fmt::format(
                                      " It was trained with --augment {}, so tightfit averages the logits of a row and "
                                      "its transformed copy. The Python code below reads only the row itself.",
                                      name_of(record.symmetry));
  const std::string about = fmt::format("Trained with tightfit{}. Text: {}. Task: {}.{}", origin_of(record),
                                        input_of(record), record.labels.description(), forms);
  return fmt::format("{}\n# A {} model\n\n{}\n\n{}\n{}{}", front_matter(record, pipeline),
                     record.labels.tags_words() ? "tagging" : name_of(record.labels.task), as_plain_text(about), use,
                     training(options, facts.result, task_lines), validation(facts.result.metrics));
}

}  // namespace

std::string classifier_card(const CardFacts& facts, std::string_view scores) {
  return labelled_card(facts, "text-classification", usage(facts, scores));
}

std::string tagger_card(const CardFacts& facts) {
  // A model of spans has learnt a tag for every token, and any other only for the first of each word.
  const bool tags_every_token =
      facts.record.labels.tag_unit == TagUnit::token || facts.record.labels.tag_unit == TagUnit::character;
  return labelled_card(facts, "token-classification",
                       usage_with(fmt::format(R"(from transformers import pipeline

tagger = pipeline("token-classification", FOLDER, aggregation_strategy="{}")
entities = tagger("some text"))",
                                              tags_every_token ? "simple" : "first")));
}

std::string choice_card(const CardFacts& facts) {
  const std::string_view inputs =
      facts.has_choice_head ? "{key: value[None] for key, value in batch.items()}" : "batch";
  return labelled_card(facts, "multiple-choice",
                       usage_with(fmt::format(
                           R"(from transformers import {0}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER{1})
model = {0}.from_pretrained(FOLDER{1})
choices = ["one answer", "another"]
batch = tokenizer(["a question"] * len(choices), choices, truncation=True, padding=True, return_tensors="pt")
scores = model(**{2}).logits.flatten().softmax(0))",
                           facts.has_choice_head ? "AutoModelForMultipleChoice" : "AutoModelForSequenceClassification",
                           facts.has_own_code ? ", trust_remote_code=True" : "", inputs)));
}

std::string masked_model_card(const CardFacts& facts) {
  const auto& [record, options, result, has_choice_head, has_own_code, can_pad] = facts;
  constexpr std::string_view kUsage = R"(## Use

```sh
tightfit train --model FOLDER --train rows.csv --text COL --label COL --out run
```

```python
from transformers import AutoModelForMaskedLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForMaskedLM.from_pretrained(FOLDER)
```
)";
  const std::string about = fmt::format(
      "Pre-trained with tightfit{}{}.{}", origin_of(record), record.kmer > 0 ? ", on text" + kmer_clause(record) : "",
      record.uppercase ? " Its texts were put in capitals first, so pass --uppercase, or do so yourself." : "");
  const std::string task_lines =
      fmt::format("a longer text is cut into windows |\n| mask rate | {}", options.number("mask_rate", 0));
  return fmt::format("{}\n# A masked language model\n\n{}\n\n{}\n{}{}", front_matter(record, "fill-mask"),
                     as_plain_text(about), kUsage, training(options, result, task_lines), validation(result.metrics));
}

}  // namespace tightfit
