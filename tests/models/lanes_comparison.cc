#include "tests/models/lanes_comparison.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_format.h"
#include "task/rollout/environment_batch.h"

namespace landfall {
namespace {

double LargestDifference(std::span<const double> first, const double* second) {
  double largest = 0;
  for (const double value : first) {
    const double difference = std::abs(value - *second++);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

// Holds one state, and judges the velocities that lanes reach from it.
class Referee {
 public:
  explicit Referee(const sim::World& world)
      : world_(world),
        model_(mj_copyModel(nullptr, world.model.get())),
        data_(mj_makeData(model_.get())),
        patch_(world.patch.size()),
        state_(mj_stateSize(model_.get(), mjSTATE_INTEGRATION)) {
    model_->opt.solver = mjSOL_NEWTON;
    model_->opt.tolerance = 1e-13;
    model_->opt.iterations = 100;
    model_->opt.ls_iterations = 100;
  }

  void Hold(const mjModel& model, const mjData& data) {
    world_.patch.Save(model, patch_);
    world_.patch.Load(patch_, *model_);
    sim::CompensateNominalMasses(world_, *model_);
    mju_copy3(model_->opt.wind, model.opt.wind);
    mj_getState(&model, &data, state_.data(), mjSTATE_INTEGRATION);
  }

  void Judge(const double* velocities, StepErrors& result) {
    Step(0);
    if (std::ranges::any_of(data_->warning, &mjWarningStat::number)) return;
    const std::vector<double> expected(data_->qvel, data_->qvel + model_->nv);
    const double error = result.errors.emplace_back(LargestDifference(expected, velocities));
    result.contacts += data_->ncon;
    if (error <= StepErrors::kTolerance) return;
    const bool has_vague_manifold = HasVagueManifold();
    for (int attempt = 0; attempt < 16; ++attempt) {
      Step(5e-7);
      if (LargestDifference(expected, data_->qvel) < error / 2) continue;
      ++result.sensitive;
      return;
    }
    if (has_vague_manifold) ++result.manifold;
  }

  // A step at which lanes diverged is an outlier unless MuJoCo diverges too.
  void JudgeDivergence(StepErrors& result) {
    Step(0);
    const std::vector<double> rest(model_->nv);
    if (std::ranges::none_of(data_->warning, &mjWarningStat::number) &&
        LargestDifference(rest, data_->qvel) < 0.99 * world_.divergence_speed)
      result.errors.push_back(INFINITY);
  }

 private:
  // Each position and each size of a geom is first changed by up to `jitter` rad or m.
  void Step(double jitter) {
    mj_resetData(model_.get(), data_.get());
    mj_setState(model_.get(), data_.get(), state_.data(), mjSTATE_INTEGRATION);
    for (int i = 0; jitter > 0 && i < model_->nq; ++i)
      data_->qpos[i] += random_.Uniform(-jitter, jitter);
    const std::span<double> sizes(model_->geom_size, 3 * model_->ngeom);
    const std::vector<double> true_sizes(sizes.begin(), sizes.end());
    for (double& size : sizes) size += jitter > 0 ? random_.Uniform(-jitter, jitter) : 0;
    mj_step(model_.get(), data_.get());
    std::ranges::copy(true_sizes, sizes.begin());
  }

  [[nodiscard]] bool HasVagueManifold() const {
    const mjfCollision search = mjCOLLISIONFUNC[mjGEOM_MESH][mjGEOM_MESH];
    return std::any_of(data_->contact, data_->contact + data_->ncon, [&](const mjContact& contact) {
      const int first = model_->geom_type[contact.geom[0]];
      const int second = model_->geom_type[contact.geom[1]];
      return first == mjGEOM_HFIELD || first == mjGEOM_BOX ||
             mjCOLLISIONFUNC[first][second] == search;
    });
  }

  const sim::World& world_;
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::vector<double> patch_;
  std::vector<double> state_;
  Random random_{1};
};

}  // namespace

double StepErrors::Quantile(double share) const {
  if (errors.empty()) return INFINITY;
  return errors[static_cast<size_t>(std::ceil(share * static_cast<double>(errors.size()))) - 1];
}

int StepErrors::outliers() const {
  return static_cast<int>(errors.end() - std::ranges::upper_bound(errors, kTolerance));
}

void StepErrors::Add(const StepErrors& other) {
  std::ranges::inplace_merge(errors,
                             errors.insert(errors.end(), other.errors.begin(), other.errors.end()));
  sensitive += other.sensitive;
  manifold += other.manifold;
  contacts += other.contacts;
}

std::string StepErrors::Summary() const {
  return absl::StrFormat(
      "%d states with %.1f contacts each; error: median %.1e, 99.9%% %.1e, largest %.1e; %d "
      "outliers, "
      "of which %d sensitive and %d with a vague manifold",
      errors.size(), contacts / std::max<double>(1, static_cast<double>(errors.size())),
      Quantile(0.5), Quantile(0.999), Quantile(1), outliers(), sensitive, manifold);
}

StepErrors CompareSteps(const std::shared_ptr<const task::Task>& task,
                        const StepComparison& options) {
  rollout::EnvironmentBatch batch(task, sim::EngineKind::kLanes);
  task::Environment& environment = batch.environment();
  std::vector<std::byte> own_state(environment.state_bytes());
  if (options.actor != nullptr) batch.Resize(1, options.actor->network());
  const sim::State state = options.actor != nullptr ? batch.StateOf(0) : own_state;
  const proto::Conditions conditions =
      options.actor != nullptr ? options.actor->conditions() : task->Stage(0);

  StepErrors result;
  Referee referee(task->world);
  int substep = 0;
  environment.simulator().set_probe([&](const mjModel& model, const mjData& data) {
    if (substep++ > 0) referee.Judge(data.qvel, result);
    referee.Hold(model, data);
  });
  Random random(options.seed);
  std::vector<float> action(task->action_size());
  std::vector<float> noise(action.size());
  for (int episode = 0; episode < options.states && std::ssize(result.errors) < options.states;
       ++episode) {
    environment.Reset(state,
                      {.random = random.Fork(episode),
                       .step_limit = std::min(options.episode_steps, task->episode_steps)},
                      conditions);
    for (auto outcome = StepOutcome::kContinued;
         outcome == StepOutcome::kContinued && std::ssize(result.errors) < options.states;) {
      if (options.actor != nullptr) {
        batch.Infer(options.actor->network(), 0, 1);
        std::ranges::copy(batch.ActionOf(0), action.begin());
        options.actor->Explore(Random(random.Bits()), noise, action);
      } else {
        for (size_t i = 0; i < action.size(); ++i)
          action[i] = static_cast<float>(
              random.Wander(action[i], i < options.noise.size() ? options.noise[i] : 1, 0.9));
      }
      substep = 0;
      outcome = environment.Step(state, action).outcome;
      if (outcome != StepOutcome::kDiverged) {
        referee.Judge(environment.simulator().physics().data.qvel, result);
      } else if (substep > 0) {
        referee.JudgeDivergence(result);
      }
    }
  }
  std::ranges::sort(result.errors);
  return result;
}

}  // namespace landfall
