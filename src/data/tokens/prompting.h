// Describes how a row's text becomes a prompt, beyond its --template.
#pragma once

#include <optional>
#include <string>

#include <string_view>
#include "base/json.h"

namespace tightfit {

// Holds what a chat template puts around one message of the user, up to where the model's answer begins.
struct ChatFrame {
  std::string before;
  std::string after;
  bool trims = false;  // the message loses the white space at its ends
  std::string gap;     // the white space with which the template starts an answer

  static ChatFrame of(const JsonFields& fields) {
    return {fields.text("before", ""), fields.text("after", ""), fields.flag("trims", false), fields.text("gap", "")};
  }
  Json json() const { return Json::Object{{"before", before}, {"after", after}, {"trims", trims}, {"gap", gap}}; }
  bool operator==(const ChatFrame&) const = default;
};

// These two write and read a value that is null for no chat.
inline Json json_of(const std::optional<ChatFrame>& chat) { return chat ? chat->json() : Json(); }
inline std::optional<ChatFrame> chat_in(const JsonFields& record) {
  return record.has("chat") ? std::optional(ChatFrame::of(record.object("chat"))) : std::nullopt;
}

struct Prompting {
  std::optional<ChatFrame> chat;
  // A filled template is tokenised and cut as one text. Runs and models of earlier versions need this.
  bool merges_fields = false;

  // Whether rows that are read with this template, which may be empty, can be prompts.
  bool makes_prompts(std::string_view text_template) const;
  bool operator==(const Prompting&) const = default;
};

}  // namespace tightfit
