#include "data/tokens/reading_report.h"

#include <fmt/format.h>

namespace tightfit {

ReadingListener report_reading(const RowSource& source, Observer& observer) {
  return [name = source.request().path.filename().string(), &observer](const ReadingProgress& progress) {
    const std::string activity = (progress.tokenising ? "tokenising " : "reading ") + name;
    observer.progress({.activity = activity,
                       .done = progress.records,
                       .tokens = progress.tokens,
                       .seconds = progress.seconds,
                       .share = progress.share});
  };
}

void report_source(const RowSource& source, Observer& observer) {
  for (const std::string& layout : source.layouts()) observer.fact("file", layout);
  for (const std::string& note : source.notes()) observer.note(note);
}

void report_cache(const Dataset& data, Observer& observer) {
  if (data.cached_in.empty()) return;
  observer.fact("cache", fmt::format("the tokens of {} are read from {}", data.request.path.filename().string(),
                                     data.cached_in.string()));
}

void note_typed_escapes(std::string_view text_template, Observer& observer) {
  for (const auto& [letter, meaning] : {std::pair('n', "a newline"), {'t', "a tab"}}) {
    const std::string escape = {'\\', letter};
    if (text_template.find(escape) == std::string_view::npos) continue;
    observer.note(
        fmt::format("The {0} in --template is read as a backslash and the letter {1}. For {2}, write the template in "
                    "bash as $'...{0}...'.",
                    escape, letter, meaning));
  }
}

}  // namespace tightfit
