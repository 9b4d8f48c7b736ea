#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

class LoadedModels;

// Both lists hold each row's outputs in turn.
struct Predictions {
  std::vector<float> logits;
  std::vector<float> scores;  // probabilities, or a regression's values with any --label-transform undone
  int64_t tokens = 0;
  int64_t truncated_rows = 0;
};

// A trained model with its tokenizer, loaded once and called on any number of batches, from one thread at a time.
// Several models give their mean. A run's folds stay loaded if the budget has room for them all. Otherwise, and with
// several runs, each call loads the models one after another, so it should bring many texts.
class Predictor {
 public:
  explicit Predictor(const PredictorOptions& options);
  Predictor(Predictor&& other) noexcept;
  Predictor& operator=(Predictor&& other) noexcept;
  ~Predictor();

  // "binary", "multiclass", "multilabel", "regression", "tokens", "choice" or "ranking".
  std::string task() const;
  // The class or label that each of a row's outputs stands for.
  std::vector<std::string> outputs() const;

  // The texts are UTF-8. `second` is empty, or holds the other text of each pair. A tagger and a model of
  // choices need a `TablePredictor`. A model with --chat or --label-words puts each text in its template, and is
  // refused if that has several columns.
  Predictions predict(std::span<const std::string_view> texts, std::span<const std::string_view> second = {});

 private:
  std::unique_ptr<LoadedModels> loaded_;
};

// The jobs `predict` and `evaluate`, on models that the first call loads and that then stay as a `Predictor`'s do.
class TablePredictor {
 public:
  explicit TablePredictor(const PredictorOptions& options);
  TablePredictor(TablePredictor&& other) noexcept;
  TablePredictor& operator=(TablePredictor&& other) noexcept;
  ~TablePredictor();

  // As `Predictor::task` gives it.
  std::string task() const;

  // Their own `predictor` is not read.
  PassResult predict(const PredictOptions& options);
  PassResult evaluate(const EvaluateOptions& options);

 private:
  std::unique_ptr<LoadedModels> loaded_;
};

}  // namespace tightfit
