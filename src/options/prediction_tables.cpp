// Lists the options of the commands that train nothing: `predict`, `evaluate`, `tokenize`, `blend` and `devices`.

#include <string>
#include <utility>

#include "options/common_options.h"
#include "options/option_kinds.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {
namespace declare {
namespace {

// Lists the options of a command that runs a trained model on a table. The table's go between the model's groups.
OptionTable table_pass(PredictorOptions& predictor, std::string& data, Columns& columns, Arrays& arrays,
                       std::string label_help) {
  OptionTable table = option_table(predictor);
  table.insert(
      table.begin() + 1,
      {"Data",
       {required(text("data", &data, "FILE", "a table, or a .npy file of token ids; for predict also FASTA or .txt")),
        text_columns("text", columns.text, "the text column, or the two of a pair [the run's]"), text_template(columns),
        text("label", &columns.label, "COL...", std::move(label_help)), no_header(columns),
        labels("", arrays, "--data"), mask("", arrays, "--data")}});
  table.insert(table.begin() + 2, reading_group(columns.reading));
  return table;
}

}  // namespace
}  // namespace declare

OptionTable option_table(PredictorOptions& options) {
  using namespace declare;
  return {{"Model",
           {required(text("model", &options.models, "NAME...",
                          "a run's folder, or the Hub name or folder of a classifier or tagger; several are averaged")),
            revision(options.revision), base_model(options.base_model),
            task(options.task, "what a stock classifier's outputs mean [as its config says]"),
            label_words(options.label_words),
            text("choices", &options.choices, "COL...", "for multiple choice, the column of each choice [the run's]"),
            choice("pooling", options.pooling, {"first", "mean", "last"},
                   "how a row's tokens become its embedding [as the model does it]"),
            quantize(options.quantize)}},
          tokenizing_group(options.tokenizing, "the run's, else the model's limit, at most 512",
                           "the run's, else head; windows for a tagger"),
          resources_group(options.resources, kDeviceHelp)};
}

OptionTable option_table(PredictOptions& options) {
  using namespace declare;
  OptionTable table = table_pass(options.predictor, options.data, options.columns, options.arrays,
                                 "names for the predicted columns [the run's labels]");
  table[1].options.insert(
      table[1].options.end(),
      {id(options.columns), keep_columns(options.columns),
       text("group", &options.group, "COL",
            "the column that joins a ranking's candidates, if the sample has a row for each group [the run's]")});
  table.push_back(
      {"Output",
       {required(text("out", &options.out, "FILE",
                      "the file to write: .csv, .tsv or .jsonl, with or without .gz, or .parquet")),
        choice("output", options.output, {"probability", "class", "logit", "embedding"},
               "what to write; a regression gives its values, and a tagger entities or, with class, each word's tag"),
        number("threshold", &options.threshold, "P", kShare,
               "for classes, the least probability of a positive [the one that the run tuned, else 0.5]"),
        text("positive", &options.positive, "NAME", "of two classes, the one whose probability is written [the run's]"),
        flag("per-fold", options.per_fold, "write each model's own columns after those of the mean"),
        sample_submission(options.sample_submission, "--out"), submit(options.submit),
        escape_formulas(options.escape_formulas), overwrite_file(options.overwrite), quiet(options.quiet)}});
  return table;
}

OptionTable option_table(EvaluateOptions& options) {
  using namespace declare;
  OptionTable table =
      table_pass(options.predictor, options.data, options.columns, options.arrays, "the label columns [the run's]");
  table[1].options.insert(table[1].options.end(), {missing_label(options.columns), by(options.columns),
                                                   text("group", &options.group, "COL",
                                                        "the column that joins a ranking's candidates [the run's]")});
  table.push_back({"Output", {quiet(options.quiet)}});
  return table;
}

OptionTable option_table(TokenizeOptions& options) {
  using namespace declare;
  return {{"Model",
           {text("model", &options.model, "NAME", "a Hub name or a folder; only its tokenizer is needed"),
            revision(options.revision), base_model(options.base_model)}},
          {"Data",
           {required(text("data", &options.data, "FILE", "a table, FASTA, or .txt with a text a line")),
            text_columns("text", options.columns.text, "the text column, or the two of a pair"),
            text_template(options.columns), number("rows", &options.rows, "N", kCount, "use only the first N rows"),
            no_header(options.columns)}},
          reading_group(options.columns.reading),
          tokenizing_group(options.tokenizing, "the model's limit, at most 512; 0 is no limit", "head"),
          {"Resources", {threads(options.threads)}},
          {"Output",
           {required(text("out", &options.out, "FILE", "a .jsonl or .npy file to write")),
            text("mask-out", &options.mask_out, "FILE", "a .npy file for the attention mask of a .npy --out"),
            overwrite_file(options.overwrite), quiet(options.quiet)}}};
}

OptionTable option_table(BlendOptions& options) {
  using namespace declare;
  Option runs =
      required(text("runs", &options.runs, "RUN...", "the folders of finished runs that held out the same rows"));
  runs.positional = true;
  return {
      {"Runs",
       {runs,
        text("metric", &options.metric, "NAME", "the metric that the runs' weights are fitted for [the first run's]"),
        flag("merge", options.merge,
             "average the weights of the runs' models into one model, and not their predictions")}},
      {"Output",
       {required(text("out", &options.out, "DIR", "the folder for the blend, which predict takes as --model")),
        text("sample-submission", &options.sample_submission, "FILE",
             "write submission.csv in this table's columns and order [as the first run's submission]"),
        submit(options.submit), escape_formulas(options.escape_formulas),
        flag("overwrite", options.overwrite, "replace a blend that is already there"), quiet(options.quiet)}}};
}

OptionTable option_table(DevicesOptions& options) {
  using namespace declare;
  return {{"Devices",
           {flag("check", options.check, "train a tiny model on each, compare it with the CPU, and time one block"),
            text("device", &options.device, "D", "only this one: cpu, tpu, cuda[:N] or xla-cpu[:N] [all]"),
            threads(options.threads)}},
          {"Output", {quiet(options.quiet)}}};
}

}  // namespace tightfit
