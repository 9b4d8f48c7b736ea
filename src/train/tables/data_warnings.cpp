#include "train/tables/data_warnings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "base/disks.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "data/rows/letter_case.h"
#include "data/tokens/dataset.h"
#include "train/tables/repeated_texts.h"

namespace tightfit {
namespace {

// A healthy data set stays below these shares.
constexpr double kManyTruncated = 0.25;
constexpr double kManyUnknown = 0.02;

struct Share {
  int64_t part = 0;
  int64_t whole = 0;

  double value() const { return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole); }
  std::string in_words(std::string_view noun) const {
    return fmt::format("{} of {} ({:.0f}%)", with_commas(part), counted(whole, noun), 100 * value());
  }
};

// Describes the tables whose share reaches `many`, as in "5 of 10 rows (50%) in a.csv, and ...", or returns "".
template <class ShareOf>
std::string tables_with_many(const TrainingData& data, double many, std::string_view noun, ShareOf share_of) {
  std::string text;
  for (const Dataset* table : data.tables()) {
    const Share share = share_of(*table);
    if (share.value() < many) continue;
    text += fmt::format("{}{} in {}", text.empty() ? "" : ", and ", share.in_words(noun),
                        table->request.path.filename().string());
  }
  return text;
}

std::string on_truncation(const TrainingData& data, int64_t max_length) {
  const std::string tables = tables_with_many(data, kManyTruncated, "row", [](const Dataset& table) {
    return Share{table.tokens.truncated_rows(), static_cast<int64_t>(table.tokens.rows())};
  });
  if (tables.empty()) return "";
  return fmt::format(
      "many rows are truncated to {} tokens: {}.\nRaise --max-length if the model allows it, or choose the part that "
      "is kept with --truncate{}.",
      max_length, tables,
      data.truncate == Truncate::windows || data.task->head().joining != Joining::none
          ? ""
          : ". --truncate windows reads all of it");
}

std::string on_unknown_tokens(const TrainingData& data) {
  const std::string tables = tables_with_many(data, kManyUnknown, "token", [](const Dataset& table) {
    return Share{table.unknown_tokens, table.tokens.tokens()};
  });
  if (tables.empty()) return "";
  return fmt::format(
      "many tokens are unknown to the tokenizer: {}.\nUse a model that knows the texts' language, such as a "
      "multilingual one, and check the table's encoding.",
      tables);
}

std::string on_letter_case(const TrainingData& data) {
  std::vector<std::string> files;
  for (const Dataset* table : data.tables()) {
    if (table->calls_for_uppercase) files.push_back(table->request.path.filename().string());
  }
  return files.empty() ? "" : letter_case_warning(fmt::format("{}", fmt::join(files, " and ")));
}

std::string on_tagged_words_in_memory(const TrainingData& data) {
  constexpr uint64_t kNoticeableBytes = 32 * kMebibyte;
  uint64_t bytes = 0;
  for (const Dataset* table : data.tables()) {
    const bool is_predicted = table != &data.train || data.cross_validates;
    bytes += table->words.file_bytes() +
             (is_predicted ? 2 * table->words.all_words() * data.task->width() * sizeof(float) : 0);
  }
  if (bytes < kNoticeableBytes || !Disk(data.train.words.folder()).is_memory) return "";
  return fmt::format(
      "{} is kept in memory (tmpfs), so the {} of words and their logits there take memory beyond the budget.\nSet "
      "TMPDIR to "
      "a folder on a disk.",
      data.train.words.folder().string(), format_bytes(bytes));
}

// The tables mostly give the same warnings, so each is added once.
void add_storage_warnings(const TrainingData& data, std::vector<std::string>& warnings) {
  for (const Dataset* table : data.tables()) {
    for (const std::string& warning : table->storage_warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
}

}  // namespace

std::vector<std::string> data_warnings(const TrainingData& data, int64_t max_length) {
  std::vector<std::string> warnings = {on_truncation(data, max_length), on_unknown_tokens(data), on_letter_case(data),
                                       on_tagged_words_in_memory(data)};
  add_storage_warnings(data, warnings);
  warnings.insert(warnings.end(), data.warnings.begin(), data.warnings.end());
  std::ranges::move(
      data.task->warnings({data.train.targets, data.held_out_table().targets, data.folds, data.cross_validates}),
      std::back_inserter(warnings));
  std::erase(warnings, "");
  return warnings;
}

size_t bytes_to_find_warnings(const TrainingData& data) {
  // `ClassPresence` takes a bit for each class in each fold.
  return bytes_to_find_repeats(data) + data.folds.count * (data.labels().outputs() / 8 + 2);
}

}  // namespace tightfit
