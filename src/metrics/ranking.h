// Scores how well the candidates of each group are put in order.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tightfit/results.h"

namespace tightfit {

struct Candidate {
  float logit;
  float grade;  // a candidate is relevant if this is above 0
};

// Averages the metrics of groups, which all weigh the same.
class RankingMetrics {
 public:
  static std::vector<std::string> names() { return {"accuracy", "map_at_3", "mrr", "ndcg", "loss"}; }

  // Sorts the candidates. A group without a relevant one is left out. Of equal logits the lower grade comes first,
  // since tables often list the right answer first, and a constant would then be perfect.
  void add(std::span<Candidate> group);
  Metrics mean() const;

 private:
  Metrics sums_;
  double groups_ = 0;
};

}  // namespace tightfit
