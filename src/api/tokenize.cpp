#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/job_console.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/quoted_tables.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/files/packed_file.h"
#include "data/labels/label_spool.h"
#include "data/rows/letter_case.h"
#include "data/rows/row_source.h"
#include "data/tokens/dataset.h"
#include "data/tokens/reading_report.h"
#include "data/tokens/special_ids.h"
#include "data/tokens/text_encoder.h"
#include "data/tokens/token_files.h"
#include "data/tokens/token_store.h"
#include "devices/devices.h"
#include "model_files/adapter.h"
#include "model_files/chat_template.h"
#include "model_files/model_folder.h"
#include "options/option_values.h"
#include "outputs/output_file.h"
#include "run_folder/run_folder.h"
#include "tasks/model_record.h"
#include "text/tokenizer.h"
#include "text/tokenizer_class.h"
#include "tightfit/errors.h"
#include "tightfit/options.h"
#include "tightfit/results.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

// Chooses the length as `train` does. For a model that cannot be trained here, the tokenizer's own limit stands in.
int64_t default_length(const Path& model, const Path& base, const Path& tokenizer) {
  try {
    return std::min(ModelFolder(model, base).architecture->length_limit(), kLongestDefaultLength);
  } catch (const InputError&) {
    const Path config = tokenizer / "tokenizer_config.json";
    const double limit = exists(config) ? JsonFields::load(config).number("model_max_length", 0) : 0;
    return limit >= 1 && limit < kLongestDefaultLength ? static_cast<int64_t>(limit) : kLongestDefaultLength;
  }
}

int32_t require_pad_id(const Tokenizing& options, const Tokenizer& tokenizer, const Path& folder) {
  if (options.pad_id) return static_cast<int32_t>(*options.pad_id);
  const std::optional<int32_t> id = find_pad_id(tokenizer, folder);
  if (!id) {
    refuse("{}: has no padding token, and a .npy file needs one.\nPass --pad-id, or write a .jsonl file instead.",
           folder.string());
  }
  return *id;
}

Path tokenizer_folder(const TokenizeOptions& options) {
  if (!options.tokenizing.tokenizer.empty()) return model_folder_in(options.tokenizing.tokenizer);
  Path folder = model_folder_in(options.model);
  if (!is_adapter_folder(folder) || tokenizer_file_of(folder)) return folder;
  return options.base_model.empty() ? Path(Adapter(folder).base_model) : model_folder_in(options.base_model);
}

std::string extension_of(const Path& path) { return ascii_lowercase(path.extension().string()); }

void check_outputs(const TokenizeOptions& options) {
  const std::string extension = extension_of(options.out);
  if (format_ending(options.out) != ".jsonl" && extension != ".npy") {
    refuse("--out: {} names no format.\nEnd the name in .jsonl.gz, .jsonl or .npy.", options.out);
  }
  if (options.mask_out.empty()) return;
  if (extension != ".npy" || extension_of(options.mask_out) != ".npy" ||
      weakly_canonical(absolute(Path(options.out))) == weakly_canonical(absolute(Path(options.mask_out)))) {
    refuse("--mask-out: a mask goes beside an array of ids.\nGive --out and --mask-out two names that end in .npy.");
  }
}

std::unique_ptr<RowSource> open_texts(const TokenizeOptions& options, const Path& model) {
  const bool uppercase = options.tokenizing.uppercase || reads_capitals(text::load_optional(model / "config.json"));
  auto source = open_rows({.path = options.data,
                           .header = !options.columns.no_header,
                           .text = options.columns.text,
                           .text_template = options.columns.text_template,
                           .most_rows = options.rows.value_or(std::numeric_limits<int64_t>::max()),
                           .uppercase = uppercase,
                           .reading = options.columns.reading});
  if (source->holds_token_ids()) {
    refuse(
        "{}: already holds {}.\nTrain on it as it is. A column that is text after all is read by --template "
        "\"{{COL}}\".",
        options.data, source->description());
  }
  return source;
}

// Without a mask, `train` and `predict` would take such tokens for padding, and drop them.
void check_padding_is_plain(const TokenStore& tokens, int32_t pad_id, const Path& out) {
  int64_t rows = 0;
  tokens.scan([&](size_t /*row*/, std::span<const int32_t> ids) {
    if (!ids.empty() && (ids.front() == pad_id || ids.back() == pad_id)) ++rows;
  });
  if (rows == 0) return;
  refuse(
      "{}: the padding id is also a real token at an end of {}, so the array alone could not tell them apart.\nPass "
      "--mask-out FILE.npy too, or write a .jsonl file.",
      out.string(), counted(rows, "row"));
}

}  // namespace

PassResult tokenize(const TokenizeOptions& options) {
  check(options);
  const Tokenizing& tokenizing = options.tokenizing;
  if (options.model.empty() && tokenizing.tokenizer.empty())
    refuse("--model is missing.\nPass --model NAME, or --tokenizer NAME.");
  check_outputs(options);
  const bool as_array = extension_of(options.out) == ".npy";
  const Path folder = tokenizer_folder(options);
  const Path model = options.model.empty() ? folder : model_folder_in(options.model);
  const std::unique_ptr<RowSource> source = open_texts(options, model);
  const int64_t max_length = tokenizing.max_length.value_or(default_length(model, options.base_model, folder));
  const int64_t kmer = tokenizing.kmer.value_or(kmer_of(text::load_optional(model / "config.json")));
  if (truncation_named(tokenizing.truncate) == Truncate::windows)
    refuse(
        "--truncate windows: is for train, predict and evaluate, which join a row's windows again.\nPass --max-length "
        "0 to get all the tokens.");
  Prompting prompting;
  if (tokenizing.chat) prompting.chat = chat_frame_for(text::load_optional(model / "config.json"), folder);
  const TextEncoder encoder(folder, {max_length, truncation_named(tokenizing.truncate), kmer}, std::nullopt,
                            thread_count(options.threads), prompting);
  const int32_t pad_id = as_array ? require_pad_id(tokenizing, encoder.tokenizer(), folder) : 0;
  std::vector outputs = {OutputFile(options.out, "--out", OutputFile::Kind::token_ids)};
  if (!options.mask_out.empty()) outputs.emplace_back(options.mask_out, "--mask-out", OutputFile::Kind::mask);
  for (const OutputFile& output : outputs) {
    output.check_is_no_input(source->request());
    output.prepare(options.overwrite);
  }
  const QuotedTables quoted({options.data});
  PackedFile file(options.out);
  std::optional<PackedFile> mask_file;
  if (!options.mask_out.empty()) mask_file.emplace(options.mask_out);

  JobConsole console(options.quiet);
  const Stopwatch stopwatch;
  LabelSpool no_labels;
  const Dataset data = read_dataset(*source, encoder, no_labels, report_reading(*source, console));
  PassResult result = {.rows = data.records,
                       .tokens = data.tokens.tokens(),
                       .truncated_rows = data.tokens.truncated_rows(),
                       .seconds = stopwatch.seconds()};
  if (as_array) {
    if (!mask_file) check_padding_is_plain(data.tokens, pad_id, options.out);
    write_token_array(data.tokens, pad_id, file);
  } else {
    write_token_lines(data.tokens, file);
  }
  if (mask_file) {
    write_mask_array(data.tokens, *mask_file);
    mask_file->commit();
  }
  file.commit();
  for (const OutputFile& output : outputs) output.mark_as_written();

  console.fact("tokenizer", describe_tokenizer(folder));
  note_typed_escapes(options.columns.text_template, console);
  report_cache(data, console);
  console.fact("rows", with_commas(result.rows));
  const std::string cut =
      max_length == 0 ? "" : fmt::format("; {} cut to {}", counted(result.truncated_rows, "row"), max_length);
  console.fact("tokens", with_commas(result.tokens) + cut);
  report_source(*source, console);
  if (as_array && has_token_types(data.tokens))
    console.warning("an array holds the pairs' ids, and not their token types.\nA .jsonl file holds both.");
  for (const std::string& warning : data.storage_warnings) console.warning(warning);
  if (data.calls_for_uppercase) console.warning(letter_case_warning(data.request.path.filename().string()));
  console.fact("saved", options.out);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
