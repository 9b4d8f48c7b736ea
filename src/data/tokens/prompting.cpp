#include "data/tokens/prompting.h"

#include "data/cells/text_template.h"

namespace tightfit {

bool Prompting::makes_prompts(std::string_view text_template) const {
  return chat ||
         (!merges_fields && !text_template.empty() && TextTemplate(text_template).pattern_for("text") != "{text}");
}

}  // namespace tightfit
