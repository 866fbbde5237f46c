// The fields of everything in a policy file, in order. A field's number is its place in its list,
// so add new ones at the end, with a default that means what the file meant without them.
#pragma once

#include <type_traits>

#include "policy/file/archive.h"
#include "policy/file/deployment.h"
#include "policy/file/version1.h"

namespace landfall::policy {

template <typename Archive, typename T>
void NetworkFields(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, graph::Graph>) {
    archive(value.nodes, value.outputs);
  } else if constexpr (std::is_same_v<Plain, graph::Node>) {
    archive(value.op, value.operands, value.width, value.port, value.start, value.indices,
            value.values, value.name, value.rows, value.activation, value.image, value.convolution);
  } else if constexpr (std::is_same_v<Plain, graph::Output>) {
    archive(value.node, value.port, value.start);
  } else if constexpr (std::is_same_v<Plain, Convolution>) {
    archive(value.channels, value.kernel, value.stride);
  } else if constexpr (std::is_same_v<Plain, version1::Network>) {
    archive(value.input_mean, value.input_scale, value.input_clip, value.layers,
            value.gru_from_inputs, value.gru_from_memory, value.leading, value.trailing,
            value.encoders, value.encoder_layers);
  } else if constexpr (std::is_same_v<Plain, version1::Encoder>) {
    archive(value.first_input, value.image, value.layers);
  } else {
    static_assert(std::is_same_v<Plain, version1::Layer>);
    archive(value.weight, value.bias);
  }
}

template <typename Archive, typename T>
void PolicyFields(Archive& archive, T& policy) {
  if constexpr (!std::is_const_v<T>) {
    if (!archive.is_tagged()) {
      version1::Network network;
      archive(policy.controller, network, policy.log_std, policy.privileged_inputs);
      policy.actor = version1::GraphOf(network);
      version1::DeclareInputs(policy.controller);
      return;
    }
  }
  archive(policy.controller, policy.actor, policy.log_std, policy.privileged_inputs);
}

// Version 1 had no tags, and only the fields before `is_tagged()`.
template <typename Archive, typename T>
void Fields(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Policy>) {
    PolicyFields(archive, value);
  } else if constexpr (std::is_same_v<Plain, Deployment>) {
    archive(value.policy, value.safety, value.weights_sha256, value.verdict, value.golden_inputs,
            value.golden_targets);
  } else if constexpr (std::is_same_v<Plain, SafetySpec>) {
    archive(value.soft_start_s, value.step_timeout_s, value.signal_timeout_s, value.max_tilt_rad,
            value.workspace_low, value.workspace_high, value.floats, value.damping_scale,
            value.command_low, value.command_high);
    if (archive.is_tagged())
      archive(value.commands, value.balances, value.max_start_offset, value.up, value.sway,
              value.crouch, value.goal_inputs, value.arm_shapes);
  } else if constexpr (std::is_same_v<Plain, ArmShape>) {
    archive(value.link, value.centre, value.radius, value.points, value.avoids, value.ground_m);
  } else if constexpr (std::is_same_v<Plain, CommandSpec>) {
    archive(value.kind, value.size, value.joint_offset, value.longest_step_m);
  } else if constexpr (std::is_same_v<Plain, GoalInput>) {
    archive(value.input, value.longest);
  } else if constexpr (std::is_same_v<Plain, ControllerSpec>) {
    archive(value.period_s, value.action_clip, value.joints, value.inputs, value.features,
            value.tool, value.steps, value.joint_input);
    if (archive.is_tagged()) archive(value.motion);
  } else if constexpr (std::is_same_v<Plain, MotionSpec>) {
    archive(value.rows, value.width, value.offsets_targets);
  } else if constexpr (std::is_same_v<Plain, ToolSpec>) {
    archive(value.links, value.pose.position, value.pose.orientation);
  } else if constexpr (std::is_same_v<Plain, ToolSpec::Link>) {
    archive(value.joint, value.slides, value.reference, value.anchor, value.axis);
  } else if constexpr (std::is_same_v<Plain, StepSpec>) {
    archive(value.space, value.rotation, value.tool_step_m, value.tool_step_rad, value.damping,
            value.max_lead);
  } else if constexpr (std::is_same_v<Plain, JointSpec>) {
    archive(value.name, value.kp, value.kd, value.default_position, value.action_scale,
            value.lower_limit, value.upper_limit, value.torque_limit, value.speed_limit,
            value.smoothing, value.mode, value.lookahead_s, value.acceleration_limit,
            value.jerk_limit, value.torque_rate_limit, value.compensates_gravity);
    if (archive.is_tagged()) archive(value.is_held);
  } else if constexpr (std::is_same_v<Plain, InputSpec>) {
    archive(value.name, value.size, value.unit, value.frame, value.privileged, value.image);
    if (archive.is_tagged()) archive(value.order, value.is_onboard);
  } else if constexpr (std::is_same_v<Plain, ImageShape>) {
    archive(value.height, value.width, value.channels);
  } else if constexpr (std::is_same_v<Plain, FeatureSpec>) {
    archive(value.kind, value.input, value.offset, value.frequency_hz, value.frames, value.other,
            value.knee);
    if (archive.is_tagged()) archive(value.picks, value.steps_ahead);
  } else {
    NetworkFields(archive, value);
  }
}

}  // namespace landfall::policy
