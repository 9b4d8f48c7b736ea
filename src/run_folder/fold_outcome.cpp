#include "run_folder/fold_outcome.h"

#include <algorithm>
#include "base/error.h"
#include "io/state_file.h"
#include "run_folder/summary.h"

namespace tightfit {

namespace {

// Calls `copy(offset, block)` on one block of memory after another, until those add up to `bytes`.
template <class Copy>
void in_blocks(uint64_t bytes, Copy copy) {
  std::vector<std::byte> block(std::min<uint64_t>(bytes, uint64_t{1} << 18U));
  for (uint64_t offset = 0; offset < bytes; offset += block.size())
    copy(offset, std::span(block).first(std::min<uint64_t>(block.size(), bytes - offset)));
}

}  // namespace

void write_outcome(const Path& file, const FoldOutcome& outcome) {
  const auto file_of_table = [&](size_t table) {
    return table < outcome.files.size() ? outcome.files[table].get() : nullptr;
  };
  Json::Array tables;
  for (const std::vector<float>& logits : outcome.logits) {
    const ScratchFile* own = file_of_table(tables.size());
    tables.emplace_back(Json::Object{{"logits", own != nullptr ? own->size() / sizeof(float) : logits.size()}});
  }
  StateWriter writer(
      file, Json::Object{{"result", fold_json(outcome.result)}, {"tables", tables}, {"curves", outcome.curves}});
  for (size_t table = 0; table < tables.size(); ++table) {
    writer.append(std::as_bytes(std::span(outcome.logits[table])));
    const ScratchFile* own = file_of_table(table);
    in_blocks(own != nullptr ? own->size() : 0, [&](uint64_t offset, std::span<std::byte> block) {
      own->read_at(offset, block);
      writer.append(block);
    });
  }
  writer.commit();
}

std::optional<FoldOutcome> read_outcome(const Path& file, std::optional<size_t> table, ScratchFile* into) try {
  if (!is_present(file)) return std::nullopt;
  StateReader reader(file);
  const JsonFields& header = reader.header();
  FoldOutcome outcome{.result = read_fold_result(header.object("result")), .curves = header.object("curves").json()};
  for (const Json& entry : header.list("tables")) {
    const auto count = static_cast<uint64_t>(JsonFields(entry, header.place()).integer("logits", 0));
    if (outcome.logits.size() == table && into != nullptr) {
      in_blocks(count * sizeof(float), [&](uint64_t /*offset*/, std::span<std::byte> block) {
        reader.read(block);
        into->append(block);
      });
      outcome.logits.emplace_back();
    } else if (outcome.logits.size() == table) {
      outcome.logits.push_back(reader.read_floats(count));
    } else {
      reader.skip(count * sizeof(float));
      outcome.logits.emplace_back();
    }
  }
  return outcome;
} catch (const DamagedFile& damage) {
  refuse("{}\nRemove it and pass --resume, to train that fold again.", damage.what());
}

bool holds_finished_outcome(const Path& file) {
  const std::optional<FoldOutcome> outcome = read_outcome(file);
  return outcome && outcome->result.finished;
}

}  // namespace tightfit
