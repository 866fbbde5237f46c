// Depth and colour cameras, by casting a ray through the middle of each pixel.
#pragma once

#include <span>
#include <vector>

#include "policy/graph/image.h"
#include "sim/model/handles.h"
#include "sim/model/tool.h"
#include "sim/render/gel.h"
#include "sim/render/lidar.h"
#include "sim/render/ray_caster.h"

namespace landfall::sim {

struct Camera {
  // An image with one channel is depth along `ahead` in m, with 0 for no return. An image with
  // three is red, green and blue, from 0 to 1.
  policy::ImageShape image;
  Frame mount{};
  // The camera's pose in the mount's frame. `ahead` and `up` are perpendicular unit vectors.
  Vector position;
  Vector ahead;
  Vector up;
  // The tangent of half the vertical field of view.
  double half_view = 0;
  double nearest_m = 0;
  double farthest_m = 0;
  // The last row is read at the frame's time, and the first this long before. Each row gathers
  // light for `exposure_s` before it is read.
  double readout_s = 0;
  double exposure_s = 0;
  // The index of the camera's signal in World::channels.
  int channel = 0;
};

// The randomized appearance of an episode: lighting, lenses and textures. All zeros give the
// nominal appearance.
struct Looks {
  struct Lighting {
    // Added to the direction of the sun.
    Vector shift;
    // The relative changes of the direct light and of the ambient light, for red, green and blue.
    Vector direct;
    Vector ambient;
  };
  struct Lens {
    // The error of the camera's pose, in the mount's frame. `turn` is a rotation vector.
    Vector shift;
    Vector turn;
    double exposure_stops;
    // Radial distortion. The pixel at (x, y) shows what a pinhole camera shows at (x, y) * (1 +
    // distortion * (x^2 + y^2)).
    double distortion;
  };

  // Has exactly one element.
  std::span<Lighting> lighting;
  // Indexed by Camera::channel.
  std::span<Lens> lenses;
  // For each geom, the seed of its texture, or 0 to keep its own colour.
  std::span<double> textures;
  // Indexed by Gel::channel.
  std::span<GelLook> gels;
};

// Renders the images of cameras and gels, and lidars' scans. It allocates nothing after
// construction. Use one per thread.
class Renderer {
 public:
  // `model` must outlive this object. Each call sees the changes made to it since the last.
  explicit Renderer(const mjModel& model);

  // `positions` are MuJoCo's qpos. For a camera with a readout or an exposure time its qvel follow,
  // with which the scene is taken to have moved steadily.
  void Render(const Camera& camera, const Looks& looks, std::span<const float> positions,
              std::span<float> image);
  // Here they are followed by the force and the torque on the gel's geom, in its frame.
  void Render(const Gel& gel, const Looks& looks, std::span<const float> positions,
              std::span<float> image);
  void Scan(const Lidar& lidar, std::span<const float> positions, std::span<float> distances_m);

  // For each pixel of the last image, the id of the geom that it shows, or -1.
  [[nodiscard]] std::span<const int> seen() const { return seen_; }

 private:
  // A procedural pattern in two muted colours, determined by `seed` alone.
  struct Texture {
    static Texture FromSeed(double seed);
    // `point` is in the geom's frame.
    [[nodiscard]] Vector ColourAt(const Vector& point) const;

    double seed = 0;
    Vector first;
    Vector second;
    // The pattern's axes, in cells per m.
    Vector across;
    Vector along;
  };

  // Poses the scene as it was `earlier_s` before `positions`.
  void Pose(std::span<const float> positions, double earlier_s = 0);
  // Adds `share` of what the posed scene shows to the image's pixels from `first` up to `end`.
  void Expose(const Camera& camera, const Looks& looks, size_t first, size_t end, double share,
              std::span<float> image);
  void CullToViewCone(const Ray& axis, double half_angle);
  Vector Shade(const Ray& ray, const Hit& hit, const Looks& looks);

  const mjModel& model_;
  DataPtr data_;
  RayCaster caster_;
  GelPress press_;
  std::vector<int> in_view_;
  std::vector<int> seen_;
  // For each geom, a cache of the texture that it had last.
  std::vector<Texture> textures_;
};

}  // namespace landfall::sim
