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
  // Finite, in the order of drawing.
  Points points;
  // The values are shares, shown from 0% to 100%.
  bool is_share = false;
  bool has_dots = false;
  // A dashed level, and a shaded span of x.
  std::optional<double> rule;
  std::optional<std::pair<double, double>> band;
  // Up to two more lines. The legend calls the first one `label`.
  std::vector<Line> others;
  std::string label;
};

// Inline SVG in a grid. Charts without points are left out.
Html Charts(const std::vector<Chart>& charts);

}  // namespace landfall::transfer::html
