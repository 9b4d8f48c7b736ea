#include <cstdint>

#include "backends/reference/ops.h"

namespace tightfit::reference {

namespace {

Tensors with_widened_weight(const FourBits& format, Tensors in) {
  const std::vector<uint32_t> words(in[1].values.begin(), in[1].values.end());
  std::vector<float> weights(in[1].height * format.width);
  for (int64_t line = 0; line < in[1].height; ++line)
    widen_line(format, &words[line * format.words()], 0, std::span(weights).subspan(line * format.width, format.width));
  in[1] = {in[1].height, format.width, {weights.begin(), weights.end()}};
  return in;
}

}  // namespace

void run(const op::Pack& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

void run(const op::Quantise& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

void run(const op::Linear& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t line, int64_t output) {
    double sum = in.size() == 3 ? in[2](0, output) : 0;
    for (int64_t input = 0; input < in[0].width; ++input) sum += in[0](line, input) * in[1](output, input);
    out[0](line, output) = sum;
  });
}

void run(const op::LinearAdd& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t line, int64_t output) {
    for (int64_t input = 0; input < in[0].width; ++input)
      out[0](line, output) += in[0](line, input) * in[1](output, input);
  });
}

void run(const op::LinearInputGrad& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t line, int64_t input) {
    for (int64_t output = 0; output < in[0].width; ++output)
      out[0](line, input) += in[0](line, output) * in[1](output, input);
  });
}

void run(const op::FourBitLinear& op, const Tensors& in, Tensors& out) {
  run(op::Linear{}, with_widened_weight(op.format, in), out);
}

void run(const op::FourBitInputGrad& op, const Tensors& in, Tensors& out) {
  run(op::LinearInputGrad{}, with_widened_weight(op.format, in), out);
}

void run(const op::LinearWeightGrad& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t output, int64_t input) {
    for (int64_t line = 0; line < in[0].height; ++line)
      out[0](output, input) += in[0](line, output) * in[1](line, input);
  });
}

void run(const op::BiasGrad& /*op*/, const Tensors& in, Tensors& out) {
  in[0].each([&](int64_t line, int64_t output) { out[0](0, output) += in[0](line, output); });
}

}  // namespace tightfit::reference
