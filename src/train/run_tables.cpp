#include "train/run_tables.h"

#include "train/prediction_file.h"

namespace tightfit {

void write_run_table(const RunFolder& out, const TrainingJob& job, const PredictedRows& predicted,
                     Observer& /*observer*/) {
  const TrainingData& data = job.data;
  const bool is_test = data.test && &predicted.table == &*data.test;
  const bool out_of_fold = data.cross_validates && &predicted.table == &data.train;
  const size_t outputs = data.labels().outputs();
  PredictionFile file(is_test       ? out.test_predictions()
                      : out_of_fold ? out.out_of_fold()
                                    : out.valid_predictions(),
                      predicted.table.id_name, data.labels(), {});
  for (size_t i = 0; i < predicted.rows.size(); ++i)
    file.append(predicted.table.ids[predicted.rows[i]], predicted.logits.subspan(i * outputs, outputs));
  file.commit();
}

}  // namespace tightfit
