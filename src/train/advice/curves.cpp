#include "train/advice/curves.h"

#include <algorithm>

namespace tightfit {
namespace {

constexpr int64_t kShortestWindow = 5;
constexpr int64_t kLongestWindow = 500;

Json point_json(const Curves::Point& point) {
  return Json::Object{{"step", point.step}, {"loss", point.loss}, {"score", point.score}};
}

Curves::Point read_point(const JsonFields& fields) {
  return {fields.integer("step", 0), fields.number("loss", 0), fields.number("score", 0)};
}

}  // namespace

void Curves::add_step(double step_loss, double step_prior_loss, int64_t total_steps) {
  const int64_t window = std::clamp(total_steps / 8, kShortestWindow, kLongestWindow);
  const auto counted_steps = static_cast<double>(std::min(++steps, window));
  loss += (step_loss - loss) / counted_steps;
  prior_loss += (step_prior_loss - prior_loss) / counted_steps;
  if (steps >= window) least_share = std::min(least_share, share());
}

void Curves::add_evaluation(const Point& point) {
  last = point;
  if (least.step == 0 || point.loss < least.loss) least = point;
}

Json curves_json(const Curves& curves) {
  return Json::Object{{"steps", curves.steps},
                      {"loss", curves.loss},
                      {"prior_loss", curves.prior_loss},
                      {"least_share", curves.least_share},
                      {"has_stalled", curves.has_stalled},
                      {"least", point_json(curves.least)},
                      {"last", point_json(curves.last)}};
}

Curves read_curves(const JsonFields& fields) {
  return {fields.integer("steps", 0),       fields.number("loss", 0),          fields.number("prior_loss", 0),
          fields.number("least_share", 1),  fields.flag("has_stalled", false), read_point(fields.object("least")),
          read_point(fields.object("last"))};
}

}  // namespace tightfit
