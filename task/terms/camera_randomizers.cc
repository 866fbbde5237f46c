#include <cmath>

#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using sim::Looks;

void RequireCamera(Binder& binder) {
  binder.Require(binder.world().has_cameras(), "needs a camera under `signals`");
}

Randomizer Lighting(Binder& binder) {
  RequireCamera(binder);
  return {.apply =
              [](Draw& draw, sim::Plant& plant) {
                const double variety = draw.Next();
                const auto stray = [&](double most) {
                  return variety * draw.random().Uniform(-most, most);
                };
                Looks::Lighting& lighting = plant.slots.LooksOf(plant.state).lighting[0];
                lighting.shift = {{stray(1), stray(1), 0}};
                for (sim::Vector* light : {&lighting.direct, &lighting.ambient}) {
                  const double stops = stray(0.8);
                  for (double& channel : light->v) channel = std::exp2(stops + stray(0.3)) - 1;
                }
              },
          .can_be_fitted = false};
}

Randomizer Texture(Binder& binder) {
  RequireCamera(binder);
  return {.apply =
              [geoms = binder.Select("geoms", mjOBJ_GEOM)](Draw& draw, sim::Plant& plant) {
                for (const int geom : geoms)
                  plant.slots.LooksOf(plant.state).textures[geom] = std::ceil(draw.Next());
              },
          .can_be_fitted = false};
}

// `change` takes a lens, its draw and a random stream.
template <typename Change>
auto ForEachLens(Change change) {
  return [change](Binder& binder) -> Randomizer {
    RequireCamera(binder);
    std::vector<std::string> names;
    std::vector<size_t> links;
    for (size_t i = 0; i < binder.world().links.size(); ++i) {
      if (!binder.world().links[i].is_camera) continue;
      names.push_back(binder.world().links[i].name);
      links.push_back(i);
    }
    return {.apply =
                [change, links, chosen = binder.Select("cameras", {"camera", names})](
                    Draw& draw, sim::Plant& plant) {
                  for (const int camera : chosen)
                    change(plant.slots.LooksOf(plant.state).lenses[links[camera]], draw.Next(),
                           draw.random());
                },
            .can_be_fitted = false};
  };
}

auto InAnyDirection(sim::Vector Looks::Lens::* part) {
  return ForEachLens([part](Looks::Lens& lens, double size, Random& random) {
    lens.*part = lens.*part + sim::Vector{RandomDirection(random)} * size;
  });
}

auto AddTo(double Looks::Lens::* part) {
  return ForEachLens(
      [part](Looks::Lens& lens, double value, Random& /*random*/) { lens.*part += value; });
}

}  // namespace

Catalog<Randomizer> CameraRandomizers() {
  const std::vector<Parameter> cameras = Among("cameras", "'*'", "Of `signals`.");
  return {
      {"lighting",
       "How far the light strays, at most. At 1 that is about 45 degrees, 0.8 stops, and 0.3 more "
       "in each colour.",
       DrawnFrom({0, 4}), Lighting},
      {"texture",
       "Rounded up, the number of a generated pattern in muted colours; 0 is none. So `[0, 6]` "
       "gives six.",
       DrawnFrom({0, 1e6}, Among("geoms", "ground", "Those that get one.")), Texture},
      {"camera_shift_m", "Moves cameras on their mounts, in a random direction.",
       DrawnFrom({0, 10}, cameras), InAnyDirection(&Looks::Lens::shift)},
      {"camera_turn_rad", "Turns them about a random axis.", DrawnFrom({0, 1}, cameras),
       InAnyDirection(&Looks::Lens::turn)},
      {"exposure_stops", "Each stop doubles a colour image's values.", DrawnFrom({-8, 8}, cameras),
       AddTo(&Looks::Lens::exposure_stops)},
      {"lens_distortion",
       "A pixel at the radius r shows what a pinhole has at r (1 + this r^2); above 0 is a barrel.",
       DrawnFrom({-0.3, 1}, cameras), AddTo(&Looks::Lens::distortion)},
  };
}

}  // namespace landfall::task
