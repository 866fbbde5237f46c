#include "task/compile/observation_group.h"

#include <algorithm>
#include <utility>

#include "policy/controller/features.h"

namespace landfall::task {
namespace {

// Whether any feature needs the tool's pose or the targets' lead, which the controller computes
// from the joints' positions.
bool ReadsArm(const policy::ControllerSpec& spec) {
  using policy::FeatureSpec;
  return std::ranges::any_of(spec.features, [](const FeatureSpec& feature) {
    return feature.kind == FeatureSpec::Kind::kLead ||
           std::min(feature.input, feature.other) <= FeatureSpec::kTool;
  });
}

}  // namespace

absl::StatusOr<ObservationGroup> GroupObservations(std::vector<Bound<Observation>> terms,
                                                   const config::KeyPath& section,
                                                   policy::ControllerSpec controller,
                                                   bool symmetric, const ObservationGroup* actor) {
  const auto is_image = [](const Bound<Observation>& bound) {
    return bound.term.signal.spec.image.channels > 0 &&
           bound.term.feature.kind == policy::FeatureSpec::Kind::kInput;
  };
  // Images come first, so that the critic and the teacher can skip them.
  std::ranges::stable_partition(terms, is_image);
  if (actor != nullptr && !terms.empty() && is_image(terms.front()))
    return (section / terms.front().name)
        .Error("is an image, which only the actor can read; move it to `observations.actor`");
  ObservationGroup group{.spec = std::move(controller)};
  policy::ControllerSpec& spec = group.spec;
  const auto add = [&](Signal& signal, int& index) {
    if (!signal.read) return;
    index = static_cast<int>(std::ranges::find(spec.inputs, signal.spec) - spec.inputs.begin());
    if (signal.spec.name == "joint_pos" && actor == nullptr) spec.joint_input = index;
    if (index < std::ssize(spec.inputs)) return;
    spec.inputs.push_back(signal.spec);
    group.inputs.push_back({std::move(signal)});
  };
  for (Bound<Observation>& bound : terms) {
    auto& [feature, signal, other, mirror] = bound.term;
    if (symmetric) {
      if (mirror.empty()) {
        return (section / bound.name)
            .Error(
                "has no mirror image, which `network.symmetric` needs; if it is your own signal or "
                "expression, declare its `mirror`. Otherwise remove the term, or set "
                "`network.symmetric: false`");
      }
      for (int frame = 0; frame < feature.frames; ++frame) group.mirror.Append(mirror);
    }
    add(signal, feature.input);
    add(other, feature.other);
    spec.features.push_back(feature);
    group.names.push_back(bound.name);
  }
  if (actor == nullptr && spec.joint_input < 0 &&
      spec.steps.space != policy::StepSpec::Space::kNone)
    return section.Error(
        "needs the term `joint_pos`, because `control.actions` makes each action a step from the "
        "measured joint positions");
  // The critic reuses the arm's values that the actor's controller computes from the joints.
  if (actor != nullptr && actor->spec.joint_input >= 0 && ReadsArm(spec)) {
    Signal joints = actor->inputs[actor->spec.joint_input].signal;
    add(joints, spec.joint_input);
  }
  if (spec.joint_input < 0 && ReadsArm(spec))
    return section.Error(
        "has a term that reads `tool`, `tool_target` or `target_lead`, which are computed from the "
        "joint positions; add `joint_pos` to `observations.actor`");
  if (!policy::FeaturesFit(spec))
    return section.Error(
        "is too large; the limits are 1,024 joints, 1,024 terms, 1,048,576 values in one term and "
        "8,388,608 values in all");
  group.size = policy::ObservationSize(spec);
  return group;
}

void AttachSensors(std::span<const Bound<Sensor>> sensors, const proto::Experiment& experiment,
                   const sim::World& world, ObservationGroup& actor) {
  for (int i = 0; i < experiment.sensors_size(); ++i) {
    for (ObservationGroup::Input& input : actor.inputs) {
      if (input.signal.spec.name == TypeOf(experiment.sensors(i)))
        input.sensors.push_back(sensors[i]);
    }
  }
  for (ObservationGroup::Input& input : actor.inputs) {
    for (int channel = 1; channel < std::ssize(world.channels); ++channel) {
      if (input.signal.spec.name == world.channels[channel].name &&
          world.channels[channel].is_randomized)
        input.channel = channel;
    }
  }
}

}  // namespace landfall::task
