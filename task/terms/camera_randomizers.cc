#include <cmath>

#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using sim::Looks;

void RequireCamera(TermContext& context) {
  context.Require(context.world().has_cameras(), "needs a camera under `signals`");
}

Randomizer Lighting(TermContext& context) {
  if (!context.world().has_gels()) RequireCamera(context);
  return {.apply =
              [](Draw& draw, sim::MutablePhysics& physics) {
                const double variety = draw.Next();
                const auto stray = [&](double most) {
                  return variety * draw.random().Uniform(-most, most);
                };
                Looks::Lighting& lighting = physics.slots.LooksOf(physics.state).lighting[0];
                lighting.shift = {{stray(1), stray(1), 0}};
                for (sim::Vector* light : {&lighting.direct, &lighting.ambient}) {
                  const double stops = stray(0.8);
                  for (double& channel : light->v) channel = std::exp2(stops + stray(0.3)) - 1;
                }
              },
          .can_be_fitted = false};
}

Randomizer Texture(TermContext& context) {
  RequireCamera(context);
  return {
      .apply =
          [geoms = context.Select("geoms", mjOBJ_GEOM)](Draw& draw, sim::MutablePhysics& physics) {
            for (const int geom : geoms)
              physics.slots.LooksOf(physics.state).textures[geom] = std::ceil(draw.Next());
          },
      .can_be_fitted = false};
}

// Calls `change(lens, draw, random)` for each camera that the parameter `cameras` selects.
template <typename Change>
auto ForEachLens(Change change) {
  return [change](TermContext& context) -> Randomizer {
    RequireCamera(context);
    std::vector<std::string> names;
    std::vector<size_t> channels;
    for (size_t i = 0; i < context.world().channels.size(); ++i) {
      if (!context.world().channels[i].is_camera) continue;
      names.push_back(context.world().channels[i].name);
      channels.push_back(i);
    }
    return {.apply =
                [change, channels, chosen = context.Select("cameras", {"camera", names})](
                    Draw& draw, sim::MutablePhysics& physics) {
                  for (const int camera : chosen)
                    change(physics.slots.LooksOf(physics.state).lenses[channels[camera]],
                           draw.Next(), draw.random());
                },
            .can_be_fitted = false};
  };
}

auto InAnyDirection(sim::Vector Looks::Lens::* part) {
  return ForEachLens([part](Looks::Lens& lens, double size, Random& random) {
    lens.*part = lens.*part + sim::Vector{RandomDirection(random)} * size;
  });
}

auto AddToLens(double Looks::Lens::* part) {
  return ForEachLens(
      [part](Looks::Lens& lens, double value, Random& /*random*/) { lens.*part += value; });
}

}  // namespace

Catalog<Randomizer> CameraRandomizers() {
  const std::vector<Parameter> cameras = SelectionParameters(
      "cameras", "'*'", "The cameras to change, by their names under `signals`.");
  return {
      {"lighting",
       "How much the lighting may vary in colour images. At 1, the light's direction varies by up "
       "to about 45 degrees, its brightness by up to 0.8 stops, and each colour by up to 0.3 stops "
       "more. A gel's lights turn by up to 14 degrees.",
       DrawnFrom({0, 4}), Lighting, Category::kAppearance},
      {"texture",
       "Covers geoms with a generated pattern in muted colours. The draw, rounded up, is the "
       "pattern's number, and 0 means no pattern. So the range `[0, 6]` gives six patterns.",
       DrawnFrom({0, 1e6}, SelectionParameters("geoms", "ground", "The geoms that get a pattern.")),
       Texture, Category::kAppearance},
      {"camera_shift_m",
       "Moves each camera on its mount by this distance, in m, in a random direction.",
       DrawnFrom({0, 10}, cameras), InAnyDirection(&Looks::Lens::shift), Category::kAppearance},
      {"camera_turn_rad",
       "Rotates each camera on its mount by this angle, in rad, about a random axis.",
       DrawnFrom({0, 1}, cameras), InAnyDirection(&Looks::Lens::turn), Category::kAppearance},
      {"exposure_stops",
       "Changes a colour camera's exposure, in stops. Each stop doubles the image's values.",
       DrawnFrom({-8, 8}, cameras), AddToLens(&Looks::Lens::exposure_stops), Category::kAppearance},
      {"lens_distortion",
       "The coefficient k of radial lens distortion. A pixel at the radius r shows what a pinhole "
       "camera shows at r (1 + k r^2), with r in focal lengths. A value above 0 gives barrel "
       "distortion.",
       DrawnFrom({-0.3, 1}, cameras), AddToLens(&Looks::Lens::distortion), Category::kAppearance},
  };
}

}  // namespace landfall::task
