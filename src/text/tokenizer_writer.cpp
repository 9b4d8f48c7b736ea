#include "text/tokenizer_writer.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <optional>

#include "text/component.h"

namespace tightfit::text {
namespace {

std::string as_json(std::string_view text) { return Json(text).dump(); }

// Writes an object without its closing brace.
void open_object(const Json& object, AtomicFile& file) {
  file.write("{\n");
  for (const auto& [key, value] : *object.get_if<Json::Object>()) {
    file.write(fmt::format("{}: {},\n", as_json(key), value.dump()));
  }
}

template <class Entry>
void write_entries(std::string_view opening, size_t count, Entry entry, std::string_view closing, AtomicFile& file) {
  file.write(opening);
  for (size_t i = 0; i < count; ++i) file.write((i == 0 ? "\n" : ",\n") + entry(i));
  file.write(closing);
}

Json added_tokens_json(const AddedById& added) {
  Json::Array tokens;
  for (const auto& [id, token] : added) tokens.emplace_back(added_token_json(token)).set("id", id);
  return tokens;
}

// The part of a file's `content` that is the value of its "added_tokens".
std::optional<std::string_view> stored_added_tokens(const simdjson::padded_string& content, const Path& path) {
  try {
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = parser.iterate(content);
    for (simdjson::ondemand::field part : document.get_object()) {
      if (part.unescaped_key().value() == "added_tokens") return part.value().raw_json().value();
    }
  } catch (const simdjson::simdjson_error& error) {
    refuse_damaged(path.string(), fmt::format("is not a valid tokenizer file ({})", error.what()));
  }
  return std::nullopt;
}

}  // namespace

AddedById number_added_tokens(const LoadedTokenizer& tokenizer) {
  const ResolvedPipeline& pipeline = tokenizer.pipeline;
  const Normalizer normalizer(pipeline.components);
  const AddedTokens added(pipeline.added_tokens, true, Vocabulary(tokenizer.tables), normalizer);
  AddedById by_id;
  for (const AddedToken& token : pipeline.added_tokens) {
    if (!token.content.empty()) by_id[added.find(token.content)] = token;
  }
  return by_id;
}

Json added_token_json(const AddedToken& token) {
  return Json::Object{{"content", token.content}, {"single_word", token.single_word}, {"lstrip", token.lstrip},
                      {"rstrip", token.rstrip},   {"normalized", token.normalized},   {"special", token.special}};
}

void write_tokenizer_file(const LoadedTokenizer& tokenizer, const AddedById& added, const Path& path) {
  const JsonFields model = object_at(tokenizer.pipeline.components, "model");
  Json parts = tokenizer.pipeline.components.json();
  parts.erase("model");
  parts.set("version", "1.0");
  parts.set("added_tokens", added_tokens_json(added));

  AtomicFile file(path);
  open_object(parts, file);
  file.write(R"("model": )");
  open_object(model.json(), file);
  const ModelTables& tables = tokenizer.tables;
  if (model.text("type", "") == "BPE") {
    const auto token = [&](size_t i) { return fmt::format("{}: {}", as_json(tables.tokens[i]), tables.ids[i]); };
    const auto merge = [&](size_t i) {
      return fmt::format("[{}, {}]", as_json(tables.merges[2 * i]), as_json(tables.merges[2 * i + 1]));
    };
    write_entries(R"("vocab": {)", tables.ids.size(), token, "},\n", file);
    write_entries(R"("merges": [)", tables.merges.size() / 2, merge, "]", file);
  } else {
    const auto token = [&](size_t i) { return Json(Json::Array{tables.tokens[i], tables.scores[i]}).dump(); };
    write_entries(R"("vocab": [)", tables.ids.size(), token, "]", file);
  }
  file.write("}}\n");
  file.commit();
}

void replace_added_tokens(const AddedById& added, const Path& path) {
  const simdjson::padded_string padded(read_file(path));
  const std::string_view content = padded;
  const std::optional<std::string_view> stored = stored_added_tokens(padded, path);
  const size_t start = stored ? static_cast<size_t>(stored->data() - content.data()) : content.find('{') + 1;
  const std::string tokens = added_tokens_json(added).dump();
  AtomicFile file(path);
  file.write(content.substr(0, start));
  file.write(stored ? tokens : fmt::format(R"("added_tokens": {}, )", tokens));
  file.write(content.substr(start + (stored ? stored->size() : 0)));
  file.commit();
}

}  // namespace tightfit::text
