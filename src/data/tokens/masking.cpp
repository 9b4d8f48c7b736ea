#include "data/tokens/masking.h"

#include <algorithm>

#include "base/error.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

constexpr double kMaskedShare = 0.8;
constexpr double kRandomShare = 0.1;

int32_t random_word(const Masking& masking, double draw) {
  const auto special =
      std::span(masking.special_ids.begin(), std::ranges::lower_bound(masking.special_ids, masking.vocabulary_size));
  auto word = static_cast<int32_t>(draw * static_cast<double>(masking.vocabulary_size - std::ssize(special)));
  for (const int32_t id : special) word += id <= word ? 1 : 0;
  return word;
}

}  // namespace

bool Masking::may_choose(int32_t id) const { return !std::ranges::binary_search(special_ids, id); }

void Masking::apply(Key key, std::span<int32_t> ids, std::vector<MaskedToken>& masked) const {
  const auto is_word = [&](int32_t id) { return may_choose(id); };
  uint64_t draws = 0;
  const auto draw = [&] { return uniform(key, draws++); };
  int64_t left = std::ranges::count_if(ids, is_word);
  int64_t wanted =
      std::min(left, std::max<int64_t>(1, static_cast<int64_t>(rate * static_cast<double>(left) + draw())));
  // This is selection sampling, under which every set of that size is equally likely.
  for (int32_t place = 0; wanted > 0; ++place) {
    int32_t& id = ids[place];
    if (!is_word(id) || draw() * static_cast<double>(left--) >= static_cast<double>(wanted)) continue;
    --wanted;
    masked.push_back({place, id});
    const double fate = draw();
    if (fate < kMaskedShare + kRandomShare) id = fate < kMaskedShare ? mask_id : random_word(*this, draw());
  }
}

Masking masking_of(const Path& tokenizer_folder, double rate, int64_t model_vocabulary_size) {
  const Tokenizer tokenizer(tokenizer_folder);
  const std::optional<int32_t> mask_id = tokenizer.id_of_role("mask_token");
  if (!mask_id) {
    refuse(
        "{}: the tokenizer has no mask token.\nName one as \"mask_token\" in its tokenizer_config.json, or pass "
        "another --tokenizer.",
        tokenizer_folder.string());
  }
  if (*mask_id >= model_vocabulary_size) {
    refuse(
        "{}: the mask token has id {}, and the model has embeddings for only {} ids.\nUse the model's own tokenizer, "
        "or raise its \"vocab_size\".",
        tokenizer_folder.string(), *mask_id, model_vocabulary_size);
  }
  return {rate, *mask_id, static_cast<int32_t>(std::min(tokenizer.vocabulary_size(), model_vocabulary_size)),
          tokenizer.special_ids()};
}

}  // namespace tightfit
