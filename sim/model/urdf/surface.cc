#include "sim/model/urdf/surface.h"

#include <LinearMath/btConvexHullComputer.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "common/base/packed.h"

namespace landfall::sim::urdf {
namespace {

btVector3 VectorOf(const Point& point) { return {point[0], point[1], point[2]}; }

// The face's normal, scaled to the face's area.
btVector3 AreaOf(const Triangle& face) {
  return (VectorOf(face[1]) - VectorOf(face[0])).cross(VectorOf(face[2]) - VectorOf(face[0])) / 2;
}

double TotalArea(const Surface& surface) {
  double area = 0;
  for (const Triangle& face : surface) area += AreaOf(face).length();
  return area;
}

// The length of the diagonal of the surface's bounding box.
double Diagonal(const Surface& surface) {
  btVector3 low = VectorOf(surface[0][0]);
  btVector3 high = low;
  for (const Triangle& face : surface) {
    for (const Point& corner : face) {
      low.setMin(VectorOf(corner));
      high.setMax(VectorOf(corner));
    }
  }
  return low.distance(high);
}

// Holds the points x with normal . x <= offset.
struct HalfSpace {
  btVector3 normal;
  double offset;
};

// The distance from `point` to the boundary of `hull`, along `direction` or against it, whichever
// is shorter.
double Depth(const btVector3& point, const btVector3& direction, std::span<const HalfSpace> hull) {
  double depth = BT_LARGE_FLOAT;
  for (const auto& [normal, offset] : hull) {
    const double slope = std::abs(normal.dot(direction));
    if (slope > 1e-6) depth = std::min(depth, (offset - normal.dot(point)) / slope);
  }
  return depth;
}

}  // namespace

std::vector<Point> CornersOf(const Surface& surface) {
  std::vector<Point> corners;
  corners.reserve(3 * surface.size());
  for (const Triangle& face : surface) corners.insert(corners.end(), face.begin(), face.end());
  std::sort(corners.begin(), corners.end());
  corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
  return corners;
}

bool HasArea(const Surface& surface) { return TotalArea(surface) > 1e-12; }

bool IsClosed(const Surface& surface) {
  std::vector<std::pair<Point, Point>> edges;
  for (const Triangle& face : surface) {
    for (size_t i = 0; i < 3; ++i) {
      if (face[i] != face[(i + 1) % 3]) edges.emplace_back(std::minmax(face[i], face[(i + 1) % 3]));
    }
  }
  std::sort(edges.begin(), edges.end());
  for (size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i] != edges[i + 1]) return false;
  }
  return true;
}

Surface HullOf(std::span<const Point> points) {
  if (points.size() < 4) return {};
  btConvexHullComputer computer;
  computer.compute(points[0].data(), sizeof(Point), static_cast<int>(points.size()), 0, 0);
  // Bullet rounds the hull's vertices to a grid, so the original points are used instead.
  const auto point = [&](int vertex) { return points[computer.original_vertex_index[vertex]]; };
  Surface hull;
  double volume = 0;
  for (int i = 0; i < computer.faces.size(); ++i) {
    const btConvexHullComputer::Edge* first = &computer.edges[computer.faces[i]];
    for (const auto* edge = first->getNextEdgeOfFace();
         edge->getTargetVertex() != first->getSourceVertex(); edge = edge->getNextEdgeOfFace()) {
      hull.push_back({point(first->getSourceVertex()), point(edge->getSourceVertex()),
                      point(edge->getTargetVertex())});
      volume += AreaOf(hull.back()).dot(VectorOf(hull.back()[0]) - VectorOf(points[0])) / 3;
    }
  }
  if (hull.empty() || volume <= 1e-6 * TotalArea(hull) * Diagonal(hull)) return {};
  return hull;
}

bool IsConcave(const Surface& surface, const Surface& hull) {
  constexpr int kSamples = 1000;
  const std::vector<Point> corners = CornersOf(hull);
  const double size = Diagonal(hull);
  // Rounding can make the plane of a very thin triangle cut through the hull, so each plane is
  // moved out to the farthest sampled corner.
  std::vector<HalfSpace> sides;
  for (const Triangle& face : hull) {
    const btVector3 area = AreaOf(face);
    if (area.length() < 1e-12 * size * size) continue;
    HalfSpace& side = sides.emplace_back(area.normalized(), -BT_LARGE_FLOAT);
    for (size_t i = 0; i < corners.size(); i += 1 + corners.size() / kSamples)
      side.offset = std::max(side.offset, side.normal.dot(VectorOf(corners[i])));
    side.offset = std::max(side.offset, side.normal.dot(VectorOf(face[0])));
  }
  const double spacing = TotalArea(surface) / kSamples;
  double passed = 0;
  for (const Triangle& face : surface) {
    const btVector3 area = AreaOf(face);
    passed += area.length();
    if (passed <= spacing) continue;
    passed = std::fmod(passed, spacing);
    const btVector3 centre = (VectorOf(face[0]) + VectorOf(face[1]) + VectorOf(face[2])) / 3;
    if (Depth(centre, area.normalized(), sides) > 0.01 * size) return true;
  }
  return false;
}

std::string BinaryStl(const Surface& surface) {
  std::string bytes(80, 0);
  bytes += Packed(std::vector{static_cast<uint32_t>(surface.size())});
  const std::string_view faces = Packed(surface);
  for (size_t at = 0; at < faces.size(); at += sizeof(Triangle)) {
    // MuJoCo reads neither the normal before the corners nor the two bytes after them.
    bytes.append(sizeof(Point), 0).append(faces.substr(at, sizeof(Triangle))).append(2, 0);
  }
  return bytes;
}

}  // namespace landfall::sim::urdf
