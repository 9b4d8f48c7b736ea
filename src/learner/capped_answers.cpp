#include "learner/capped_answers.h"

#include <cmath>
#include <utility>

namespace tightfit {

std::optional<CappedAnswers> CappedAnswers::of(const ModelFolder& folder) {
  const float cap = folder.architecture->language_head().value_or(LanguageHead{}).soft_cap;
  if (folder.word_rows.empty() || cap == 0) return std::nullopt;
  return CappedAnswers(folder, cap);
}

CappedAnswers::CappedAnswers(ModelFolder folder, float cap)
    : folder_(std::move(folder)), cap_(cap), subtracts_(folder_.word_rows.front().minus_row >= 0) {
  const OutputRow first = folder_.word_rows.front();
  if (subtracts_) folder_.word_rows = {{.row = first.minus_row}, {.row = first.row}};
}

void CappedAnswers::apply(std::span<const float> of_words, std::span<float> outputs) const {
  const auto capped = [&](size_t place) { return cap_ * std::tanh(of_words[place] / cap_); };
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = subtracts_ ? capped(2 * i + 1) - capped(2 * i) : capped(i);
}

}  // namespace tightfit
