#include "text/frame.h"

#include <algorithm>

#include "base/error.h"
#include "text/component.h"

namespace tightfit::text {
namespace {

using Layout = Frame::Layout;
using Slot = Frame::Slot;
using Source = Frame::Source;

// A file gives a token as [text, id]. A tokenizer class gives only the text of an added token.
Slot special_at(const JsonFields& config, std::string_view key, const AddedTokens& added) {
  if (const auto* content = config.json()[key].get_if<std::string>()) {
    const int32_t id = added.find(*content);
    if (id == kNoToken) refuse_damaged(config.place(), fmt::format("the \"{}\" token {:?} has no id", key, *content));
    return {Source::special, id};
  }
  const Json::Array& token = list_at(config, key);
  if (token.size() != 2) refuse_damaged(config.place(), fmt::format("\"{}\" must be a token and its id", key));
  return {Source::special, token_id(token[1], config.place())};
}

Layout read_template(const JsonFields& config, std::string_view key) {
  Layout layout;
  for (const JsonFields& item : objects_at(config, key)) {
    const JsonFields slot = object_at(item, item.has("Sequence") ? "Sequence" : "SpecialToken");
    const std::string name = required_text(slot, "id");
    const int64_t type = slot.integer("type_id", 0);
    if (item.has("Sequence")) {
      layout.push_back({name == "A" ? Source::first : Source::second, kNoToken, type});
    } else {
      const JsonFields token = object_at(object_at(config, "special_tokens"), name);
      for (const Json& id : list_at(token, "ids"))
        layout.push_back({Source::special, token_id(id, token.place()), type});
    }
  }
  const auto uses = [&](Source source) { return std::ranges::count(layout, source, &Slot::source); };
  if (uses(Source::first) != 1 || uses(Source::second) != (key == "pair" ? 1 : 0)) {
    refuse_damaged(config.place(), fmt::format("the \"{}\" template must hold each of its texts once", key));
  }
  return layout;
}

// An Encoding can express only a run of type 0 and then a run of type 1.
bool has_two_segments_at_most(const Layout& layout) {
  return std::ranges::is_sorted(layout, {}, &Slot::type) && layout.front().type >= 0 && layout.back().type <= 1;
}

}  // namespace

Frame::Frame(const JsonFields& pipeline, const AddedTokens& added, bool token_types) {
  const Slot first{Source::first};
  const Slot second{Source::second, kNoToken, 1};
  single_ = {first};
  pair_ = {first, second};

  bool framed = false;
  for (const JsonFields& config : steps_at(pipeline, "post_processor", "processors")) {
    const std::string type = required_text(config, "type");
    if (type == "ByteLevel") continue;  // changes only offsets
    if (framed) refuse_unsupported(config.place(), type, "one post-processor that adds tokens");
    framed = true;
    if (type == "TemplateProcessing") {
      single_ = read_template(config, "single");
      pair_ = read_template(config, "pair");
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      const Slot cls = special_at(config, "cls", added);
      const Slot sep = special_at(config, "sep", added);
      single_ = {cls, first, sep};
      pair_ = type == "BertProcessing" ? Layout{cls, first, sep, second, {Source::special, sep.id, 1}}
                                       : Layout{cls, first, sep, sep, {Source::second}, sep};
    } else {
      refuse_unsupported(config.place(), type, "BertProcessing, ByteLevel, RobertaProcessing or TemplateProcessing");
    }
  }

  for (Layout* layout : {&single_, &pair_}) {
    if (!token_types) std::ranges::for_each(*layout, [](Slot& slot) { slot.type = 0; });
    if (!has_two_segments_at_most(*layout)) {
      refuse_unsupported(pipeline.place() + ", post_processor", "type_id", "token type 0 followed by token type 1");
    }
  }
}

int64_t Frame::special_tokens(bool pair) const {
  return std::ranges::count(pair ? pair_ : single_, Source::special, &Slot::source);
}

int32_t Frame::largest_id() const {
  return std::max(std::ranges::max(single_, {}, &Slot::id).id, std::ranges::max(pair_, {}, &Slot::id).id);
}

size_t Frame::start_of_last_text(size_t first_length, bool pair) const {
  size_t start = 0;
  for (const Slot& slot : pair ? pair_ : single_) {
    if (slot.source == (pair ? Source::second : Source::first)) break;
    start += slot.source == Source::special ? 1 : first_length;
  }
  return start;
}

Encoding Frame::apply(std::span<const int32_t> first, std::span<const int32_t> second, bool pair) const {
  Encoding encoding;
  encoding.ids.reserve(first.size() + second.size() + static_cast<size_t>(special_tokens(pair)));
  for (const Slot& slot : pair ? pair_ : single_) {
    if (slot.source == Source::special) {
      encoding.ids.push_back(slot.id);
    } else {
      const std::span<const int32_t> ids = slot.source == Source::first ? first : second;
      encoding.ids.insert(encoding.ids.end(), ids.begin(), ids.end());
    }
    if (slot.type == 0) encoding.second_segment = static_cast<int32_t>(encoding.ids.size());
  }
  return encoding;
}

}  // namespace tightfit::text
