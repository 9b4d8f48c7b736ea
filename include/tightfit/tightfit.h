// The library's jobs. Each takes local paths, reports to standard error unless `quiet`, and throws an `Error`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tightfit/errors.h"
#include "tightfit/options.h"
#include "tightfit/predictor.h"
#include "tightfit/results.h"

namespace tightfit {

TrainResult train(const TrainOptions& options);
// Masked-LM training. It refuses the options that are about labels or a classifier.
TrainResult pretrain(const TrainOptions& options);
// Takes the options of `train` or `pretrain`, and needs no `out`. A run that would not fit is a result, not an error.
PlanResult plan(const TrainOptions& options);
PassResult predict(const PredictOptions& options);
// Predicts for texts in place of a table, and prints only warnings. A model of several columns takes that many texts
// for each row. Of `options`, it reads `predictor`, `threshold`, and the `text` and `text_template` of `columns`.
TextsResult answer_texts(const PredictOptions& options, std::span<const std::string> texts);
PassResult evaluate(const EvaluateOptions& options);
PassResult tokenize(const TokenizeOptions& options);
// Weighs the stored predictions of finished runs, or under `merge` averages their weights into one model.
BlendResult blend(const BlendOptions& options);
// A device that is missing, or that fails its check, is a result, not an error.
DevicesResult devices(const DevicesOptions& options);

// Makes the running job, or else the next, throw `Stopped` after its current step or compilation.
// Safe in a signal handler.
void request_stop();

class Stopped : public Error {
 public:
  using Error::Error;
};

std::string_view version();

}  // namespace tightfit
