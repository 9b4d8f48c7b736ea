#include "data/tables/json_table.h"

#include <simdjson.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"
#include "data/files/file_checks.h"
#include "data/tables/json_records.h"

namespace tightfit {
namespace {

constexpr size_t kRecordsForKeys = 1000;
constexpr size_t kBytesForKeys = size_t{1} << 18U;
// A record is held once as text, and once as the parser's index and strings.
constexpr size_t kCopiesOfRecord = 2;
// From here on, one byte of a record takes at most 4 bytes in the parser's index, plus its copies as a cell.
constexpr size_t kParsingFactor = 4 + kCopiesOfRow;

bool is_literal(std::string_view token) {
  return token == "true" || token == "false" || token == "Infinity" || token == "-Infinity" ||
         (!token.empty() && token.find_first_not_of("0123456789+-.eE") == std::string_view::npos);
}

class JsonTable final : public TableFormat {
 public:
  explicit JsonTable(TextFile file) : records_(std::move(file)) {
    if (const std::optional<ConvertedTable>& converted = records_.file().converted()) columns_ = converted->columns;
    for (const std::string& name : columns_) numbers_.emplace(name, numbers_.size());
    size_t bytes = 0;
    bool holds_only_collections = true;
    for (JsonRecord record; ahead_.size() < kRecordsForKeys && bytes < kBytesForKeys && records_.next(record);) {
      for_each_member(record, [&](std::string_view key, std::string_view /*value*/, bool is_collection) {
        if (numbers_.try_emplace(std::string(key), columns_.size()).second) columns_.emplace_back(key);
        if (columns_.size() > kMostColumns) refuse_wide_row(records_.place(record.line));
        holds_only_collections &= is_collection;
      });
      bytes += record.text.size();
      ahead_.push_back(std::exchange(record, {}));
    }
    if (JsonRecord second; ahead_.size() == 1 && records_.next(second)) ahead_.push_back(std::move(second));
    if (ahead_.size() == 1 && holds_only_collections && !records_.is_array() &&
        records_.file().extension() != ".jsonl") {
      refuse("{}: is one object of whole columns, {}.\nSave it with pandas' to_json(orient=\"records\").",
             records_.file().path().string(), quoted_list(columns_));
    }
    values_.resize(columns_.size());
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  const TextFile& file() const override { return records_.file(); }
  std::string description() const override { return records_.is_array() ? "a JSON array" : "JSON Lines"; }
  size_t working_bytes() const override { return kCopiesOfRecord * longest_; }

  bool next(Record& row) override {
    if (!ahead_.empty()) {
      record_ = std::move(ahead_.front());
      ahead_.pop_front();
    } else if (!records_.next(record_)) {
      return false;
    }
    std::ranges::fill(values_, std::nullopt);
    for_each_member(record_, [&](std::string_view key, std::string_view value, bool /*is_collection*/) {
      const auto number = numbers_.find(key);
      if (number != numbers_.end() && std::exchange(values_[number->second], value))
        refuse("{}: the key {} is there twice.\nKeep one.", records_.place(record_.line), in_quotes(key));
    });
    row.fields.clear();
    for (const std::optional<std::string_view>& value : values_) row.fields.push_back(value.value_or(""));
    row.last_line = row.line = record_.line;
    return true;
  }

 private:
  // The views that `visit` receives are valid until the next record is parsed.
  template <class Visit>
  void for_each_member(JsonRecord& record, Visit visit) try {
    require_utf8(record.text, [&] { return records_.place(record.line); });
    require_room_for_row(kParsingFactor * record.text.size(), file().path(), record.line);
    longest_ = std::max(longest_, record.text.size());
    record.text.reserve(record.text.size() + simdjson::SIMDJSON_PADDING);
    simdjson::ondemand::document document =
        parser_.iterate(record.text.data(), record.text.size(), record.text.capacity());
    for (simdjson::ondemand::field member : document.get_object()) {
      const std::string_view key = member.unescaped_key(true);
      simdjson::ondemand::value value = member.value();
      const std::string_view token = trimmed(value.raw_json_token());
      if (token.starts_with('"')) {
        visit(key, value.get_string(true).value(), false);
      } else if (token.starts_with('[') || token.starts_with('{')) {
        visit(key, trimmed(value.raw_json().value()), true);
      } else if (token == "null" || token == "NaN") {
        visit(key, "", false);
      } else if (is_literal(token)) {
        visit(key, token, false);
      } else {
        refuse("{}: {} is not a JSON value.\nPut text in double quotes.", records_.place(record.line),
               in_quotes(token));
      }
    }
  } catch (const simdjson::simdjson_error& error) {
    refuse("{}: is not valid JSON ({}).\nCorrect the record.", records_.place(record.line), error.what());
  }

  JsonRecords records_;
  simdjson::ondemand::parser parser_;
  std::deque<JsonRecord> ahead_;
  JsonRecord record_;
  std::vector<std::string> columns_;
  std::map<std::string, size_t, std::less<>> numbers_;
  std::vector<std::optional<std::string_view>> values_;
  size_t longest_ = 0;
};

}  // namespace

std::unique_ptr<TableFormat> open_json_table(TextFile file) { return std::make_unique<JsonTable>(std::move(file)); }

}  // namespace tightfit
