#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "base/stopwatch.h"
#include "graph/work.h"
#include "runtime/program.h"

namespace tightfit {

// Where the time of training steps goes. Steps hold calls, and calls hold ops where the back end can tell them apart.
class Profile {
 public:
  struct Tally {
    int64_t count = 0;
    double seconds = 0;
    Work work;
  };

  struct Span {
    enum class Kind : uint8_t { step, call, op };
    Kind kind;
    std::string_view name;  // an op's, or a call's pass
    std::string_view part;  // of the model, for a call
    int64_t number;         // a step's, or a call's stage
    double start;
    double seconds;
    Work work;
  };

  // Tallies cover every step, and spans only the first so many.
  static constexpr size_t kMostSpans = 1U << 15U;
  static constexpr size_t kBytes = kMostSpans * sizeof(Span) + (size_t{1} << 20U);

  Profile() { spans_.reserve(kMostSpans); }

  // Each of these ends now, and began at an earlier `now()`. Names must outlive the profile.
  double now() const { return clock_.seconds(); }
  void add_op(std::string_view name, double start, Work work);
  // `work` stands in when the call's ops were not added.
  void add_call(const Purpose& purpose, double start, Work work);
  void add_step(int64_t number, double start);

  const Tally& steps() const { return steps_; }
  // By part and pass.
  const std::map<std::pair<std::string_view, std::string_view>, Tally>& calls() const { return calls_; }
  const std::map<std::string_view, Tally>& ops() const { return ops_; }
  const std::vector<Span>& spans() const { return spans_; }

 private:
  void add(Span span, Tally& tally);

  Stopwatch clock_;
  Tally steps_;
  std::map<std::pair<std::string_view, std::string_view>, Tally> calls_;
  std::map<std::string_view, Tally> ops_;
  std::vector<Span> spans_;
  Work ops_of_call_;
  Work calls_of_step_;
};

}  // namespace tightfit
