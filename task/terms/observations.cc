#include "task/terms/observations.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "policy/controller/onboard.h"
#include "task/quantities/families.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/expressions.h"

namespace landfall::task {
namespace {

using Feature = policy::FeatureSpec::Kind;

Observation Clock(TermContext& context) {
  const bool rests = context.Flag("rests");
  return {{.kind = rests ? Feature::kRestingClock : Feature::kClock,
           .frequency_hz = static_cast<float>(context.Number("frequency_hz"))},
          rests ? CommandSignal(context) : Signal{},
          {},
          context.Flag("alternates") ? Mirror::Signs({-1, -1}) : Mirror::Identity(2)};
}

Observation JointSinCos(TermContext& context) {
  const sim::Robot& robot = context.robot();
  const std::vector<int> picks = context.Select("joints", robot.JointNames());
  Observation out{.feature = {.kind = Feature::kSinCos, .picks = picks},
                  .signal = quantities::SensorSignal(policy::EncoderInput(robot.joint_count()),
                                                     &sim::Readings::encoder_position),
                  .mirror = context.table().symmetry.joints.Picked(picks)};
  // A cosine keeps its sign when its angle changes sign.
  Mirror of_cosines = out.mirror;
  std::ranges::fill(of_cosines.signs, 1);
  out.mirror.Append(of_cosines);
  return out;
}

Observation Nearness(TermContext& context) {
  const std::string name = context.Text("of");
  std::vector<std::string> known;
  for (const SignalTable::NamedSignal& named : context.table().signals) {
    if (named.signal.spec.image.channels > 0) continue;
    known.push_back(named.name);
    if (named.name != name) continue;
    return {.feature = {.kind = Feature::kNearness,
                        .knee = static_cast<float>(context.Number("knee_m"))},
            .signal = named.signal,
            .mirror = named.signal.mirror};
  }
  context.Reject("of", absl::StrCat("there is no signal of distances named ", Quoted(name), "; ",
                                    Suggest(name, known)));
  return {};
}

// The observations that the controller computes from its inputs and its memory.
Catalog<Observation> DerivedTerms() {
  using enum Parameter::Kind;
  return {
      {"joint_sin_cos",
       "The sines and then the cosines of the joint encoders' angles. Unlike `joint_pos`, this "
       "suits a joint that turns without end, such as a pendulum's or a crank's.",
       {{"joints", kNames, "'*'", "The driven or held joints to read."}},
       JointSinCos},
      {"nearness",
       "For each distance d of a signal such as a lidar, knee / (knee + d). That is largest for "
       "what is near. A reading of 0, which is a dropout, gives 0.",
       {{"of", kText, "", "A name under `signals`."},
        {"knee_m",
         kNumber,
         "0.5",
         "The distance at which the value is one half, in m.",
         {0.001, 1000}}},
       Nearness},
      {"last_action",
       "The policy's previous action, clipped to `control.action_clip`. It is zeros at the start "
       "of an episode.",
       {},
       [](TermContext& context) -> Observation {
         return {.feature = {.kind = Feature::kLastAction},
                 .mirror = context.table().symmetry.joints};
       }},

      {"clock",
       "The sine and cosine of a phase that is 0 at the start of an episode.",
       {{"frequency_hz", kNumber, "", "The clock's frequency, in Hz.", {0.001, 1000}},
        {"rests", kFlag, "false",
         "Whether the sine and the cosine both read 0 while every value of the command is exactly "
         "0."},
        {"alternates", kFlag, "true",
         "For `network.symmetric`: whether the left and right sides move half a cycle apart, as in "
         "a trot. Otherwise they move together."}},
       Clock},
  };
}

Observation HeightScan(TermContext& context) {
  constexpr double kMostPoints = 4096;
  const Range x = context.Interval("x_m");
  const Range y = context.Interval("y_m");
  const double spacing = context.Number("spacing_m");
  const auto count = [spacing](Range range) {
    return 1 + std::floor((range.high - range.low) / spacing + 1e-9);
  };
  context.Require(count(x) * count(y) <= kMostPoints,
                  absl::StrCat("has ", count(x) * count(y), " points; the limit is ", kMostPoints,
                               ", so raise `spacing_m` or narrow `x_m` and `y_m`"));
  std::vector<std::array<double, 2>> points;
  Mirror mirror;
  const bool is_centred = std::abs(2 * y.low + (count(y) - 1) * spacing) < 1e-6;
  for (int row = 0; context.status().ok() && row < count(x); ++row) {
    for (int column = 0; column < count(y); ++column) {
      points.push_back({x.low + row * spacing, y.low + column * spacing});
      if (is_centred) mirror.Add((row + 1) * static_cast<int>(count(y)) - 1 - column, 1);
    }
  }
  return {{},
          {{context.term_name(), static_cast<int>(points.size()), "m",
            absl::StrCat("base above ground; ", count(x), " rows from x ", x.low, ", each from y ",
                         y.low, ", ", spacing, " apart"),
            !context.Flag("measurable")},
           [first = context.world().requests.AddGroundPoints(points)](const View& view,
                                                                      std::span<float> out) {
             mju_n2f(out.data(), &view.robot.ground_below_m[first], static_cast<int>(out.size()));
           }},
          {},
          mirror};
}

Definition<Observation> HeightScanTerm() {
  return {"height_scan",
          "The base's height above the ground at each point of a horizontal grid, in m. The grid "
          "moves with the base and turns with its heading. The values go row by row from back to "
          "front, and each row from right to left.",
          {{"x_m",
            Parameter::Kind::kRange,
            "[-0.4, 0.6]",
            "The grid's extent ahead of the base, in m. Negative values are behind it.",
            {-100, 100}},
           {"y_m",
            Parameter::Kind::kRange,
            "[-0.2, 0.2]",
            "The grid's extent to the left of the base, in m. Negative values are to its right.",
            {-100, 100}},
           {"spacing_m",
            Parameter::Kind::kNumber,
            "0.1",
            "The distance between neighbouring points of the grid, in m.",
            {0.001, 100}},
           {"measurable", Parameter::Kind::kFlag, "false",
            "Whether the real robot will supply the scan. Otherwise it is privileged."}},
          HeightScan};
}

int FramesOf(TermContext& context) {
  const double frames = context.Number("frames");
  const double spanning = 1 + std::round(context.Number("history_s") / context.world().period_s());
  context.Require(frames == std::floor(frames),
                  absl::StrCat("needs a whole number of `frames`, not ", frames));
  context.Require(frames == 1 || spanning == 1, "takes `frames` or `history_s`, not both");
  context.Require(spanning <= policy::kMostFrames,
                  absl::StrCat("has a `history_s` that spans ", spanning, " frames; the limit is ",
                               policy::kMostFrames));
  return static_cast<int>(std::max(frames, spanning));
}

}  // namespace

Catalog<Observation> ObservationTerms(std::span<const Signal> named) {
  Catalog<Observation> all;
  for (const Quantity& quantity : Quantities()) {
    if (quantity.observation.bind) all.push_back(quantity.observation);
  }
  std::ranges::move(DerivedTerms(), std::back_inserter(all));
  std::ranges::move(PlaceObservations(), std::back_inserter(all));
  all.push_back(HeightScanTerm());
  all.push_back(ExpressionObservation());
  for (const Signal& signal : named) {
    std::erase_if(all, [&signal](const auto& hidden) { return hidden.type == signal.spec.name; });
    all.push_back({signal.spec.name, "", {}, [signal](TermContext& /*context*/) -> Observation {
                     return {.signal = signal, .mirror = signal.mirror};
                   }});
  }
  for (Definition<Observation>& definition : all) {
    definition.bind = [bind = std::move(definition.bind)](TermContext& context) {
      Observation observation = bind(context);
      observation.feature.frames = FramesOf(context);
      return observation;
    };
  }
  using enum Parameter::Kind;
  all = WithCommonParameter(
      {"history_s",
       kNumber,
       "0",
       "An alternative to `frames`: how far back the stacked control steps reach, in s.",
       {0, 100}},
      all);
  return WithCommonParameter(
      {"frames",
       kNumber,
       "1",
       "The number of control steps whose values are stacked for the network, newest first.",
       {1, policy::kMostFrames}},
      all);
}

}  // namespace landfall::task
