// A URDF as plain values, in SI units.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/urdf/repairs.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {

inline constexpr size_t kMostLinks = 2000;

using Triple = std::array<double, 3>;

struct Origin {
  Triple position{};
  // In the order w, x, y, z.
  std::array<double, 4> quaternion = {1, 0, 0, 0};
};

struct Shape {
  Origin origin;
  // MuJoCo's geom type, and the sizes by MuJoCo's convention: radii and half lengths.
  std::string type;
  Triple size{};
  std::string mesh;
  Triple scale = {1, 1, 1};
  std::optional<std::array<double, 4>> colour;
  int line = 0;
};

struct Inertial {
  Origin origin;
  double mass = 0;
  // The inertia tensor, row by row, in the axes of `origin`.
  std::array<double, 9> tensor{};
};

struct Link {
  std::string name;
  std::optional<Inertial> inertial;
  std::vector<Shape> collisions;
  std::vector<Shape> visuals;
  // Whether one of the collision meshes could not be used and was left out.
  bool lacks_collision = false;
};

struct Joint {
  struct Mimic {
    std::string joint;
    double multiplier = 1;
    double offset = 0;
  };

  std::string name;
  std::string type;
  // Indices into Description::links.
  int parent = 0;
  int child = 0;
  Origin origin;
  Triple axis = {1, 0, 0};
  // Limits may be infinite.
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<double> soft_lower;
  std::optional<double> soft_upper;
  // Each is 0 if it is not stated.
  double effort = 0;
  double velocity = 0;
  double acceleration = 0;
  double deceleration = 0;
  double jerk = 0;
  double damping = 0;
  double friction = 0;
  std::optional<Mimic> mimic;
  int line = 0;
};

struct Description {
  std::string name;
  std::vector<Link> links;
  std::vector<Joint> joints;
  // The index of the link at the root of the tree.
  int root = 0;
};

// Reads a <robot>, without the shapes that have no size. Errors begin with `file_name` and the
// line.
absl::StatusOr<Description> Parse(const Element* robot, const std::string& file_name,
                                  Repairs& repairs);

// Writes `origin` as the pose of an MJCF element, and returns that element.
Element* Placed(Element* element, const Origin& origin);

}  // namespace landfall::sim::urdf
