#include "sim/render/gel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/random.h"
#include "sim/model/geometry.h"

namespace landfall::sim {
namespace {

constexpr size_t kMostGelPixels = size_t{kLongestImageSide} * kLongestImageSide;
// Rays start this far behind the face, since a rigid contact lets a shape in a little. A force
// counts as on the gel only if a shape is at most this far in front of it.
constexpr double kGelReachM = 0.003;
constexpr int kMostNewtonSteps = 30;
// A gel that is pressed flat is darker by this share, and a slope of 1 is brighter by the next.
constexpr double kPressedShade = 0.3;
constexpr double kSlopeLight = 0.8;

// MuJoCo's rule for the friction between two geoms.
double FrictionBetween(const mjModel& model, ptrdiff_t a, ptrdiff_t b) {
  const int lead = model.geom_priority[a] - model.geom_priority[b];
  return std::max(lead < 0 ? 0 : model.geom_friction[3 * a],
                  lead > 0 ? 0 : model.geom_friction[3 * b]);
}

}  // namespace

Vector BackgroundAt(std::span<const double> grid, GelPoint shares) {
  const auto side = static_cast<ptrdiff_t>(std::sqrt(grid.size() / 3));
  const auto split = [side](double share) {
    const double place = std::clamp<double>(share * static_cast<double>(side) - 0.5, 0,
                                            static_cast<double>(side - 1));
    const auto low = static_cast<ptrdiff_t>(place);
    return std::tuple(low, std::min(low + 1, side - 1), place - static_cast<double>(low));
  };
  const auto [left, right, of_right] = split(shares[0]);
  const auto [top, bottom, of_bottom] = split(shares[1]);
  const auto along = [&](ptrdiff_t row) {
    return Vector::At(&grid[3 * (row * side + left)])
        .Towards(Vector::At(&grid[3 * (row * side + right)]), of_right);
  };
  return along(top).Towards(along(bottom), of_bottom);
}

GelPress::GelPress(const mjModel& model)
    : depths_(kMostGelPixels), scratch_(kMostGelPixels), shears_(kMostGelPixels) {
  near_.reserve(model.ngeom);
}

GelPoint GelPress::PlaceOf(size_t pixel) const {
  const auto [row, column] = std::div(static_cast<int>(pixel), sides_[0]);
  return {pitch_[0] * (column - (sides_[0] - 1) / 2.0), pitch_[1] * (row - (sides_[1] - 1) / 2.0)};
}

Hit GelPress::MeasureGaps(const Gel& gel, const mjModel& model, const mjData& data,
                          const RayCaster& caster) {
  const ptrdiff_t pad = gel.geom;
  const auto axis = [&](int index) {
    const double* column = &data.geom_xmat[9 * pad + (gel.axis + index) % 3];
    return Vector{{column[0], column[3], column[6]}};
  };
  const Vector normal = axis(0) * gel.sign;
  const Vector behind =
      caster.CentreOf(pad) + normal * (model.geom_size[3 * pad + gel.axis] - kGelReachM);
  const auto [right, bottom] = PlaceOf(pixels_ - 1);
  const double corner_square = right * right + bottom * bottom;
  const double reach_m = std::sqrt(corner_square) + 2 * kGelReachM + thickness_m_;
  near_.clear();
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.body_weldid[model.geom_bodyid[geom]] != model.body_weldid[model.geom_bodyid[pad]] &&
        !caster.IsGround(geom) && (Collides(model, geom) || caster.IsSoftBox(geom)) &&
        (caster.CentreOf(geom) - behind).Length() < caster.RadiusOf(geom) + reach_m)
      near_.push_back(geom);
  }
  Hit nearest;
  for (size_t pixel = 0; pixel < pixels_; ++pixel) {
    const auto [x, y] = PlaceOf(pixel);
    const Ray ray{behind + axis(2) * x + axis(1) * y, normal};
    Hit hit;
    caster.TryGround(ray, reach_m, hit);
    caster.TryThings(near_, ray, hit);
    hit.distance += gel.dome_m * (x * x + y * y) / corner_square - kGelReachM;
    depths_[pixel] = hit.distance;
    if (hit.distance < nearest.distance) nearest = hit;
  }
  return nearest;
}

// The displaced volume is convex in the depth, so Newton's method comes down to it from above.
void GelPress::Indent(double nearest_m, double volume_m3) {
  const double wanted = volume_m3 / (pitch_[0] * pitch_[1]);
  double level = nearest_m + thickness_m_;
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    double sum = 0;
    int pressed = 0;
    for (const double gap : depths()) {
      sum += std::max(0.0, level - gap);
      pressed += gap < level ? 1 : 0;
    }
    if (sum <= wanted * (1 + 1e-6)) break;
    level -= (sum - wanted) / pressed;
  }
  for (double& depth : std::span(depths_).first(pixels_)) depth = std::max(0.0, level - depth);
}

// `shear_n_m` is the stiffness of one pixel's spring.
void GelPress::Shear(GelPoint force_n, double torque_nm, double friction, double shear_n_m) {
  // A spring's shear stiffness is a third of its normal one, so it slips at this shear.
  const auto most_at = [&](size_t pixel) { return 3 * friction * depths_[pixel]; };
  GelPoint centre{};
  double total = 0;
  for (size_t pixel = 0; pixel < pixels_; ++pixel) {
    for (const int i : {0, 1}) centre[i] += depths_[pixel] * PlaceOf(pixel)[i];
    total += depths_[pixel];
  }
  for (double& value : centre) value /= total;
  const auto arm_of = [&](size_t pixel) {
    return GelPoint{PlaceOf(pixel)[0] - centre[0], PlaceOf(pixel)[1] - centre[1]};
  };
  // The force is concave in the shift, so Newton's method comes up to it from below.
  const double wanted = std::hypot(force_n[0], force_n[1]) / shear_n_m;
  double shift = 0;
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    double sum = 0;
    int sticking = 0;
    for (size_t pixel = 0; pixel < pixels_; ++pixel) {
      sum += std::min(shift, most_at(pixel));
      sticking += most_at(pixel) > shift ? 1 : 0;
    }
    if (sticking == 0 || sum >= wanted * (1 - 1e-6)) break;
    shift += (wanted - sum) / sticking;
  }
  double polar = pitch_[0] * pitch_[1];
  for (size_t pixel = 0; pixel < pixels_; ++pixel) {
    const auto [x, y] = arm_of(pixel);
    if (depths_[pixel] > 0) polar += x * x + y * y;
  }
  const double twist =
      (torque_nm - (centre[0] * force_n[1] - centre[1] * force_n[0])) / (shear_n_m * polar);
  const double per_newton = wanted > 0 ? shift / (wanted * shear_n_m) : 0;
  for (size_t pixel = 0; pixel < pixels_; ++pixel) {
    const auto [x, y] = arm_of(pixel);
    const GelPoint stuck = {per_newton * force_n[0] - twist * y,
                            per_newton * force_n[1] + twist * x};
    const double share = std::min(
        1.0, most_at(pixel) / (std::sqrt(stuck[0] * stuck[0] + stuck[1] * stuck[1]) + 1e-12));
    shears_[pixel] = {share * stuck[0], share * stuck[1]};
  }
}

void GelPress::Press(const Gel& gel, const GelLook& look, const mjModel& model, const mjData& data,
                     const RayCaster& caster, std::span<const float> wrench) {
  const int down = (gel.axis + 1) % 3;
  const int across = (gel.axis + 2) % 3;
  const double* half = &model.geom_size[ptrdiff_t{3} * gel.geom];
  sides_ = {gel.image.width, gel.image.height};
  pixels_ = static_cast<size_t>(sides_[0]) * sides_[1];
  pitch_ = {2 * half[across] / sides_[0], 2 * half[down] / sides_[1]};
  thickness_m_ = gel.thickness_m * (1 + look.thickness);
  std::fill_n(shears_.begin(), pixels_, GelPoint{});
  const double normal_n = -gel.sign * double{wrench[gel.axis]};
  const Hit nearest = normal_n > 1e-6 ? MeasureGaps(gel, model, data, caster) : Hit{};
  if (nearest.distance > kGelReachM + gel.dome_m) {
    std::fill_n(depths_.begin(), pixels_, 0);
    return;
  }
  const double pa_per_m = gel.young_modulus_pa / thickness_m_;
  Indent(nearest.distance, normal_n / pa_per_m);
  // A turn from the image's right to its bottom is negative about the geom's axis. A gel keeps its
  // volume, so its shear modulus is a third of Young's.
  Shear({wrench[across], wrench[down]}, -wrench[3 + gel.axis],
        FrictionBetween(model, gel.geom, nearest.geom), pa_per_m / 3 * pitch_[0] * pitch_[1]);
}

void GelPress::Blur(double deviation_m) {
  for (const int axis : {0, 1}) {
    const double deviation = deviation_m / pitch_[axis];
    const int reach = std::min(sides_[axis] - 1, static_cast<int>(3 * deviation));
    if (reach == 0) continue;
    std::array<double, kLongestImageSide> weights{};
    double total = -1;
    for (int i = 0; i <= reach; ++i)
      total += 2 * (weights[i] = std::exp(-0.5 * i * i / (deviation * deviation)));
    const int stride = axis == 0 ? 1 : sides_[0];
    for (int pixel = 0; pixel < static_cast<int>(pixels_); ++pixel) {
      const int own = pixel / stride % sides_[axis];
      double sum = 0;
      for (int i = -reach; i <= reach; ++i)
        sum += weights[std::abs(i)] *
               depths_[pixel + stride * (std::clamp(own + i, 0, sides_[axis] - 1) - own)];
      scratch_[pixel] = sum / total;
    }
    std::swap(depths_, scratch_);
  }
}

// The gel drags along what lies within about its thickness.
GelPoint GelPress::ShearAround(GelPoint place) const {
  std::array<std::array<double, kLongestImageSide>, 2> weights;  // NOLINT(*-member-init)
  for (const int axis : {0, 1}) {
    const double deviation = std::max(thickness_m_ / 2, pitch_[axis] / 2);
    for (int i = 0; i < sides_[axis]; ++i) {
      const double off = (pitch_[axis] * (i - (sides_[axis] - 1) / 2.0) - place[axis]) / deviation;
      weights[axis][i] = std::abs(off) < 4 ? std::exp(-0.5 * off * off) : 0;
    }
  }
  GelPoint sum{};
  double total = 1e-12;
  for (int row = 0; row < sides_[1]; ++row) {
    for (int column = 0; weights[1][row] > 0 && column < sides_[0]; ++column) {
      const double weight = weights[1][row] * weights[0][column];
      for (const int i : {0, 1}) sum[i] += weight * shears_[row * sides_[0] + column][i];
      total += weight;
    }
  }
  return {sum[0] / total, sum[1] / total};
}

// A marker is a Gaussian spot with a disc's variance and darkness, widened by a pixel's own width.
void GelPress::DrawMarkers(const Gel& gel, const GelLook& look, std::span<float> image) const {
  const double radius = gel.marker_size * pitch_[0] * sides_[0] / 2;
  // A Gaussian spot that takes away as much light as the disc would, widened by a pixel.
  const double variance = radius * radius / 2 + pitch_[0] * pitch_[1] / 6;
  const double darkness = gel.marker_contrast * radius * radius / (2 * variance);
  Random errors(static_cast<uint64_t>(look.marker_seed));
  for (const GelPoint& rest : gel.markers) {
    GelPoint place{};
    for (const int i : {0, 1})
      place[i] = (rest[i] - 0.5) * pitch_[i] * sides_[i] + look.marker_error_m * errors.Normal();
    const GelPoint shear = ShearAround(place);
    std::array<std::array<int, 2>, 2> spans{};
    for (const int i : {0, 1}) {
      place[i] += shear[i];
      const double middle = place[i] / pitch_[i] + (sides_[i] - 1) / 2.0;
      const double reach = 3.5 * std::sqrt(variance) / pitch_[i];
      spans[i] = {std::max(0, static_cast<int>(std::ceil(middle - reach))),
                  std::min(sides_[i] - 1, static_cast<int>(std::floor(middle + reach)))};
    }
    for (int row = spans[1][0]; row <= spans[1][1]; ++row) {
      for (int column = spans[0][0]; column <= spans[0][1]; ++column) {
        const size_t pixel = static_cast<size_t>(row) * sides_[0] + column;
        const double x = PlaceOf(pixel)[0] - place[0];
        const double y = PlaceOf(pixel)[1] - place[1];
        const auto left =
            static_cast<float>(1 - darkness * std::exp(-(x * x + y * y) / (2 * variance)));
        for (float& value : image.subspan(3 * pixel, 3)) value *= left;
      }
    }
  }
}

// A red, a green and a blue light graze the gel from three sides.
void GelPress::Draw(const Gel& gel, const GelLook& look, const GelLights& lights,
                    std::span<float> image) {
  Blur(gel.blur_m * (1 + look.blur));
  std::array<GelPoint, 3> directions{};
  for (size_t i = 0; i < directions.size(); ++i) {
    const double angle =
        lights.turn_rad + std::numbers::pi * (0.5 + 2.0 / 3 * static_cast<double>(i));
    directions[i] = {std::cos(angle), std::sin(angle)};
  }
  for (int pixel = 0; pixel < static_cast<int>(pixels_); ++pixel) {
    const auto [row, column] = std::div(pixel, sides_[0]);
    const auto slope_along = [&](int axis, int own, int stride) {
      const int before = own > 0 ? 1 : 0;
      const int after = own + 1 < sides_[axis] ? 1 : 0;
      return (depths_[pixel + after * stride] - depths_[pixel - before * stride]) /
             ((before + after) * pitch_[axis]);
    };
    const double x = slope_along(0, column, 1);
    const double y = slope_along(1, row, sides_[0]);
    const double light = kSlopeLight / std::sqrt(1 + x * x + y * y);
    const Vector background =
        BackgroundAt(gel.background, {(column + 0.5) / sides_[0], (row + 0.5) / sides_[1]}) *
        (1 - kPressedShade * depths_[pixel] / thickness_m_);
    for (size_t i = 0; i < directions.size(); ++i) {
      const double lit =
          light * (1 + lights.direct.v[i]) * (x * directions[i][0] + y * directions[i][1]);
      image[size_t{3} * pixel + i] = static_cast<float>(
          std::clamp(background.v[i] * (1 + lights.ambient.v[i]) + lit, 0.0, 1.0));
    }
  }
  DrawMarkers(gel, look, image);
}

}  // namespace landfall::sim
