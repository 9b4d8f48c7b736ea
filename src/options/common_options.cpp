#include "options/common_options.h"

#include <utility>

#include "data/labels/label_scheme.h"
#include "options/option_kinds.h"

namespace tightfit::declare {

Option text_template(Columns& columns) {
  return text("template", &columns.text_template, "TEXT", "one text from several columns, such as \"{title}: {body}\"",
              {.replaces = {"text"}});
}

Option labels(const std::string& start, Arrays& arrays, const std::string& table) {
  return text(start + "labels", &arrays.labels, "FILE", "a .npy file of labels, when " + table + " is one of token ids",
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
  return text("base-model", &field, "NAME", "if --model is an adapter, the model under it [the one that it names]",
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
  return text("missing-label", &columns.missing_label, "VALUE...", "labels that stand for no label, such as -1 or NA",
              kNeedsLabels);
}

Option overwrite_file(bool& field) { return flag("overwrite", field, "replace --out, whatever it holds"); }

Option sample_submission(std::string& field, const std::string& written) {
  return text("sample-submission", &field, "FILE", "write " + written + " in this table's columns and order",
              {.may_change = true, .needs_labels = true});
}

Option submit(std::string& field) {
  return choice("submit", field, {"probability", "class"}, "what a submission holds [as the sample suggests]",
                {.may_change = true, .needs_labels = true});
}

Option no_header(Columns& columns) {
  return flag("no-header", columns.no_header, "the first line is a row; columns are 1, 2, ...");
}

OptionGroup reading_group(Reading& options) {
  return {
      "Files",
      {text("delimiter", &options.delimiter, "D", "comma, semicolon, tab, bar or a character [detected]", kMayChange),
       text("encoding", &options.encoding, "NAME", "such as utf-8, utf-16 or cp1251 [detected]", kMayChange),
       choice("quotes", options.quotes, {"csv", "literal"}, "whether quotes enclose fields [csv; detected in TSV]",
              kMayChange),
       choice("decimal", options.decimal, {"point", "comma"},
              "the mark in labels and weights [detected beside semicolons, else point]",
              {.may_change = true, .needs_labels = true}),
       number("skip-lines", &options.skip_lines, "N", {.highest = 1e12}, "lines above the table [detected]",
              kMayChange),
       text("sheet", &options.sheet, "NAME", "of a workbook [its only one]", kMayChange)}};
}

Option escape_formulas(bool& field) {
  return flag("escape-formulas", field, "in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids",
              {.may_change = true, .needs_labels = true});
}

Option threads(std::optional<int64_t>& field) {
  return number("threads", &field, "N", {.lowest = 1, .highest = 1024},
                "threads to use [OMP_NUM_THREADS, else all the cores allowed]", kMayChange);
}

Option quiet(bool& field) {
  return flag("quiet", field, "print no header and no progress", {.may_change = true, .is_recorded = false});
}

OptionGroup tokenizing_group(Tokenizing& options, const std::string& default_length, const std::string& default_part) {
  return {"Tokens",
          {number("max-length", &options.max_length, "N", {}, "the most tokens in a row [" + default_length + "]",
                  {.default_follows = {"model"}}),
           choice("truncate", options.truncate, {"head", "tail", "both", "windows"},
                  "the part of a long text that is kept; windows reads all of it [" + default_part + "]",
                  {.needs_labels = true, .default_follows = {"task", "train", "label"}}),
           flag("chat", options.chat,
                "put each text in the model's chat template, as a user's message [as the run did]", kNeedsLabels),
           number("pad-id", &options.pad_id, "ID", kTokenId,
                  "the id that pads rows of token ids [the tokenizer's, else the config's]"),
           flag("uppercase", options.uppercase, "turn a to z into capitals first, as a soft-masked genome needs"),
           number("kmer", &options.kmer, "K", {.highest = kLongestKmer},
                  "cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]"),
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
                  "auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats f32; "
                  "int8 only predicts",
                  kMayChange),
           threads(options.threads),
           text("rank-timeout", &options.rank_timeout, "TIME",
                "under mpiexec or srun, how long a rank may be silent [20s]", kMayChange),
           text("dump-stablehlo", &options.dump_stablehlo, "DIR", "write each program that XLA gets as a .mlir file",
                kMayChange)}};
}

Option label_words(std::vector<std::string>& field) {
  return text("label-words", &field, "WORD...",
              "the word with which a language model answers for each class, such as No Yes, or CLASS=WORD",
              kNeedsLabels);
}

Option quantize(std::string& field) {
  return choice("quantize", field, {"nf4"}, "keep the blocks' frozen matrices in 4 bits", kNeedsLabels);
}

}  // namespace tightfit::declare
