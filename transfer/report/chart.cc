#include "transfer/report/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"

namespace landfall::transfer::html {
namespace {

using absl::StrFormat;

// The edges of the plot area, within an SVG viewBox of 320 by 190.
constexpr double kLeft = 46;
constexpr double kRight = 306;
constexpr double kTop = 8;
constexpr double kBottom = 154;

class Axis {
 public:
  Axis(double from, double to) : from_(from), to_(to) {}

  void Cover(double value) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }

  // Returns ticks at multiples of 1, 2 or 5 times a power of ten. Call it before At, because it
  // widens an empty range.
  std::vector<double> Ticks() {
    if (high_ - low_ <= 1e-6 * std::abs(high_)) high_ = low_ + std::max(1.0, std::abs(low_));
    const double rough = (high_ - low_) / 5;
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    std::vector<double> ticks;
    for (int64_t i = std::llround(std::ceil(low_ / step - 1e-9));
         static_cast<double>(i) <= high_ / step + 1e-9; ++i)
      ticks.push_back(static_cast<double>(i) * step);
    return ticks;
  }

  [[nodiscard]] double At(double value) const {
    return std::lerp(from_, to_, (value - low_) / (high_ - low_));
  }

 private:
  double from_;
  double to_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

Html Label(double x, double y, const char* anchor, const std::string& text) {
  return Tag(StrFormat(R"(text x="%.1f" y="%.1f" text-anchor="%s")", x, y, anchor), text);
}

Html HorizontalLine(double y, const char* style) {
  return Tag(StrFormat(R"(path d="M%g %.1fH%g" %s)", kLeft, y, kRight, style));
}

Html Polyline(const Points& points, const Axis& x, const Axis& y, const std::string& colour,
              double width) {
  std::string line;
  for (const auto& [across, up] : points)
    absl::StrAppendFormat(&line, "%.1f,%.1f ", x.At(across), y.At(up));
  return Tag(StrFormat(R"(polyline points="%s" fill="none" stroke="%s" stroke-width="%g")", line,
                       colour, width));
}

Html Dots(const Points& points, const Axis& x, const Axis& y, const std::string& colour) {
  Html dots;
  for (const auto& [across, up] : points)
    dots += Tag(StrFormat(R"(circle cx="%.1f" cy="%.1f" r="2.5" fill="%s")", x.At(across), y.At(up),
                          colour));
  return dots;
}

Html Legend(const Chart& chart) {
  Html legend;
  for (size_t i = 0; !chart.label.empty() && !chart.others.empty() && i <= chart.others.size(); ++i)
    legend += Tag(StrFormat(R"(small style="color:%s;margin-right:1em")", LineColour(i)),
                  i == 0 ? chart.label : chart.others[i - 1].label);
  return legend;
}

Html Figure(const Chart& chart) {
  Axis x(kLeft, kRight);
  Axis y(kBottom, kTop);
  for (const auto& [across, up] : chart.points) {
    x.Cover(across);
    y.Cover(up);
  }
  for (const Chart::Line& other : chart.others) {
    for (const auto& [across, up] : other.points) x.Cover(across), y.Cover(up);
  }
  if (chart.band) x.Cover(chart.band->first), x.Cover(chart.band->second);
  if (chart.is_share) y.Cover(0), y.Cover(1);
  if (chart.rule) y.Cover(*chart.rule);

  Html svg;
  for (const double tick : x.Ticks())
    svg += Label(x.At(tick), kBottom + 15, "middle", StrFormat("%g", tick));
  if (chart.band)
    svg += Tag(StrFormat(
        R"(rect x="%.1f" y="%g" width="%.1f" height="%g" fill="#dce8f8")", x.At(chart.band->first),
        kTop, std::max(2.0, x.At(chart.band->second) - x.At(chart.band->first)), kBottom - kTop));
  for (const double tick : y.Ticks()) {
    svg += HorizontalLine(y.At(tick), R"(stroke="#d5dae1" stroke-width=".6")");
    svg += Label(kLeft - 6, y.At(tick) + 4, "end",
                 chart.is_share ? StrFormat("%g%%", 100 * tick) : StrFormat("%g", tick));
  }
  svg += Label((kLeft + kRight) / 2, kBottom + 31, "middle", chart.x_label);
  if (chart.rule)
    svg += HorizontalLine(y.At(*chart.rule), R"(stroke="#b3261e" stroke-dasharray="4 3")");
  for (size_t i = chart.others.size(); i > 0; --i) {
    const Points& points = chart.others[i - 1].points;
    svg += points.size() == 1 ? Dots(points, x, y, LineColour(i))
                              : Polyline(points, x, y, LineColour(i), 1);
  }
  if (chart.has_dots) svg += Dots(chart.points, x, y, LineColour(0));
  svg += Polyline(chart.points, x, y, LineColour(0), chart.others.empty() ? 1.5 : 1);
  return Tag("figure",
             Tag("figcaption", chart.title) + Legend(chart) +
                 Tag(R"(svg viewBox="0 0 320 190" role="img")", Tag("title", chart.title) + svg)) +
         "\n";
}

}  // namespace

std::string LineColour(size_t line) {
  constexpr std::array kColours = {"#1f5fbf", "#c2570c", "#7b8494", "#14803c",
                                   "#a3269b", "#0d8a96", "#a88400", "#c21f3a"};
  // Steps of the golden angle keep neighbouring hues apart.
  return line < kColours.size() ? kColours.at(line)
                                : StrFormat("hsl(%d,65%%,38%%)", line * 137 % 360);
}

Html Charts(const std::vector<Chart>& charts) {
  Html figures;
  for (const Chart& chart : charts) {
    const auto has_points = [](const Chart::Line& line) { return !line.points.empty(); };
    if (!chart.points.empty() || std::ranges::any_of(chart.others, has_points))
      figures += Figure(chart);
  }
  return Tag("div class=charts", figures);
}

}  // namespace landfall::transfer::html
