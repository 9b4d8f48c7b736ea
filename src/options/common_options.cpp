#include "options/common_options.h"

#include <utility>

#include "data/labels/label_scheme.h"
#include "options/option_kinds.h"

namespace tightfit::declare {

Option text_template(Columns& columns) {
  return text("template", &columns.text_template, "TEXT",
              "build each text from several columns, such as \"{title}: {body}\"", {.replaces = {"text"}});
}

Option labels(const std::string& start, Arrays& arrays, const std::string& table) {
  return text(start + "labels", &arrays.labels, "FILE",
              "a .npy file of labels, if " + table + " is a .npy file of token ids",
              {.may_change = true, .needs_labels = true});
}

Option mask(const std::string& start, Arrays& arrays, const std::string& table) {
  return text(start + "mask", &arrays.mask, "FILE", "a .npy file with the attention mask of " + table,
              {.may_change = true, .needs_labels = table == "--test"});
}

Option task(std::string& field, std::string help) {
  return choice("task", field, {kTaskNames.begin(), kTaskNames.end()}, std::move(help), kNeedsLabels);
}

Option base_model(std::string& field) {
  return text("base-model", &field, "NAME",
              "the base model, if --model is a LoRA adapter [the one that the adapter names]",
              {.may_change = true, .needs_labels = true});
}

Option revision(std::string& field) {
  return text("revision", &field, "REV", "the branch, tag or commit of --model on the Hub [its latest]", kMayChange);
}

Option id(Columns& columns) {
  return text("id", &columns.id, "COL", "the column that identifies a row [id if there is one, else the row number]",
              kNeedsLabels);
}

Option keep_columns(Columns& columns) {
  return text("keep-columns", &columns.keep, "COL...", "columns to copy to the predictions",
              {.may_change = true, .needs_labels = true});
}

Option by(Columns& columns) {
  return text("by", &columns.by, "COL", "also give the metrics for each value of this column",
              {.may_change = true, .needs_labels = true});
}

Option missing_label(Columns& columns) {
  return text("missing-label", &columns.missing_label, "VALUE...",
              "values which mean that a row has no label, such as -1 or NA", kNeedsLabels);
}

Option overwrite_file(bool& field) { return flag("overwrite", field, "replace --out, whatever it holds"); }

Option sample_submission(std::string& field, const std::string& written) {
  return text("sample-submission", &field, "FILE",
              "write " + written + " with the columns and the row order of this sample",
              {.may_change = true, .needs_labels = true});
}

Option submit(std::string& field) {
  return choice("submit", field, {"probability", "class"},
                "whether the submission holds probabilities or classes [inferred from the sample]",
                {.may_change = true, .needs_labels = true});
}

Option no_header(Columns& columns) {
  return flag("no-header", columns.no_header, "the table has no header line, so its columns are called 1, 2 and so on");
}

OptionGroup reading_group(Reading& options) {
  return {
      "Files",
      {text("delimiter", &options.delimiter, "D",
            "what separates the columns: comma, semicolon, tab, bar or one character [detected]", kMayChange),
       text("encoding", &options.encoding, "NAME",
            "the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]", kMayChange),
       choice("quotes", options.quotes, {"csv", "literal"},
              "whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in TSV]",
              kMayChange),
       choice("decimal", options.decimal, {"point", "comma"},
              "the decimal mark in labels and weights [detected if semicolons separate the columns, else point]",
              {.may_change = true, .needs_labels = true}),
       number("skip-lines", &options.skip_lines, "N", {.highest = 1e12},
              "skip this many lines at the top of the file [detected]", kMayChange),
       text("sheet", &options.sheet, "NAME", "the sheet to read from an Excel workbook [its only sheet]", kMayChange)}};
}

Option escape_formulas(bool& field) {
  return flag("escape-formulas", field,
              "in CSV and TSV output, escape every cell that a spreadsheet could run as a formula, even ids such as "
              "-dQw4 and a submission's ids",
              {.may_change = true, .needs_labels = true});
}

Option threads(std::optional<int64_t>& field) {
  return number("threads", &field, "N", {.lowest = 1, .highest = 1024},
                "the number of CPU threads [OMP_NUM_THREADS, else all the cores allowed]", kMayChange);
}

Option quiet(bool& field) {
  return flag("quiet", field, "print no header and no progress", {.may_change = true, .is_recorded = false});
}

OptionGroup tokenizing_group(Tokenizing& options, const std::string& default_length, const std::string& default_part) {
  return {
      "Tokens",
      {number("max-length", &options.max_length, "N", {},
              "truncate each text to this many tokens [" + default_length + "]", {.default_follows = {"model"}}),
       choice("truncate", options.truncate, {"head", "tail", "both", "windows"},
              "which part of a long text to keep; windows reads all of it in overlapping pieces [" + default_part + "]",
              {.needs_labels = true, .default_follows = {"task", "train", "label"}}),
       flag("chat", options.chat,
            "put each text in the model's chat template, as a user's message [on if the model was trained with it]",
            kNeedsLabels),
       number("pad-id", &options.pad_id, "ID", kTokenId,
              "the padding id, for input that is already token ids [the tokenizer's, else the config's]"),
       flag("uppercase", options.uppercase,
            "convert a to z to capitals before tokenising, as a soft-masked genome needs"),
       number("kmer", &options.kmer, "K", {.highest = kLongestKmer},
              "split DNA into overlapping k-mers of this length, as DNABERT needs; 0 turns that off [as the model was "
              "trained]"),
       text("tokenizer", &options.tokenizer, "NAME", "a Hub name or folder to take the tokenizer from [the model]",
            {.may_change = true, .replaces = {"train-tokenizer"}})}};
}

OptionGroup resources_group(Resources& options, const std::string& device_help) {
  return {"Resources",
          {text("device", &options.device, "D", device_help, kMayChange),
           text("memory", &options.memory, "SIZE",
                "the most host memory to use, such as 6GiB [what is available, less a margin]", kMayChange),
           text("device-memory", &options.device_memory, "SIZE",
                "the most to use on each device, such as 15GiB [what the device reports]", kMayChange),
           choice("precision", options.precision, {"auto", "f32", "bf16", "f16", "int16", "int8"},
                  "the data type of matrix products; auto takes bf16 if the device has it, else f16 on a GPU, or int16 "
                  "on a CPU where that is faster than f32; int8 is only for prediction",
                  kMayChange),
           threads(options.threads),
           text("rank-timeout", &options.rank_timeout, "TIME",
                "under mpiexec or srun, end the job if a process does not respond for this long [20s]", kMayChange),
           text("dump-stablehlo", &options.dump_stablehlo, "DIR",
                "write each program that XLA compiles to this folder, as a .mlir file", kMayChange)}};
}

Option label_words(std::vector<std::string>& field) {
  return text("label-words", &field, "WORD...",
              "the word with which a language model answers for each class, such as No Yes, or CLASS=WORD",
              kNeedsLabels);
}

Option quantize(std::string& field) {
  return choice("quantize", field, {"nf4"}, "quantise the frozen linear layers to 4 bits; with --lora, this is QLoRA",
                kNeedsLabels);
}

}  // namespace tightfit::declare
