#pragma once

#include <mujoco/mujoco.h>

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "sim/readings.h"

namespace landfall::sim {

inline constexpr int kLongestImageSide = 128;

// A point, a direction or a colour.
struct Vector {
  static Vector At(const double* values) { return {{values[0], values[1], values[2]}}; }
  Vector operator+(const Vector& b) const {
    return {{v[0] + b.v[0], v[1] + b.v[1], v[2] + b.v[2]}};
  }
  Vector operator*(double by) const { return {{v[0] * by, v[1] * by, v[2] * by}}; }
  Vector operator-(const Vector& b) const { return *this + b * -1; }
  [[nodiscard]] double Dot(const Vector& b) const {
    return v[0] * b.v[0] + v[1] * b.v[1] + v[2] * b.v[2];
  }
  [[nodiscard]] double Length() const { return std::sqrt(Dot(*this)); }
  [[nodiscard]] Vector Unit() const { return *this * (1 / Length()); }
  [[nodiscard]] Vector Cross(const Vector& b) const {
    return {{v[1] * b.v[2] - v[2] * b.v[1], v[2] * b.v[0] - v[0] * b.v[2],
             v[0] * b.v[1] - v[1] * b.v[0]}};
  }
  [[nodiscard]] Vector Towards(const Vector& b, double share) const {
    return *this + (b - *this) * share;
  }

  Vector3 v{};
};

// The direction towards the sun before randomization, and the colour of the sky.
inline constexpr Vector kSun = {{0.25, -0.43, 0.8675}};
inline constexpr Vector kSky = {{0.89, 0.93, 0.98}};

struct Ray {
  // Whether the ray passes within `radius` of `centre`.
  [[nodiscard]] bool Nears(const Vector& centre, double radius) const {
    const Vector way = centre - origin;
    const double along = way.Dot(direction);
    return along > -radius && way.Dot(way) - along * along <= radius * radius;
  }

  Vector origin;
  // A unit vector.
  Vector direction;
};

struct Hit {
  double distance = std::numeric_limits<double>::infinity();
  ptrdiff_t geom = -1;
  Vector normal;
};

// The red, green, blue and alpha of a geom or of its material.
const float* RgbaOf(const mjModel& model, ptrdiff_t geom);

// By convention, geoms in groups 3 and above are for collisions. They are drawn only on the world,
// and on a body that has no other geoms.
bool IsVisible(const mjModel& model, int geom);

// Another way than MuJoCo's to intersect a ray with a mesh.
class MeshIndex {
 public:
  virtual ~MeshIndex() = default;
  // Returns the distance to the nearest face within `farthest_m`, or -1. `ray` and `normal` are in
  // the mesh's own frame. The mesh has the size at which its geom_rbound is `radius_m`.
  virtual double Intersect(int mesh, double radius_m, const Ray& ray, double farthest_m,
                           Vector& normal) const = 0;
};

// Intersects rays with the visible geoms, in the poses that `data` has at the time of the call.
// Each Try method replaces `hit` only if it finds a nearer one. Thread-safe.
class RayCaster {
 public:
  // The arguments must outlive this object.
  RayCaster(const mjModel& model, const mjData& data, const MeshIndex* meshes = nullptr);

  // The visible geoms other than planes and height fields.
  [[nodiscard]] const std::vector<int>& things() const { return things_; }
  [[nodiscard]] bool IsGround(ptrdiff_t geom) const;
  [[nodiscard]] bool IsSoftBox(ptrdiff_t geom) const { return flexes_[geom] >= 0; }
  [[nodiscard]] Vector CentreOf(ptrdiff_t geom) const {
    return Vector::At(&data_.geom_xpos[3 * geom]);
  }
  // The radius of a sphere about the centre that holds the geom, or the soft box that it stands
  // for.
  [[nodiscard]] double RadiusOf(ptrdiff_t geom) const {
    return IsSoftBox(geom) ? FlexRadius(geom) : model_.geom_rbound[geom];
  }
  [[nodiscard]] Vector ColourOf(ptrdiff_t geom) const;

  void TryGround(const Ray& ray, double farthest_m, Hit& hit) const;
  void TryThings(std::span<const int> things, const Ray& ray, Hit& hit) const;

 private:
  [[nodiscard]] double FlexRadius(ptrdiff_t geom) const;
  void Try(ptrdiff_t geom, const Ray& ray, Hit& hit) const;
  void MarchOverTerrain(ptrdiff_t geom, const Ray& ray, double farthest_m, Hit& hit) const;

  const mjModel& model_;
  const mjData& data_;
  const MeshIndex* meshes_;
  // The height field of `scene.terrain`, or -1.
  int terrain_;
  // For each geom, the flex that it stands for, or -1.
  std::vector<int> flexes_;
  std::vector<int> grounds_;
  std::vector<int> things_;
};

}  // namespace landfall::sim
