#include "text/tokenizer_file.h"

#include <simdjson.h>

#include <utility>

#include "base/error.h"
#include "text/component.h"

namespace tightfit::text {
namespace {

namespace ondemand = simdjson::ondemand;

// The largest published files have about 35 MB.
constexpr uint64_t kMaxFileBytes = uint64_t{128} << 20U;

void read_numbered_tokens(ondemand::object vocabulary, ModelTables& tables) {
  for (ondemand::field entry : vocabulary) {
    tables.tokens.push_back(entry.unescaped_key());
    const uint64_t id = entry.value().get_uint64();
    if (id > kMaxTokenId) throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
    tables.ids.push_back(static_cast<int32_t>(id));
  }
}

void read_vocabulary(ondemand::value vocabulary, ModelTables& tables) {
  if (vocabulary.type() == ondemand::json_type::object) return read_numbered_tokens(vocabulary.get_object(), tables);
  for (ondemand::array entry : vocabulary.get_array()) {
    size_t fields = 0;
    for (ondemand::value field : entry) {
      if (fields++ == 0) {
        tables.tokens.push_back(field.get_string());
      } else {
        tables.scores.push_back(field.get_double());
      }
    }
    if (fields != 2) throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
    tables.ids.push_back(static_cast<int32_t>(tables.ids.size()));
  }
}

// A merge is ["a", "b"], or "a b" in older files.
void read_merges(ondemand::value list, StringList& merges) {
  for (ondemand::value merge : list.get_array()) {
    const size_t before = merges.size();
    if (merge.type() == ondemand::json_type::array) {
      for (ondemand::value part : merge.get_array()) merges.push_back(part.get_string());
    } else {
      const std::string_view line = merge.get_string();
      if (line.starts_with("#version")) continue;
      const size_t space = line.find(' ');
      merges.push_back(line.substr(0, space));
      if (space != std::string_view::npos) merges.push_back(line.substr(space + 1));
    }
    if (merges.size() != before + 2) throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  }
}

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)), place_(path_) {}

  TokenizerFile read(const simdjson::padded_string& content) {
    Json::Object parts;
    try {
      ondemand::parser parser;
      ondemand::document document = parser.iterate(content);
      for (ondemand::field part : document.get_object()) {
        const std::string key = enter(part, "");
        parts.emplace_back(key, key == "model" ? read_model(part.value()) : read_small(part.value()));
      }
      if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    } catch (const simdjson::simdjson_error& error) {
      refuse_damaged(place_, fmt::format("is not valid in a tokenizer file ({})", error.what()));
    }
    if (tables_.ids.empty()) refuse_damaged(path_, "has no vocabulary");
    return {JsonFields(std::move(parts), path_), std::move(tables_)};
  }

 private:
  std::string enter(ondemand::field& field, std::string_view parent) {
    const std::string_view key = field.unescaped_key();
    place_ = fmt::format("{}, {}{:?}", path_, parent, key);
    return std::string(key);
  }

  Json read_small(ondemand::value value) const { return Json::parse(value.raw_json(), place_); }

  Json read_model(ondemand::value value) {
    Json::Object members;
    bool has_merges = false;
    tables_ = {};
    for (ondemand::field field : value.get_object()) {
      const std::string key = enter(field, "model, ");
      if (key == "vocab") {
        read_vocabulary(field.value(), tables_);
      } else if (key == "merges") {
        read_merges(field.value(), tables_.merges);
        has_merges = true;
      } else {
        members.emplace_back(key, read_small(field.value()));
      }
    }
    Json model(std::move(members));
    if (model["type"].is_null()) model.set("type", type_by_fields(model, has_merges));
    return model;
  }

  std::string_view type_by_fields(const Json& model, bool has_merges) const {
    if (has_merges) return "BPE";
    if (!tables_.scores.empty()) return "Unigram";
    return model["continuing_subword_prefix"].is_null() ? "WordLevel" : "WordPiece";
  }

  std::string path_;
  std::string place_;  // of the value that is being read
  ModelTables tables_;
};

simdjson::padded_string content_of(const Path& path) {
  const InputFile file(path);
  if (file.size() > kMaxFileBytes)
    refuse_damaged(path.string(), fmt::format("has {} bytes, and the limit is {}", file.size(), kMaxFileBytes));
  simdjson::padded_string content(file.size());
  file.read_at(0, std::as_writable_bytes(std::span(content.data(), content.size())));
  return content;
}

}  // namespace

TokenizerFile read_tokenizer_file(const Path& path) { return Reader(path.string()).read(content_of(path)); }

ModelTables read_vocabulary_file(const Path& path) {
  const simdjson::padded_string content = content_of(path);
  ModelTables tables;
  try {
    ondemand::parser parser;
    ondemand::document document = parser.iterate(content);
    read_numbered_tokens(document.get_object(), tables);
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  } catch (const simdjson::simdjson_error& error) {
    refuse_damaged(path.string(), fmt::format("is not a JSON object of tokens and their ids ({})", error.what()));
  }
  if (tables.ids.empty()) refuse_damaged(path.string(), "has no vocabulary");
  return tables;
}

}  // namespace tightfit::text
