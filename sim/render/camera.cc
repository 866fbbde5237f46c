#include "sim/render/camera.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/base/random.h"

namespace landfall::sim {
namespace {

constexpr double kAmbientLight = 0.45;
constexpr double kDirectLight = 0.6;
// Motion blur is the mean of the scene at this many instants.
constexpr int kBlurInstants = 5;

}  // namespace

Renderer::Texture Renderer::Texture::FromSeed(double seed) {
  Random random(static_cast<uint64_t>(seed));
  Texture texture{.seed = seed};
  for (Vector* colour : {&texture.first, &texture.second}) {
    const double grey = random.Uniform(0.2, 0.8);
    for (double& channel : colour->v) channel = grey + random.Uniform(-0.15, 0.15);
  }
  const double cells_per_m = 1 / random.Uniform(0.02, 0.12);
  const double angle = random.Uniform(0, std::numbers::pi);
  texture.across = Vector{{std::cos(angle), std::sin(angle), 0.6}} * cells_per_m;
  texture.along = Vector{{-std::sin(angle), std::cos(angle), -0.8}} * cells_per_m;
  return texture;
}

Vector Renderer::Texture::ColourAt(const Vector& point) const {
  const double u = point.Dot(across);
  const double v = point.Dot(along);
  const auto column = static_cast<int64_t>(std::floor(u));
  const auto row = static_cast<int64_t>(std::floor(v));
  const auto key = static_cast<uint64_t>(seed);
  switch (key % 4) {
    case 0:  // A checkerboard.
      return (column + row) % 2 == 0 ? first : second;
    case 1:  // Stripes.
      return column % 2 == 0 ? first : second;
    case 2:  // A mosaic.
      return first.Towards(second, Random(key).Fork(column).Fork(row).Uniform());
    default:  // Wood grain.
      return first.Towards(second, (1 + std::sin(3 * u + 2 * std::sin(v))) / 2);
  }
}

Renderer::Renderer(const mjModel& model)
    : model_(model),
      data_(mj_makeData(&model)),
      caster_(model, *data_),
      press_(model),
      in_view_(caster_.things()),
      seen_(size_t{kLongestImageSide} * kLongestImageSide),
      textures_(model.ngeom) {}

void Renderer::CullToViewCone(const Ray& axis, double half_angle) {
  in_view_.clear();
  for (const int geom : caster_.things()) {
    const Vector way = caster_.CentreOf(geom) - axis.origin;
    const double radius = caster_.RadiusOf(geom);
    const double angle = std::atan2(way.Cross(axis.direction).Length(), way.Dot(axis.direction));
    if (way.Length() <= radius || angle <= half_angle + std::asin(radius / way.Length()))
      in_view_.push_back(geom);
  }
}

Vector Renderer::Shade(const Ray& ray, const Hit& hit, const Looks& looks) {
  if (hit.geom < 0) return kSky;
  const Vector point = ray.origin + ray.direction * hit.distance;
  Vector colour = caster_.ColourOf(hit.geom);
  if (const double seed = looks.textures[hit.geom]; seed > 0) {
    Texture& texture = textures_[hit.geom];
    if (texture.seed != seed) texture = Texture::FromSeed(seed);
    Vector local;
    mju_mulMatTVec3(local.v.data(), &data_->geom_xmat[9 * hit.geom],
                    (point - caster_.CentreOf(hit.geom)).v.data());
    colour = texture.ColourAt(local);
  }
  const Looks::Lighting& lighting = looks.lighting[0];
  const Vector sun = (kSun + lighting.shift).Unit();
  Hit shadow;
  caster_.TryThings(caster_.things(), {point + hit.normal * 1e-4, sun}, shadow);
  const double lit = shadow.geom < 0 ? std::max(0.0, hit.normal.Dot(sun)) : 0;
  for (size_t i = 0; i < 3; ++i) {
    colour.v[i] *= kAmbientLight * (1 + lighting.ambient.v[i]) +
                   kDirectLight * lit * (1 + lighting.direct.v[i]);
  }
  return colour;
}

void Renderer::Pose(std::span<const float> positions, double earlier_s) {
  std::copy_n(positions.begin(), model_.nq, data_->qpos);
  if (earlier_s > 0) {
    std::copy_n(positions.begin() + model_.nq, model_.nv, data_->qvel);
    mj_integratePos(&model_, data_->qpos, data_->qvel, -earlier_s);
  }
  mj_kinematics(&model_, data_.get());
  mj_flex(&model_, data_.get());
}

void Renderer::Scan(const Lidar& lidar, std::span<const float> positions,
                    std::span<float> distances_m) {
  Pose(positions);
  lidar.Scan(model_, *data_, caster_, in_view_, distances_m);
}

void Renderer::Render(const Camera& camera, const Looks& looks, std::span<const float> positions,
                      std::span<float> image) {
  const size_t pixels = image.size() / camera.image.channels;
  const size_t bands = camera.readout_s > 0 ? camera.image.height : 1;
  const int instants = camera.exposure_s > 0 ? kBlurInstants : 1;
  std::ranges::fill(image, 0);
  for (size_t band = 0; band < bands; ++band) {
    const double read_s = camera.readout_s * static_cast<double>(bands - 1 - band) /
                          static_cast<double>(std::max<size_t>(1, bands - 1));
    for (int instant = 0; instant < instants; ++instant) {
      Pose(positions, read_s + camera.exposure_s * (instant + 0.5) / instants);
      Expose(camera, looks, pixels * band / bands, pixels * (band + 1) / bands, 1.0 / instants,
             image);
    }
  }
  for (size_t i = 0; camera.image.channels > 1 && i < image.size(); ++i)
    image[i] = std::clamp(image[i], 0.0F, 1.0F);
}

void Renderer::Render(const Gel& gel, const Looks& looks, std::span<const float> positions,
                      std::span<float> image) {
  Pose(positions);
  const GelLook& look = looks.gels[gel.channel];
  press_.Press(gel, look, model_, *data_, caster_, positions.last(6));
  const Looks::Lighting& lighting = looks.lighting[0];
  press_.Draw(gel, look, {lighting.direct, lighting.ambient, lighting.shift.v[0] / 4}, image);
}

void Renderer::Expose(const Camera& camera, const Looks& looks, size_t first, size_t end,
                      double share, std::span<float> image) {
  const Looks::Lens& lens = looks.lenses[camera.channel];
  const FrameReading mount = camera.mount.PoseIn(*data_);
  std::array<double, 4> turned = mount.quaternion;
  mju_quatIntegrate(turned.data(), lens.turn.v.data(), 1);
  const auto rotated = [](Vector vector, const std::array<double, 4>& by) {
    mju_rotVecQuat(vector.v.data(), vector.v.data(), by.data());
    return vector;
  };
  const Vector eye =
      Vector{mount.position} + rotated(camera.position + lens.shift, mount.quaternion);
  const Vector ahead = rotated(camera.ahead, turned);
  const Vector up = rotated(camera.up, turned);
  const Vector right = ahead.Cross(up);

  const auto [height, width, channels] = camera.image;
  const double pitch = 2 * camera.half_view / height;
  const double corner = pitch * std::hypot(height, width) / 2;
  CullToViewCone({eye, ahead},
                 std::atan(corner * (1 + std::abs(lens.distortion) * corner * corner)));
  const double gain = share * std::exp2(lens.exposure_stops);
  for (size_t pixel = first; pixel < end; ++pixel) {
    const auto [row, column] = std::div(static_cast<int>(pixel), width);
    const double x = pitch * (column - (width - 1) / 2.0);
    const double y = pitch * ((height - 1) / 2.0 - row);
    const Ray ray{eye,
                  (ahead + (right * x + up * y) * (1 + lens.distortion * (x * x + y * y))).Unit()};
    const double slant = ray.direction.Dot(ahead);
    Hit hit;
    caster_.TryGround(ray, camera.farthest_m / slant, hit);
    caster_.TryThings(in_view_, ray, hit);
    seen_[pixel] = static_cast<int>(hit.geom);
    if (channels == 1) {
      const double depth = hit.distance * slant;
      image[pixel] =
          depth >= camera.nearest_m && depth <= camera.farthest_m ? static_cast<float>(depth) : 0;
      continue;
    }
    const Vector colour = Shade(ray, hit, looks) * gain;
    for (size_t i = 0; i < 3; ++i) image[3 * pixel + i] += static_cast<float>(colour.v[i]);
  }
}

}  // namespace landfall::sim
