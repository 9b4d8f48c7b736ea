#include "models/stack.h"

#include <utility>

#include "base/error.h"

namespace tightfit {

Stack::Stack(const JsonFields& config, const StackNames& names)
    : config_(config), names_(names), init_deviation_(read_positive(config, "initializer_range", 0.02)) {}

Model Stack::build(const ModelOptions& options) const {
  const std::string_view body = names_.stock.body;
  ModelBuilder builder(options.training, options.lora);
  Wire x = builder.stage([&](const Scope& s) {
    const Value words =
        word_embedding(s / body / names_.words, word_table(), options.vocabulary, options.has_outside_words);
    return embeddings(s / body, words, options);
  });
  for (int64_t layer = 0; layer < layers(); ++layer) {
    const bool pooled = layer + 1 == layers() && options.reads_one_token();
    x = builder.stage([&](const Scope& s) {
      return block({s / body, s / body / names_.layers / std::to_string(layer), layer, pooled}, s.read(x), options);
    });
  }
  x = builder.stage([&](const Scope& s) { return head(s, s.read(x), options); });

  const ParameterId words = builder.find(word_table_name());
  Model model = std::move(builder).finish(x);
  model.word_table = words;
  model.init_deviation = init_deviation_;
  return model;
}

std::string Stack::word_table_name() const { return fmt::format("{}.{}.weight", names_.stock.body, names_.words); }

std::string Stack::parameter_past_the_end() const {
  return fmt::format("{}.{}.{}.{}.weight", names_.stock.body, names_.layers, layers(), names_.last_matrix);
}

}  // namespace tightfit
