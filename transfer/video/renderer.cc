#include "transfer/video/renderer.h"

#include <algorithm>
#include <cmath>

#include "sim/render/ray_caster.h"

namespace landfall::transfer {
namespace {

using sim::Hit;
using sim::kSky;
using sim::kSun;
using sim::Ray;
using sim::Vector;

constexpr Vector kMarker = {{0.1, 0.75, 0.3}};
constexpr Vector kGhost = {{0.95, 0.45, 0.1}};

class Scene {
 public:
  Scene(const mjModel& model, const mjData& data, const sim::MeshIndex& meshes, const Shot& shot)
      : caster_(model, data, &meshes),
        shot_(shot),
        centre_{shot.centre},
        scale_m_(mju_dist3(shot.eye.data(), shot.centre.data())),
        marker_radius_m_(std::max(0.025, 0.012 * scale_m_)) {
    if (shot.ghost != nullptr) ghost_.emplace(model, *shot.ghost, &meshes);
    for (const int geom : caster_.things())
      radius_m_ =
          std::max(radius_m_, (caster_.CentreOf(geom) - centre_).Length() + caster_.RadiusOf(geom));
  }

  [[nodiscard]] Vector ColourAlong(const Ray& ray) const {
    Hit hit;
    caster_.TryGround(ray, 10 * scale_m_, hit);
    TryThings(ray, hit);
    Vector colour = kSky;
    if (hit.geom >= 0) {
      const Vector point = ray.origin + ray.direction * hit.distance;
      Hit shade;
      TryThings({point + hit.normal * 1e-4, kSun}, shade);
      const double light = 0.5 + 0.12 * hit.normal.v[2] - 0.12 * hit.normal.Dot(ray.direction) +
                           (shade.geom < 0 ? 0.38 * std::max(0.0, hit.normal.Dot(kSun)) : 0);
      const double haze = 1 - std::exp(-std::pow(hit.distance / (4 * scale_m_), 2));
      colour = (SurfaceAt(hit.geom, point) * light).Towards(kSky, haze);
    }
    if (Hit faint; ghost_) {
      ghost_->TryThings(ghost_->things(), ray, faint);
      if (faint.geom >= 0)
        colour = colour.Towards(kGhost, faint.distance > hit.distance ? 0.15 : 0.45);
    }
    if (shot_.marker && ray.Nears({*shot_.marker}, marker_radius_m_)) {
      const bool is_hidden =
          (Vector{*shot_.marker} - ray.origin).Dot(ray.direction) > hit.distance + marker_radius_m_;
      colour = colour.Towards(kMarker, is_hidden ? 0.25 : 0.55);
    }
    return colour;
  }

 private:
  [[nodiscard]] Vector SurfaceAt(ptrdiff_t geom, const Vector& point) const {
    if (!caster_.IsGround(geom)) return caster_.ColourOf(geom);
    // Tiles of 0.25 m show motion and size.
    const bool is_dark =
        std::lround(std::floor(4 * point.v[0]) + std::floor(4 * point.v[1])) % 2 != 0;
    return is_dark ? Vector{{0.36, 0.45, 0.57}} : Vector{{0.42, 0.51, 0.63}};
  }

  void TryThings(const Ray& ray, Hit& hit) const {
    if (ray.Nears(centre_, radius_m_)) caster_.TryThings(caster_.things(), ray, hit);
  }

  sim::RayCaster caster_;
  std::optional<sim::RayCaster> ghost_;
  const Shot& shot_;
  // A bounding sphere of the visible geoms other than planes and height fields.
  Vector centre_;
  double radius_m_ = 0;
  double scale_m_;
  double marker_radius_m_;
};

Colour Quantized(const Vector& colour) {
  const auto byte = [](double value) {
    return static_cast<uint8_t>(255 * std::clamp(value, 0.0, 1.0));
  };
  return {byte(colour.v[0]), byte(colour.v[1]), byte(colour.v[2])};
}

bool Differ(const Colour& a, const Colour& b) {
  return std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) > 18;
}

}  // namespace

void Render(const mjModel& model, const mjData& data, const sim::MeshIndex& meshes,
            const Shot& shot, ThreadPool& pool, Image& image) {
  const Scene scene(model, data, meshes, shot);
  const Vector ahead = (Vector{shot.centre} - Vector{shot.eye}).Unit();
  const Vector right = ahead.Cross({{0, 0, 1}}).Unit();
  const Vector down = ahead.Cross(right);
  const double pixel = 2 * kHalfView / image.height;
  const auto sample = [&](double x, double y) {
    return scene.ColourAlong({{shot.eye},
                              (ahead + right * ((x - image.width / 2.0) * pixel) +
                               down * ((y - image.height / 2.0) * pixel))
                                  .Unit()});
  };

  const ptrdiff_t width = image.width;
  std::vector<Colour> rough(width * image.height);
  pool.ParallelFor(image.height, [&](int y) {
    for (int x = 0; x < width; ++x) rough[y * width + x] = Quantized(sample(x + 0.5, y + 0.5));
  });
  // Pixels at an edge are antialiased with four rays each.
  image.pixels = rough;
  pool.ParallelFor(image.height - 2, [&](int row) {
    const int y = row + 1;
    for (int x = 1; x + 1 < width; ++x) {
      const Colour* at = &rough[y * width + x];
      if (!Differ(*at, at[-1]) && !Differ(*at, at[1]) && !Differ(*at, at[-width]) &&
          !Differ(*at, at[width]))
        continue;
      image.pixels[y * width + x] =
          Quantized((sample(x + 0.375, y + 0.125) + sample(x + 0.875, y + 0.375) +
                     sample(x + 0.625, y + 0.875) + sample(x + 0.125, y + 0.625)) *
                    0.25);
    }
  });
}

}  // namespace landfall::transfer
