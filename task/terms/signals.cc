#include <algorithm>
#include <iterator>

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
  if (geoms.size() > 1) context.Reject("geom", "names several; give each a signal of its own");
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
       "The force and the torque of the contacts on a body and all below it, as the mean over a "
       "step. "
       "Weight and inertia are left out, as by a sensor that compensates for them.",
       {{"mount", kText, "", "The site, body or geom whose frame and body it has."}},
       Wrench},
      {"taxels",
       "The force that presses on each cell of a grid over one face of a geom, as the mean over a "
       "step.",
       {{"geom", kNames, "", "Its name."},
        {"face",
         kChoice,
         "",
         "The outward direction, in the geom's frame.",
         {},
         {"x", "-x", "y", "-y", "z", "-z"}},
        {"rows", kNumber, "4", "Along the axis after that, of x, y, z and x again.", {1, 32}},
        {"columns", kNumber, "4", "Along the third.", {1, 32}}},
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
