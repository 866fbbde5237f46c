#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "transfer/report/html.h"

namespace landfall::transfer::html {

using Points = std::vector<std::pair<double, double>>;

struct Chart {
  struct Line {
    std::string label;
    Points points;
  };

  std::string title;
  std::string x_label;
  // The points of the main line, in the order of drawing. They must be finite.
  Points points;
  // Whether the values are shares, which are shown from 0% to 100%.
  bool is_share = false;
  bool has_dots = false;
  // The y value of a dashed horizontal line.
  std::optional<double> rule;
  // A range of x to shade.
  std::optional<std::pair<double, double>> band;
  // Further lines. If there are any and the main line has a `label`, a legend is shown.
  std::vector<Line> others;
  std::string label;
};

// The CSS colour of a chart's line. The main line is number 0.
std::string LineColour(size_t line);

// Draws the charts as a grid of inline SVG. Charts without points are left out.
Html Charts(const std::vector<Chart>& charts);

}  // namespace landfall::transfer::html
