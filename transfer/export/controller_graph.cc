#include "transfer/export/controller_graph.h"

#include <algorithm>
#include <array>

#include "policy/controller/features.h"
#include "transfer/export/expand.h"
#include "transfer/export/onnx_file.h"

namespace landfall::transfer {
namespace {

using policy::graph::Value;

// Selects the targets of the joints in the output's mode. Other joints get their default position
// in a position output, and 0 in any other.
Value OutputOf(const OutputSpec& output, const policy::ControllerSpec& spec, const Value& targets) {
  using Mode = policy::JointSpec::Mode;
  std::vector<float> has_mode;
  std::vector<float> idle;
  for (const policy::JointSpec& joint : spec.joints) {
    has_mode.push_back(joint.mode == output.mode ? 1 : 0);
    idle.push_back(output.mode == Mode::kPosition ? joint.default_position : 0);
  }
  const Value all = Select(Like(targets, has_mode), targets, Like(targets, idle));
  const int joints = spec.joint_count();
  return output.mode == Mode::kControl ? all.Slice(joints, all.width - joints)
                                       : all.Slice(0, joints);
}

}  // namespace

OnnxModel BuildOnnx(const policy::Policy& policy, const std::vector<OutputSpec>& outputs,
                    const std::string& weights_sha256) {
  const policy::ControllerSpec& spec = policy.controller;
  const policy::ControllerGraphs halves = policy::DescribeController(spec);
  const int recurrent = policy.actor.PortWidth(policy::kNetworkMemory);
  // The state is the controller's memory and then the network's. A tensor cannot be empty.
  const int own = std::max(1, halves.memory_size);
  const int state_size = own + recurrent;

  policy::graph::Builder builder(spec.tool);
  const auto expand = [&builder](const policy::graph::Node& node,
                                 const std::vector<Value>& operands) {
    return Expand(node, operands, builder);
  };
  std::array<Value, policy::kControllerPorts> controller;
  controller[policy::kInputsPort] = builder.Read(0, 0, spec.input_size());
  controller[policy::kMemoryPort] = builder.Read(0, spec.input_size(), own);
  builder.Inline(halves.observe, controller, expand);

  std::array<Value, policy::kNetworkPorts> network;
  network[policy::kNetworkInput] = controller[policy::kObservationPort];
  if (recurrent > 0)
    network[policy::kNetworkMemory] = builder.Read(0, spec.input_size() + own, recurrent);
  builder.Inline(policy.actor, network, expand);

  controller[policy::kActionPort] = network[policy::kNetworkOutput];
  builder.Inline(halves.act, controller, expand);

  std::vector<OnnxTensor> named_outputs;
  const auto add_output = [&](const std::string& name, const Value& value) {
    builder.Write(1, 0, value);
    named_outputs.push_back({name, value.width});
  };
  for (const OutputSpec& output : outputs)
    add_output(output.name, OutputOf(output, spec, controller[policy::kTargetsPort]));
  add_output("next_state", policy::graph::Join(
                               {controller[policy::kMemoryPort], network[policy::kNetworkMemory]}));

  std::vector<OnnxTensor> named_inputs(spec.inputs.size());
  std::ranges::transform(spec.inputs, named_inputs.begin(), [](const policy::InputSpec& input) {
    return OnnxTensor{input.name, input.size};
  });
  named_inputs.push_back({"state", state_size});
  return {OnnxBytes(builder.Finish(), named_inputs, named_outputs, weights_sha256), state_size};
}

}  // namespace landfall::transfer
