#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/term_context.h"
#include "task/terms/observations.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using policy::FeatureSpec;

// Resolves the pose that `parameter` names. For `origin`, `tool` and `tool_target`, it sets `index`
// and returns an empty signal. Otherwise it returns the signal to read. `size` is 3 for a position
// and 4 for an orientation.
Signal Place(TermContext& context, const char* parameter, int size, int& index) {
  const std::string name = context.Text(parameter);
  if (name == "origin" || name == "tool" || name == "tool_target") {
    index = name == "origin" ? FeatureSpec::kOrigin
                             : (name == "tool" ? FeatureSpec::kTool : FeatureSpec::kToolTarget);
    if (name != "origin" && !context.robot().tool) context.Reject(parameter, "needs `robot.tool`");
    if (name == "tool_target" && context.robot().steps.space == policy::StepSpec::Space::kNone)
      context.Reject(parameter, "needs `control.actions` that are steps");
    return {};
  }
  Signal signal;
  if (name == "command") signal = CommandSignal(context);
  if (name == "base_quat") signal = BaseQuaternionSignal();
  std::vector<std::string> known = {"origin", "tool", "tool_target", "command", "base_quat"};
  for (const SignalTable::NamedSignal& named : context.table().signals) {
    if (named.name == name) signal = named.signal;
    known.push_back(named.name);
  }
  if (!signal.read) {
    context.Reject(parameter,
                   absl::StrCat("there is no place ", Quoted(name), "; ", Suggest(name, known)));
  } else if (signal.spec.size != size && signal.spec.size != 7) {
    context.Reject(parameter, absl::StrCat(Quoted(name), " has ", signal.spec.size,
                                           " values, and this needs ", size, ", or a pose of 7"));
  }
  return signal;
}

auto Between(FeatureSpec::Kind kind, int size, const char* knee) {
  return [=](TermContext& context) {
    Observation out{{.kind = kind, .knee = static_cast<float>(context.Number(knee))}};
    out.signal = Place(context, "to", size, out.feature.input);
    out.other = Place(context, "from", size, out.feature.other);
    return out;
  };
}

}  // namespace

Catalog<Observation> PlaceObservations() {
  const Parameter to{"to", kText, "",
                     "A place: `tool`, `tool_target` (where the steps have led), `command`, "
                     "`base_quat`, `origin` or one of `signals`."};
  const Parameter from{"from", kText, "origin", "Another."};
  const auto knee = [](const char* name) {
    return Parameter{
        name,
        kNumber,
        "0",
        "If above 0, v becomes v / (knee + its length), which shows small errors better.",
        {0, 1000}};
  };
  return {
      {"offset",
       "The way from one position to another, in the world frame.",
       {to, from, knee("knee_m")},
       Between(FeatureSpec::Kind::kOffset, 3, "knee_m")},
      {"turn",
       "The turn from one orientation to another: its axis in the world frame, times its angle.",
       {{"to", kText, "", "A place, as for `offset`."}, from, knee("knee_rad")},
       Between(FeatureSpec::Kind::kTurn, 4, "knee_rad")},
      {"axes",
       "An orientation as its x and y axes, which unlike a quaternion never jump.",
       {{"of", kText, "", "A place, as for `offset`."}},
       [](TermContext& context) {
         Observation out{{.kind = FeatureSpec::Kind::kAxes}};
         out.signal = Place(context, "of", 4, out.feature.input);
         return out;
       }},
      {"target_lead",
       "With actions that are steps: how far each target is ahead of its joint.",
       {},
       [](TermContext& context) -> Observation {
         context.Require(context.robot().steps.space != policy::StepSpec::Space::kNone,
                         "needs `control.actions` that are steps");
         Observation out{{.kind = FeatureSpec::Kind::kLead}};
         if (!context.robot().roles.held.empty()) {
           out.feature.picks.resize(context.robot().driven_joint_count());
           std::iota(out.feature.picks.begin(), out.feature.picks.end(), 0);
         }
         return out;
       }},
  };
}

}  // namespace landfall::task
