#include "sim/scan/repair.h"

#include <meshoptimizer.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "common/base/median.h"

namespace landfall::sim::scan {
namespace {

using Eigen::Vector3f;
using Edge = std::pair<unsigned, unsigned>;

// A piece with less of the area is a speck, unless the specks make up much of the mesh.
constexpr double kSpeckShare = 0.01;
constexpr double kMostSpecksShare = 0.2;
// A small piece is a part all the same, as a table's leg is, if it is this long, or else if it is
// not tiny and nearly touches a part. These are shares of the large pieces' longest side.
constexpr float kLongPiece = 0.2;
constexpr float kTinyPiece = 0.02;
constexpr float kTouchingGap = 0.01;
// A hole is small if it is narrower than this share of the object's longest side.
constexpr float kSmallHole = 0.2;
// An edge is long if it is longer than this share of that side.
constexpr float kLongEdge = 0.06;
constexpr int kSmoothingRounds = 30;
constexpr size_t kMostFaces = 20'000;

Eigen::Map<Vector3f> VectorAt(IndexedMesh& mesh, size_t vertex) {
  return Eigen::Map<Vector3f>(mesh.vertices[vertex].data());
}

// The normal of the face whose indices start at `at`, scaled to twice its area.
Vector3f NormalAt(IndexedMesh& mesh, size_t at) {
  const Vector3f first = VectorAt(mesh, mesh.indices[at]);
  return (VectorAt(mesh, mesh.indices[at + 1]) - first)
      .cross(VectorAt(mesh, mesh.indices[at + 2]) - first);
}

Edge EdgeAt(const IndexedMesh& mesh, size_t at) {
  return {mesh.indices[at], mesh.indices[at % 3 == 2 ? at - 2 : at + 1]};
}

// The edges with a face on only one side, in that face's direction.
std::multimap<unsigned, unsigned> OpenEdges(const IndexedMesh& mesh) {
  std::vector<std::pair<Edge, Edge>> edges(mesh.indices.size());
  for (size_t at = 0; at < edges.size(); ++at) {
    const Edge edge = EdgeAt(mesh, at);
    edges[at] = {std::minmax(edge.first, edge.second), edge};
  }
  std::ranges::sort(edges);
  std::multimap<unsigned, unsigned> open;
  for (size_t i = 0; i < edges.size(); ++i) {
    const auto is_same = [&](size_t k) {
      return k < edges.size() && edges[k].first == edges[i].first;
    };
    if (!is_same(i - 1) && !is_same(i + 1)) open.insert(edges[i].second);
  }
  return open;
}

// Holes that meet in a vertex come out as separate rims.
std::vector<std::vector<unsigned>> RimsOf(const IndexedMesh& mesh) {
  std::multimap<unsigned, unsigned> open = OpenEdges(mesh);
  std::vector<std::vector<unsigned>> rims;
  while (!open.empty()) {
    std::vector<unsigned> path = {open.begin()->first};
    std::set<unsigned> visited = {path.back()};
    for (auto edge = open.begin(); edge != open.end(); edge = open.find(path.back())) {
      const unsigned next = edge->second;
      open.erase(edge);
      if (visited.insert(next).second) {
        path.push_back(next);
        continue;
      }
      std::vector<unsigned>& rim = rims.emplace_back();
      for (; path.back() != next; path.pop_back()) {
        rim.push_back(path.back());
        visited.erase(path.back());
      }
      rim.push_back(next);
    }
  }
  return rims;
}

std::vector<Vector3f> VertexNormals(IndexedMesh& mesh) {
  std::vector<Vector3f> normals(mesh.vertices.size(), Vector3f::Zero());
  for (size_t at = 0; at < mesh.indices.size(); ++at)
    normals[mesh.indices[at]] += NormalAt(mesh, at - at % 3);
  for (Vector3f& normal : normals) normal.normalize();
  return normals;
}

void MoveTowardsNeighbours(float share, const std::vector<bool>& stays, IndexedMesh& mesh) {
  std::vector<Eigen::Vector4f> sums(mesh.vertices.size(), Eigen::Vector4f::Zero());
  for (size_t at = 0; at < mesh.indices.size(); ++at) {
    const auto [from, to] = EdgeAt(mesh, at);
    sums[from] += Vector3f(VectorAt(mesh, to)).homogeneous();
    sums[to] += Vector3f(VectorAt(mesh, from)).homogeneous();
  }
  for (size_t i = 0; i < sums.size(); ++i) {
    if (!stays[i]) VectorAt(mesh, i) += share * (sums[i].hnormalized() - VectorAt(mesh, i));
  }
}

std::array<unsigned, 3> SortedCorners(const unsigned* face) {
  std::array corners = {face[0], face[1], face[2]};
  std::ranges::sort(corners);
  return corners;
}

// A fin is two faces back to back, which a collapsed edge can leave.
void DropFins(IndexedMesh& mesh) {
  std::map<std::array<unsigned, 3>, int> counts;
  const std::vector<unsigned> all = std::exchange(mesh.indices, {});
  for (size_t at = 0; at < all.size(); at += 3) ++counts[SortedCorners(&all[at])];
  for (size_t at = 0; at < all.size(); at += 3) {
    if (counts[SortedCorners(&all[at])] == 1)
      mesh.indices.insert(mesh.indices.end(), &all[at], &all[at] + 3);
  }
}

void DropUnusedVertices(IndexedMesh& mesh) {
  mesh.vertices.resize(meshopt_optimizeVertexFetch(mesh.vertices.data(), mesh.indices.data(),
                                                   mesh.indices.size(), mesh.vertices.data(),
                                                   mesh.vertices.size(), sizeof(Point)));
}

// Removes from `specks` those that are parts of the object, of which `parts` are known.
void SpareParts(std::vector<Bounds> parts, std::map<unsigned, Bounds>& specks) {
  Bounds whole;
  for (const Bounds& part : parts) {
    whole.Add(part.low);
    whole.Add(part.high);
  }
  const float longest = whole.Longest();
  std::map<unsigned, Bounds> doubtful = specks;
  std::erase_if(doubtful, [longest](const auto& piece) {
    return piece.second.Longest() < kTinyPiece * longest;
  });
  for (size_t i = 0; i < parts.size() && !doubtful.empty(); ++i) {
    std::erase_if(doubtful, [&](const auto& piece) {
      if (piece.second.Longest() < kLongPiece * longest &&
          !piece.second.Touches(parts[i], kTouchingGap * longest))
        return false;
      parts.push_back(piece.second);
      specks.erase(piece.first);
      return true;
    });
  }
}

}  // namespace

IndexedMesh Weld(const Surface& surface) {
  IndexedMesh mesh;
  const size_t corners = 3 * surface.size();
  const float* positions = surface[0][0].data();
  std::vector<unsigned> remap(corners);
  mesh.vertices.resize(meshopt_generateVertexRemapCustom(remap.data(), nullptr, corners, positions,
                                                         corners, sizeof(Point), nullptr, nullptr));
  meshopt_remapVertexBuffer(mesh.vertices.data(), positions, corners, sizeof(Point), remap.data());
  // Some exporters write each face twice, once for each side.
  std::set<std::array<unsigned, 3>> seen;
  for (size_t at = 0; at < corners; at += 3) {
    const std::array<unsigned, 3> face = SortedCorners(&remap[at]);
    if (face[0] != face[1] && face[1] != face[2] && seen.insert(face).second)
      mesh.indices.insert(mesh.indices.end(), &remap[at], &remap[at] + 3);
  }
  DropUnusedVertices(mesh);
  return mesh;
}

int DropSpecks(IndexedMesh& mesh) {
  std::vector<unsigned> leaders(mesh.vertices.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto piece_of = [&leaders](unsigned vertex) {
    while (leaders[vertex] != vertex) vertex = leaders[vertex] = leaders[leaders[vertex]];
    return vertex;
  };
  for (size_t at = 0; at < mesh.indices.size(); ++at) {
    const auto [from, to] = EdgeAt(mesh, at);
    const unsigned joined = piece_of(to);
    leaders[piece_of(from)] = joined;
  }
  std::map<unsigned, double> areas;
  double total = 0;
  for (size_t at = 0; at < mesh.indices.size(); at += 3) {
    areas[piece_of(mesh.indices[at])] += NormalAt(mesh, at).norm();
    total += NormalAt(mesh, at).norm();
  }
  std::erase_if(areas, [total](const auto& piece) { return piece.second >= kSpeckShare * total; });
  double of_specks = 0;
  for (const auto& [piece, area] : areas) of_specks += area;
  if (of_specks > kMostSpecksShare * total) return 0;
  std::map<unsigned, Bounds> specks;
  std::vector<Bounds> large_faces;
  for (size_t at = 0; at < mesh.indices.size(); at += 3) {
    const unsigned piece = piece_of(mesh.indices[at]);
    Bounds& bounds = areas.contains(piece) ? specks[piece] : large_faces.emplace_back();
    for (size_t corner = 0; corner < 3; ++corner)
      bounds.Add(mesh.vertices[mesh.indices[at + corner]]);
  }
  SpareParts(std::move(large_faces), specks);
  std::erase_if(mesh.indices, [&](unsigned vertex) { return specks.contains(piece_of(vertex)); });
  DropUnusedVertices(mesh);
  return static_cast<int>(specks.size());
}

int CloseHoles(float tolerance, IndexedMesh& mesh) {
  const Bounds whole = BoundsOf(mesh.vertices);
  int closed = 0;
  for (const std::vector<unsigned>& rim : RimsOf(mesh)) {
    Bounds bounds;
    Vector3f middle = Vector3f::Zero();
    for (const unsigned vertex : rim) {
      bounds.Add(mesh.vertices[vertex]);
      middle += VectorAt(mesh, vertex) / static_cast<float>(rim.size());
    }
    // Any other opening may be a bowl's mouth, or the edge of a scanned floor.
    const bool is_underside = bounds.low[2] < whole.low[2] + tolerance &&
                              bounds.high[2] < whole.low[2] + kSmallHole * whole.Side(2);
    if (!is_underside && bounds.Longest() > kSmallHole * whole.Longest()) continue;
    const auto hub = static_cast<unsigned>(mesh.vertices.size());
    mesh.vertices.push_back({middle.x(), middle.y(), middle.z()});
    // A rim runs against its edges, so these faces turn as their neighbours do.
    for (size_t i = 0; i < rim.size(); ++i)
      mesh.indices.insert(mesh.indices.end(), {rim[i], rim[(i + 1) % rim.size()], hub});
    ++closed;
  }
  return closed;
}

float Smooth(float tolerance, IndexedMesh& mesh) {
  const size_t count = mesh.vertices.size();
  const float long_edge = kLongEdge * BoundsOf(mesh.vertices).Longest();
  std::vector<bool> stays(count);
  for (size_t at = 0; at < mesh.indices.size(); ++at) {
    const auto [from, to] = EdgeAt(mesh, at);
    if ((VectorAt(mesh, from) - VectorAt(mesh, to)).norm() > long_edge)
      stays[from] = stays[to] = true;
  }
  for (const auto& [from, to] : OpenEdges(mesh)) stays[from] = true;
  IndexedMesh first{mesh.vertices};
  // Taubin's filter: a step towards the neighbours and a slightly longer one back, so that curved
  // surfaces do not shrink.
  for (int round = 0; round < kSmoothingRounds; ++round) {
    for (const float share : {0.6F, -0.61F}) MoveTowardsNeighbours(share, stays, mesh);
  }
  const std::vector<Vector3f> normals = VertexNormals(mesh);
  std::vector<float> depths(count);
  for (size_t i = 0; i < count; ++i)
    depths[i] = std::abs(normals[i].dot(VectorAt(mesh, i) - VectorAt(first, i)));
  // The median size of a normal error is 0.67 of its deviation.
  const float noise = MedianOf(depths) / 0.67F;
  const float most = std::max(tolerance, 4 * noise);
  for (size_t i = 0; i < count; ++i) {
    if (depths[i] > most)
      VectorAt(mesh, i) =
          VectorAt(first, i) + most / depths[i] * (VectorAt(mesh, i) - VectorAt(first, i));
  }
  return noise;
}

void Simplify(float error, IndexedMesh& mesh) {
  std::vector<unsigned>& indices = mesh.indices;
  const float* positions = mesh.vertices[0].data();
  for (const float allowed : {error, 2 * error, 4 * error}) {
    indices.resize(meshopt_simplify(indices.data(), indices.data(), indices.size(), positions,
                                    mesh.vertices.size(), sizeof(Point), 0, allowed,
                                    meshopt_SimplifyErrorAbsolute, nullptr));
    if (indices.size() <= 3 * kMostFaces) break;
  }
  // Faces that share no edges can only be clustered.
  if (indices.size() > 3 * kMostFaces) {
    indices.resize(meshopt_simplifySloppy(indices.data(), indices.data(), indices.size(), positions,
                                          mesh.vertices.size(), sizeof(Point), 3 * kMostFaces, 1,
                                          nullptr));
  }
  DropFins(mesh);
  DropUnusedVertices(mesh);
}

bool Thicken(float thickness, IndexedMesh& mesh) {
  const std::multimap<unsigned, unsigned> open = OpenEdges(mesh);
  if (open.empty()) return false;
  const auto count = static_cast<unsigned>(mesh.vertices.size());
  const std::vector<Vector3f> normals = VertexNormals(mesh);
  const size_t corners = mesh.indices.size();
  mesh.vertices.resize(size_t{2} * count);
  for (unsigned i = 0; i < count; ++i) {
    VectorAt(mesh, count + i) = VectorAt(mesh, i) - thickness / 2 * normals[i];
    VectorAt(mesh, i) += thickness / 2 * normals[i];
  }
  for (size_t at = corners; at-- > 0;) mesh.indices.push_back(count + mesh.indices[at]);
  for (const auto& [from, to] : open)
    mesh.indices.insert(mesh.indices.end(), {to, from, count + from, to, count + from, count + to});
  return true;
}

bool OrientIfClosed(IndexedMesh& mesh) {
  std::set<Edge> edges;
  double volume = 0;
  for (size_t at = 0; at < mesh.indices.size(); ++at) {
    if (!edges.insert(EdgeAt(mesh, at)).second) return false;
    if (at % 3 == 0) volume += NormalAt(mesh, at).dot(VectorAt(mesh, mesh.indices[at]));
  }
  if (!OpenEdges(mesh).empty()) return false;
  if (volume < 0) std::ranges::reverse(mesh.indices);
  return true;
}

}  // namespace landfall::sim::scan
