#include <algorithm>
#include <iterator>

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
       Taxels}};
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
