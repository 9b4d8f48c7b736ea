// What a classifier does after the last block, and how an export's config says so.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace tightfit {

enum class Pooling : uint8_t { first, mean, last, attention };

// As --pooling spells them.
inline constexpr std::array<std::string_view, 4> kPoolingNames = {"first", "mean", "last", "attention"};
constexpr std::string_view name_of(Pooling pooling) { return kPoolingNames.at(static_cast<size_t>(pooling)); }
std::optional<Pooling> pooling_named(std::string_view name);

constexpr bool picks_a_token(Pooling pooling) { return pooling == Pooling::first || pooling == Pooling::last; }

// What a model gives logits for. A family may have another head for each.
enum class Scored : uint8_t {
  rows,
  tokens,
  choices  // a row at a time, with Transformers' head for multiple choice if the family has one
};

// The layers after the pooling.
struct Head {
  enum class Kind : uint8_t { stock, linear, mlp };
  static constexpr int64_t kMostUnits = 65'536;

  Kind kind = Kind::stock;
  int64_t units = 0;  // of an MLP's hidden layer
};

// As --head spells it.
std::string name_of(const Head& head);
std::optional<Head> head_named(std::string_view name);

struct Classifier {
  Pooling pooling;
  Head head;
};

// A classifier that no class of Transformers computes is exported under a model type and weight names of its own, so
// that none loads it in silence. The type names the pooling and the family, and this key names the head.
inline constexpr const char* kHeadKey = "tightfit_head";
std::string own_model_type(Pooling pooling, std::string_view family);

struct ModelType {
  explicit ModelType(const JsonFields& config);

  std::string family;
  std::optional<Classifier> own;  // of such an export
};

}  // namespace tightfit
