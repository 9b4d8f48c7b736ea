// Draws line and scatter charts as inline SVG.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

struct Point {
  double x = 0;
  double y = 0;
};

struct Axis {
  std::string title;  // as HTML
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool whole = false;  // its ticks are whole numbers

  // Ignores what is not finite.
  void include(double value);
};

// A chart has two axes. Each `style` names a class in the page's style sheet, and every text is HTML.
class Chart {
 public:
  enum class Shape : uint8_t { wide, square, banner };
  enum class Side : uint8_t { left, right };

  Chart(Axis x, Axis y, Shape shape = Shape::wide);

  // A curve with few points also gets a dot at each.
  void add_line(std::span<const Point> points, std::string_view style);
  // Fills the space under the points.
  void add_area(std::span<const Point> points, std::string_view style);
  void add_ring(Point point, std::string_view style);
  void add_level(double y, std::string_view label, Side side, std::string_view style);
  // Draws the diagonal on which x equals y.
  void add_diagonal();
  // Draws one dot for each square of `spacing` pixels that has points, and a darker one for more. This bounds the size
  // of the picture, and yet loses no outlier.
  void add_cloud(std::span<const double> xs, std::span<const double> ys, double spacing);

  std::string svg(std::string_view description) const;

 private:
  Point place(Point point) const;
  std::string path_through(std::span<const Point> points) const;
  void add_path(std::string_view path, std::string_view kind, std::string_view style = "");
  void add_text(Point at, std::string_view text, std::string_view style);
  void draw_axes(double x_step, double y_step);

  Axis x_;
  Axis y_;
  double width_;
  double height_;
  std::string body_;
};

}  // namespace tightfit
