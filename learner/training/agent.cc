#include "learner/training/agent.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/packed.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "learner/imitation/demonstration_rows.h"
#include "learner/ppo/agreement.h"
#include "learner/training/phases.h"
#include "learner/training/recipe.h"
#include "learner/training/stored_state.h"

namespace landfall::learner {
namespace {

// The first of a student's tensors that it takes over from its teacher. A student that estimates
// the latent keeps the layers that read it, if they are the teacher's; any other keeps only the
// log-std and the critic.
size_t FirstInherited(const ppo::Shapes& student, const ppo::Layout& own,
                      const ppo::Layout& teacher_layout) {
  const policy::graph::Graph& actor = student.actor;
  const auto latent =
      std::ranges::find(actor.outputs, policy::kNetworkLatent, &policy::graph::Output::port);
  if (latent == actor.outputs.end() || !student.images.empty()) return own.log_std_index;
  const auto before = static_cast<size_t>(
      std::ranges::count(std::span(actor.nodes).first(latent->node), policy::graph::Op::kParameter,
                         &policy::graph::Node::op));
  const auto rest = std::span(own.tensors).subspan(before);
  const auto are_alike = [](const ppo::TensorPlace& a, const ppo::TensorPlace& b) {
    return a.name == b.name && a.shape == b.shape;
  };
  return rest.size() <= teacher_layout.tensors.size() &&
                 std::ranges::equal(rest, std::span(teacher_layout.tensors).last(rest.size()),
                                    are_alike)
             ? before
             : own.log_std_index;
}

}  // namespace

Agent::Agent(const rollout::TaskSpec& task_spec, ppo::Executor executor)
    : experiment_(task_spec.experiment()),
      controller_(task_spec.controller),
      plan_(task_spec.experiment()),
      student_shapes_(ShapesOf(task_spec)),
      first_shapes_(plan_.teacher_updates > 0 ? TeachersShapes(task_spec) : student_shapes_),
      shapes_(first_shapes_),
      options_(OptionsOf(task_spec.experiment())),
      reward_scale_(static_cast<float>(task_spec.experiment().ppo().reward_scale())),
      demonstrations_(task_spec.demonstrations),
      layout_(shapes_),
      state_(ppo::InitialState(shapes_, options_)),
      executor_(std::move(executor)) {}

absl::Status Agent::WarmStart(const proto::LearnerState& stored) {
  const bool wants_teacher = plan_.teacher_updates > 0 && stored.has_teacher();
  const proto::LearnerState& earlier = wants_teacher ? stored.teacher() : stored;
  if (const auto names = ObservationNames(); !std::ranges::equal(names, earlier.observations())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "warm_start: that run's ", wants_teacher ? "teacher" : "actor", " reads ",
        PrintableText(absl::StrJoin(earlier.observations(), ", ")),
        "; this experiment must have the same observations in the same order, but has ",
        absl::StrJoin(names, ", ")));
  }
  const proto::Network& network = experiment_.network();
  const auto differs = [](const char* key, const auto& theirs, const auto& ours) {
    return absl::InvalidArgumentError(
        absl::StrCat("warm_start: that run's network.", key, " is ", theirs,
                     "; this experiment's must be the same, not ", ours));
  };
  if (const std::string activation = earlier.activation().empty() ? "elu" : earlier.activation();
      activation != network.activation())
    return differs("activation", PrintableText(activation), network.activation());
  if (const char* output = earlier.has_tanh_output() ? "tanh" : "linear";
      output != network.output())
    return differs("output", output, network.output());
  if (const double clip =
          earlier.input_clip() > 0 ? earlier.input_clip() : proto::Network().input_clip();
      clip != network.input_clip())
    return differs("input_clip", clip, network.input_clip());
  weights_sha256_.clear();
  ABSL_ASSIGN_OR_RETURN(state_, WarmState(shapes_, options_, earlier));
  critic_warmup_updates_ = earlier.critic_warmup_updates();
  return absl::OkStatus();
}

std::vector<std::string> Agent::ObservationNames() const {
  std::vector<std::string> names;
  const auto name_of = [](const proto::Entry& term) { return term.name(); };
  std::ranges::transform(experiment_.observations().actor(), std::back_inserter(names), name_of);
  if (plan_.teacher_updates > 0 && !teacher_)
    std::ranges::transform(experiment_.observations().critic(), std::back_inserter(names), name_of);
  return names;
}

absl::Status Agent::Load(const proto::LearnerState& stored) {
  weights_sha256_.clear();
  if (stored.has_teacher() && !teacher_) {
    ABSL_ASSIGN_OR_RETURN(state_, LoadState(shapes_, stored.teacher()));
    BecomeStudent();
  }
  ABSL_ASSIGN_OR_RETURN(state_, LoadState(shapes_, stored));
  critic_warmup_updates_ = stored.critic_warmup_updates();
  return absl::OkStatus();
}

proto::LearnerState Agent::Save() const {
  proto::LearnerState stored = StoreState(shapes_, state_);
  for (const std::string& name : ObservationNames()) stored.add_observations(name);
  stored.set_activation(experiment_.network().activation());
  stored.set_input_clip(experiment_.network().input_clip());
  stored.set_has_tanh_output(experiment_.network().output() == "tanh");
  stored.set_critic_warmup_updates(critic_warmup_updates_);
  if (teacher_) *stored.mutable_teacher() = teacher_->stored();
  return stored;
}

void Agent::BecomeStudent() {
  teacher_.emplace(Save(), CurrentPolicy());
  const ppo::Layout teacher_layout = std::exchange(layout_, ppo::Layout(student_shapes_));
  shapes_ = student_shapes_;
  updater_.reset();
  const ppo::State teacher_state = std::exchange(state_, ppo::InitialState(shapes_, options_));
  // The inherited tensors come last in both layouts.
  const int64_t kept =
      layout_.size() - layout_.tensors[FirstInherited(shapes_, layout_, teacher_layout)].offset;
  std::copy(teacher_state.parameters.end() - kept, teacher_state.parameters.end(),
            state_.parameters.end() - kept);
  state_.normalizer = teacher_state.normalizer;
}

Partitions Agent::PartitionsOf(int64_t update) const {
  return {plan_,
          ppo::PartitionCount(
              update < plan_.teacher_updates ? first_shapes_ : student_shapes_, plan_.envs,
              plan_.steps, PhaseOfUpdate(experiment_, update)->minibatches(options_.minibatches))};
}

absl::StatusOr<ppo::UpdateStats> Agent::Learn(std::span<const SharedTrajectory> shards,
                                              int64_t update, std::optional<ppo::Share> share) {
  weights_sha256_.clear();
  const std::unique_ptr<TrainingPhase> phase = PhaseOfUpdate(experiment_, update);
  if (phase->imitates_teacher() && !teacher_) BecomeStudent();
  ppo::Options options = options_;
  options.minibatches = phase->minibatches(options.minibatches);
  phase->Prepare(update, options, state_);
  // The advantages of an untrained critic are noise, which would undo what the actor can do.
  options.freezes_actor = critic_warmup_updates_ > 0;
  if (options.freezes_actor) options.target_kl = 0;

  const Partitions partitions = PartitionsOf(update);
  const int64_t shown = demonstrations_.weights.empty() ? 0 : phase->demonstration_rows();
  std::optional<policy::Network> remembering;
  if (shown > 0 && shapes_.recurrent_width() > 0)
    remembering.emplace(ppo::TrainedActor(shapes_, state_));
  const auto fill = [&](int partition, ppo::Batch& batch) {
    partitions.Fill(shapes_, shards, partition, batch);
    for (float& reward : batch.rewards) reward *= reward_scale_;
    if (teacher_ && phase->imitates_teacher()) teacher_->Label(shapes_, batch);
    AddDemonstrations(
        demonstrations_, shapes_, remembering ? &*remembering : nullptr,
        (shown + partitions.count - 1) / partitions.count,
        Random(options_.seed).Fork(Purpose::kDemonstrations).Fork(update).Fork(partition), batch);
  };
  try {
    if (updater_ == nullptr) updater_ = std::make_unique<ppo::Updater>(shapes_, executor_);
    const ppo::UpdateStats stats = updater_->Update(
        options, share.value_or(ppo::Share{0, partitions.count}), fill, update, state_);
    if (options.freezes_actor) --critic_warmup_updates_;
    return stats;
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("the update failed: ", ppo::ReasonOf(error)));
  }
}

absl::StatusOr<std::string> Agent::ArithmeticSha256() const {
  // LibTorch chooses its kernels by the sizes, so each of the trial's two minibatches is about as
  // large as a partition's part of a real one.
  const auto trial = [this](const ppo::Shapes& shapes, int64_t update) {
    const int envs =
        std::clamp(2 * plan_.envs / PartitionsOf(update).count / options_.minibatches, 2, 64);
    return std::string(Packed(
        ppo::AfterTrialUpdate(shapes, executor_, envs, std::min(plan_.steps, 32)).first_moments));
  };
  try {
    return Sha256Hex(absl::StrCat(plan_.teacher_updates > 0 ? trial(first_shapes_, 0) : "",
                                  trial(student_shapes_, plan_.teacher_updates)));
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("a trial update failed: ", ppo::ReasonOf(error)));
  }
}

policy::Policy Agent::CurrentPolicy() const {
  const auto log_std = layout_.tensors[layout_.log_std_index].In(state_.parameters);
  policy::Policy policy{.controller = controller_,
                        .actor = ppo::TrainedActor(shapes_, state_),
                        .log_std = {log_std.begin(), log_std.end()}};
  policy.privileged_inputs = shapes_.actor_inputs - student_shapes_.actor_inputs;
  return policy;
}

const std::string& Agent::WeightsSha256() const {
  if (weights_sha256_.empty()) {
    weights_sha256_ =
        Sha256Hex(absl::StrCat(Packed(state_.parameters), Packed(state_.normalizer.Means()),
                               Packed(state_.normalizer.Scales())));
  }
  return weights_sha256_;
}

double Agent::MeanActionStd() const {
  double sum = 0;
  for (const float log_std : layout_.tensors[layout_.log_std_index].In(state_.parameters))
    sum += std::exp(log_std);
  return sum / shapes_.actions();
}

}  // namespace landfall::learner
