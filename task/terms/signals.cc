#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "task/term_context.h"
#include "task/terms/cameras.h"
#include "task/terms/declared_mirror.h"
#include "task/terms/expressions.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

Signal TouchSignal(policy::InputSpec spec, size_t first) {
  return {std::move(spec), [first](const View& view, std::span<float> out) {
            mju_n2f(out.data(), &view.robot.touch[first], static_cast<int>(out.size()));
          }};
}

Signal Wrench(TermContext& context) {
  return TouchSignal(
      {context.term_name(), 6, "N and N m", "force and then torque, in " + context.Text("mount")},
      context.world().requests.touch().AddWrench(context.Frame("mount"), context.model()));
}

Signal Taxels(TermContext& context) {
  const std::vector<int> geoms = context.Select("geom", mjOBJ_GEOM);
  if (geoms.size() > 1)
    context.Reject("geom",
                   absl::StrCat("matches ", geoms.size(),
                                " geoms, but must match one; give each geom its own signal"));
  const std::string face = context.Text("face");
  const sim::Touch::Pad pad{.geom = geoms.empty() ? 0 : geoms.front(),
                            .axis = face.back() - 'x',
                            .sign = face.front() == '-' ? -1 : 1,
                            .rows = context.Count("rows"),
                            .columns = context.Count("columns")};
  return TouchSignal({context.term_name(), pad.rows * pad.columns, "N", "row by row"},
                     context.world().requests.touch().AddPad(pad));
}

Signal LidarSignal(TermContext& context) {
  const Range range = context.Interval("range_m");
  context.Require(range.low < range.high,
                  "needs `range_m` to be [nearest, farthest], with two different distances");
  sim::Lidar lidar{
      context.Frame("mount"), {context.Vector("position_m")}, {}, range.low, range.high};
  const int rays = context.Count("rays");
  const double step_deg = context.Number("view_deg") / rays;
  const double first_deg = step_deg * (1 - rays) / 2;
  for (int ray = 0; ray < rays; ++ray) {
    const double angle = (first_deg + ray * step_deg) * std::numbers::pi / 180;
    lidar.directions.push_back({{std::cos(angle), std::sin(angle), 0}});
  }
  context.world().lidars.push_back(lidar);
  return RenderedSignal(
      context,
      {context.term_name(), rays, "m",
       absl::StrCat("rays from ", first_deg, " degrees, ", step_deg, " apart, to the left; ",
                    range.high, " if nothing is that near, and 0 for an invalid reading")},
      [lidar](const View& view, std::span<const float> positions, std::span<float> distances_m) {
        view.renderer->Scan(lidar, positions, distances_m);
      });
}

}  // namespace

Catalog<Signal> SignalTerms() {
  Catalog<Signal> all = {
      ExpressionSignal(),
      {"wrench",
       "A force-torque sensor. It reads the force in N and then the torque in N m that contacts "
       "put on a body and its descendants, in the frame of `mount`, averaged over a control step. "
       "Weight and inertia are left out, as by a sensor that compensates for them.",
       {{"mount", kText, "",
         "The site, body or geom that gives the sensor its frame. The sensor measures the contacts "
         "of the body that this belongs to."}},
       Wrench},
      {"taxels",
       "A tactile array. It reads the normal force on each cell of a grid over one face of a geom, "
       "in N, row by row and averaged over a control step.",
       {{"geom", kNames, "", "The geom that carries the grid."},
        {"face",
         kChoice,
         "",
         "The face that the grid covers, as its outward direction in the geom's frame.",
         {},
         {"x", "-x", "y", "-y", "z", "-z"}},
        {"rows",
         kNumber,
         "4",
         "The number of rows. They are spaced along the geom's y axis on an x face, along z on a y "
         "face, and along x on a z face.",
         {1, 32}},
        {"columns",
         kNumber,
         "4",
         "The number of columns. They are spaced along the geom's z axis on an x face, along x on "
         "a y face, and along y on a z face.",
         {1, 32}}},
       Taxels},
      {"lidar",
       "A planar lidar. It reads the distance along each of a fan of rays in the x-y plane of "
       "`mount`, in m, from right to left. A ray that meets nothing reads the end of `range_m`, "
       "and one that meets something nearer than its start reads 0.",
       {{"mount", kText, "",
         "The site, body or geom that carries the lidar. The fan is centred on its x axis."},
        {"position_m",
         kVector,
         "[0, 0, 0]",
         "The lidar's position in the frame of `mount`, in m.",
         {-1000, 1000}},
        {"rays", kNumber, "64", "The number of rays.", {1, 4096}},
        {"view_deg",
         kNumber,
         "360",
         "The field of view, in degrees. Each ray passes through the middle of an equal share of "
         "it.",
         {0.01, 360}},
        {"range_m",
         kRange,
         "[0.05, 8]",
         "The nearest and the farthest distance that it measures, in m.",
         {0, 1000}}},
       LidarSignal}};
  for (Definition<Signal>& definition : all) {
    definition.parameters.push_back(MirrorParameter());
    definition.bind = [bind = std::move(definition.bind)](TermContext& context) {
      Signal signal = bind(context);
      signal.mirror = DeclaredMirror(context, signal.spec.size);
      return signal;
    };
  }
  std::ranges::move(CameraSignals(), std::back_inserter(all));
  return all;
}

}  // namespace landfall::task
