#pragma once

#include <mujoco/mujoco.h>

#include <vector>

namespace landfall::sim::lanes {

// A mesh's convex hull. Its indices are floats, so that vector code can look them up.
struct Hull {
  Hull() = default;
  Hull(const mjModel& model, int mesh);

  // The x, y and z of each vertex in turn.
  std::vector<float> vertices;
  // The neighbours of vertex i are those from first_neighbours[i] up to first_neighbours[i + 1], in
  // MuJoCo's order.
  std::vector<float> first_neighbours;
  std::vector<float> neighbours;
  // MuJoCo walks the graph only for a mesh of 10 vertices or more. For the others, the vertices
  // that it adds to the deepest are not that one's neighbours.
  bool is_walked = false;
};

}  // namespace landfall::sim::lanes
