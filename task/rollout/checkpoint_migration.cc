#include "task/rollout/checkpoint_migration.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "policy/controller/features.h"
#include "policy/file/policy_file.h"
#include "task/compile/networks.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {
namespace {

// A range of indices in the current observation.
struct InputRange {
  int first;
  int end;
};

// Release 0.1 had a surplus input for each randomizer after every frame of `draws`.
class SurplusDraws {
 public:
  explicit SurplusDraws(const TaskSpec& task_spec)
      : ends_(task_spec.draws_ends), count_(task_spec.experiment().randomizers_size()) {}

  [[nodiscard]] int Within(InputRange inputs) const {
    return count_ * static_cast<int>(std::ranges::count_if(ends_, [inputs](int end) {
             return end > inputs.first && end <= inputs.end;
           }));
  }

  // Which of a matrix's `columns` are surplus, if its first ones read `inputs`.
  [[nodiscard]] std::vector<bool> Marks(InputRange inputs, int64_t columns) const {
    std::vector<bool> is_surplus(columns);
    int dropped = 0;
    for (const int end : ends_) {
      if (end <= inputs.first || end > inputs.end) continue;
      std::fill_n(is_surplus.begin() + end - inputs.first + dropped, count_, true);
      dropped += count_;
    }
    return is_surplus;
  }

  // Removes the surplus columns from each of the `rows` in `values`.
  template <typename Values>
  void Drop(InputRange inputs, int64_t rows, Values& values) const {
    const int64_t size = std::ssize(values);
    if (rows <= 0 || size % rows != 0 || size / rows < inputs.end - inputs.first + Within(inputs))
      return;
    const std::vector<bool> is_surplus = Marks(inputs, size / rows);
    auto kept = values.begin();
    for (int64_t i = 0; i < size; ++i) {
      if (!is_surplus[i % (size / rows)]) *kept++ = values.begin()[i];
    }
    values.erase(kept, values.end());
  }

 private:
  std::vector<int> ends_;
  int count_;
};

int ActorSize(const TaskSpec& task_spec) { return policy::ObservationSize(task_spec.controller); }

// Takes the marked columns out of each row.
void DropColumns(const std::vector<bool>& is_dropped, policy::graph::Node& matrix) {
  if (std::ssize(is_dropped) != matrix.width) return;
  std::vector<float> kept;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    if (!is_dropped[i % is_dropped.size()]) kept.push_back(matrix.values[i]);
  }
  matrix.values = std::move(kept);
  matrix.width = static_cast<int>(std::ranges::count(is_dropped, false));
}

// Follows the marked inputs through the normaliser into the first layers, and removes them.
void DropInputs(const std::vector<bool>& of_inputs, policy::graph::Graph& network) {
  using policy::graph::Op;
  std::vector<std::vector<bool>> marks;
  for (policy::graph::Node& node : network.nodes) {
    std::vector<bool> own;
    if (node.op == Op::kSlice || (node.op == Op::kInput && node.port == policy::kNetworkInput)) {
      const std::vector<bool>& whole = node.op == Op::kSlice ? marks[node.operands[0]] : of_inputs;
      own.assign(whole.begin() + node.start, whole.begin() + node.start + node.width);
      node.start = static_cast<int>(std::count(whole.begin(), whole.begin() + node.start, false));
    } else if (node.op == Op::kConcat) {
      for (const int part : node.operands)
        own.insert(own.end(), marks[part].begin(), marks[part].end());
    } else if (node.op == Op::kDense || node.op == Op::kGru) {
      DropColumns(marks[node.operands[0]],
                  network.nodes[node.operands[node.op == Op::kGru ? 2 : 1]]);
    } else if (node.op == Op::kSubtract || node.op == Op::kMultiply || node.op == Op::kClamp) {
      own = marks[node.operands[0]];
      DropColumns(own, network.nodes[node.operands[1]]);
    }
    own.resize(node.width);
    node.width = static_cast<int>(std::ranges::count(own, false));
    marks.push_back(std::move(own));
  }
}

void DropFromNetwork(const TaskSpec& task_spec, policy::Policy& policy) {
  const SurplusDraws surplus(task_spec);
  const int own = ActorSize(task_spec);
  const InputRange all{0, policy.privileged_inputs > 0 ? task_spec.observation_size : own};
  const int stored = policy.actor.PortWidth(policy::kNetworkInput);
  if (surplus.Within(all) == 0 || stored != all.end + surplus.Within(all)) return;
  DropInputs(surplus.Marks(all, stored), policy.actor);
  policy.privileged_inputs = all.end - own;
}

void DropFromLearner(const TaskSpec& task_spec, bool is_teacher, proto::LearnerState& state) {
  const SurplusDraws surplus(task_spec);
  const InputRange all{0, task_spec.observation_size};
  proto::NormalizerState& normalizer = *state.mutable_normalizer();
  if (surplus.Within(all) == 0 || normalizer.mean_size() != all.end + surplus.Within(all)) return;
  surplus.Drop(all, 1, *normalizer.mutable_mean());
  surplus.Drop(all, 1, *normalizer.mutable_variance());
  const proto::Experiment& experiment = task_spec.experiment();
  const int pixels = task::PixelInputs(task_spec.controller);
  const int own = ActorSize(task_spec);
  const bool has_latent = is_teacher && experiment.teacher().latent() > 0;
  for (proto::Parameter& tensor : *state.mutable_parameters()) {
    InputRange inputs{};
    if (tensor.name() == "critic.0.weight") inputs = {pixels, all.end};
    if (tensor.name() == "actor.0.weight" || tensor.name() == "actor.gru.from_inputs.weight")
      inputs = {pixels, is_teacher && !has_latent ? all.end : own};
    if (tensor.name() == "actor.encoder.0.0.weight" && has_latent) inputs = {own, all.end};
    if (surplus.Within(inputs) == 0 || tensor.shape_size() != 2) continue;
    for (auto* values :
         {tensor.mutable_values(), tensor.mutable_first_moment(), tensor.mutable_second_moment()})
      surplus.Drop(inputs, tensor.shape(0), *values);
    tensor.set_shape(1, tensor.shape(1) - surplus.Within(inputs));
  }
}

}  // namespace

void MigratePolicy(const TaskSpec& task_spec, proto::PolicyVersion& version) {
  std::string error;
  std::optional<policy::Policy> policy = policy::DecodePolicy(version.policy(), error);
  const policy::ControllerSpec& wanted = task_spec.controller;
  if (!policy || policy->controller.joints.size() != wanted.joints.size() ||
      policy->controller.inputs.size() != wanted.inputs.size())
    return;
  for (size_t i = 0; i < wanted.joints.size(); ++i) {
    for (const auto limit : {&policy::JointSpec::torque_limit, &policy::JointSpec::lower_limit,
                             &policy::JointSpec::upper_limit})
      policy->controller.joints[i].*limit = wanted.joints[i].*limit;
  }
  for (size_t i = 0; i < wanted.inputs.size(); ++i) {
    if (wanted.inputs[i].name == "draws") policy->controller.inputs[i] = wanted.inputs[i];
  }
  DropFromNetwork(task_spec, *policy);
  version.set_policy(policy::EncodePolicy(*policy));
}

void MigrateCheckpoint(const TaskSpec& task_spec, proto::Checkpoint& checkpoint) {
  if (checkpoint.state_layout() != 0) return;
  for (proto::PolicyVersion& version : *checkpoint.mutable_versions())
    MigratePolicy(task_spec, version);
  proto::LearnerState& learner = *checkpoint.mutable_learner();
  if (learner.has_teacher()) DropFromLearner(task_spec, true, *learner.mutable_teacher());
  DropFromLearner(task_spec,
                  Plan(task_spec.experiment()).teacher_updates > 0 && !learner.has_teacher(),
                  learner);
}

}  // namespace landfall::rollout
