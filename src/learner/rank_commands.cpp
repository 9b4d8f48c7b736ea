#include "learner/rank_commands.h"

#include <utility>

namespace tightfit {
namespace {

template <class T>
uint32_t append(std::span<const T> values, std::vector<T>& to) {
  to.insert(to.end(), values.begin(), values.end());
  return static_cast<uint32_t>(values.size());
}

template <class T>
std::span<const T> take(std::span<const T>& from, size_t count) {
  return std::exchange(from, from.subspan(count)).first(count);
}

}  // namespace

bool send_command(Ranks* ranks, RankCommand sent) {
  if (ranks == nullptr || !ranks->is_first()) return false;
  ranks->broadcast(sent);
  return true;
}

RankCommand await_command(Ranks& ranks) {
  RankCommand sent;
  ranks.broadcast(sent);
  return sent;
}

void SentRows::send(Ranks& ranks, std::span<const Example> rows) {
  headings_.clear();
  ids_.clear();
  floats_.clear();
  masked_.clear();
  sequences_.clear();
  for (const Example& row : rows) {
    headings_.push_back({row.second_segment, row.number, row.weight, append(row.ids, ids_),
                         append(row.targets, floats_), append(row.target_weights, floats_), append(row.masked, masked_),
                         append(row.sequences, sequences_), append(row.words, ids_),
                         append(row.teacher_logits, floats_)});
    append(row.teacher_shares, floats_);
  }
  pass(ranks);
}

std::span<const Example> SentRows::receive(Ranks& ranks) {
  pass(ranks);
  std::span<const int32_t> ids = ids_;
  std::span<const float> floats = floats_;
  std::span<const MaskedToken> masked = masked_;
  std::span<const Sequence> sequences = sequences_;
  rows_.clear();
  for (const Heading& row : headings_) {
    rows_.push_back({take(ids, row.ids), row.second_segment, row.number, take(floats, row.targets), row.weight,
                     take(floats, row.target_weights), take(masked, row.masked), take(sequences, row.sequences),
                     take(ids, row.words), take(floats, row.teacher_outputs), take(floats, row.teacher_outputs)});
  }
  return rows_;
}

void SentRows::pass(Ranks& ranks) {
  ranks.broadcast_all(headings_);
  ranks.broadcast_all(ids_);
  ranks.broadcast_all(floats_);
  ranks.broadcast_all(masked_);
  ranks.broadcast_all(sequences_);
}

}  // namespace tightfit
