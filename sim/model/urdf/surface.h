// The geometry of sets of triangles.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

namespace landfall::sim::urdf {

using Point = std::array<float, 3>;
using Triangle = std::array<Point, 3>;
using Surface = std::vector<Triangle>;

// The distinct corners.
std::vector<Point> CornersOf(const Surface& surface);

bool HasArea(const Surface& surface);

// Whether the surface has no boundary: every edge belongs to an even number of triangles.
bool IsClosed(const Surface& surface);

// The convex hull, with its triangles facing out. Empty if the points span no volume.
Surface HullOf(std::span<const Point> points);

// Whether part of `surface` lies inside its convex hull `hull` by more than 1% of the hull's size.
// It tests 1,000 points that are spread evenly over the area.
bool IsConcave(const Surface& surface, const Surface& hull);

std::string BinaryStl(const Surface& surface);

}  // namespace landfall::sim::urdf
