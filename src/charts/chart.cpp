#include "charts/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace tightfit {
namespace {

// These are the margins around the plot, in pixels.
constexpr double kLeft = 58;
constexpr double kRight = 16;
constexpr double kTop = 16;
constexpr double kBottom = 38;
constexpr double kMostIntervals = 6;
constexpr size_t kMostMarkedPoints = 16;
constexpr size_t kShades = 4;

// Gives the axis some extent, and returns a round distance between ticks.
double settle(Axis& axis) {
  if (axis.low > axis.high) axis.low = axis.high = 0;
  const double size = std::max(std::abs(axis.low), std::abs(axis.high));
  if (axis.high - axis.low <= std::max(size * 1e-6, 1e-30)) {
    const double margin = axis.whole || size < 1e-30 ? 1 : size / 10;
    if (axis.low != 0) axis.low -= margin;
    axis.high += margin;
  }
  const double least = std::max((axis.high - axis.low) / kMostIntervals, axis.whole ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// Rounding must neither add a tick nor lose one.
constexpr double kSlack = 1e-6;

void widen_to_ticks(Axis& axis, double step) {
  axis.low = std::floor(axis.low / step + kSlack) * step;
  axis.high = std::ceil(axis.high / step - kSlack) * step;
}

std::vector<double> ticks_of(const Axis& axis, double step) {
  std::vector<double> ticks;
  const int64_t last = std::llround(std::floor(axis.high / step + kSlack));
  for (int64_t n = std::llround(std::ceil(axis.low / step - kSlack)); n <= last; ++n) {
    ticks.push_back(static_cast<double>(n) * step);
  }
  return ticks;
}

std::string tick_label(double value, double step) {
  if (value == 0) return "0";
  if (step >= 1e9 || step < 1e-4) return fmt::format("{:.6g}", value);
  if (step >= 1e6) return fmt::format("{:.0f}M", value / 1e6);
  if (step >= 1e3) return fmt::format("{:.0f}k", value / 1e3);
  return fmt::format("{:.{}f}", value, std::max(0, static_cast<int>(std::ceil(-std::log10(step) - kSlack))));
}

std::string dot_at(Point at) { return fmt::format("M{:.1f} {:.1f}h0", at.x, at.y); }

}  // namespace

void Axis::include(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

Chart::Chart(Axis x, Axis y, Shape shape)
    : x_(std::move(x)),
      y_(std::move(y)),
      width_(shape == Shape::banner ? 520 : 340),
      height_(shape == Shape::square ? 320 : 230) {
  const double x_step = settle(x_);
  const double y_step = settle(y_);
  if (shape == Shape::square) widen_to_ticks(x_, x_step);
  widen_to_ticks(y_, y_step);
  draw_axes(x_step, y_step);
}

void Chart::draw_axes(double x_step, double y_step) {
  const double bottom = height_ - kBottom;
  std::string grid;
  for (const double tick : ticks_of(y_, y_step)) {
    const double y = place({x_.low, tick}).y;
    grid += fmt::format("M{} {:.1f}H{}", kLeft, y, width_ - kRight);
    add_text({kLeft - 7, y + 4}, tick_label(tick, y_step), "end");
  }
  for (const double tick : ticks_of(x_, x_step)) {
    const double x = place({tick, y_.low}).x;
    grid += fmt::format("M{:.1f} {}v4", x, bottom);
    add_text({x, bottom + 17}, tick_label(tick, x_step), "middle");
  }
  add_path(grid, "grid");
  add_text({(kLeft + width_ - kRight) / 2, height_ - 4}, x_.title, "middle");
  body_ += fmt::format(R"svg(<text class="middle" transform="translate(11 {}) rotate(-90)">{}</text>)svg",
                       (kTop + bottom) / 2, y_.title);
}

Point Chart::place(Point point) const {
  const auto share = [](const Axis& axis, double value) {
    return std::clamp((value - axis.low) / (axis.high - axis.low), 0.0, 1.0);
  };
  return {kLeft + share(x_, point.x) * (width_ - kLeft - kRight),
          height_ - kBottom - share(y_, point.y) * (height_ - kTop - kBottom)};
}

std::string Chart::path_through(std::span<const Point> points) const {
  std::string path;
  for (const Point point : points) {
    const Point at = place(point);
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : ' ', at.x, at.y);
  }
  return path;
}

void Chart::add_path(std::string_view path, std::string_view kind, std::string_view style) {
  if (path.empty()) return;
  body_ += fmt::format(R"(<path class="{}{}{}" d="{}"/>)", kind, style.empty() ? "" : " ", style, path);
}

void Chart::add_text(Point at, std::string_view text, std::string_view style) {
  body_ += fmt::format(R"(<text class="{}" x="{:.0f}" y="{:.0f}">{}</text>)", style, at.x, at.y, text);
}

void Chart::add_line(std::span<const Point> points, std::string_view style) {
  add_path(path_through(points), "line", style);
  if (points.size() > kMostMarkedPoints) return;
  std::string dots;
  for (const Point point : points) dots += dot_at(place(point));
  add_path(dots, "dots", style);
}

void Chart::add_area(std::span<const Point> points, std::string_view style) {
  if (points.empty()) return;
  add_path(fmt::format("{}V{}H{:.1f}z", path_through(points), height_ - kBottom, place(points.front()).x), "area",
           style);
}

void Chart::add_ring(Point point, std::string_view style) {
  const Point at = place(point);
  body_ += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="5"/>)", style, at.x, at.y);
}

void Chart::add_level(double y, std::string_view label, Side side, std::string_view style) {
  const std::array<Point, 2> ends = {{{x_.low, y}, {x_.high, y}}};
  add_path(path_through(ends), "rule", style);
  const Point at = place(ends[side == Side::left ? 0 : 1]);
  add_text({at.x + (side == Side::left ? 2 : -2), at.y - 5}, label,
           fmt::format("level {} {}", side == Side::left ? "start" : "end", style));
}

void Chart::add_diagonal() {
  const double low = std::max(x_.low, y_.low);
  const double high = std::min(x_.high, y_.high);
  add_path(path_through(std::array<Point, 2>{{{low, low}, {high, high}}}), "rule", "plain");
}

void Chart::add_cloud(std::span<const double> xs, std::span<const double> ys, double spacing) {
  struct Square {
    Point first;
    size_t points = 0;
  };
  const auto index = [&](double pixels) { return static_cast<size_t>(pixels / spacing); };
  const size_t columns = index(width_) + 1;
  std::vector<Square> squares(columns * (index(height_) + 1));
  size_t most = 0;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!std::isfinite(xs[i]) || !std::isfinite(ys[i])) continue;
    const Point at = place({xs[i], ys[i]});
    Square& square = squares[index(at.y) * columns + index(at.x)];
    if (square.points++ == 0) square.first = at;
    most = std::max(most, square.points);
  }
  std::array<std::string, kShades> shades;
  for (const Square& square : squares) {
    if (square.points == 0) continue;
    const double density = std::log(square.points) / std::log(std::max(most + 1, 2 * kShades));
    shades.at(static_cast<size_t>(density * kShades)) +=
        fmt::format("M{:.0f} {:.0f}h0", square.first.x, square.first.y);
  }
  for (size_t shade = 0; shade < kShades; ++shade) add_path(shades[shade], "cloud", fmt::format("shade{}", shade));
}

std::string Chart::svg(std::string_view description) const {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width_, height_, description,
                     body_);
}

}  // namespace tightfit
