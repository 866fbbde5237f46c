// Optical touch, as DIGIT and GelSight give it: a camera's image of a gel from behind.
//
// The engines' contacts are rigid, so the gel follows from their force and the shapes. It is a bed
// of springs (a Winkler foundation), into which a shape sinks until they carry the normal force.
// Each spring also shears, until it slips at its own share of the friction (a brush model).
#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/graph/image.h"
#include "sim/render/ray_caster.h"

namespace landfall::sim {

// A place or a shift on a gel's image: to the right, and downwards.
using GelPoint = std::array<double, 2>;

inline constexpr size_t kMostMarkers = 1024;

struct Gel {
  policy::ImageShape image;
  // The gel covers one face of this box. The face's outward normal has this axis (0 to 2 for x to
  // z) and sign. Rows follow the next axis in turn, and columns the one after.
  int geom = 0;
  int axis = 0;
  int sign = 1;
  double thickness_m = 0;
  double young_modulus_pa = 0;
  // How far the gel's corners lie behind its middle.
  double dome_m = 0;
  double blur_m = 0;
  // Red, green and blue at the middles of a square grid's cells, row by row.
  std::vector<double> background;
  // The markers' places at rest, as shares of the image's sides, and their diameter as a share of
  // its width. A marker takes away `marker_contrast` of the light.
  std::vector<GelPoint> markers;
  double marker_size = 0;
  double marker_contrast = 0;
  // The index of the gel's signal in World::channels.
  int channel = 0;
};

// Interpolates a Gel::background, at shares of the image's sides.
Vector BackgroundAt(std::span<const double> grid, GelPoint shares);

// An episode's gel. All zeros give the nominal one.
struct GelLook {
  // Relative changes.
  double thickness;
  double blur;
  // The standard deviation of each marker's place, and the seed of those errors.
  double marker_error_m;
  double marker_seed;
};

struct GelLights {
  // The relative changes of the three lights, and of the background's red, green and blue.
  Vector direct;
  Vector ambient;
  double turn_rad;
};

// Computes a gel's deformation, and then its image. It allocates nothing after construction.
class GelPress {
 public:
  explicit GelPress(const mjModel& model);

  // `wrench` is the force and the torque on the gel's geom, in its frame.
  void Press(const Gel& gel, const GelLook& look, const mjModel& model, const mjData& data,
             const RayCaster& caster, std::span<const float> wrench);
  void Draw(const Gel& gel, const GelLook& look, const GelLights& lights, std::span<float> image);

  // For each pixel after Press, in m: how deep the gel is indented, and how far its surface shears.
  [[nodiscard]] std::span<const double> depths() const { return std::span(depths_).first(pixels_); }
  [[nodiscard]] std::span<const GelPoint> shears() const {
    return std::span(shears_).first(pixels_);
  }

 private:
  // A pixel's middle, in m from the face's middle.
  [[nodiscard]] GelPoint PlaceOf(size_t pixel) const;
  // Writes each pixel's distance to the nearest shape into `depths_`. Returns the nearest of all.
  Hit MeasureGaps(const Gel& gel, const mjModel& model, const mjData& data,
                  const RayCaster& caster);
  void Indent(double nearest_m, double volume_m3);
  void Shear(GelPoint force_n, double torque_nm, double friction, double shear_n_m);
  void Blur(double deviation_m);
  [[nodiscard]] GelPoint ShearAround(GelPoint place) const;
  void DrawMarkers(const Gel& gel, const GelLook& look, std::span<float> image) const;

  // The gel that was pressed last: its columns and rows, and a pixel's sides in m.
  std::array<int, 2> sides_{};
  size_t pixels_ = 0;
  GelPoint pitch_{};
  double thickness_m_ = 0;
  std::vector<int> near_;
  std::vector<double> depths_;
  std::vector<double> scratch_;
  std::vector<GelPoint> shears_;
};

}  // namespace landfall::sim
