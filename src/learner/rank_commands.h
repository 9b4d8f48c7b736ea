// Rank 0 alone decides, prints and writes. It tells the other ranks of each thing that their devices must join in.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "learner/optimizer_step.h"
#include "learner/state_store.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace command {

struct Dismiss {};
// The rows follow these two.
struct StartStep {
  int64_t number;
  double rate;
  double schedule_factor;
};
struct Predict {};
struct FinishStep {};
// The start of the output layer follows.
struct Restart {
  int32_t fold;
};
// What a state file holds beside its tensors, once they are in place.
struct Resume {
  StepCounters memory;
  double word_decay;
};
// The bytes pass after these two.
struct ReadState {
  StateId id;
  ByteRange range;
};
struct WriteState {
  StateId id;
  ByteRange range;
};
struct ReleaseState {
  StateId id;
};

}  // namespace command

using RankCommand =
    std::variant<command::Dismiss, command::StartStep, command::Predict, command::FinishStep, command::Restart,
                 command::Resume, command::ReadState, command::WriteState, command::ReleaseState>;

// Does nothing on any rank but the first, so that the others can obey through the same code. Says whether it did.
bool send_command(Ranks* ranks, RankCommand sent);
RankCommand await_command(Ranks& ranks);

// Rows on their way from rank 0 to the others.
class SentRows {
 public:
  void send(Ranks& ranks, std::span<const Example> rows);
  // Valid until the next call.
  std::span<const Example> receive(Ranks& ranks);

 private:
  struct Heading {
    int32_t second_segment;
    uint32_t number;
    float weight;
    uint32_t ids;
    uint32_t targets;
    uint32_t target_weights;
    uint32_t masked;
  };

  void pass(Ranks& ranks);

  std::vector<Heading> headings_;
  std::vector<int32_t> ids_;
  std::vector<float> floats_;
  std::vector<MaskedToken> masked_;
  std::vector<Example> rows_;
};

}  // namespace tightfit
