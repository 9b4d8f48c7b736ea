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
       {required(text("data", &data, "FILE",
                      "the table to read, or a .npy file of token ids; predict also reads FASTA and .txt files")),
        text_columns("text", columns.text, "the column of texts, or two columns for pairs of texts [as in training]"),
        text_template(columns), text("label", &columns.label, "COL...", std::move(label_help)), no_header(columns),
        labels("", arrays, "--data"), mask("", arrays, "--data")}});
  table.insert(table.begin() + 2, reading_group(columns.reading));
  return table;
}

}  // namespace
}  // namespace declare

OptionTable option_table(PredictorOptions& options) {
  using namespace declare;
  return {
      {"Model",
       {required(text("model", &options.models, "NAME...",
                      "a run's folder, or the Hub name or folder of a classifier or tagger; several are averaged")),
        revision(options.revision), base_model(options.base_model),
        task(options.task, "what the outputs of a classifier that Transformers saved mean [from its config]"),
        label_words(options.label_words),
        text("choices", &options.choices, "COL...", "for multiple choice, the column of each choice [as in training]"),
        choice("pooling", options.pooling, {"first", "mean", "last"},
               "with --output embedding, how the tokens' hidden states are pooled [as the model does it]"),
        quantize(options.quantize)}},
      tokenizing_group(options.tokenizing, "as in training, else the model's limit, at most 512",
                       "as in training, else head; windows for a tagger"),
      resources_group(options.resources, kDeviceHelp)};
}

OptionTable option_table(PredictOptions& options) {
  using namespace declare;
  OptionTable table = table_pass(options.predictor, options.data, options.columns, options.arrays,
                                 "names for the predicted columns [the label columns of training]");
  table[1].options.insert(table[1].options.end(),
                          {id(options.columns), keep_columns(options.columns),
                           text("group", &options.group, "COL",
                                "for ranking, the column that identifies the query, if the sample submission has a row "
                                "for each query [as in training]")});
  table.push_back(
      {"Output",
       {required(text("out", &options.out, "FILE",
                      "the file to write: .csv, .tsv or .jsonl, with or without .gz, or .parquet")),
        choice("output", options.output, {"probability", "class", "logit", "embedding"},
               "what to write; by default a regression gives its values and a tagger its entities, and with class a "
               "tagger gives each word's tag"),
        number(
            "threshold", &options.threshold, "P", kShare,
            "the probability from which a class or a label counts as positive [the one that the run tuned, else 0.5]"),
        text("positive", &options.positive, "NAME",
             "which of two classes to write the probability of [as in training]"),
        flag("per-fold", options.per_fold, "write each fold's or model's own predictions after their average"),
        sample_submission(options.sample_submission, "--out"), submit(options.submit),
        escape_formulas(options.escape_formulas), overwrite_file(options.overwrite), quiet(options.quiet)}});
  return with_common(std::move(table), {"model", "data", "text", "id", "keep-columns", "out", "output", "threshold",
                                        "sample-submission", "device", "memory"});
}

OptionTable option_table(EvaluateOptions& options) {
  using namespace declare;
  OptionTable table = table_pass(options.predictor, options.data, options.columns, options.arrays,
                                 "the label columns [as in training]");
  table[1].options.insert(
      table[1].options.end(),
      {missing_label(options.columns), by(options.columns),
       text("group", &options.group, "COL", "for ranking, the column that identifies the query [as in training]")});
  table.push_back({"Output", {quiet(options.quiet)}});
  return with_common(std::move(table), {"model", "data", "text", "label", "by", "device", "memory"});
}

OptionTable option_table(TokenizeOptions& options) {
  using namespace declare;
  OptionTable table = {
      {"Model",
       {text("model", &options.model, "NAME", "the model whose tokenizer to use, as a Hub name or a folder"),
        revision(options.revision), base_model(options.base_model)}},
      {"Data",
       {required(
            text("data", &options.data, "FILE", "a table, a FASTA file, or a .txt file with one text on each line")),
        text_columns("text", options.columns.text, "the column of texts, or two columns for pairs of texts"),
        text_template(options.columns), number("rows", &options.rows, "N", kCount, "use only the first N rows"),
        no_header(options.columns)}},
      reading_group(options.columns.reading),
      tokenizing_group(options.tokenizing, "the model's limit, at most 512; 0 is no limit", "head"),
      {"Resources", {threads(options.threads)}},
      {"Output",
       {required(text("out", &options.out, "FILE", "a .jsonl or .npy file to write")),
        text("mask-out", &options.mask_out, "FILE", "a .npy file for the attention mask of a .npy --out"),
        overwrite_file(options.overwrite), quiet(options.quiet)}}};
  return with_common(std::move(table), {"model", "data", "text", "max-length", "out", "mask-out"});
}

OptionTable option_table(BlendOptions& options) {
  using namespace declare;
  Option runs =
      required(text("runs", &options.runs, "RUN...", "the folders of finished runs that held out the same rows"));
  runs.positional = true;
  OptionTable table = {
      {"Runs",
       {runs,
        text("metric", &options.metric, "NAME", "the metric that the runs' weights are fitted for [the first run's]"),
        flag("equal-weights", options.equal_weights,
             "take the runs' plain mean, and fit only its thresholds or cut points"),
        flag("merge", options.merge,
             "average the weights of the runs' models into one model, and not their predictions")}},
      {"Output",
       {required(text("out", &options.out, "DIR", "the folder for the blend, which predict takes as --model")),
        text("sample-submission", &options.sample_submission, "FILE",
             "write submission.csv with the columns and the row order of this sample [as the first run's submission]"),
        submit(options.submit), escape_formulas(options.escape_formulas),
        flag("overwrite", options.overwrite, "replace a blend that is already there"), quiet(options.quiet)}}};
  return with_common(std::move(table), {"runs", "metric", "merge", "out", "sample-submission"});
}

OptionTable option_table(DevicesOptions& options) {
  using namespace declare;
  OptionTable table = {
      {"Devices",
       {flag("check", options.check,
             "train a tiny model on each device, compare it with the CPU, and time one transformer layer"),
        text("device", &options.device, "D", "list or check only this device: cpu, tpu, cuda[:N] or xla-cpu[:N] [all]"),
        threads(options.threads)}},
      {"Output", {quiet(options.quiet)}}};
  return with_common(std::move(table), {"check", "device"});
}

}  // namespace tightfit
