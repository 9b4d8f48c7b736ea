#include "tightfit/messages.h"

#include "base/wording.h"
#include "tightfit/tightfit.h"

namespace tightfit {

std::string error_text(std::string_view message) {
  std::string text = "error: ";
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    text += printable(message.substr(0, end)) + "\n       ";
    message.remove_prefix(end + 1);
  }
  return text + printable(message) + '\n';
}

std::string suggestion(std::string_view word, std::span<const std::string> known, std::string_view otherwise) {
  const std::string closest = closest_word(word, known);
  return closest.empty() ? std::string(otherwise) : "Did you mean " + closest + "?";
}

std::string_view version() { return TIGHTFIT_VERSION; }

}  // namespace tightfit
