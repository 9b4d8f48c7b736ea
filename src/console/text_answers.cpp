// Describes a model's answers for texts from the command line, for people and as JSON.

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/figures.h"
#include "base/json.h"
#include "base/wording.h"
#include "tightfit/messages.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

using AnsweredRow = TextsResult::Row;

std::string with_probability(std::string_view answer, double probability) {
  return fmt::format("  {} (probability {:.4f})\n", printable(answer), probability);
}

std::string entity_lines(const AnsweredRow& row) {
  std::string text;
  for (const TextsResult::Entity& entity : row.entities)
    text += with_probability(fmt::format("{}: \"{}\"", entity.type, entity.text), entity.probability);
  return text.empty() ? "  no entities\n" : text;
}

std::string value_lines(const AnsweredRow& row) {
  std::string text;
  for (size_t i = 0; i < row.scores.size(); ++i) {
    text += fmt::format("  {}: {}{}\n", printable(row.scores[i].name), format_figure(row.scores[i].value),
                        row.classes.empty() ? "" : fmt::format(" (grade {})", row.classes[i]));
  }
  return text;
}

std::string class_lines(const AnsweredRow& row, const std::string& label) {
  std::string text;
  for (const auto& [name, probability] : row.scores) {
    if (std::ranges::count(row.classes, name) > 0)
      text += with_probability(label.empty() ? name : fmt::format("{}: {}", label, name), probability);
  }
  if (!text.empty()) return text;
  const TextsResult::Score& likeliest = *std::ranges::max_element(row.scores, {}, &TextsResult::Score::value);
  return with_probability("no label applies; the likeliest is " + likeliest.name, likeliest.value);
}

Json json_of_answer(const AnsweredRow& row, bool has_entities) {
  Json answer = Json::Object{{"texts", list_of(row.texts)}};
  if (has_entities) {
    Json::Array entities;
    for (const auto& [start, end, type, text, probability] : row.entities) {
      entities.emplace_back(
          Json::Object{{"start", start}, {"end", end}, {"type", type}, {"text", text}, {"probability", probability}});
    }
    answer.set("entities", std::move(entities));
    return answer;
  }
  Json::Object scores;
  for (const auto& [name, value] : row.scores) scores.emplace_back(name, value);
  answer.set("classes", list_of(row.classes));
  answer.set("scores", std::move(scores));
  return answer;
}

}  // namespace

std::string to_text(const TextsResult& result) {
  const bool has_values = result.task == "regression" || result.task == "ranking";
  std::string text;
  for (const AnsweredRow& row : result.rows) {
    for (const std::string& given : row.texts) text += fmt::format("\"{}\"\n", printable(given));
    text += result.task == "tokens" ? entity_lines(row)
            : has_values            ? value_lines(row)
                                    : class_lines(row, result.label);
  }
  if (result.tuned.empty()) return text;
  return text +
         wrapped(fmt::format("The classes come from {}, which the run has tuned.", result.tuned), 0, output_width()) +
         '\n';
}

std::string to_json(const TextsResult& result) {
  Json::Array rows;
  for (const AnsweredRow& row : result.rows) rows.push_back(json_of_answer(row, result.task == "tokens"));
  return Json(Json::Object{{"task", result.task}, {"predictions", std::move(rows)}}).dump(2);
}

}  // namespace tightfit
