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
      context.Reject(parameter, "needs `control.actions` to be `joint_steps` or `tool_steps`");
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
    context.Reject(parameter, absl::StrCat("there is no position or orientation named ",
                                           Quoted(name), "; ", Suggest(name, known)));
  } else if (signal.spec.size != size && signal.spec.size != 7) {
    context.Reject(
        parameter,
        absl::StrCat(Quoted(name), " has ", signal.spec.size, " values, but this term needs ",
                     size == 3 ? "a position of 3" : "a quaternion of 4", " or a pose of 7"));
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
  const auto pose = [](const char* name, const char* fallback, const char* role) {
    return Parameter{name, kText, fallback,
                     absl::StrCat(role,
                                  ": `tool`, `tool_target` (the tool's target under step actions), "
                                  "`command`, `base_quat`, `origin` or a name under `signals`.")};
  };
  const auto knee = [](const char* name) {
    return Parameter{
        name,
        kNumber,
        "0",
        "If above 0, the vector v becomes v / (knee + its length), where knee is this value, in "
        "the unit of v. That makes small errors easier for the network to see.",
        {0, 1000}};
  };
  return {
      {"offset",
       "The vector from one position to another, in the world frame, in m.",
       {pose("to", "", "The position at which the vector ends"),
        pose("from", "origin", "The position at which the vector starts"), knee("knee_m")},
       Between(FeatureSpec::Kind::kOffset, 3, "knee_m")},
      {"turn",
       "The rotation from one orientation to another, as a rotation vector: its axis in the world "
       "frame, times its angle in rad.",
       {pose("to", "", "The orientation at which the rotation ends"),
        pose("from", "origin", "The orientation at which the rotation starts"), knee("knee_rad")},
       Between(FeatureSpec::Kind::kTurn, 4, "knee_rad")},
      {"axes",
       "An orientation, as the unit vectors of its x and y axes. Unlike a quaternion, these never "
       "jump.",
       {pose("of", "", "The orientation to read")},
       [](TermContext& context) {
         Observation out{{.kind = FeatureSpec::Kind::kAxes}};
         out.signal = Place(context, "of", 4, out.feature.input);
         return out;
       }},
      {"target_lead",
       "Each joint's position target minus its measured position, in rad or m. It needs "
       "`control.actions` to be `joint_steps` or `tool_steps`.",
       {},
       [](TermContext& context) -> Observation {
         context.Require(context.robot().steps.space != policy::StepSpec::Space::kNone,
                         "needs `control.actions` to be `joint_steps` or `tool_steps`");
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
