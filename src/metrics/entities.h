// Decodes a tagger's logits into entities, and scores those as seqeval does.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/labels/tag_set.h"
#include "metrics/scored_rows.h"
#include "tightfit/results.h"

namespace tightfit {

// It covers the words from `first` up to, and not including, `end`.
struct Entity {
  size_t first;
  size_t end;
  size_t type;

  auto operator<=>(const Entity&) const = default;
};

// Takes each word's likeliest tag, and joins those as seqeval and Transformers' pipeline do, so any tags give entities
// that do not overlap. Words that share a token share an entity, and a word without a token starts none. The words
// whose tag in `truth` is missing are passed over.
std::vector<Entity> predicted_entities(const TagSet& tags, std::span<const float> logits,
                                       std::span<const WordTag> truth = {});
std::vector<Entity> true_entities(const TagSet& tags, std::span<const WordTag> truth);

// Returns the mean probability of the likeliest tags of the entity's words.
double probability_of(const Entity& entity, const TagSet& tags, std::span<const float> logits);

// Holds the sums over some words of their cross-entropy and their hits.
struct WordScores {
  double words = 0;
  double loss = 0;
  double hits = 0;

  void add(size_t width, std::span<const float> logits, std::span<const WordTag> truth);
};

struct EntityMetrics {
  Metrics overall;
  MetricsByValue by_type;
};

EntityMetrics entity_metrics(const ScoredRows& set);

bool finds_an_entity(const ScoredRows& set);

// Returns the 5 of "f5", or nothing if the name is no F-score's.
std::optional<double> beta_of(std::string_view metric);
std::string name_of_f_score(double beta);

}  // namespace tightfit
