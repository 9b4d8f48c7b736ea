#include <algorithm>
#include <cmath>

#include "backends/reference/ops.h"

namespace tightfit::reference {
namespace {

// One query in one head, with its probabilities over its row's keys.
struct Query {
  int64_t line;
  int64_t head;
  int64_t first_key;
  int64_t first_column;
  int64_t end_column;
  int64_t key_shift;  // from its columns to those of its head of keys and values
  double scale;
  int64_t place;  // in its row
  double log_sum = 0;
  std::vector<double> probabilities;
  std::vector<double> dropout;
  std::vector<double> cap_slopes;  // of each score, by what it was before the soft cap

  double dot(const Tensor& of_query, const Tensor& of_keys, int64_t key) const {
    double sum = 0;
    for (int64_t j = first_column; j < end_column; ++j)
      sum += of_query(line, j) * of_keys(first_key + key, j + key_shift);
    return sum;
  }
};

double product(const op::Attention& op, const Tensors& in, const Query& query, int64_t key) {
  double sum = query.dot(in[0], in[1], key);
  for (int64_t j = query.first_column; op.is_disentangled() && j < query.end_column; ++j) {
    const int64_t line = op.line_at(query.place - key);
    sum += in[0](query.line, j) * in[op.positions_input()](line, j) +
           in[op.positions_input() + 1](line, j) * in[1](query.first_key + key, j);
  }
  return sum;
}

void softmax(const op::Attention& op, const Tensors& in, int64_t keys, Query& query) {
  for (int64_t key = 0; key < keys; ++key) {
    const bool hidden = (op.causal && key > query.place) || (op.window > 0 && std::abs(query.place - key) >= op.window);
    double score = product(op, in, query, key) * query.scale;
    if (op.has_distance_biases) score += in[op.positions_input()](op.line_at(query.place - key), query.head);
    const double share = op.soft_cap > 0 ? std::tanh(score / op.soft_cap) : 0;
    if (op.soft_cap > 0) score = share * op.soft_cap;
    query.cap_slopes.push_back(1 - share * share);
    query.probabilities.push_back(hidden ? -HUGE_VAL : score);
    const int64_t element = query.head * op::kDropoutHeadStride + key;
    query.dropout.push_back(op.dropout > 0 ? dropout_factor(in[5], query.line, element, op.dropout) : 1);
  }
  const double largest = std::ranges::max(query.probabilities);
  double sum = 0;
  for (const double score : query.probabilities) sum += std::exp(score - largest);
  query.log_sum = largest + std::log(sum);
  for (double& score : query.probabilities) score = std::exp(score - query.log_sum);
}

template <class Visit>
void each_query(const op::Attention& op, const Tensors& in, Visit visit) {
  const Tensor& queries = in[3];
  const Tensor& keys = in[4];
  const int64_t size = in[0].width / op.heads;
  const int64_t group = in[0].width / in[1].width;
  for (int64_t row = 0; row < queries.height; ++row) {
    for (int64_t i = 0; i < queries.integer(row, 1); ++i) {
      for (int64_t head = 0; head < op.heads; ++head) {
        Query query{queries.integer(row, 0) + i,
                    head,
                    keys.integer(row, 0),
                    head * size,
                    (head + 1) * size,
                    (head / group - head) * size,
                    op.scale(size),
                    keys.integer(row, 1) - queries.integer(row, 1) + i};
        softmax(op, in, keys.integer(row, 1), query);
        visit(query);
      }
    }
  }
}

}  // namespace

void run(const op::Attention& op, const Tensors& in, Tensors& out) {
  each_query(op, in, [&](const Query& q) {
    out[1](q.line, q.head) = q.log_sum;
    for (int64_t key = 0; key < std::ssize(q.probabilities); ++key) {
      for (int64_t j = q.first_column; j < q.end_column; ++j) {
        out[0](q.line, j) += q.probabilities[key] * q.dropout[key] * in[2](q.first_key + key, j + q.key_shift);
      }
    }
  });
}

void run(const op::AttentionGrad& op, const Tensors& in, Tensors& out) {
  const Tensor& dy = in[in.size() - 2];
  each_query(op.forward, in, [&](const Query& q) {
    const auto by_probability = [&](int64_t key) { return q.dot(dy, in[2], key) * q.dropout[key]; };
    double expected = 0;
    for (int64_t key = 0; key < std::ssize(q.probabilities); ++key)
      expected += q.probabilities[key] * by_probability(key);
    for (int64_t key = 0; key < std::ssize(q.probabilities); ++key) {
      const double by_score = q.probabilities[key] * (by_probability(key) - expected) * q.cap_slopes[key];
      if (op.forward.has_distance_biases) out[3](op.forward.line_at(q.place - key), q.head) += by_score;
      const double by_product = by_score * q.scale;
      for (int64_t j = q.first_column; j < q.end_column; ++j) {
        out[0](q.line, j) += by_product * in[1](q.first_key + key, j + q.key_shift);
        out[1](q.first_key + key, j + q.key_shift) += by_product * in[0](q.line, j);
        out[2](q.first_key + key, j + q.key_shift) += q.probabilities[key] * q.dropout[key] * dy(q.line, j);
        if (!op.forward.is_disentangled()) continue;
        const int64_t line = op.forward.line_at(q.place - key);
        out[0](q.line, j) += by_product * in[op.forward.positions_input()](line, j);
        out[1](q.first_key + key, j) += by_product * in[op.forward.positions_input() + 1](line, j);
        out[3](line, j) += by_product * in[0](q.line, j);
        out[4](line, j) += by_product * in[1](q.first_key + key, j);
      }
    }
  });
}

}  // namespace tightfit::reference
