#include "tightfit/messages.h"

#include "base/wording.h"
#include "report/formats.h"
#include "tightfit/tightfit.h"

namespace tightfit {

std::string error_text(std::string_view message) { return labelled("error", message); }

std::string suggestion(std::string_view word, std::span<const std::string> known, std::string_view otherwise) {
  const std::string closest = closest_word(word, known);
  return closest.empty() ? std::string(otherwise) : "Did you mean " + closest + "?";
}

std::string_view version() { return TIGHTFIT_VERSION; }

}  // namespace tightfit
