#include "policy/controller/features.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace landfall::policy {
namespace {

using graph::Value;
using Kind = FeatureSpec::Kind;

// The direction of gravity in the body's frame is minus the last row of its rotation matrix.
// Dividing by the quaternion's norm forgives an IMU's rounding.
Value GravityInBodyFrame(const Value& q) {
  const Value products = q.Pick({0, 0, 1}) * q.Pick({2, 1, 1}) +
                         q.Pick({1, 2, 2}) * q.Pick({3, 3, 2}) * Like(q, {-1, 1, 1});
  return products * (Like(q, {2, -2, 2}) / Sum(q * q)) - Like(q, {0, 0, 1});
}

class FeatureWriter {
 public:
  FeatureWriter(const ControllerSpec& spec, const ArmValues& arm, const Value& action,
                StepGraphs& graphs)
      : spec_(spec), arm_(arm), action_(action), graphs_(graphs), observe_(graphs.observe) {}

  // One frame of the feature.
  Value Describe(const FeatureSpec& feature) {
    const auto picked = [&feature](const Value& all) {
      return feature.picks.empty() ? all : all.Pick(feature.picks);
    };
    switch (feature.kind) {
      case Kind::kInput: {
        const Value values = picked(Input(feature.input));
        return feature.offset.empty() ? values : values - Like(values, feature.offset);
      }
      case Kind::kGravity:
        return GravityInBodyFrame(Input(feature.input));
      case Kind::kSinCos: {
        const Value angles = picked(Input(feature.input));
        return graph::Join({Sin(angles), Cos(angles)});
      }
      case Kind::kLastAction: {
        const int at = graphs_.Reserve(action_.width);
        graphs_.act.Write(kMemoryPort, at, action_);
        return observe_.Read(kMemoryPort, at, action_.width);
      }
      case Kind::kClock:
        return Clock(feature.frequency_hz);
      case Kind::kRestingClock: {
        const Value clock = Clock(feature.frequency_hz);
        return Select(Max(Abs(Input(feature.input))), clock, Like(clock, 0));
      }
      case Kind::kOffset:
        return Squashed(Position(feature.input) - Position(feature.other), feature.knee);
      case Kind::kTurn:
        return Squashed(Turn(Orientation(feature.other), Orientation(feature.input)), feature.knee);
      case Kind::kAxes: {
        const Value turn = Orientation(feature.input);
        return graph::Join(
            {Rotated(turn, Like(turn, {1, 0, 0})), Rotated(turn, Like(turn, {0, 1, 0}))});
      }
      case Kind::kLead:
        return picked(
            (arm_.targets - arm_.positions).Slice(0, spec_.inputs[spec_.joint_input].size));
      case Kind::kNearness: {
        const Value distances = Input(feature.input);
        return Select(distances, feature.knee / (Abs(distances) + feature.knee),
                      Like(distances, 0));
      }
      case Kind::kMotion:
        return MotionValues(spec_.motion, feature.picks, feature.steps_ahead, observe_);
    }
    return {};
  }

  // The last `frames` steps of a feature, newest first. Those before the start repeat the first.
  Value WithHistory(const Value& newest, int frames) {
    if (frames == 1) return newest;
    const int kept = (frames - 1) * newest.width;
    const int at = graphs_.Reserve(1 + kept);
    const Value has_begun = observe_.Read(kMemoryPort, at, 1);
    const Value earlier = Select(has_begun, observe_.Read(kMemoryPort, at + 1, kept),
                                 graph::Join(std::vector(frames - 1, newest)));
    const Value all = graph::Join({newest, earlier});
    observe_.Write(kMemoryPort, at, Like(all, 1));
    observe_.Write(kMemoryPort, at + 1, all.Slice(0, kept));
    return all;
  }

 private:
  static Value Squashed(const Value& way, float knee) {
    return knee > 0 ? way * (1 / (Length(way) + knee)) : way;
  }

  Value Input(int index) {
    return observe_.Read(kInputsPort, InputStart(spec_, index), spec_.inputs[index].size);
  }

  // The phase is kept in cycles within [0, 1), so that it stays precise however long the robot
  // runs.
  Value Clock(float frequency_hz) {
    const int at = graphs_.Reserve(1);
    const Value cycles =
        graphs_.act.Read(kMemoryPort, at, 1) + frequency_hz * static_cast<float>(spec_.period_s);
    graphs_.act.Write(kMemoryPort, at, cycles - Apply(graph::Op::kFloor, {cycles}));
    const Value angle = observe_.Read(kMemoryPort, at, 1) * (2 * std::numbers::pi_v<float>);
    return graph::Join({Sin(angle), Cos(angle)});
  }

  [[nodiscard]] const Value& ArmPose(int place) const {
    return place == FeatureSpec::kTool ? arm_.tool : arm_.tool_target;
  }

  Value Position(int place) {
    if (place == FeatureSpec::kOrigin) return observe_.Constant(Pose().position);
    return (place < 0 ? ArmPose(place) : Input(place)).Slice(0, 3);
  }

  Value Orientation(int place) {
    if (place == FeatureSpec::kOrigin) return observe_.Constant(Pose().orientation);
    if (place < 0) return ArmPose(place).Slice(3, 4);
    const Value turn = Input(place).Slice(spec_.inputs[place].size - 4, 4);
    return turn / Sqrt(Sum(graph::Join({Like(turn, 1e-12F), turn * turn})));
  }

  const ControllerSpec& spec_;
  const ArmValues& arm_;
  const Value& action_;
  StepGraphs& graphs_;
  graph::Builder& observe_;
};

// The most values that one input may have, including its history.
constexpr int kLargestInput = 1 << 20;
// The most values that all inputs, or all features, may have together.
constexpr int64_t kLargestObservation = 1 << 23;
constexpr int64_t kMostMotionValues = 1 << 26;

bool PicksWithin(const FeatureSpec& feature, int size) {
  return std::ssize(feature.picks) <= size &&
         std::ranges::all_of(feature.picks, [size](int pick) { return pick >= 0 && pick < size; });
}

// Returns 0 if there is no such input.
int SizeOfInput(const ControllerSpec& spec, int index) {
  return index >= 0 && index < std::ssize(spec.inputs) ? spec.inputs[index].size : 0;
}

// `size` is that of a position or of an orientation, whichever is needed.
bool IsPlace(const ControllerSpec& spec, int place, int size) {
  if (place >= 0) return SizeOfInput(spec, place) == size || SizeOfInput(spec, place) == 7;
  if (place == FeatureSpec::kOrigin) return true;
  return SizeOfInput(spec, spec.joint_input) > 0 && !spec.tool.links.empty() &&
         (place == FeatureSpec::kTool ||
          (place == FeatureSpec::kToolTarget && spec.steps.space != StepSpec::Space::kNone));
}

// The values in one frame of a feature, or 0 if it does not fit the controller.
int FrameSize(const ControllerSpec& spec, const FeatureSpec& feature) {
  const int size = SizeOfInput(spec, feature.input);
  const auto picked = [&feature](int all) {
    return !PicksWithin(feature, all)
               ? 0
               : (feature.picks.empty() ? all : static_cast<int>(feature.picks.size()));
  };
  const auto are_places = [&](int needed) {
    return IsPlace(spec, feature.input, needed) && IsPlace(spec, feature.other, needed) &&
           feature.knee >= 0;
  };
  switch (feature.kind) {
    case Kind::kInput:
      return size <= kLargestInput / feature.frames &&
                     (feature.offset.empty() || std::ssize(feature.offset) == picked(size))
                 ? picked(size)
                 : 0;
    case Kind::kGravity:
      return size == 4 ? 3 : 0;
    case Kind::kSinCos:
      return 2 * picked(size);
    case Kind::kLastAction:
      return spec.action_size();
    case Kind::kClock:
      return 2;
    case Kind::kRestingClock:
      return size > 0 ? 2 : 0;
    case Kind::kOffset:
      return are_places(3) ? 3 : 0;
    case Kind::kTurn:
      return are_places(4) ? 3 : 0;
    case Kind::kAxes:
      return are_places(4) ? 6 : 0;
    case Kind::kLead:
      return spec.steps.space != StepSpec::Space::kNone
                 ? picked(SizeOfInput(spec, spec.joint_input))
                 : 0;
    case Kind::kNearness:
      return feature.knee > 0 && size <= kLargestInput / feature.frames ? size : 0;
    case Kind::kMotion:
      return feature.picks.empty() ? 0 : picked(spec.motion.width);
  }
  return 0;
}

bool MotionFits(const ControllerSpec& spec) {
  const MotionSpec& motion = spec.motion;
  if (motion.rows.empty()) return motion.width == 0 && !motion.offsets_targets;
  // Each feature keeps a copy of the columns that it reads.
  int64_t values = 0;
  for (const FeatureSpec& feature : spec.features)
    values += feature.kind == Kind::kMotion ? std::ssize(feature.picks) * motion.steps() : 0;
  return motion.width == 2 * spec.joint_count() + MotionSpec::kBaseValues &&
         motion.rows.size() % motion.width == 0 && values <= kMostMotionValues &&
         std::ranges::all_of(motion.rows, [](float value) { return std::isfinite(value); });
}

}  // namespace

bool FeaturesFit(const ControllerSpec& spec) {
  int64_t inputs = 0;
  for (const InputSpec& input : spec.inputs) {
    if (input.size <= 0 || input.size > kLargestInput) return false;
    inputs += input.size;
  }
  if (std::max({spec.inputs.size(), spec.features.size(), spec.joints.size()}) > kMostParts ||
      !MotionFits(spec))
    return false;
  int64_t values = 0;
  for (const FeatureSpec& feature : spec.features) {
    if (feature.frames < 1 || feature.frames > kMostFrames || FrameSize(spec, feature) <= 0)
      return false;
    values += int64_t{feature.frames} * FrameSize(spec, feature);
  }
  return std::max(inputs, values) <= kLargestObservation;
}

std::vector<int> FeatureSizes(const ControllerSpec& spec) {
  std::vector<int> sizes;
  sizes.reserve(spec.features.size());
  for (const FeatureSpec& feature : spec.features)
    sizes.push_back(feature.frames * FrameSize(spec, feature));
  return sizes;
}

int ObservationSize(const ControllerSpec& spec) {
  const std::vector<int> sizes = FeatureSizes(spec);
  return std::accumulate(sizes.begin(), sizes.end(), 0);
}

void DescribeFeatures(const ControllerSpec& spec, const ArmValues& arm, const Value& action,
                      StepGraphs& graphs) {
  FeatureWriter writer(spec, arm, action, graphs);
  if (!spec.motion.rows.empty()) {
    graphs.Reserve(1);
    const Value next = graphs.act.Read(kMemoryPort, kMotionStepAt, 1) + 1;
    const auto last = static_cast<float>(spec.motion.steps() - 1);
    graphs.act.Write(kMemoryPort, kMotionStepAt, Clamp(next, Like(next, 0), Like(next, last)));
  }
  int start = 0;
  for (const FeatureSpec& feature : spec.features) {
    const Value frames = writer.WithHistory(writer.Describe(feature), feature.frames);
    graphs.observe.Write(kObservationPort, start, frames);
    start += frames.width;
  }
}

Value MotionValues(const MotionSpec& motion, const std::vector<int>& columns, int steps_ahead,
                   graph::Builder& builder) {
  std::vector<float> table;
  for (size_t row = 0; row < motion.rows.size(); row += motion.width) {
    for (const int column : columns) table.push_back(motion.rows[row + column]);
  }
  return LookUp(std::move(table), static_cast<int>(columns.size()),
                builder.Read(kMemoryPort, kMotionStepAt, 1) + static_cast<float>(steps_ahead));
}

int InputStart(const ControllerSpec& spec, int input) {
  int start = 0;
  for (int i = 0; i < input; ++i) start += spec.inputs[i].size;
  return start;
}

}  // namespace landfall::policy
