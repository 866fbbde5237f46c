#include "task/terms/observations.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "policy/controller/onboard.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/expressions.h"

namespace landfall::task {
namespace {

using Feature = policy::FeatureSpec::Kind;
using sim::Readings;

template <typename Values>
void CopyAsFloats(const Values& values, std::span<float> out) {
  std::ranges::transform(values, out.begin(),
                         [](double value) { return static_cast<float>(value); });
}

template <typename Values>
Signal Reading(policy::InputSpec spec, Values Readings::* member) {
  return {std::move(spec), [member](const View& view, std::span<float> out) {
            CopyAsFloats(view.robot.*member, out);
          }};
}

Observation Clock(TermContext& context) {
  const bool rests = context.Flag("rests");
  return {{.kind = rests ? Feature::kRestingClock : Feature::kClock,
           .frequency_hz = static_cast<float>(context.Number("frequency_hz"))},
          rests ? CommandSignal(context) : Signal{},
          {},
          context.Flag("alternates") ? Mirror::Signs({-1, -1}) : Mirror::Identity(2)};
}

// Empty unless every picked value has its partner among the picks.
Mirror MirrorOfPicks(const Mirror& whole, const std::vector<int>& picks) {
  Mirror mirror;
  for (const int pick : picks) {
    if (pick >= whole.size()) return {};
    const auto partner = std::ranges::find(picks, whole.partners[pick]);
    if (partner == picks.end()) return {};
    mirror.Add(static_cast<int>(partner - picks.begin()), whole.signs[pick]);
  }
  return mirror;
}

// The signal has every joint with a servo, and the feature picks from it.
Observation OfJoints(TermContext& context, bool of_positions) {
  const sim::Robot& robot = context.robot();
  std::vector<int> picks;
  for (int i = 0; i < robot.driven_joint_count(); ++i) {
    if (!of_positions || !robot.joints[i].is_unbounded()) picks.push_back(i);
  }
  if (context.Has("joints")) picks = context.Select("joints", robot.JointNames());
  context.Require(!picks.empty(),
                  robot.driven_joint_count() == 0
                      ? "needs a driven joint"
                      : "has no joint to read, since wheels' angles grow without bound; remove it");
  Observation out{.signal = of_positions ? Reading(policy::EncoderInput(robot.joint_count()),
                                                   &Readings::encoder_position)
                                         : Reading(policy::JointVelocityInput(robot.joint_count()),
                                                   &Readings::joint_velocity),
                  .mirror = MirrorOfPicks(context.table().symmetry.joints, picks)};
  for (size_t i = 0; of_positions && i < picks.size(); ++i)
    out.feature.offset.push_back(robot.joints[picks[i]].default_position);
  if (std::ssize(picks) < robot.joint_count() || !std::ranges::is_sorted(picks))
    out.feature.picks = picks;
  return out;
}

// `lateral_sign` is -1 for a direction, and 1 for a rotation.
Mirror ImuMirror(const sim::Imu& imu, float lateral_sign) {
  Mirror mirror;
  for (int axis = 0; imu.lateral_axis >= 0 && axis < 3; ++axis)
    mirror.Add(axis, axis == imu.lateral_axis ? lateral_sign : -lateral_sign);
  return mirror;
}

Catalog<Observation> MeasuredTerms() {
  using enum Parameter::Kind;
  const auto joints = [](const char* doc) {
    return Parameter{.name = "joints", .kind = kNames, .doc = doc, .is_optional = true};
  };
  return {
      {"joint_pos",
       "Joints' positions less the default pose.",
       {joints("Driven or held joints. By default the driven ones, without wheels.")},
       [](TermContext& context) { return OfJoints(context, /*of_positions=*/true); }},

      {"joint_vel",
       "Joints' velocities.",
       {joints("Driven or held joints. By default the driven ones.")},
       [](TermContext& context) { return OfJoints(context, /*of_positions=*/false); }},

      {"base_ang_vel",
       "The gyroscope: the IMU's angular velocity in its own frame.",
       {},
       [](TermContext& context) -> Observation {
         return {{},
                 Reading(policy::GyroscopeInput(), &Readings::imu_angular_velocity),
                 {},
                 ImuMirror(context.robot().imu, 1)};
       }},

      {"gravity",
       "The direction of gravity in the IMU's frame, from the signal `base_quat`.",
       {},
       [](TermContext& context) -> Observation {
         return {{.kind = Feature::kGravity},
                 BaseQuaternionSignal(),
                 {},
                 ImuMirror(context.robot().imu, -1)};
       }},

      {"command",
       "The values of all command terms.",
       {},
       [](TermContext& context) -> Observation {
         return {{}, CommandSignal(context), {}, context.table().command_mirror};
       }},
      {"last_action",
       "The previous action.",
       {},
       [](TermContext& context) -> Observation {
         return {.feature = {.kind = Feature::kLastAction},
                 .mirror = context.table().symmetry.joints};
       }},

      {"clock",
       "The sine and cosine of a phase that starts with the episode.",
       {{"frequency_hz", kNumber, "", "Cycles per second.", {0.001, 1000}},
        {"rests", kFlag, "false", "Whether both read 0 while the whole command is exactly 0."},
        {"alternates", kFlag, "true",
         "For `network.symmetric`: whether the sides are half a cycle apart, as in a trot, or move "
         "together."}},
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
                  absl::StrCat("has ", count(x) * count(y), " points; the limit is ", kMostPoints));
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
             CopyAsFloats(std::span(view.robot.ground_below_m).subspan(first, out.size()), out);
           }},
          {},
          mirror};
}

Catalog<Observation> PrivilegedTerms() {
  constexpr bool kPrivileged = true;
  return {
      {"base_lin_vel",
       "Privileged. The base's velocity in its own frame.",
       {},
       [](TermContext& /*context*/) -> Observation {
         return {{},
                 Reading({"base_lin_vel", 3, "m/s", "base", kPrivileged},
                         &Readings::base_linear_velocity),
                 {},
                 Mirror::Signs({1, -1, 1})};
       }},

      {"base_height",
       "Privileged. The base's height above the ground.",
       {},
       [](TermContext& /*context*/) -> Observation {
         return {{},
                 {{"base_height", 1, "m", "world", kPrivileged},
                  [](const View& view, std::span<float> out) {
                    out[0] = static_cast<float>(view.robot.base_height_m);
                  }},
                 {},
                 Mirror::Identity(1)};
       }},

      {"height_scan",
       "The base's height above a level grid of points on the ground, which turns with it. Row by "
       "row from the back, each from the right.",
       {{"x_m", Parameter::Kind::kRange, "[-0.4, 0.6]", "Ahead.", {-100, 100}},
        {"y_m", Parameter::Kind::kRange, "[-0.2, 0.2]", "To the left.", {-100, 100}},
        {"spacing_m", Parameter::Kind::kNumber, "0.1", "Between points.", {0.001, 100}},
        {"measurable", Parameter::Kind::kFlag, "false",
         "Whether the robot will supply it. Otherwise it is privileged."}},
       HeightScan},
      {"foot_air_time",
       "Privileged. For each foot, the time since it last touched.",
       {},
       [](TermContext& context) -> Observation {
         const int feet = static_cast<int>(context.RequireFeet().names().size());
         return {{},
                 {{"foot_air_time", feet, "s", "feet", kPrivileged},
                  [](const View& view, std::span<float> out) {
                    for (size_t i = 0; i < out.size(); ++i) {
                      out[i] = static_cast<float>(view.robot.feet[i].air_time_s);
                    }
                  }},
                 {},
                 context.table().symmetry.feet};
       }},

      {"draws",
       "Privileged. What each randomizer drew for this episode.",
       {},
       [](TermContext& context) -> Observation {
         context.Require(!context.table().randomizers.empty(), "needs a term under `randomizers`");
         const int count = static_cast<int>(context.table().randomizers.size());
         return {{},
                 {{"draws", count, "as drawn", "randomizers", kPrivileged},
                  [](const View& view, std::span<float> out) { CopyAsFloats(view.draws, out); }},
                 {},
                 Mirror::Identity(count)};
       }},
  };
}

int FramesOf(TermContext& context) {
  const double frames = context.Number("frames");
  const double spanning = 1 + std::round(context.Number("history_s") / context.world().period_s());
  context.Require(frames == std::floor(frames), "needs a whole number of `frames`");
  context.Require(frames == 1 || spanning == 1, "takes `frames` or `history_s`, not both");
  context.Require(spanning <= policy::kMostFrames,
                  absl::StrCat("has a `history_s` of ", spanning, " frames; the limit is ",
                               policy::kMostFrames));
  return static_cast<int>(std::max(frames, spanning));
}

}  // namespace

Signal CommandSignal(TermContext& context) {
  const SignalTable& table = context.table();
  context.Require(table.command_size > 0, "needs a term under `commands`");
  return {{"command", table.command_size, "SI", table.command_meaning},
          [](const View& view, std::span<float> out) { CopyAsFloats(view.command, out); }};
}

Signal BaseQuaternionSignal() {
  return Reading(policy::OrientationInput(), &Readings::imu_quaternion);
}

Catalog<Observation> ObservationTerms(std::span<const Signal> named) {
  Catalog<Observation> all = MeasuredTerms();
  std::ranges::move(PlaceObservations(), std::back_inserter(all));
  std::ranges::move(PrivilegedTerms(), std::back_inserter(all));
  all.push_back(ExpressionObservation());
  for (const Signal& signal : named) {
    all.push_back({signal.spec.name, "", {}, [signal](TermContext& /*context*/) -> Observation {
                     return {{}, signal};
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
      {"history_s", kNumber, "0", "Or the steps that reach this far back.", {0, 100}}, all);
  return WithCommonParameter({"frames",
                              kNumber,
                              "1",
                              "The last steps that the network reads, newest first.",
                              {1, policy::kMostFrames}},
                             all);
}

}  // namespace landfall::task
