// Streams one table through one model.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/observer.h"
#include "data/cells/string_list.h"
#include "data/labels/label_scheme.h"
#include "data/rows/row_source.h"
#include "data/tokens/id_encoder.h"
#include "metrics/outputs.h"
#include "predict/loaded_models.h"
#include "predict/prediction_needs.h"
#include "predict/token_spool.h"
#include "predict/trained_model.h"
#include "tightfit/results.h"

namespace tightfit {

// A chunk that is only checked or copied has this many rows.
inline constexpr size_t kRowsWithoutAModel = 1024;

// Takes a chunk of rows with their logits.
using RowConsumer = std::function<void(const RowChunk&, const Outputs&)>;

struct TableSurvey {
  int64_t rows = 0;  // 0 when unknown
  LongestRow longest;
  size_t label_bytes = 0;  // that scoring a tagger or a ranking holds
};

// Says how the model reads a table of token ids. `pad_id` is --pad-id.
IdSettings id_settings(const TrainedModel& model, std::optional<int64_t> pad_id);

// The model and the source must outlive it.
class ModelPass {
 public:
  // `pad_id` is --pad-id.
  ModelPass(const TrainedModel& model, RowSource& source, std::optional<int64_t> pad_id);

  // Reads the whole table through a second source, and refuses a bad row. It checks the `labels` and collects the
  // `ids`, unless those are null.
  TableSurvey survey(const LabelScheme* labels, StringList* ids) const;
  // Reports the header's lines on the input.
  void describe(Observer& observer) const;
  // `table` is what the plan must know, and `rows` may be 0. The tokens are also added to `spool`, unless that is null.
  PassResult run(LoadedModels& loaded, StreamedTable table, int64_t rows, std::string_view activity, Observer& observer,
                 const RowConsumer& consume, TokenSpool* spool = nullptr);
  // Reports what it found in the rows.
  void conclude(const PassResult& result, Observer& observer) const;

 private:
  // Returns the memory that a pipe's first `rows` rows take beyond the plan, which was made before any was known.
  size_t unplanned_bytes(const StreamedTable& planned, size_t rows, int threads) const;

  const TrainedModel& model_;
  RowSource& source_;
  std::optional<IdSettings> ids_;
  std::optional<IdEncoder> encoder_;
  bool calls_for_uppercase_ = false;
};

}  // namespace tightfit
