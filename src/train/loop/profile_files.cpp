#include "train/loop/profile_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/wording.h"
#include "run_folder/manifest.h"

namespace tightfit {
namespace {

constexpr int kProfileFormat = 1;
constexpr double kLeastShownShare = 0.005;

struct Cost {
  std::string name;
  Profile::Tally tally;
};

double billions_a_second(double amount, double seconds) { return seconds > 0 ? amount / seconds / 1e9 : 0; }

std::string call_name(std::string_view part, std::string_view pass) { return fmt::format("{} {}", part, pass); }

// Adds the time between the costs, so that they sum to the steps' time, and sorts the largest first.
std::vector<Cost> completed(std::vector<Cost> costs, const Profile& profile) {
  if (costs.empty()) return costs;
  Profile::Tally rest = {.seconds = profile.steps().seconds};
  for (const Cost& cost : costs) rest.seconds -= cost.tally.seconds;
  costs.push_back({"between them", rest});
  std::ranges::stable_sort(costs, std::greater(), [](const Cost& cost) { return cost.tally.seconds; });
  return costs;
}

std::vector<Cost> by_stage(const Profile& profile) {
  std::vector<Cost> costs;
  for (const auto& [key, tally] : profile.calls()) costs.push_back({call_name(key.first, key.second), tally});
  return completed(std::move(costs), profile);
}

std::vector<Cost> by_op(const Profile& profile) {
  std::vector<Cost> costs;
  for (const auto& [name, tally] : profile.ops()) costs.push_back({std::string(name), tally});
  return completed(std::move(costs), profile);
}

Json::Object rates_of(const Work& work, double seconds) {
  return {{"gflop_per_second", billions_a_second(work.flops, seconds)},
          {"gb_per_second", billions_a_second(work.bytes, seconds)}};
}

Json as_json(const std::vector<Cost>& costs) {
  Json::Array list;
  for (const auto& [name, tally] : costs) {
    Json::Object entry = {{"name", name}, {"count", tally.count}, {"seconds", tally.seconds}};
    std::ranges::move(rates_of(tally.work, tally.seconds), std::back_inserter(entry));
    list.emplace_back(std::move(entry));
  }
  return list;
}

void show(std::string_view title, const std::vector<Cost>& costs, double total_seconds, Observer& observer) {
  for (const auto& [name, tally] : costs) {
    const double share = tally.seconds / total_seconds;
    if (share < kLeastShownShare) break;
    const auto& [flops, bytes] = tally.work;
    const std::string rate = flops > 0   ? fmt::format("{:8.1f} GFLOP/s", billions_a_second(flops, tally.seconds))
                             : bytes > 0 ? fmt::format("{:8.1f} GB/s", billions_a_second(bytes, tally.seconds))
                                         : "";
    observer.fact(std::exchange(title, ""),
                  fmt::format("{:<22}{:9.3f} s{:6.1f}%{}", name, tally.seconds, 100 * share, rate));
  }
}

// Makes a "complete" event of Chrome's trace format, whose times are in microseconds.
Json as_event(const Profile::Span& span) {
  using Kind = Profile::Span::Kind;
  Json::Object details = rates_of(span.work, span.seconds);
  if (span.kind == Kind::call) details.emplace_back("stage", span.number);
  return Json::Object{{"name", span.kind == Kind::step   ? fmt::format("step {}", span.number)
                               : span.kind == Kind::call ? call_name(span.part, span.name)
                                                         : std::string(span.name)},
                      {"cat", span.kind == Kind::step   ? "step"
                              : span.kind == Kind::call ? "stage"
                                                        : "op"},
                      {"ph", "X"},
                      {"ts", 1e6 * span.start},
                      {"dur", 1e6 * span.seconds},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", std::move(details)}};
}

// Writes one event at a time, since the memory plan has no room for all of them as JSON.
void write_trace(const Profile& profile, const Path& path) {
  AtomicFile file(path);
  file.write(R"({"traceEvents": [)");
  std::string_view separator = "\n";
  for (const Profile::Span& span : profile.spans()) {
    file.write(std::exchange(separator, ",\n"));
    file.write(as_event(span).dump());
  }
  file.write("\n]}\n");
  file.commit();
}

}  // namespace

void report_profile(const Profile& profile, const RunFolder& out, Observer& observer) {
  const Profile::Tally& steps = profile.steps();
  if (steps.count == 0) return;
  const std::vector<Cost> stages = by_stage(profile);
  const std::vector<Cost> ops = by_op(profile);
  const Json summary = Json::Object{{std::string(kConfigFormatKey), kProfileFormat},
                                    {"steps", steps.count},
                                    {"seconds", steps.seconds},
                                    {"stages", as_json(stages)},
                                    {"ops", as_json(ops)}};
  Manifest::of_run(out.path()).claim(std::array{out.profile(), out.trace()});
  write_file(out.profile(), summary.dump(2) + '\n');
  write_trace(profile, out.trace());
  observer.fact(
      "profile",
      fmt::format("{} in {:.3f} s, at {:.1f} GFLOP/s; the trace is {}", counted(steps.count, "step"), steps.seconds,
                  billions_a_second(steps.work.flops, steps.seconds), out.settled().trace().string()));
  show("by stage", stages, steps.seconds, observer);
  show("by op", ops, steps.seconds, observer);
}

}  // namespace tightfit
