#include "model_files/chat_template.h"

#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/wording.h"
#include "model_files/hub_names.h"
#include "text/tokenizer_class.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {

ChatFrame chat_frame_for(const JsonFields& config, const Path& tokenizer_folder) {
  if (const std::optional<ChatFrame> recorded = chat_in(config.object("tightfit"))) return *recorded;
  const std::string name = hub_name_of(tokenizer_folder);
  for (const auto& [folder, json] : launch_manifest().chat_frames) {
    if (std::error_code ignored; !equivalent(Path(folder), tokenizer_folder, ignored)) continue;
    const JsonFields frame(Json::parse(json, "the manifest"), "the manifest");
    if (!frame.has("refusal")) return ChatFrame::of(frame);
    refuse("--chat: the chat template of {} {}.\nLeave --chat out, and write the whole prompt in --template.", name,
           printable(frame.text("refusal", "")));
  }
  if (chat_template_file_in(tokenizer_folder).empty() &&
      !text::load_optional(tokenizer_folder / "tokenizer_config.json").has("chat_template")) {
    refuse(
        "--chat: {} has no chat template.\nChoose a model that is tuned to follow instructions, or leave --chat out "
        "and write the whole prompt in --template.",
        name);
  }
  refuse(
      "--chat: the engine alone cannot render the chat template of {}.\nUse the tightfit command or the Python "
      "package, or write the whole prompt in --template.",
      name);
}

std::string chat_template_file_in(const Path& tokenizer_folder) {
  const Path file = tokenizer_folder / "chat_template.jinja";
  return is_present(file) ? read_file(file) : "";
}

}  // namespace tightfit
