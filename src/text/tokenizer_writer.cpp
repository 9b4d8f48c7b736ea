#include "text/tokenizer_writer.h"

#include <fmt/format.h>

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
  Json::Array added_tokens;
  for (const auto& [id, token] : added) added_tokens.emplace_back(added_token_json(token)).set("id", id);
  const JsonFields model = object_at(tokenizer.pipeline.components, "model");
  Json parts = tokenizer.pipeline.components.json();
  parts.erase("model");
  parts.set("version", "1.0");
  parts.set("added_tokens", std::move(added_tokens));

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

}  // namespace tightfit::text
