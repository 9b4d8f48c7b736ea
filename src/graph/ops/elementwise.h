#pragma once

#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit {

enum class Activation : uint8_t { gelu, gelu_tanh, relu, silu, tanh };

namespace op {

// () -> zeros
struct Zeros {
  static constexpr const char* name = "zeros";
  Type type;
  bool operator==(const Zeros&) const = default;
};

// (x) -> x in another float type, or a copy
struct Cast {
  static constexpr const char* name = "cast";
  DType to;
  bool operator==(const Cast&) const = default;
};

// (a, b) -> a + b
struct Add {
  static constexpr const char* name = "add";
  bool operator==(const Add&) const = default;
};

// (x) -> factor * x
struct Scale {
  static constexpr const char* name = "scale";
  float factor;
  bool operator==(const Scale&) const = default;
};

// (x, an f32 factor for each line) -> their product. The factors get no gradient.
struct ScaleLines {
  static constexpr const char* name = "scale_lines";
  bool operator==(const ScaleLines&) const = default;
};

// (x) -> f(x)
struct Activate {
  static constexpr const char* name = "activate";
  Activation kind;
  bool operator==(const Activate&) const = default;
};

// (dy, x) -> dy * f'(x)
struct ActivateGrad {
  static constexpr const char* name = "activate_grad";
  Activation kind;
  bool operator==(const ActivateGrad&) const = default;
};

// (gate, x) -> f(gate) * x
struct Gate {
  static constexpr const char* name = "gate";
  Activation kind;
  bool operator==(const Gate&) const = default;
};

// (dy, gate, x) -> (dgate, dx)
struct GateGrad {
  static constexpr const char* name = "gate_grad";
  Activation kind;
  bool operator==(const GateGrad&) const = default;
};

// (token keys, layer) -> threefry(key, {layer, site}) for each token
struct DropoutKeys {
  static constexpr const char* name = "dropout_keys";
  uint32_t site;
  bool operator==(const DropoutKeys&) const = default;
};

// (x, keys) -> 0 where mix(key, column) < drop_threshold(rate), else x / (1 - rate). It is its own derivative.
struct Dropout {
  static constexpr const char* name = "dropout";
  float rate;
  bool operator==(const Dropout&) const = default;
};

Types infer(const Zeros& op, const Signature& in);
Types infer(const Cast& op, const Signature& in);
Types infer(const Add& op, const Signature& in);
Types infer(const Scale& op, const Signature& in);
Types infer(const ScaleLines& op, const Signature& in);
Types infer(const Activate& op, const Signature& in);
Types infer(const ActivateGrad& op, const Signature& in);
Types infer(const Gate& op, const Signature& in);
Types infer(const GateGrad& op, const Signature& in);
Types infer(const DropoutKeys& op, const Signature& in);
Types infer(const Dropout& op, const Signature& in);

void derive(const Cast& op, const Node& node, Tape& tape);
void derive(const Add& op, const Node& node, Tape& tape);
void derive(const Scale& op, const Node& node, Tape& tape);
void derive(const ScaleLines& op, const Node& node, Tape& tape);
void derive(const Activate& op, const Node& node, Tape& tape);
void derive(const Gate& op, const Node& node, Tape& tape);
void derive(const Dropout& op, const Node& node, Tape& tape);

}  // namespace op
}  // namespace tightfit
