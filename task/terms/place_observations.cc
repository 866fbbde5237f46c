#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/binder.h"
#include "task/terms/observations.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using policy::FeatureSpec;

// Sets `index` or else returns the signal. `size` is that of a position or of an orientation.
Signal Place(Binder& binder, const char* parameter, int size, int& index) {
  const std::string name = binder.Text(parameter);
  if (name == "origin" || name == "tool" || name == "tool_target") {
    index = name == "origin" ? FeatureSpec::kOrigin
                             : (name == "tool" ? FeatureSpec::kTool : FeatureSpec::kToolTarget);
    if (name != "origin" && !binder.robot().tool) binder.Reject(parameter, "needs `robot.tool`");
    if (name == "tool_target" && binder.robot().steps.space == policy::StepSpec::Space::kNone)
      binder.Reject(parameter, "needs `control.actions` that are steps");
    return {};
  }
  Signal signal;
  if (name == "command") signal = CommandSignal(binder);
  if (name == "base_quat") signal = BaseQuaternionSignal();
  std::vector<std::string> known = {"origin", "tool", "tool_target", "command", "base_quat"};
  for (const Offers::NamedSignal& named : binder.offers().signals) {
    if (named.name == name) signal = named.signal;
    known.push_back(named.name);
  }
  if (!signal.read) {
    binder.Reject(parameter,
                  absl::StrCat("there is no place ", Quoted(name), "; ", Suggest(name, known)));
  } else if (signal.spec.size != size && signal.spec.size != 7) {
    binder.Reject(parameter, absl::StrCat(Quoted(name), " has ", signal.spec.size,
                                          " values, and this needs ", size, ", or a pose of 7"));
  }
  return signal;
}

auto Between(FeatureSpec::Kind kind, int size, const char* knee) {
  return [=](Binder& binder) {
    Observation out{{.kind = kind, .knee = static_cast<float>(binder.Number(knee))}};
    out.signal = Place(binder, "to", size, out.feature.input);
    out.other = Place(binder, "from", size, out.feature.other);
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
       [](Binder& binder) {
         Observation out{{.kind = FeatureSpec::Kind::kAxes}};
         out.signal = Place(binder, "of", 4, out.feature.input);
         return out;
       }},
      {"target_lead",
       "With actions that are steps: how far each target is ahead of its joint.",
       {},
       [](Binder& binder) -> Observation {
         binder.Require(binder.robot().steps.space != policy::StepSpec::Space::kNone,
                        "needs `control.actions` that are steps");
         Observation out{{.kind = FeatureSpec::Kind::kLead}};
         if (!binder.robot().roles.held.empty()) {
           out.feature.picks.resize(binder.robot().driven_joint_count());
           std::iota(out.feature.picks.begin(), out.feature.picks.end(), 0);
         }
         return out;
       }},
  };
}

}  // namespace landfall::task
