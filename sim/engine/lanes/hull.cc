#include "sim/engine/lanes/hull.h"

#include <cstddef>

namespace landfall::sim::lanes {

Hull::Hull(const mjModel& model, int mesh) {
  const float* all = &model.mesh_vert[ptrdiff_t{3} * model.mesh_vertadr[mesh]];
  if (model.mesh_graphadr[mesh] < 0) {
    // MuJoCo builds no hull for a mesh that never collides, and a foot may have one.
    vertices.assign(all, all + ptrdiff_t{3} * model.mesh_vertnum[mesh]);
    first_neighbours.resize(model.mesh_vertnum[mesh] + 1);
    return;
  }
  is_walked = model.mesh_vertnum[mesh] >= 10;
  // MuJoCo's graph has two counts, each vertex's first edge, each vertex's index in the mesh, and
  // then each vertex's neighbours with -1 after the last.
  const int* graph = &model.mesh_graph[model.mesh_graphadr[mesh]];
  const ptrdiff_t count = graph[0];
  const int* first_edges = graph + 2;
  const int* in_mesh = first_edges + count;
  const int* edges = in_mesh + count;
  first_neighbours.push_back(0);
  for (int vertex = 0; vertex < count; ++vertex) {
    const float* position = all + ptrdiff_t{3} * in_mesh[vertex];
    vertices.insert(vertices.end(), position, position + 3);
    for (int edge = first_edges[vertex]; edges[edge] >= 0; ++edge)
      neighbours.push_back(static_cast<float>(edges[edge]));
    first_neighbours.push_back(static_cast<float>(neighbours.size()));
  }
}

}  // namespace landfall::sim::lanes
