#include "policy/controller/observer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace landfall::policy {
namespace {

using Kind = FeatureSpec::Kind;

// Minus the last row of the rotation matrix. Dividing by the norm forgives an IMU's rounding.
void GravityInBodyFrame(const float* quaternion, float* gravity) {
  const float w = quaternion[0];
  const float x = quaternion[1];
  const float y = quaternion[2];
  const float z = quaternion[3];
  const float scale = 2 / (w * w + x * x + y * y + z * z);
  gravity[0] = scale * (w * y - x * z);
  gravity[1] = -scale * (w * x + y * z);
  gravity[2] = scale * (x * x + y * y) - 1;
}

// Fills in the frames after the first, and keeps all but the last for the next step.
void AddHistory(size_t size, float* memory, std::span<float> frames) {
  const bool has_begun = std::exchange(memory[0], 1) != 0;
  for (size_t i = size; i < frames.size(); ++i)
    frames[i] = has_begun ? memory[1 + i - size] : frames[i - size];
  std::copy_n(frames.begin(), frames.size() - size, memory + 1);
}

// Returns how many are picked.
int PickAllIfNone(int size, std::vector<int>& picks) {
  if (picks.empty()) {
    picks.resize(size);
    std::iota(picks.begin(), picks.end(), 0);
  }
  return static_cast<int>(picks.size());
}

bool PicksWithin(const FeatureSpec& feature, int size) {
  return std::ssize(feature.picks) <= size &&
         std::ranges::all_of(feature.picks, [size](int pick) { return pick >= 0 && pick < size; });
}

bool HasJointInput(const ControllerSpec& spec) {
  return spec.joint_input >= 0 && spec.joint_input < std::ssize(spec.inputs);
}

// `size` is that of a position or of an orientation, whichever is needed.
bool IsPlace(const ControllerSpec& spec, int place, int size) {
  if (place >= 0)
    return place < std::ssize(spec.inputs) &&
           (spec.inputs[place].size == size || spec.inputs[place].size == 7);
  if (place == FeatureSpec::kOrigin) return true;
  return HasJointInput(spec) && !spec.tool.links.empty() &&
         (place == FeatureSpec::kTool ||
          (place == FeatureSpec::kToolTarget && spec.steps.space != StepSpec::Space::kNone));
}

}  // namespace

Observer::Observer(const ControllerSpec& spec) : period_s_(static_cast<float>(spec.period_s)) {
  for (const InputSpec& input : spec.inputs) {
    input_starts_.push_back(input_size_);
    input_size_ += input.size;
  }
  input_starts_.push_back(input_size_);
  const int actions = spec.action_size();
  for (const FeatureSpec& wanted : spec.features) {
    Feature& feature = features_.emplace_back(Feature{.spec = wanted});
    switch (wanted.kind) {
      case Kind::kInput:
        feature.size = PickAllIfNone(spec.inputs[wanted.input].size, feature.spec.picks);
        feature.source = input_starts_[wanted.input];
        feature.spec.offset.resize(feature.size);
        break;
      case Kind::kGravity:
        feature.size = 3;
        feature.source = input_starts_[wanted.input];
        break;
      case Kind::kOffset:
      case Kind::kTurn:
        feature.size = 3;
        break;
      case Kind::kAxes:
        feature.size = 6;
        break;
      case Kind::kLead:
        feature.size = PickAllIfNone(spec.inputs[spec.joint_input].size, feature.spec.picks);
        break;
      case Kind::kLastAction:
        feature.size = actions;
        feature.source = std::exchange(memory_size_, memory_size_ + actions);
        break;
      case Kind::kRestingClock:
      case Kind::kClock:
        feature.size = 2;
        feature.source = memory_size_++;
        break;
    }
    if (wanted.frames > 1)
      feature.history =
          std::exchange(memory_size_, memory_size_ + 1 + (wanted.frames - 1) * feature.size);
    observation_size_ += wanted.frames * feature.size;
  }
}

bool Observer::IsValid(const ControllerSpec& spec) {
  // Of one feature with its history.
  constexpr int kLargestInput = 1 << 20;
  constexpr size_t kMostParts = 1024;
  const auto is_sized = [](const InputSpec& input) {
    return input.size > 0 && input.size <= kLargestInput;
  };
  const auto fits = [&spec](const FeatureSpec& feature) {
    if (feature.frames < 1 || feature.frames > kMostFrames) return false;
    if (feature.kind == Kind::kLastAction || feature.kind == Kind::kClock) return true;
    if (feature.kind == Kind::kLead)
      return HasJointInput(spec) && spec.steps.space != StepSpec::Space::kNone &&
             PicksWithin(feature, spec.inputs[spec.joint_input].size);
    if (feature.kind == Kind::kOffset || feature.kind == Kind::kTurn ||
        feature.kind == Kind::kAxes) {
      const int needed = feature.kind == Kind::kOffset ? 3 : 4;
      return IsPlace(spec, feature.input, needed) && IsPlace(spec, feature.other, needed) &&
             feature.knee >= 0;
    }
    if (feature.input < 0 || feature.input >= std::ssize(spec.inputs)) return false;
    const int size = spec.inputs[feature.input].size;
    if (feature.kind == Kind::kGravity) return size == 4;
    if (feature.kind == Kind::kRestingClock) return true;
    return feature.kind == Kind::kInput && size <= kLargestInput / feature.frames &&
           PicksWithin(feature, size) &&
           (feature.offset.empty() ||
            std::ssize(feature.offset) ==
                (feature.picks.empty() ? size : std::ssize(feature.picks)));
  };
  return std::max({spec.inputs.size(), spec.features.size(), spec.joints.size()}) <= kMostParts &&
         std::ranges::all_of(spec.inputs, is_sized) && std::ranges::all_of(spec.features, fits);
}

Pose Observer::PoseOf(int place, std::span<const float> inputs, const ArmState& arm) const {
  if (place == FeatureSpec::kOrigin) return {};
  if (place < 0) return place == FeatureSpec::kTool ? arm.tool : arm.tool_target;
  const std::span<const float> values = Input(inputs, place);
  Pose pose;
  if (values.size() != 4) std::ranges::copy(values.first(3), pose.position.begin());
  if (values.size() == 3) return pose;
  float squares = 1e-12F;
  for (const float value : values.last(4)) squares += value * value;
  for (size_t i = 0; i < 4; ++i) pose.orientation[i] = values.last(4)[i] / std::sqrt(squares);
  return pose;
}

void Observer::ObservePlaces(const FeatureSpec& feature, std::span<const float> inputs,
                             const ArmState& arm, float* out) const {
  const Pose to = PoseOf(feature.input, inputs, arm);
  if (feature.kind == Kind::kAxes) {
    std::ranges::copy(Rotated(to.orientation, {1, 0, 0}), out);
    std::ranges::copy(Rotated(to.orientation, {0, 1, 0}), out + 3);
    return;
  }
  const Pose from = PoseOf(feature.other, inputs, arm);
  const Vector way = feature.kind == Kind::kOffset ? Difference(to.position, from.position)
                                                   : Turn(from.orientation, to.orientation);
  std::ranges::copy(feature.knee > 0 ? Scaled(way, 1 / (feature.knee + Length(way))) : way, out);
}

void Observer::Observe(std::span<const float> inputs, std::span<float> memory,
                       std::span<float> observation, const ArmState& arm) const {
  float* out = observation.data();
  for (const Feature& feature : features_) {
    switch (feature.spec.kind) {
      case Kind::kInput:
        for (int i = 0; i < feature.size; ++i) {
          out[i] = inputs[feature.source + feature.spec.picks[i]] - feature.spec.offset[i];
        }
        break;
      case Kind::kGravity:
        GravityInBodyFrame(&inputs[feature.source], out);
        break;
      case Kind::kOffset:
      case Kind::kTurn:
      case Kind::kAxes:
        ObservePlaces(feature.spec, inputs, arm, out);
        break;
      case Kind::kLead:
        for (int i = 0; i < feature.size; ++i)
          out[i] = arm.targets[feature.spec.picks[i]] - arm.positions[feature.spec.picks[i]];
        break;
      case Kind::kLastAction:
        std::copy_n(&memory[feature.source], feature.size, out);
        break;
      case Kind::kRestingClock:
      case Kind::kClock: {
        const float angle = 2 * std::numbers::pi_v<float> * memory[feature.source];
        const bool rests = feature.spec.kind == Kind::kRestingClock &&
                           std::ranges::all_of(Input(inputs, feature.spec.input),
                                               [](float value) { return value == 0; });
        out[0] = rests ? 0 : std::sin(angle);
        out[1] = rests ? 0 : std::cos(angle);
        break;
      }
    }
    const std::span frames(out, static_cast<size_t>(feature.spec.frames) * feature.size);
    if (feature.spec.frames > 1) AddHistory(feature.size, &memory[feature.history], frames);
    out += frames.size();
  }
}

void Observer::Advance(std::span<const float> action, std::span<float> memory) const {
  for (const Feature& feature : features_) {
    if (feature.spec.kind == Kind::kLastAction) {
      std::ranges::copy(action, &memory[feature.source]);
    } else if (feature.spec.kind == Kind::kClock || feature.spec.kind == Kind::kRestingClock) {
      // Kept in cycles within [0, 1), so that it stays precise however long the robot runs.
      const float cycles = memory[feature.source] + feature.spec.frequency_hz * period_s_;
      memory[feature.source] = cycles - std::floor(cycles);
    }
  }
}

}  // namespace landfall::policy
