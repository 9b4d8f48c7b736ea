#include <algorithm>
#include <limits>

#include "api/devices.h"
#include "api/job_console.h"
#include "api/option_values.h"
#include "api/table_pass.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/dataset.h"
#include "data/token_files.h"
#include "tightfit/tightfit.h"
#include "train/run_folder.h"

namespace tightfit {
namespace {

// As `train` chooses it. For a model that cannot be trained here, the tokenizer's own limit stands in.
int64_t default_length(const Path& model, const Path& tokenizer) {
  try {
    return std::min(ModelFolder(model).architecture->length_limit(), kLongestDefaultLength);
  } catch (const InputError&) {
    const Path config = tokenizer / "tokenizer_config.json";
    const double limit = exists(config) ? JsonFields::load(config).number("model_max_length", 0) : 0;
    return limit >= 1 && limit < kLongestDefaultLength ? static_cast<int64_t>(limit) : kLongestDefaultLength;
  }
}

int32_t require_pad_id(const Tokenizer& tokenizer, const Path& folder) {
  const std::optional<int32_t> id = find_pad_id(tokenizer, folder);
  if (!id)
    refuse("{}: has no padding token, and a .npy file needs one.\nWrite a .jsonl file instead.", folder.string());
  return *id;
}

}  // namespace

PassResult tokenize(const TokenizeOptions& options) {
  check(options);
  const Tokenizing& tokenizing = options.tokenizing;
  if (options.model.empty() && tokenizing.tokenizer.empty())
    refuse("--model is missing.\nPass --model NAME, or --tokenizer NAME.");
  const std::string extension = ascii_lowercase(Path(options.out).extension().string());
  if (extension != ".jsonl" && extension != ".npy") {
    refuse("--out: {} names no format.\nEnd the name in .jsonl or .npy.", options.out);
  }
  const Path folder = model_folder_in(tokenizing.tokenizer.empty() ? options.model : tokenizing.tokenizer);
  RowSource source({.path = options.data,
                    .header = !options.columns.no_header,
                    .text = options.columns.text,
                    .most_rows = options.rows.value_or(std::numeric_limits<int64_t>::max())});
  const int64_t max_length = tokenizing.max_length.value_or(
      default_length(options.model.empty() ? folder : model_folder_in(options.model), folder));
  const TextEncoder encoder(folder, {max_length, truncation_named(tokenizing.truncate)}, std::nullopt,
                            thread_count(options.threads));
  const int32_t pad_id = extension == ".npy" ? require_pad_id(encoder.tokenizer(), folder) : 0;
  prepare_output(options.out, options.data, folder);
  AtomicFile file(options.out);

  JobConsole console(options.quiet);
  const Stopwatch stopwatch;
  PassResult result;
  LabelCells no_labels;
  const Dataset data = read_dataset(source, encoder, no_labels, [&](const TokenStore& tokens) {
    result = {{}, static_cast<int64_t>(tokens.rows()), tokens.tokens(), tokens.truncated_rows(), stopwatch.seconds()};
    console.progress({"tokenising", "row", result.rows, 0, result.tokens, result.seconds});
  });
  if (extension == ".npy") {
    write_token_array(data.tokens, pad_id, file);
  } else {
    write_token_lines(data.tokens, file);
  }
  file.commit();

  console.fact("rows", with_commas(result.rows));
  const std::string cut =
      max_length == 0 ? "" : fmt::format("; {} cut to {}", counted(result.truncated_rows, "row"), max_length);
  console.fact("tokens", with_commas(result.tokens) + cut);
  console.fact("saved", options.out);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
