#include "train/loop/pad_choice.h"

#include <algorithm>
#include <numeric>

#include "data/tokens/dataset.h"

namespace tightfit {
namespace {

std::vector<bool> ids_at_the_ends(const TrainingJob& job) {
  std::vector<bool> taken(job.model.first.architecture->vocabulary_size());
  for (const Dataset* table : job.data.tables()) {
    table->tokens.scan(
        [&](size_t /*row*/, std::span<const int32_t> ids) { taken[ids.front()] = taken[ids.back()] = true; });
  }
  return taken;
}

}  // namespace

PadChoice choose_pad(const TrainingJob& job) {
  std::vector<bool> taken = ids_at_the_ends(job);
  PadChoice choice;
  std::vector<int32_t> candidates(taken.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  std::vector<int64_t> wanted = {job.settings.data.tokens.pad_id.value_or(-1),
                                 job.model.first.config.integer("pad_token_id", -1)};
  if (!job.data.special_ids || job.data.special_ids->from_tokenizer) {
    candidates = choice.tokens.emplace(job.model.tokenizer_folder).candidates();
    wanted.insert(wanted.begin(), choice.tokens->own().value_or(-1));
    if (wanted[0] >= 0 && wanted[0] < std::ssize(taken) && !taken[wanted[0]]) choice.source = choice.tokens->own();
  }
  for (const int64_t id : job.model.first.end_tokens()) taken[id] = true;
  taken[job.model.first.limits().blank_id] = true;
  std::erase_if(candidates, [&](int32_t id) { return id >= std::ssize(taken) || taken[id]; });
  const auto own = std::ranges::find_first_of(wanted, candidates);
  if (!candidates.empty()) choice.id = own != wanted.end() ? static_cast<int32_t>(*own) : candidates.front();
  return choice;
}

}  // namespace tightfit
