#include "data/tokens/table_digest.h"

#include "base/digest.h"

namespace tightfit {

std::string digest_of_texts(const Dataset& table) {
  Digest digest;
  std::vector<int32_t> row_ids;
  table.tokens.scan([&](size_t row, std::span<const int32_t> own) {
    row_ids = {table.tokens.second_segment(row)};
    row_ids.insert(row_ids.end(), own.begin(), own.end());
    digest.add<int32_t>(row_ids);
  });
  return digest.hex();
}

std::string digest_of_labels(const Dataset& table, bool every_output) {
  const Targets& targets = table.targets;
  const bool is_short = !every_output && table.has_targets() && (targets.holds_tags() || targets.holds_class_numbers());
  Digest digest;
  std::vector<float> values(table.has_targets() ? targets.outputs() : 0);
  for (size_t row = 0; row < table.tokens.rows(); ++row) {
    if (table.has_targets() && targets.scheme().tags_words()) {
      digest.add(targets.words_of(row));
    } else if (!is_short) {
      if (!values.empty()) targets.write(row, values);
      digest.add<float>(values);
    } else if (!targets.has_a_label(row)) {
      digest.add_number(~uint64_t{0});
    } else {
      targets.holds_tags() ? digest.add(targets.tags_of(row)) : digest.add_number(targets.largest(row));
    }
  }
  for (const std::string& name : targets.holds_tags() ? targets.scheme().columns : targets.scheme().classes)
    digest.add(name);
  digest.add<float>(table.weights);
  if (!targets.groups().empty()) digest.add(targets.groups());
  return digest.hex();
}

std::string digest_of_ids(const Dataset& table) {
  Digest digest;
  for (size_t row = 0; row < table.tokens.rows(); ++row) digest.add(table.ids[row]);
  return digest.hex();
}

}  // namespace tightfit
