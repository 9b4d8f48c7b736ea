// Single-threaded vector kernels, compiled for several instruction sets and chosen at run time. Matrices are f32 or
// bf16, and all arithmetic is f32. An elementwise kernel's output may be one of its inputs.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "backends/cpu/kernels/matrix.h"
#include "base/random.h"
#include "graph/ops/attention.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/norm.h"
#include "graph/ops/rotary.h"

namespace tightfit::cpu::kernel {

void convert(Matrix x, Matrix y);
void add(Matrix a, Matrix b, Matrix y);
void scale(Matrix x, float factor, Matrix y);
// y += factor * x
void add_scaled(Matrix x, float factor, Matrix y);
void activate(Activation kind, Matrix x, Matrix y);
void activate_grad(Activation kind, Matrix dy, Matrix x, Matrix dx);
void gate(Activation kind, Matrix gates, Matrix x, Matrix y);
void gate_grad(Activation kind, Matrix dy, Matrix gates, Matrix x, Matrix dgates, Matrix dx);
void rotate(const op::Rotate& op, Matrix x, Matrix angles, Matrix y);
void dropout(float rate, Matrix x, const Key* keys, Matrix y);

// Adds the sums of columns `first`, `first + 1`, ... to `totals`.
void add_column_sums(Matrix x, int64_t first, std::span<float> totals);
void layer_norm(float epsilon, Matrix x, const float* scale, const float* shift, Matrix y);
// Adds to `dscale` and `dshift`.
void layer_norm_grad(float epsilon, Matrix dy, Matrix x, const float* scale, Matrix dx, float* dscale, float* dshift);
void rms_norm(const op::RmsNorm& op, Matrix x, const float* scale, Matrix y);
// Adds to `dscale`.
void rms_norm_grad(const op::RmsNorm& op, Matrix dy, Matrix x, const float* scale, Matrix dx, float* dscale);

// A softmax's denominator over the logits so far: `sum` is of each one's exp(logit - largest).
struct SoftmaxSum {
  float largest = std::numeric_limits<float>::lowest();
  float sum = 0;
};
void add_to_softmax(std::span<const float> logits, SoftmaxSum& total);
// Each logit becomes factor * exp(logit - log_sum).
void scaled_softmax(std::span<float> logits, float log_sum, float factor);

// One head of one row's keys, with the heads of queries that share it. The matrices hold the row's lines, at their full
// width.
struct Head {
  Matrix q, k, v;
  Matrix log_sums;
  int64_t index;
  int64_t group;  // heads of queries
  int64_t size;
  const op::Attention* op;
  const Key* keys;  // one for each query; unused without dropout
  float* scratch;
  // The tables of positions; biases take the first place. The gradients are added to this head's f32 totals, whose
  // lines are padded to 32 columns.
  Matrix position_keys, position_queries;
  Matrix position_key_totals, position_query_totals;
};
int64_t attention_scratch_floats(int64_t longest_row, int64_t head_size, int64_t position_lines);
void attention(const Head& head, Matrix y);
void attention_grad(const Head& head, Matrix dy, Matrix dq, Matrix dk, Matrix dv);

// `first` is the number of x's first element in its tensor.
void round_to_bf16(std::span<const float> x, Key key, int64_t first, Matrix y);
float squared_norm(Matrix x);

// The same elements of a parameter's four tensors.
struct State {
  int64_t size;
  float* weight;
  float* gradient;
  float* first;
  float* second;
};

struct MomentStep {
  float gradient_scale;
  float first_share;   // 1 - beta1
  float second_share;  // 1 - beta2
  float second_correction;
  float epsilon;
};

struct AdamWStep {
  MomentStep moments;
  float decay;
  float step_size;
};
void adamw(const AdamWStep& step, State state);

struct LambStep {
  MomentStep moments;
  float first_correction;
  float weight_decay;
};
// Squared.
struct LambNorms {
  double weight = 0;
  double update = 0;

  LambNorms operator+(const LambNorms& other) const { return {weight + other.weight, update + other.update}; }
};
// Leaves the state as it is.
LambNorms lamb_norms(const LambStep& step, State state);
// `step_size` is the rate times the trust ratio.
void lamb(const LambStep& step, float step_size, State state);

}  // namespace tightfit::cpu::kernel
