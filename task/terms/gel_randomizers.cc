#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

// Calls `change(look, draw, random)` for each gel that the parameter `gels` selects.
template <typename Function>
auto ForEachGel(Function change) {
  return [change](TermContext& context) -> Randomizer {
    context.Require(context.world().has_gels(), "needs an `optical_touch` under `signals`");
    std::vector<std::string> names;
    for (const sim::ChannelSpec& channel : context.world().channels)
      names.push_back(channel.is_gel ? channel.name : "");
    std::vector<int> chosen = context.Select("gels", {"gel", names});
    std::erase_if(chosen, [&names](int channel) { return names[channel].empty(); });
    return {.apply =
                [change, chosen](Draw& draw, sim::MutablePhysics& physics) {
                  for (const int channel : chosen)
                    change(physics.slots.gels(physics.state)[channel], draw.Next(), draw.random());
                },
            .can_be_fitted = false};
  };
}

auto ScaleOfGel(double sim::GelLook::* change) {
  return ForEachGel([change](sim::GelLook& look, double scale, Random& /*random*/) {
    look.*change = (1 + look.*change) * scale - 1;
  });
}

}  // namespace

Catalog<Randomizer> GelRandomizers() {
  const std::vector<Parameter> gels =
      SelectionParameters("gels", "'*'", "The gels to change, by their names under `signals`.");
  return {
      {"gel_thickness_scale",
       "Scales each gel's thickness. A thicker gel gives way further under the same force.",
       DrawnFrom({0.1, 10}, gels),
       ScaleOfGel(&sim::GelLook::thickness),
       {Category::kAppearance, Change::kScale}},
      {"gel_blur_scale",
       "Scales each gel's `blur_mm`.",
       DrawnFrom({0, 10}, gels),
       ScaleOfGel(&sim::GelLook::blur),
       {Category::kAppearance, Change::kScale}},
      {"gel_marker_error_mm",
       "Moves each of a gel's markers from its place for the episode, with this standard deviation "
       "in mm.",
       DrawnFrom({0, 10}, gels),
       ForEachGel([](sim::GelLook& look, double error_mm, Random& random) {
         look.marker_error_m = error_mm / 1000;
         look.marker_seed = static_cast<double>(random.Below(uint64_t{1} << 32));
       }),
       Category::kAppearance},
  };
}

}  // namespace landfall::task
