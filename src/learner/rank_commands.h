// Defines the commands by which rank 0, which alone decides, prints and writes, makes the other MPI ranks join in.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "learner/embedding_table.h"
#include "learner/optimizer_step.h"
#include "learner/state_store.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace command {

struct Dismiss {};
// The rows are sent after each of these two.
struct StartStep {
  int64_t number;
  double rate;
  double schedule_factor;
};
struct Predict {};
struct FinishStep {};
// The `OutputStart` is sent after this.
struct Restart {
  int32_t fold;
};
// This carries what a state file holds beside its tensors, and is sent once those are loaded.
struct Resume {
  StepCounters memory;
  WeightDecay word_decay;
};
// The model is to compute with the moving average of its weights, or with the weights again.
struct ShowAverage {
  bool shown;
};
// The tensor's bytes are sent after each of these two.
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
                 command::Resume, command::ShowAverage, command::ReadState, command::WriteState, command::ReleaseState>;

// Returns whether it sent the command. Only rank 0 does, so the others can obey through the same code.
bool send_command(Ranks* ranks, RankCommand sent);
RankCommand await_command(Ranks& ranks);

// Broadcasts rows from rank 0 to the others.
class SentRows {
 public:
  void send(Ranks& ranks, std::span<const Example> rows);
  // The result is valid until the next call.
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
    uint32_t sequences;
    uint32_t words;
    uint32_t teacher_outputs;
  };

  void pass(Ranks& ranks);

  std::vector<Heading> headings_;
  std::vector<int32_t> ids_;
  std::vector<float> floats_;
  std::vector<MaskedToken> masked_;
  std::vector<Sequence> sequences_;
  std::vector<Example> rows_;
};

}  // namespace tightfit
