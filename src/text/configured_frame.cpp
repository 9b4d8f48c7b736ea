#include "text/configured_frame.h"

#include <string>
#include <utility>

#include "text/added_tokens.h"

namespace tightfit::text {
namespace {

using Array = Json::Array;
using Object = Json::Object;

Json post_processor_of(const Framing& framing, const AddedTokens& added) {
  Json tokens = Object{};
  Array layout;
  const auto place = [&](const std::string& token, int type) {
    if (token.empty()) return;
    tokens.set(token, Object{{"id", token}, {"ids", Array(1, added.find(token))}, {"tokens", Array(1, token)}});
    layout.emplace_back(Object{{"SpecialToken", Object{{"id", token}, {"type_id", type}}}});
  };
  const auto with_text = [&](std::string_view name, int type) {
    place(type == 0 ? framing.start : framing.second_start, type);
    layout.emplace_back(Object{{"Sequence", Object{{"id", name}, {"type_id", type}}}});
    place(framing.end, type);
    return layout;
  };
  return Object{{"type", "TemplateProcessing"},
                {"single", with_text("A", 0)},
                {"pair", with_text("B", 1)},
                {"special_tokens", tokens}};
}

}  // namespace

void frame_as_configured(const JsonFields& config, LoadedTokenizer& tokenizer) {
  const auto if_wanted = [&](std::string_view flag, std::string_view role) {
    return config.flag(flag, false) ? tokenizer.pipeline.special.content(role) : "";
  };
  const std::string start = if_wanted("add_bos_token", "bos_token");
  frame_with({start, start, if_wanted("add_eos_token", "eos_token")}, tokenizer);
}

void frame_with(const Framing& framing, LoadedTokenizer& tokenizer) {
  ResolvedPipeline& pipeline = tokenizer.pipeline;
  const Normalizer normalizer(pipeline.components);
  const AddedTokens added(pipeline.added_tokens, true, Vocabulary(tokenizer.tables), normalizer);
  Json components = pipeline.components.json();
  components.set("post_processor", post_processor_of(framing, added));
  pipeline.components = JsonFields(std::move(components), pipeline.components.place());
}

}  // namespace tightfit::text
