#include "metrics/entities.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <utility>
#include "data/cells/label_cells.h"
#include "metrics/scores.h"

namespace tightfit {
namespace {

// Such a word has logits of 0, and the mean of several models leaves those equal.
bool has_no_token(std::span<const float> logits) {
  return std::ranges::count(logits, logits.front()) == std::ssize(logits);
}

struct EntityCounts {
  double actual = 0;
  double predicted = 0;
  double hits = 0;

  Metrics metrics(double beta) const {
    const auto share = [&](double whole) { return hits == 0 ? 0 : hits / whole; };
    const auto f_score = [&](double of) { return share((of * of * actual + predicted) / (1 + of * of)); };
    Metrics found = {{"precision", share(predicted)}, {"recall", share(actual)}, {"f1", f_score(1)}};
    if (beta > 0) found[name_of_f_score(beta)] = f_score(beta);
    return found;
  }
};

}  // namespace

std::vector<Entity> predicted_entities(const TagSet& tags, std::span<const float> logits,
                                       std::span<const WordTag> truth) {
  const size_t width = tags.size();
  std::vector<Entity> entities;
  Tag before;
  std::span<const float> logits_before;
  for (size_t word = 0; word * width < logits.size(); ++word) {
    const std::span<const float> own = logits.subspan(word * width, width);
    if ((!truth.empty() && truth[word].is_missing()) || has_no_token(own)) continue;
    const size_t number = place_of_largest(own);
    const bool shares_token = std::ranges::equal(own, std::exchange(logits_before, own));
    if (starts_entity(std::exchange(before, tags[number]), tags[number]) && !shares_token)
      entities.push_back({word, word, tags.type_of(number)});
    if (before.position != TagPosition::outside) entities.back().end = word + 1;
  }
  return entities;
}

std::vector<Entity> true_entities(const TagSet& tags, std::span<const WordTag> truth) {
  std::vector<Entity> entities;
  for (size_t word = 0; word < truth.size(); ++word) {
    if (truth[word].is_missing() || tags[truth[word].number].position == TagPosition::outside) continue;
    if (truth[word].starts_entity != 0) entities.push_back({word, word, tags.type_of(truth[word].number)});
    entities.back().end = word + 1;
  }
  return entities;
}

double probability_of(const Entity& entity, const TagSet& tags, std::span<const float> logits) {
  double sum = 0;
  double count = 0;
  for (size_t word = entity.first; word < entity.end; ++word) {
    const std::span<const float> own = logits.subspan(word * tags.size(), tags.size());
    if (has_no_token(own)) continue;
    sum += std::exp(std::ranges::max(own) - log_sum_exp(own));
    ++count;
  }
  return sum / count;
}

void WordScores::add(size_t width, std::span<const float> logits, std::span<const WordTag> truth) {
  for (size_t word = 0; word < truth.size(); ++word) {
    const std::span<const float> own = logits.subspan(word * width, width);
    if (truth[word].is_missing() || has_no_token(own)) continue;
    ++words;
    loss += log_sum_exp(own) - own[truth[word].number];
    hits += place_of_largest(own) == truth[word].number ? 1 : 0;
  }
}

EntityMetrics entity_metrics(const ScoredRows& set) {
  const TagSet tags(set.scheme().classes);
  std::vector<EntityCounts> by_type(tags.types().size());
  WordScores scores;
  for (size_t row = 0; row < set.height(); ++row) {
    const size_t number = set.rows[set.place(row)];
    if (!set.targets.is_scored(number)) continue;
    const std::span<const WordTag> truth = set.targets.words_of(number);
    const std::span<const float> logits = set.logits(row);
    scores.add(tags.size(), logits, truth);
    const std::vector<Entity> actual = true_entities(tags, truth);
    for (const Entity& entity : actual) ++by_type[entity.type].actual;
    for (const Entity& entity : predicted_entities(tags, logits, truth)) {
      ++by_type[entity.type].predicted;
      by_type[entity.type].hits += std::ranges::binary_search(actual, entity) ? 1 : 0;
    }
  }
  if (scores.words == 0) return {};

  EntityMetrics found;
  EntityCounts all;
  for (size_t type = 0; type < by_type.size(); ++type) {
    const EntityCounts& own = by_type[type];
    all = {all.actual + own.actual, all.predicted + own.predicted, all.hits + own.hits};
    if (own.actual + own.predicted == 0) continue;
    Metrics& metrics = found.by_type[std::string(tags.types()[type])] = own.metrics(set.scheme().f_beta);
    metrics["support"] = own.actual;
  }
  found.overall = all.metrics(set.scheme().f_beta);
  found.overall.insert({{"loss", scores.loss / scores.words}, {"accuracy", scores.hits / scores.words}});
  return found;
}

bool finds_an_entity(const ScoredRows& set) {
  const TagSet tags(set.scheme().classes);
  for (size_t row = 0; row < set.height(); ++row) {
    if (!predicted_entities(tags, set.logits(row)).empty()) return true;
  }
  return false;
}

std::optional<double> beta_of(std::string_view metric) {
  const std::optional<double> beta = metric.starts_with('f') ? parse_number(metric.substr(1)) : std::nullopt;
  return beta > 0.0 && beta <= 1e3 ? beta : std::nullopt;
}

std::string name_of_f_score(double beta) { return fmt::format("f{}", beta); }

}  // namespace tightfit
