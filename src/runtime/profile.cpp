#include "runtime/profile.h"

namespace tightfit {

void Profile::add(Span span, Tally& tally) {
  span.seconds = now() - span.start;
  ++tally.count;
  tally.seconds += span.seconds;
  tally.work += span.work;
  if (spans_.size() < kMostSpans) spans_.push_back(span);
}

void Profile::add_op(std::string_view name, double start, Work work) {
  add({.kind = Span::Kind::op, .name = name, .start = start, .work = work}, ops_[name]);
  ops_of_call_ += work;
}

void Profile::add_call(const Purpose& purpose, double start, Work work) {
  if (!ops_.empty()) work = std::exchange(ops_of_call_, {});
  add({.kind = Span::Kind::call,
       .name = purpose.pass,
       .part = purpose.part,
       .number = static_cast<int64_t>(purpose.stage),
       .start = start,
       .work = work},
      calls_[{purpose.part, purpose.pass}]);
  calls_of_step_ += work;
}

void Profile::add_step(int64_t number, double start) {
  add({.kind = Span::Kind::step, .number = number, .start = start, .work = std::exchange(calls_of_step_, {})}, steps_);
}

}  // namespace tightfit
