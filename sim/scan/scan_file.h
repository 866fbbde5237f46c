#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/urdf/surface.h"

namespace landfall::sim::scan {

using urdf::Point;
using urdf::Surface;
using urdf::Triangle;

// What landfall-scan makes of a file, and what it did to it, in phrases for the user.
struct Result {
  std::string file;
  std::vector<std::string> notes;
};

// A file's triangles, or its points if it has none, in its own unit and with z up.
struct Scan {
  // The least difference between two of the file's coordinates, where they are coarsest.
  [[nodiscard]] float resolution() const {
    return farthest * std::numeric_limits<float>::epsilon();
  }

  Surface surface;
  std::vector<Point> cloud;
  // The largest coordinate that the file stored in float32, which bounds the precision.
  float farthest = 0;
};

// Reads a mesh, or a table with x, y and z. `up` is the file's axis that
// points up, or empty. Here and in the rest of this folder, an error's message continues a sentence
// that starts with the file's name.
absl::StatusOr<Scan> ReadScan(const std::string& path, const std::string& up);

// The length in m of one of the units that an experiment may name.
double MetresIn(const std::string& unit);

struct Bounds {
  void Add(const Point& point);
  [[nodiscard]] float Side(size_t axis) const { return high[axis] - low[axis]; }
  [[nodiscard]] float Longest() const { return std::max({Side(0), Side(1), Side(2)}); }
  [[nodiscard]] bool Touches(const Bounds& other, float gap) const;

  Point low = {INFINITY, INFINITY, INFINITY};
  Point high = {-INFINITY, -INFINITY, -INFINITY};
};

Bounds BoundsOf(std::span<const Point> points);
Bounds BoundsOf(const Scan& scan);

}  // namespace landfall::sim::scan
