// Depth and colour cameras, by casting a ray through the middle of each pixel.
#pragma once

#include <span>
#include <vector>

#include "policy/graph/image.h"
#include "sim/model/handles.h"
#include "sim/model/tool.h"
#include "sim/render/ray_caster.h"

namespace landfall::sim {

inline constexpr int kLongestImageSide = 128;

struct Camera {
  // One channel is depth along `ahead` in m, with 0 for no return. Three are colour, from 0 to 1.
  policy::ImageShape image;
  Frame mount{};
  // In the mount's frame. The directions are of length 1, and square to one another.
  Vector position;
  Vector ahead;
  Vector up;
  // Half of the image's height, at a distance of 1.
  double half_view = 0;
  double nearest_m = 0;
  double farthest_m = 0;
  // Among the world's.
  int channel = 0;
};

// What an episode drew for its cameras. All zeros are nominal.
struct Looks {
  struct Lighting {
    // Added to the direction of the sun.
    Vector shift;
    // By colour channel: the relative changes of its light, and of the light from all around.
    Vector direct;
    Vector ambient;
  };
  struct Lens {
    // In the mount's frame. The turn is a rotation vector.
    Vector shift;
    Vector turn;
    double exposure_stops;
    // The pixel at (x, y) shows what a pinhole has at (x, y) (1 + distortion (x^2 + y^2)).
    double distortion;
  };

  // One.
  std::span<Lighting> lighting;
  // By channel.
  std::span<Lens> lenses;
  // By geom: the number of its texture, or 0 for its own colour.
  std::span<double> textures;
};

// Allocates nothing once it is made. Use one per thread.
class Renderer {
 public:
  // `model` must outlive it, and is read as it is at each call.
  explicit Renderer(const mjModel& model);

  // `positions` are MuJoCo's qpos.
  void Render(const Camera& camera, const Looks& looks, std::span<const float> positions,
              std::span<float> image);

  // By pixel of the last image: its geom, or -1.
  [[nodiscard]] std::span<const int> seen() const { return seen_; }

 private:
  // A pattern of two muted colours, which follows from its number alone.
  struct Texture {
    static Texture Numbered(double number);
    // In its geom's frame.
    [[nodiscard]] Vector ColourAt(const Vector& point) const;

    double number = 0;
    Vector first;
    Vector second;
    // Its axes, in cells per m.
    Vector across;
    Vector along;
  };

  void KeepThingsInView(const Ray& axis, double half_angle);
  Vector Shade(const Ray& ray, const Hit& hit, const Looks& looks);

  const mjModel& model_;
  DataPtr data_;
  RayCaster caster_;
  std::vector<int> in_view_;
  std::vector<int> seen_;
  // By geom, the last that it had.
  std::vector<Texture> textures_;
};

}  // namespace landfall::sim
