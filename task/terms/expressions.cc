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
          "A signal that is computed from an expression. This is the default type, and `NAME: "
          "EXPRESSION` is short for `NAME: {value: EXPRESSION}`.",
          {Value("The signal's expression, which may use the signals listed before it."),
           {"measurable", kFlag, "false",
            "Whether the real robot will supply the signal. A measurable signal can have delays "
            "and noise, and the actor may read it. Any other signal is privileged."},
           {"unit", kText, "SI",
            "The signal's unit, in words, for whoever supplies the signal on the robot."},
           {"frame", kText, "world",
            "The frame and the order of the signal's values, in words. `joints` declares one value "
            "for each joint, which the runtime then takes in the robot's own order."}},
          [](TermContext& context) {
            return SignalOf(context, {.name = context.term_name(),
                                      .unit = context.Text("unit"),
                                      .frame = context.Text("frame"),
                                      .privileged = !context.Flag("measurable")});
          }};
}

Definition<Observation> ExpressionObservation() {
  return {"expression",
          "Privileged. The values of an expression. For values that a robot can measure, define a "
          "measurable signal under `signals` instead.",
          {Value("The expression to observe."), MirrorParameter()},
          [](TermContext& context) -> Observation {
            const Signal signal = SignalOf(
                context, {.name = "observations." + context.term_name(), .privileged = true});
            return {.signal = signal, .mirror = DeclaredMirror(context, signal.spec.size)};
          }};
}

Definition<Reward> ExpressionReward() {
  return {
      "expression",
      "A reward that is computed from an expression.",
      {Value("An expression that gives one number: the term's value before `weight` is applied."),
       {.name = "mirror",
        .kind = kChoice,
        .doc = "`same` declares that the value does not change when left and right are swapped, as "
               "`network.symmetric` assumes. `check` asks for it.",
        .choices = {"same"},
        .is_optional = true}},
      [](TermContext& context) { return expression::CompileNumber(context, "value"); }};
}

Definition<Termination> ExpressionTermination() {
  return {"expression",
          "Ends the episode on a condition that is written as an expression.",
          {Value("An expression that gives one number. The episode ends when it is not 0.")},
          [](TermContext& context) { return expression::CompileCondition(context, "value"); }};
}

Definition<Measure> ExpressionMeasure() {
  return {"expression",
          "A measure that is computed from an expression.",
          {Value("An expression that gives one number at each control step."),
           {"over",
            kChoice,
            "mean",
            "How the steps' values are combined into the episode's: their mean, their maximum, or "
            "the last one.",
            {},
            {"mean", "peak", "last"}},
           {"from_s",
            kNumber,
            "0",
            "The time in the episode from which steps count, in s.",
            {0, 3600}}},
          OverEpisode};
}

}  // namespace landfall::task
