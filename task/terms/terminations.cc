#include <algorithm>
#include <cmath>
#include <numbers>

#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/expressions.h"

namespace landfall::task {

Catalog<Termination> TerminationTerms() {
  using enum Parameter::Kind;
  const Catalog<Termination> terms = {
      {"contact",
       "Ends the episode when one of the geoms touches something other than the robot, at any "
       "physics step.",
       {{"geoms", kNames, "", "The geoms that must not touch anything."}},
       [](TermContext& context) -> Termination {
         return [geoms = context.Select("geoms", mjOBJ_GEOM)](const View& view) {
           return std::ranges::any_of(geoms,
                                      [&view](int geom) { return view.robot.touching[geom]; });
         };
       }},

      {"tilt",
       "Ends the episode when the base tilts too far from upright.",
       {{"max_deg", kNumber, "", "The largest tilt that is allowed, in degrees.", {0, 180}}},
       [](TermContext& context) -> Termination {
         const double least_cosine = std::cos(context.Number("max_deg") * std::numbers::pi / 180);
         return [least_cosine](const View& view) { return -view.robot.gravity[2] < least_cosine; };
       }},
      ExpressionTermination(),
  };
  return WithCommonParameter(
      {"harmless", kFlag, "false",
       "Whether this ending is harmless, unlike a fall or a collision. The gate counts a harmless "
       "ending against `success`, but not as `harm`."},
      WithCommonParameter({"may_succeed", kFlag, "false",
                           "Whether an episode that ends this way succeeds if it is within the "
                           "limits under `success`. Otherwise it fails."},
                          terms));
}

}  // namespace landfall::task
