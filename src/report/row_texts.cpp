#include "report/row_texts.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/frames.h"
#include "data/files/file_checks.h"
#include "tightfit/errors.h"

namespace tightfit {
namespace {

constexpr size_t kChunkRows = 32;
// The plan has no memory for a longer row while the model is loaded.
constexpr size_t kLongestRowBytes = size_t{1} << 19U;
constexpr const char* kChanged = "the table has changed since it was read";

const char* obstacle_to_reading(const Dataset& data, std::chrono::system_clock::time_point read_at) {
  for (const Path& path : data.request.paths()) {
    struct stat file = {};
    if (stat(file_of(path).c_str(), &file) != 0) return "the table is gone";
    if (!can_be_read_again(path)) return "the table came through a pipe";
    // Unlike the time of the last write, this one also shows that an older file was moved here.
    const auto changed = std::chrono::seconds(file.st_ctim.tv_sec) + std::chrono::nanoseconds(file.st_ctim.tv_nsec);
    if (changed > read_at.time_since_epoch()) return kChanged;
  }
  return data.longest.all_columns > kLongestRowBytes ? "the table has rows too long to read again" : nullptr;
}

RowTexts read_rows(const Dataset& data, std::span<const uint32_t> rows, size_t most_bytes) {
  TableRequest request = data.request;
  request.others.clear();
  const std::unique_ptr<RowSource> source = open_rows(std::move(request));
  if (source->holds_token_ids()) return {.obstacle = "the rows were given as token ids"};
  RowTexts texts;
  uint32_t row = 0;
  for (RowChunk chunk; texts.of_row.size() < rows.size();) {
    if (!source->next(chunk, kChunkRows)) return {.obstacle = kChanged};
    for (size_t i = 0; i < chunk.rows(); ++i, ++row) {
      if (row >= data.ids.size() || chunk.ids[i] != data.ids[row]) return {.obstacle = kChanged};
      if (std::ranges::find(rows, row) == rows.end()) continue;
      std::vector<std::string>& parts = texts.of_row[row];
      parts.emplace_back(chunk.first[i].substr(0, most_bytes));
      if (chunk.second.size() > 0) parts.emplace_back(chunk.second[i].substr(0, most_bytes));
      for (size_t choice = 0; choice < chunk.choices.size(); ++choice)
        parts.push_back(fmt::format("{}: {}", data.targets.scheme().classes[choice],
                                    chunk.choices[choice][i].substr(0, most_bytes)));
    }
  }
  return texts;
}

}  // namespace

RowTexts read_texts_again(const Dataset& data, std::span<const uint32_t> rows, size_t most_bytes,
                          std::chrono::system_clock::time_point read_at) {
  if (const char* obstacle = obstacle_to_reading(data, read_at)) return {.obstacle = obstacle};
  try {
    return read_rows(data, rows, most_bytes);
  } catch (const InputError&) {
    return {.obstacle = "the table can no longer be read"};
  }
}

}  // namespace tightfit
