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
#include "common/policy/observer.h"

namespace landfall::learner {
namespace {

ppo::Shapes ShapesOf(const rollout::Blueprint& blueprint) {
  const proto::Network& network = blueprint.experiment().network();
  return {.observations = blueprint.observation_size,
          .actor_inputs = policy::Observer(blueprint.controller).observation_size(),
          .actions = blueprint.action_size(),
          .actor_hidden = {network.actor().begin(), network.actor().end()},
          .critic_hidden = {network.critic().begin(), network.critic().end()}};
}

ppo::Options OptionsOf(const proto::Experiment& experiment) {
  const proto::Ppo& ppo = experiment.ppo();
  return {.seed = static_cast<uint64_t>(experiment.seed()),
          .epochs = ppo.epochs(),
          .minibatches = ppo.minibatches(),
          .gamma = ppo.gamma(),
          .lambda = ppo.lambda(),
          .clip = ppo.clip(),
          .value_clip = ppo.value_clip(),
          .value_weight = ppo.value_weight(),
          .entropy_weight = ppo.entropy_weight(),
          .importance_cap = ppo.importance_cap(),
          .learning_rate = ppo.learning_rate(),
          .target_kl = ppo.target_kl(),
          .max_gradient_norm = ppo.max_gradient_norm(),
          .initial_std = experiment.network().initial_std(),
          .min_std = experiment.network().min_std(),
          .max_std = experiment.network().max_std()};
}

absl::Status CheckFits(const proto::Parameter& stored, const ppo::TensorPlace& place) {
  if (stored.name() == place.name && std::ranges::equal(stored.shape(), place.shape) &&
      stored.values_size() == place.size && stored.first_moment_size() == place.size &&
      stored.second_moment_size() == place.size) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the checkpoint has ", stored.name(), " [", absl::StrJoin(stored.shape(), ", "),
      "] where this experiment has ", place.name, " [", absl::StrJoin(place.shape, ", "), "]"));
}

// The statistics of a warm start count as no more samples than this, so that they follow new
// ranges.
constexpr double kWarmStartSamples = 100'000;

// The critic keeps what it has learned of the actor's inputs, and nothing of its own.
void ResizeCriticInputs(const ppo::Shapes& shapes, proto::LearnerState& stored) {
  auto& all = *stored.mutable_parameters();
  const auto first = std::ranges::find(all, "critic.0.weight", &proto::Parameter::name);
  proto::NormalizerState& normalizer = *stored.mutable_normalizer();
  const int before = normalizer.mean_size();
  if (first == all.end() || first->shape_size() != 2 || before < shapes.actor_inputs ||
      normalizer.variance_size() != before || first->values_size() % before != 0)
    return;
  std::vector<float> values;
  for (auto row = first->values().begin(); row != first->values().end(); row += before) {
    values.insert(values.end(), row, row + shapes.actor_inputs);
    values.resize(values.size() + shapes.observations - shapes.actor_inputs);
  }
  first->set_shape(1, shapes.observations);
  for (auto* field :
       {first->mutable_values(), first->mutable_first_moment(), first->mutable_second_moment()})
    field->Assign(values.begin(), values.end());
  for (const int size : {shapes.actor_inputs, shapes.observations}) {
    normalizer.mutable_mean()->resize(size, 0);
    normalizer.mutable_variance()->resize(size, 1);
  }
}

template <typename Values>
std::vector<float> Copied(const Values& values) {
  return {values.begin(), values.end()};
}

}  // namespace

Agent::Agent(const rollout::Blueprint& blueprint)
    : controller_(blueprint.controller),
      shapes_(ShapesOf(blueprint)),
      options_(OptionsOf(blueprint.experiment())),
      reward_scale_(static_cast<float>(blueprint.experiment().ppo().reward_scale())),
      anneal_samples_(blueprint.experiment().ppo().anneal_samples()),
      layout_(shapes_),
      state_(ppo::InitialState(shapes_, options_)),
      batch_{.steps = blueprint.experiment().rollout().steps()} {}

absl::Status Agent::WarmStart(proto::LearnerState stored) {
  proto::NormalizerState& normalizer = *stored.mutable_normalizer();
  if (normalizer.mean_size() != shapes_.observations) ResizeCriticInputs(shapes_, stored);
  normalizer.set_count(std::min(normalizer.count(), kWarmStartSamples));
  return LoadWeights(stored);
}

absl::Status Agent::LoadWeights(const proto::LearnerState& stored) {
  const int count = std::min(stored.parameters_size(), static_cast<int>(layout_.tensors.size()));
  for (int i = 0; i < count; ++i)
    ABSL_RETURN_IF_ERROR(CheckFits(stored.parameters(i), layout_.tensors[i]));
  const proto::NormalizerState& normalizer = stored.normalizer();
  if (stored.parameters_size() != std::ssize(layout_.tensors) ||
      normalizer.mean_size() != shapes_.observations ||
      normalizer.variance_size() != shapes_.observations) {
    return absl::InvalidArgumentError(
        "the checkpoint's networks have other layers than this experiment's");
  }
  for (int i = 0; i < count; ++i) {
    std::ranges::copy(stored.parameters(i).values(),
                      layout_.tensors[i].In(state_.parameters).begin());
  }
  state_.normalizer = {normalizer.count(),
                       {normalizer.mean().begin(), normalizer.mean().end()},
                       {normalizer.variance().begin(), normalizer.variance().end()}};
  return absl::OkStatus();
}

absl::Status Agent::Load(const proto::LearnerState& stored) {
  ABSL_RETURN_IF_ERROR(LoadWeights(stored));
  for (int i = 0; i < stored.parameters_size(); ++i) {
    const ppo::TensorPlace& place = layout_.tensors[i];
    std::ranges::copy(stored.parameters(i).first_moment(), place.In(state_.first_moments).begin());
    std::ranges::copy(stored.parameters(i).second_moment(),
                      place.In(state_.second_moments).begin());
  }
  state_.optimizer_steps = stored.optimizer_steps();
  state_.learning_rate = stored.learning_rate();
  return absl::OkStatus();
}

proto::LearnerState Agent::Save() const {
  const auto assign = [](auto* field, const auto& values) {
    field->Assign(values.begin(), values.end());
  };
  proto::LearnerState stored;
  for (const ppo::TensorPlace& place : layout_.tensors) {
    proto::Parameter& parameter = *stored.add_parameters();
    parameter.set_name(place.name);
    assign(parameter.mutable_shape(), place.shape);
    assign(parameter.mutable_values(), place.In(state_.parameters));
    assign(parameter.mutable_first_moment(), place.In(state_.first_moments));
    assign(parameter.mutable_second_moment(), place.In(state_.second_moments));
  }
  stored.set_optimizer_steps(state_.optimizer_steps);
  stored.set_learning_rate(state_.learning_rate);
  proto::NormalizerState& normalizer = *stored.mutable_normalizer();
  normalizer.set_count(state_.normalizer.count);
  assign(normalizer.mutable_mean(), state_.normalizer.mean);
  assign(normalizer.mutable_variance(), state_.normalizer.variance);
  return stored;
}

absl::StatusOr<ppo::UpdateStats> Agent::Learn(std::vector<proto::UnitResult>& results,
                                              int64_t update, const ppo::Executor& executor) {
  const auto gather = [&results](auto& values,
                                 const std::string& (proto::Trajectory::*field)() const) {
    values.clear();
    for (const proto::UnitResult& result : results)
      AppendUnpacked((result.trajectory().*field)(), values);
  };
  gather(batch_.observations, &proto::Trajectory::observations);
  gather(batch_.actions, &proto::Trajectory::actions);
  gather(batch_.log_probabilities, &proto::Trajectory::log_probabilities);
  gather(batch_.rewards, &proto::Trajectory::rewards);
  gather(batch_.outcomes, &proto::Trajectory::outcomes);
  gather(batch_.last_observations, &proto::Trajectory::last_observations);
  gather(batch_.final_observations, &proto::Trajectory::final_observations);
  for (proto::UnitResult& result : results)
    std::unique_ptr<proto::Trajectory>(result.release_trajectory()).reset();
  for (float& reward : batch_.rewards) reward *= reward_scale_;
  ppo::Options options = options_;
  if (anneal_samples_ > 0) {
    const double done = static_cast<double>(update * std::ssize(batch_.rewards)) /
                        static_cast<double>(anneal_samples_);
    const double share = std::lerp(1.0, 0.05, std::min(1.0, done));
    options.target_kl *= share;
    if (options.target_kl == 0)
      state_.learning_rate = static_cast<float>(share * options.learning_rate);
  }
  try {
    return ppo::Update(shapes_, options, executor, batch_, update, state_);
  } catch (const std::exception& error) {
    // LibTorch follows its message with a stack trace.
    const std::string_view message = error.what();
    return absl::InternalError(
        absl::StrCat("the update failed: ", message.substr(0, message.find('\n'))));
  }
}

policy::Policy Agent::CurrentPolicy() const {
  policy::Policy policy{
      .controller = controller_,
      .actor = {.input_mean = state_.normalizer.Means(),
                .input_scale = state_.normalizer.Scales(),
                .input_clip = ppo::Normalizer::kClip},
      .log_std = Copied(layout_.tensors[layout_.log_std_index].In(state_.parameters))};
  policy.actor.input_mean.resize(shapes_.actor_inputs);
  policy.actor.input_scale.resize(shapes_.actor_inputs);
  for (size_t i = 0; i < layout_.log_std_index; i += 2) {
    policy.actor.layers.push_back({Copied(layout_.tensors[i].In(state_.parameters)),
                                   Copied(layout_.tensors[i + 1].In(state_.parameters))});
  }
  return policy;
}

std::string Agent::WeightsSha256() const {
  return Sha256Hex(absl::StrCat(Packed(state_.parameters), Packed(state_.normalizer.Means()),
                                Packed(state_.normalizer.Scales())));
}

double Agent::MeanActionStd() const {
  double sum = 0;
  for (const float log_std : layout_.tensors[layout_.log_std_index].In(state_.parameters))
    sum += std::exp(log_std);
  return sum / shapes_.actions;
}

}  // namespace landfall::learner
