#include "transfer/video/renderer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "common/sim/terrain.h"

namespace landfall::transfer {
namespace {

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
  [[nodiscard]] Vector Unit() const { return *this * (1 / std::sqrt(Dot(*this))); }
  [[nodiscard]] Vector Cross(const Vector& b) const {
    return {{v[1] * b.v[2] - v[2] * b.v[1], v[2] * b.v[0] - v[0] * b.v[2],
             v[0] * b.v[1] - v[1] * b.v[0]}};
  }
  [[nodiscard]] Vector Towards(const Vector& b, double share) const {
    return *this + (b - *this) * share;
  }

  sim::Vector3 v{};
};

constexpr Vector kSky = {{0.89, 0.93, 0.98}};
constexpr Vector kSun = {{0.25, -0.43, 0.8675}};
constexpr Vector kMarker = {{0.1, 0.75, 0.3}};
constexpr double kMarkerRadiusM = 0.025;
// Half of the picture's height, at a distance of 1.
constexpr double kHalfView = 0.3;

struct Ray {
  // Whether it comes within `radius` of `centre`.
  [[nodiscard]] bool Nears(const Vector& centre, double radius) const {
    const Vector way = centre - origin;
    const double along = way.Dot(direction);
    return along > -radius && way.Dot(way) - along * along <= radius * radius;
  }

  Vector origin;
  Vector direction;
};

struct Hit {
  double distance = std::numeric_limits<double>::infinity();
  ptrdiff_t geom = -1;
  Vector normal;
};

const float* RgbaOf(const mjModel& model, ptrdiff_t geom) {
  const ptrdiff_t material = model.geom_matid[geom];
  return material >= 0 ? &model.mat_rgba[4 * material] : &model.geom_rgba[4 * geom];
}

// Groups from 3 are for collisions by convention, and show only where a body has nothing else.
bool IsShown(const mjModel& model, int geom) {
  if (RgbaOf(model, geom)[3] == 0) return false;
  const int body = model.geom_bodyid[geom];
  const int* groups = &model.geom_group[model.body_geomadr[body]];
  return model.geom_group[geom] < 3 || body == 0 ||
         *std::min_element(groups, groups + model.body_geomnum[body]) >= 3;
}

class Scene {
 public:
  Scene(const mjModel& model, const mjData& data, const Shot& shot)
      : model_(model),
        data_(data),
        ground_(model),
        shot_(shot),
        centre_{shot.centre},
        scale_m_(mju_dist3(shot.eye.data(), shot.centre.data())) {
    for (int geom = 0; geom < model.ngeom; ++geom) {
      if (!IsShown(model, geom)) continue;
      (IsGround(geom) ? grounds_ : things_).push_back(geom);
      if (!IsGround(geom))
        radius_m_ =
            std::max(radius_m_, mju_dist3(&data.geom_xpos[ptrdiff_t{3} * geom], centre_.v.data()) +
                                    model.geom_rbound[geom]);
    }
  }

  [[nodiscard]] Vector ColourAlong(const Ray& ray) const {
    Hit hit;
    for (const ptrdiff_t geom : grounds_) Try(geom, ray, hit);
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
    if (shot_.marker && ray.Nears({*shot_.marker}, kMarkerRadiusM)) {
      const bool is_hidden =
          (Vector{*shot_.marker} - ray.origin).Dot(ray.direction) > hit.distance + kMarkerRadiusM;
      colour = colour.Towards(kMarker, is_hidden ? 0.25 : 0.55);
    }
    return colour;
  }

 private:
  [[nodiscard]] bool IsGround(ptrdiff_t geom) const {
    return model_.geom_type[geom] == mjGEOM_PLANE || model_.geom_type[geom] == mjGEOM_HFIELD;
  }

  [[nodiscard]] Vector SurfaceAt(ptrdiff_t geom, const Vector& point) const {
    if (!IsGround(geom)) {
      const float* rgba = RgbaOf(model_, geom);
      return {{rgba[0], rgba[1], rgba[2]}};
    }
    // Tiles of 0.25 m show motion and size.
    const bool is_dark =
        std::lround(std::floor(4 * point.v[0]) + std::floor(4 * point.v[1])) % 2 != 0;
    return is_dark ? Vector{{0.36, 0.45, 0.57}} : Vector{{0.42, 0.51, 0.63}};
  }

  void TryThings(const Ray& ray, Hit& hit) const {
    if (!ray.Nears(centre_, radius_m_)) return;
    for (const ptrdiff_t geom : things_) {
      if (ray.Nears(Vector::At(&data_.geom_xpos[3 * geom]), model_.geom_rbound[geom]))
        Try(geom, ray, hit);
    }
  }

  void Try(ptrdiff_t geom, const Ray& ray, Hit& hit) const {
    const double* from = ray.origin.v.data();
    const double* along = ray.direction.v.data();
    const int type = model_.geom_type[geom];
    Vector normal;
    double distance = -1;
    if (type == mjGEOM_HFIELD) {
      distance = ground_.is_rough() ? MarchOverTerrain(ray, normal)
                                    : mj_rayHfield(&model_, &data_, static_cast<int>(geom), from,
                                                   along, normal.v.data());
    } else if (type == mjGEOM_MESH || type == mjGEOM_SDF) {
      distance = mj_rayMesh(&model_, &data_, static_cast<int>(geom), from, along, normal.v.data());
    } else {
      // A plane collides beyond its drawn size.
      const Vector size = type == mjGEOM_PLANE ? Vector{} : Vector::At(&model_.geom_size[3 * geom]);
      distance = mju_rayGeom(&data_.geom_xpos[3 * geom], &data_.geom_xmat[9 * geom], size.v.data(),
                             from, along, type, normal.v.data());
    }
    if (distance >= 0 && distance < hit.distance) hit = {distance, geom, normal};
  }

  // mj_rayHfield looks at every cell under the ray's bounding box, which is a hundred times slower.
  double MarchOverTerrain(const Ray& ray, Vector& normal) const {
    const auto clearance = [&](double distance) {
      const auto [x, y, z] = (ray.origin + ray.direction * distance).v;
      return z - ground_.HeightAt(x, y);
    };
    double near = 0;
    double far = 0;
    double above = clearance(0);
    while (above > 0) {
      near = std::exchange(far, far + std::max(0.7 * above, 0.01 * (far + 1)));
      if (far > 10 * scale_m_) return -1;
      above = clearance(far);
    }
    for (int i = 0; i < 7; ++i) (clearance((near + far) / 2) > 0 ? near : far) = (near + far) / 2;
    const auto [x, y, z] = (ray.origin + ray.direction * near).v;
    constexpr double kStep = 0.01;
    normal = Vector{
        {ground_.HeightAt(x, y) - ground_.HeightAt(x + kStep, y),
         ground_.HeightAt(x, y) - ground_.HeightAt(x, y + kStep),
         kStep}}.Unit();
    return near;
  }

  const mjModel& model_;
  const mjData& data_;
  sim::Ground ground_;
  const Shot& shot_;
  std::vector<int> grounds_;
  std::vector<int> things_;
  // A ball around all of `things_`.
  Vector centre_;
  double radius_m_ = 0;
  double scale_m_;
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

void Render(const mjModel& model, const mjData& data, const Shot& shot, ThreadPool& pool,
            Image& image) {
  const Scene scene(model, data, shot);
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
  // Edges get four rays to a pixel.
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
