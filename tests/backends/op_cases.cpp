#include "op_cases.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include <bit>
#include "all_losses.h"
#include "base/error.h"
#include "base/random.h"
#include "graph/autodiff.h"

namespace tightfit {
namespace {

using reference::Tensor;

// Builds one case. Widths are odd, so that every kernel meets a partial vector.
class Case {
 public:
  explicit Case(std::string name) { case_.name = std::move(name); }

  ValueId input(const Type& type, const std::function<double(int64_t, int64_t)>& value) {
    Tensor tensor = random_tensor(type, 0);
    tensor.each([&](int64_t i, int64_t j) { tensor(i, j) = value(i, j); });
    case_.inputs.push_back(std::move(tensor));
    return case_.graph.add_input(type);
  }
  ValueId random(const Type& type, float deviation = 1) {
    case_.inputs.push_back(random_tensor(type, case_.inputs.size(), deviation));
    return case_.graph.add_input(type);
  }
  ValueId tokens(DType dtype, int64_t width, float deviation = 1) {
    return random(Type::per_token(dtype, width), deviation);
  }
  ValueId fixed(int64_t height, int64_t width) { return random(Type::fixed(DType::f32, height, width)); }
  ValueId constants(const std::vector<float>& values) {
    return input(Type::fixed(DType::f32, 1, std::ssize(values)),
                 [&](int64_t /*line*/, int64_t j) { return values[j]; });
  }
  ValueId spans(const std::vector<int>& lengths = {5, 1, 53, 17}) {
    return input(Type::per_row(DType::i32, 2), [&](int64_t row, int64_t column) {
      int first = 0;
      for (int64_t i = 0; i < std::min(row, std::ssize(lengths)); ++i) first += lengths[i];
      if (column == 0) return first;
      return row < std::ssize(lengths) ? lengths[row] : 0;
    });
  }
  ValueId keys(const Type& like) {
    return input(like.with(DType::u32, 2), [](int64_t i, int64_t j) { return derive(Key{1, 2}, 2 * i + j).low; });
  }
  ValueId apply(const Op& op, std::vector<ValueId> inputs) { return case_.graph.apply(op, std::move(inputs))[0]; }
  std::vector<ValueId> apply_all(const Op& op, std::vector<ValueId> inputs) {
    return case_.graph.apply(op, std::move(inputs));
  }

  OpCase returning(const Op& op, std::vector<ValueId> inputs) {
    case_.graph.outputs = {apply(op, std::move(inputs))};
    return case_;
  }
  OpCase returning_all(const Op& op, std::vector<ValueId> inputs) {
    case_.graph.outputs = case_.graph.apply(op, std::move(inputs));
    case_.differentiable = false;
    return case_;
  }

 private:
  OpCase case_;
};

void add_linear_cases(std::vector<OpCase>& cases, DType dtype) {
  for (const bool has_bias : {false, true}) {
    Case c(fmt::format("linear_{}{}", name_of(dtype), has_bias ? "_bias" : ""));
    std::vector inputs = {c.tokens(dtype, 37), c.fixed(83, 37)};
    if (dtype != DType::f32) inputs[1] = c.apply(op::Pack{dtype, Layout::packed_for_forward}, {inputs[1]});
    if (has_bias) inputs.push_back(c.fixed(1, 83));
    cases.push_back(c.returning(op::Linear{}, inputs));
  }
  Case c(fmt::format("linear_add_{}", name_of(dtype)));
  std::vector inputs = {c.tokens(dtype, 5), c.fixed(83, 5), c.tokens(dtype, 83)};
  if (dtype != DType::f32) inputs[1] = c.apply(op::Pack{dtype, Layout::packed_for_forward}, {inputs[1]});
  cases.push_back(c.returning(op::LinearAdd{}, inputs));
}

// On the CPU, both sides of a wide weight take two panels, and lines of an odd width are widened without vectors.
OpCase four_bit_case(DType precision, const FourBits& format, bool has_bias) {
  const int64_t outputs = format.width > 384 ? 397 : 83;
  Case c(fmt::format("four_bits_{}_{}_{}", name_of(precision), format.width, name_of(format.rounding)));
  ValueId x = c.tokens(activations_for(precision), format.width);
  if (is_quantised(precision)) x = c.apply(op::Quantise{precision, Layout::left_lines}, {x});
  const ValueId words = c.input(Type::fixed(DType::u32, outputs, format.words()), [&](int64_t line, int64_t word) {
    const Key key = derive(Key{5, 6}, line * format.words() + word);
    return word < format.code_words() ? key.low
                                      : std::bit_cast<uint32_t>(static_cast<float>(0.05 + 0.1 * uniform(key, 0)));
  });
  std::vector inputs = {x, words};
  if (has_bias) inputs.push_back(c.fixed(1, outputs));
  const op::FourBitLinear op{format};
  return precision == DType::i8 ? c.returning_all(op, inputs) : c.returning(op, inputs);
}

void add_four_bit_cases(std::vector<OpCase>& cases) {
  cases.push_back(four_bit_case(DType::f32, FourBits::of_blocks(448), true));
  cases.push_back(four_bit_case(DType::f32, FourBits::of_blocks(48, 32, Levels::fp4, DType::bf16), false));
  cases.push_back(four_bit_case(DType::f32, FourBits::of_blocks(64, 128, Levels::fp4, DType::f16), false));
  cases.push_back(four_bit_case(DType::bf16, FourBits::of_blocks(448, 64, Levels::nf4, DType::bf16), true));
  cases.push_back(four_bit_case(DType::bf16, FourBits::of_blocks(37, 64, Levels::nf4, DType::bf16), false));
}

// int8 has no derivative.
void add_integer_cases(std::vector<OpCase>& cases, DType dtype) {
  for (const std::string_view kind : {"linear", "linear_bias", "linear_add"}) {
    Case c(fmt::format("{}_{}", kind, name_of(dtype)));
    std::vector inputs = {c.apply(op::Quantise{dtype, Layout::left_lines}, {c.tokens(DType::f32, 37)}),
                          c.apply(op::Pack{dtype, Layout::packed_for_forward}, {c.fixed(83, 37)})};
    if (kind != "linear") inputs.push_back(kind == "linear_add" ? c.tokens(DType::f32, 83) : c.fixed(1, 83));
    const Op op = kind == "linear_add" ? Op(op::LinearAdd{}) : op::Linear{};
    cases.push_back(dtype == DType::i16 ? c.returning(op, inputs) : c.returning_all(op, inputs));
  }
}

// On the CPU, each of its products comes in several strips.
void add_wide_linear_case(std::vector<OpCase>& cases) {
  Case c("linear_in_strips");
  const ValueId x = c.tokens(DType::bf16, 416);
  const ValueId weight = c.apply(op::Pack{DType::bf16, Layout::packed_for_forward}, {c.fixed(224, 416)});
  cases.push_back(c.returning(op::Linear{}, {x, weight}));
}

void add_attention_cases(std::vector<OpCase>& cases, DType dtype) {
  for (const float dropout : {0.0F, 0.25F}) {
    for (const bool pooled : {false, true}) {
      Case c(fmt::format("attention_{}{}{}", name_of(dtype), pooled ? "_pooled" : "", dropout > 0 ? "_dropout" : ""));
      const int64_t width = dropout > 0 ? 3 * 11 : 3 * 35;
      const Type queries = pooled ? Type::per_row(dtype, width) : Type::per_token(dtype, width);
      std::vector inputs = {c.random(queries), c.tokens(dtype, width), c.tokens(dtype, width),
                            pooled ? c.spans({1, 1, 1, 1}) : c.spans(), c.spans()};
      if (dropout > 0) inputs.push_back(c.keys(queries));
      cases.push_back(c.returning(op::Attention{3, dropout}, inputs));
    }
  }
}

// Four heads of queries share two of keys. A window of 3 leaves the longest row's second tile none of the first keys.
void add_causal_cases(std::vector<OpCase>& cases, DType dtype) {
  for (const int64_t window : {0, 3}) {
    for (const bool pooled : {false, true}) {
      Case c(fmt::format("causal_{}{}_window{}", name_of(dtype), pooled ? "_pooled" : "", window));
      const Type queries = pooled ? Type::per_row(dtype, 4 * 10) : Type::per_token(dtype, 4 * 10);
      std::vector inputs = {c.random(queries), c.tokens(dtype, 2 * 10), c.tokens(dtype, 2 * 10),
                            pooled ? c.spans({1, 1, 1, 1}) : c.spans(), c.spans()};
      if (window > 0) inputs.push_back(c.keys(queries));
      cases.push_back(c.returning(op::Attention{4, window > 0 ? 0.25F : 0, true, window}, inputs));
    }
  }
}

// Deeper than the CPU takes at once in bf16.
void add_wide_head_case(std::vector<OpCase>& cases, DType dtype) {
  Case c(fmt::format("wide_head_{}", name_of(dtype)));
  const Type tokens = Type::per_token(dtype, 135);
  cases.push_back(
      c.returning(op::Attention{1, 0}, {c.random(tokens), c.random(tokens), c.random(tokens), c.spans(), c.spans()}));
}

void add_window_case(std::vector<OpCase>& cases, DType dtype) {
  Case c(fmt::format("two_sided_window_{}", name_of(dtype)));
  const Type tokens = Type::per_token(dtype, 2 * 10);
  cases.push_back(c.returning(op::Attention{2, 0.25F, false, 4}, {c.random(tokens), c.random(tokens), c.random(tokens),
                                                                  c.spans(), c.spans(), c.keys(tokens)}));
}

// The longest row reaches past both ends of the table, and the short ones neither.
void add_disentangled_cases(std::vector<OpCase>& cases, DType dtype) {
  std::vector<int32_t> lines;
  for (int32_t distance = -45; distance <= 45; ++distance)
    lines.push_back(37 + (distance + std::clamp(distance, -29, 29)) / 2);
  for (const float dropout : {0.0F, 0.25F}) {
    Case c(fmt::format("disentangled_{}{}", name_of(dtype), dropout > 0 ? "_dropout" : ""));
    const Type tokens = Type::per_token(dtype, dropout > 0 ? 3 * 11 : 2 * 35);
    std::vector inputs = {c.random(tokens), c.random(tokens), c.random(tokens), c.spans(), c.spans()};
    if (dropout > 0) inputs.push_back(c.keys(tokens));
    for (int table = 0; table < 2; ++table) inputs.push_back(c.random(Type::fixed(dtype, 75, tokens.width)));
    cases.push_back(
        c.returning(op::Attention{.heads = dropout > 0 ? 3 : 2, .dropout = dropout, .position_lines = lines}, inputs));
  }
}

// Its lines differ on the two sides and do not rise, and the longest row reaches past both ends.
void add_distance_bias_case(std::vector<OpCase>& cases, DType dtype) {
  op::Attention op{.heads = 3, .dropout = 0.25F, .has_distance_biases = true};
  for (int32_t distance = -30; distance <= 30; ++distance)
    op.position_lines.push_back(std::abs(distance) / 5 + (distance < 0 ? 7 : 0));
  Case c(fmt::format("distance_biases_{}", name_of(dtype)));
  const Type tokens = Type::per_token(dtype, 3 * 11);
  cases.push_back(c.returning(op, {c.random(tokens), c.random(tokens), c.random(tokens), c.spans(), c.spans(),
                                   c.keys(tokens), c.fixed(14, 3)}));
}

// The cap is about as large as the scores.
void add_soft_cap_case(std::vector<OpCase>& cases, DType dtype) {
  Case c(fmt::format("soft_cap_{}", name_of(dtype)));
  const op::Attention op{
      .heads = 4, .dropout = 0.25F, .causal = true, .window = 21, .own_scale = 0.4F, .soft_cap = 1.5F};
  cases.push_back(c.returning(op, {c.tokens(dtype, 4 * 10), c.tokens(dtype, 2 * 10), c.tokens(dtype, 2 * 10), c.spans(),
                                   c.spans(), c.keys(Type::per_token(dtype, 1))}));
}

// Three chunks, the last of them short. Filler lies both among the real lines and after them.
void add_word_loss_case(std::vector<OpCase>& cases, DType dtype) {
  constexpr int64_t kWords = 83;
  Case c(fmt::format("word_loss_{}", name_of(dtype)));
  const Type lines = Type::per_masked(dtype, 21, 0.1);
  // Exact in any type, so that rounding cannot change which word wins.
  const Tensor table = random_tensor(Type::fixed(DType::bf16, kWords, lines.width), 7);
  const Tensor x = random_tensor(lines, 8);
  const auto truth = [&](int64_t i, int64_t /*column*/) { return i % 9 == 4 || i > 40 ? -1 : i * 31 % kWords; };
  const auto near_its_word = [&](int64_t i, int64_t j) {
    return i % 3 == 0 && i <= 40 ? table(i * 31 % kWords, j) : x(i, j);
  };
  cases.push_back(c.returning(op::WordLoss{37}, {c.input(lines, near_its_word),
                                                 c.input(Type::fixed(DType::f32, kWords, lines.width),
                                                         [&](int64_t i, int64_t j) { return table(i, j); }),
                                                 c.fixed(1, kWords), c.input(lines.with(DType::i32, 1), truth)}));
}

void add_cases_of_both_types(std::vector<OpCase>& cases, DType dtype) {
  const auto named = [&](std::string_view name) { return Case(fmt::format("{}_{}", name, name_of(dtype))); };
  Case c = named("add");
  cases.push_back(c.returning(op::Add{}, {c.tokens(dtype, 187), c.tokens(dtype, 187)}));
  c = named("scale_lines");
  const auto factor = [](int64_t i, int64_t /*column*/) { return i % 5; };
  const ValueId counts = c.input(Type::per_token(DType::i32, 1), factor);
  const ValueId factors = c.apply(op::Split{{1, 1}}, {c.apply(op::Angles{{0.5F}}, {counts})});
  cases.push_back(c.returning(op::ScaleLines{}, {c.tokens(dtype, 37), factors}));
  c = named("split");
  const std::vector<ValueId> parts = c.apply_all(op::Split{{7, 19, 19}}, {c.tokens(dtype, 7 + 2 * 19)});
  cases.push_back(c.returning(op::Gate{Activation::silu}, {parts[2], parts[1]}));
  c = named("cast");
  cases.push_back(c.returning(op::Cast{dtype == DType::f32 ? DType::bf16 : DType::f32}, {c.tokens(dtype, 187)}));
  for (const Activation kind :
       {Activation::gelu, Activation::gelu_tanh, Activation::relu, Activation::silu, Activation::tanh}) {
    c = named(fmt::format("activation{}", static_cast<int>(kind)));
    cases.push_back(c.returning(op::Activate{kind}, {c.tokens(dtype, 19, 4)}));
  }
  c = named("dropout");
  const ValueId layer = c.input(Type::fixed(DType::u32, 1, 1), [](int64_t /*line*/, int64_t /*column*/) { return 7; });
  const ValueId keys = c.apply(op::DropoutKeys{2}, {c.keys(Type::per_token(dtype, 1)), layer});
  cases.push_back(c.returning(op::Dropout{0.3F}, {c.tokens(dtype, 187), keys}));
  c = named("layer_norm");
  cases.push_back(c.returning(op::LayerNorm{1e-3F}, {c.tokens(dtype, 277), c.fixed(1, 277), c.fixed(1, 277)}));
  c = named("rms_norm");
  cases.push_back(c.returning(op::RmsNorm{1e-3F}, {c.tokens(dtype, 77), c.fixed(1, 77)}));
  c = named("rms_norm_of_heads");
  cases.push_back(c.returning(op::RmsNorm{1e-3F}, {c.tokens(dtype, 3 * 19), c.fixed(1, 19)}));
  c = named("rms_norm_with_offset");
  cases.push_back(c.returning(op::RmsNorm{1e-3F, 1}, {c.tokens(dtype, 3 * 19), c.fixed(1, 19)}));
  c = named("scale");
  cases.push_back(c.returning(op::Scale{1.5F}, {c.tokens(dtype, 19)}));
  c = named("gate");
  cases.push_back(c.returning(op::Gate{Activation::silu}, {c.tokens(dtype, 19, 4), c.tokens(dtype, 19)}));
  c = named("rotate");
  const ValueId positions =
      c.input(Type::per_token(DType::i32, 1), [](int64_t i, int64_t /*column*/) { return 997 * i - 1; });
  std::vector<float> frequencies(19, 1);
  for (size_t i = 1; i < frequencies.size(); ++i) frequencies[i] = frequencies[i - 1] * 0.6F;
  cases.push_back(c.returning(op::Rotate{}, {c.tokens(dtype, 3 * 38), c.apply(op::Angles{frequencies}, {positions})}));
  c = named("rotate_in_part");
  const ValueId places = c.input(Type::per_token(DType::i32, 1), [](int64_t i, int64_t /*column*/) { return i; });
  cases.push_back(c.returning(op::Rotate{.unturned = 11},
                              {c.tokens(dtype, 3 * 49), c.apply(op::Angles{frequencies, 1.25F}, {places})}));
  c = named("pooled_token");
  const ValueId pooled =
      c.input(Type::per_row(DType::i32, 1), [](int64_t row, int64_t /*column*/) { return row < 4 ? 7 * row : -1; });
  cases.push_back(c.returning(op::Gather{}, {c.tokens(dtype, 75), pooled}));
  add_linear_cases(cases, dtype);
  add_attention_cases(cases, dtype);
  add_causal_cases(cases, dtype);
  add_wide_head_case(cases, dtype);
  add_window_case(cases, dtype);
  add_disentangled_cases(cases, dtype);
  add_distance_bias_case(cases, dtype);
  add_soft_cap_case(cases, dtype);
  add_word_loss_case(cases, dtype);
}

void add_loss_cases(std::vector<OpCase>& cases) {
  std::vector kinds(kAllLosses.begin(), kAllLosses.end());
  kinds.push_back(LossKind::given);
  for (const LossKind kind : kinds) {
    Case c(fmt::format("loss{}", static_cast<int>(kind)));
    const Type logits = Type::per_row(DType::f32, 5);
    const auto target = [](int64_t i, int64_t j) { return static_cast<double>((i + j) % 3) / 4; };
    const auto weight = [](int64_t i, int64_t j) { return static_cast<double>((i + 3 * j) % 4) / 64; };
    cases.push_back(c.returning_all(
        op::Loss{kind}, {c.random(logits, 6), c.input(logits, target), c.input(logits, weight), c.constants({2})}));
  }
}

void add_update_cases(std::vector<OpCase>& cases) {
  Case c("squared_norm");
  cases.push_back(c.returning_all(op::SquaredNorm{}, {c.fixed(301, 67), c.constants({5})}));
  c = Case("squared_norm_bf16");
  cases.push_back(c.returning_all(op::SquaredNorm{}, {c.random(Type::fixed(DType::bf16, 301, 67)), c.constants({5})}));
  c = Case("round_stochastically");
  const ValueId rounded = c.apply(op::RoundStochastically{}, {c.fixed(301, 67), c.keys(kKeyType)});
  cases.push_back(c.returning_all(op::Cast{DType::f32}, {rounded}));
  const auto step_inputs = [&](const std::string& name, float squared_norm, float unscale, DType dtype) {
    const Type state = Type::fixed(dtype, 301, 67);
    c = Case(name);
    const auto second = [](int64_t i, int64_t j) { return static_cast<double>((i + j) % 5) / 8; };
    return std::vector{c.random(state),
                       c.random(state),
                       c.random(state),
                       c.input(state, second),
                       c.constants({0.875F, 0.75F, 1.5F, unscale, 0.5F, 1.25F, 0.375F}),
                       c.constants({squared_norm})};
  };
  const auto add_adamw = [&](const std::string& name, const op::AdamW& op, float squared_norm, float unscale,
                             DType dtype = DType::f32) {
    std::vector<ValueId> inputs = step_inputs("adamw_" + name, squared_norm, unscale, dtype);
    inputs.push_back(c.keys(kKeyType));
    cases.push_back(c.returning_all(op, inputs));
  };
  for (const int clip : {0, 1, 10})
    add_adamw(fmt::format("clip{}", clip), {0.9, 0.99, 1e-3, true, static_cast<double>(clip)}, 9, 1);
  add_adamw("scaled_without_decay", {0.9, 0.99, 1e-3, false, 1}, 144, 0.25F);
  add_adamw("bf16", {0.9, 0.99, 1e-3, true, 1}, 9, 1, DType::bf16);
  add_adamw("overflowed", {0.9, 0.99, 1e-3, true, 1}, std::numeric_limits<float>::infinity(), 0.25F);

  const auto add_lamb = [&](const std::string& name, const op::Lamb& op, float squared_norm,
                            const std::vector<float>& norms, DType dtype = DType::f32) {
    std::vector<ValueId> inputs = step_inputs("lamb_" + name, squared_norm, 0.25F, dtype);
    inputs.insert(inputs.end(), {c.keys(kKeyType), c.constants(norms)});
    cases.push_back(c.returning_all(op, inputs));
    inputs = step_inputs("lamb_norms_" + name, squared_norm, 0.25F, dtype);
    inputs.push_back(c.constants(norms));
    cases.push_back(c.returning_all(op::LambNorms{op}, inputs));
  };
  // With this epsilon the two norms are of a size, so that neither hides an error in the other.
  const op::Lamb lamb{0.9, 0.99, 0.5, 0.25, 1};
  add_lamb("clipped", lamb, 144, {900, 4000});
  add_lamb("without_clip_or_decay", {0.9, 0.99, 0.5, 0, 0}, 144, {900, 4000});
  add_lamb("zero_weight", lamb, 144, {0, 4000});
  add_lamb("zero_update", lamb, 144, {900, 0});
  add_lamb("bf16", lamb, 144, {900, 4000}, DType::bf16);
  add_lamb("overflowed", lamb, std::numeric_limits<float>::infinity(), {900, 4000});

  const auto add_average = [&](const std::string& name, float squared_norm, DType dtype) {
    const std::vector<ValueId> step = step_inputs("moving_average_" + name, squared_norm, 1, dtype);
    cases.push_back(c.returning_all(op::MovingAverage{}, {step[0], step[1], step[4], step[5], c.keys(kKeyType)}));
  };
  add_average("f32", 9, DType::f32);
  add_average("bf16", 9, DType::bf16);
  add_average("overflowed", std::numeric_limits<float>::infinity(), DType::f32);
}

// On one device. What several exchange is tested by training on them.
void add_collective_cases(std::vector<OpCase>& cases) {
  Case c("all_reduce");
  cases.push_back(c.returning_all(op::AllReduce{1}, {c.fixed(7, 19)}));
  c = Case("reduce_scatter");
  cases.push_back(c.returning_all(op::ReduceScatter{1}, {c.fixed(7, 19), c.fixed(7, 19)}));
  c = Case("own_shard_and_all_gather");
  const ValueId shard = c.apply(op::OwnShard{1}, {c.fixed(7, 19)});
  cases.push_back(c.returning_all(op::AllGather{1, Type::fixed(DType::f32, 7, 19)}, {shard}));
}

}  // namespace

Tensor random_tensor(const Type& type, uint64_t seed, float deviation) {
  std::vector<float> draws(type.elements(kCaseExtents));
  fill_normal(stream_key(seed, "case"), 0, deviation, draws);
  if (type.dtype == DType::bf16) {
    for (float& draw : draws) draw = bf16_to_float(float_to_bf16(draw));
  }
  if (type.dtype == DType::f16) {
    for (float& draw : draws) draw = static_cast<_Float16>(draw);
  }
  return {type.height(kCaseExtents), type.width, {draws.begin(), draws.end()}};
}

std::vector<OpCase> op_cases() {
  std::vector<OpCase> cases;
  for (const DType dtype : {DType::f32, DType::bf16}) add_cases_of_both_types(cases, dtype);
  add_wide_linear_case(cases);
  add_four_bit_cases(cases);
  add_loss_cases(cases);
  add_update_cases(cases);
  add_collective_cases(cases);

  const auto repeating_ids = [](int64_t i, int64_t /*column*/) { return (i * 5) % 12 - 1; };
  Case c("embedding");
  cases.push_back(c.returning(op::Gather{}, {c.fixed(11, 75), c.input(Type::per_token(DType::i32, 1), repeating_ids)}));
  c = Case("embedding_gradient_with_padding");
  cases.push_back(c.returning_all(
      op::ScatterAdd{3},
      {c.tokens(DType::f32, 75), c.input(Type::per_token(DType::i32, 1), repeating_ids), c.fixed(11, 75)}));
  c = Case("sums_by_row");
  cases.push_back(
      c.returning(op::ScatterAdd{}, {c.tokens(DType::f32, 3), c.input(Type::per_token(DType::i32, 1), repeating_ids),
                                     c.random(Type::per_row(DType::f32, 3))}));
  c = Case("row_mean");
  cases.push_back(c.returning(op::RowMean{}, {c.tokens(DType::f32, 21), c.spans()}));
  c = Case("extreme_activations");
  const auto extreme = [](int64_t i, int64_t j) { return std::ldexp(j % 2 == 0 ? 1 : -1, static_cast<int>(i % 12)); };
  const ValueId x = c.input(Type::per_token(DType::f32, 3), extreme);
  cases.push_back(c.returning(
      op::Add{}, {c.apply(op::Activate{Activation::gelu}, {x}), c.apply(op::Activate{Activation::gelu_tanh}, {x})}));
  return cases;
}

std::vector<OpCase> cpu_op_cases() {
  std::vector<OpCase> cases = op_cases();
  for (const DType dtype : {DType::i16, DType::i8}) {
    add_integer_cases(cases, dtype);
    cases.push_back(four_bit_case(dtype, FourBits::of_blocks(40), true));
  }
  return cases;
}

std::vector<OpCase> f16_op_cases() {
  std::vector<OpCase> cases;
  add_cases_of_both_types(cases, DType::f16);
  return cases;
}

OpCase with_gradients(const OpCase& forward, bool add_to_totals) {
  std::vector<Wanted> wanted;
  for (const ValueId input : forward.graph.inputs) {
    const Wanted kind = add_to_totals ? Wanted::added : Wanted::fresh;
    wanted.push_back(is_float(forward.graph.values[input].dtype) ? kind : Wanted::none);
  }
  OpCase result{forward.name, differentiate(forward.graph, wanted).graph, forward.inputs, false};
  for (size_t i = forward.inputs.size(); i < result.graph.inputs.size(); ++i) {
    result.inputs.push_back(random_tensor(result.graph.values[result.graph.inputs[i]], 100 + i));
  }
  for (size_t i = 1; add_to_totals && i < result.graph.outputs.size(); ++i) {
    result.graph.donations.push_back({forward.inputs.size() + i - 1, i});
  }
  return result;
}

}  // namespace tightfit
