#include "task/terms/expressions.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "task/expression/compile.h"
#include "task/term_context.h"
#include "task/terms/declared_mirror.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

Parameter Value(const char* doc) { return {"value", kText, "", doc}; }

Signal SignalOf(TermContext& context, policy::InputSpec spec) {
  const expression::Expression value = expression::Compile(context, "value");
  spec.size = static_cast<int>(value.size);
  if (spec.frame == "joints" && spec.size == context.robot().joint_count())
    spec.order = policy::InputSpec::Order::kJoints;
  return {std::move(spec), [value](const View& view, std::span<float> out) {
            std::ranges::transform(value(view), out.begin(),
                                   [](double number) { return static_cast<float>(number); });
          }};
}

Measure OverEpisode(TermContext& context) {
  const std::string over = context.Text("over");
  if (const double from_s = context.Number("from_s"); from_s > context.table().episode_s + 1e-9)
    context.Reject("from_s", absl::StrCat("is ", from_s, ", after the episode's end at ",
                                          context.table().episode_s, " s"));
  return {{""},
          [value = expression::CompileNumber(context, "value"), is_mean = over == "mean",
           is_peak = over == "peak",
           from_s = context.Number("from_s") - 1e-9](const View& view, std::span<Tally> tallies) {
            if (view.time_s < from_s) return;
            Tally& tally = tallies[0];
            const double now = value(view);
            if (is_mean) return tally.Add(now);
            // Once a peak is NaN it stays NaN, which fails any limit.
            if (!is_peak || tally.count == 0 || now > tally.sum || std::isnan(now))
              tally = {now, 1};
          }};
}

}  // namespace

Definition<Signal> ExpressionSignal() {
  return {"expression",
          "`NAME: EXPRESSION` is short for `NAME: {value: EXPRESSION}`.",
          {Value("It may name the signals above it."),
           {"measurable", kFlag, "false",
            "Whether the robot will supply it. It can then have delays and faults, and the actor "
            "may read it."},
           {"unit", kText, "SI", "For whoever wires it up."},
           {"frame", kText, "world",
            "The frame and the order of its values, in words. `joints` declares one value for each "
            "joint, which the runtime then takes in the robot's own order."}},
          [](TermContext& context) {
            return SignalOf(context, {.name = context.term_name(),
                                      .unit = context.Text("unit"),
                                      .frame = context.Text("frame"),
                                      .privileged = !context.Flag("measurable")});
          }};
}

Definition<Observation> ExpressionObservation() {
  return {"expression",
          "Privileged. For one that a robot can measure, use `signals`.",
          {Value("An expression."), MirrorParameter()},
          [](TermContext& context) -> Observation {
            const Signal signal = SignalOf(
                context, {.name = "observations." + context.term_name(), .privileged = true});
            return {.signal = signal, .mirror = DeclaredMirror(context, signal.spec.size)};
          }};
}

Definition<Reward> ExpressionReward() {
  return {"expression",
          "A term of your own.",
          {Value("An expression that gives one number.")},
          [](TermContext& context) { return expression::CompileNumber(context, "value"); }};
}

Definition<Termination> ExpressionTermination() {
  return {"expression",
          "A condition of your own.",
          {Value("The episode ends when this is not 0.")},
          [](TermContext& context) -> Termination {
            return [value = expression::CompileNumber(context, "value")](const View& view) {
              return value(view) != 0;
            };
          }};
}

Definition<Measure> ExpressionMeasure() {
  return {"expression",
          "A measure of your own.",
          {Value("An expression that gives one number at each step."),
           {"over",
            kChoice,
            "mean",
            "How the steps' values become the episode's.",
            {},
            {"mean", "peak", "last"}},
           {"from_s", kNumber, "0", "Steps before this time do not count.", {0, 3600}}},
          OverEpisode};
}

}  // namespace landfall::task
