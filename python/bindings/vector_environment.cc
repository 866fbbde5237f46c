#include "task/rollout/vector_environment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/machine.h"
#include "policy/controller/features.h"
#include "python/bindings/bindings.h"
#include "task/rollout/load.h"
#include "task/rollout/stability.h"

namespace landfall::python {
namespace {

using rollout::VectorEnvironment;

std::unique_ptr<VectorEnvironment> MakeEnvironments(const std::string& experiment,
                                                    const std::vector<std::string>& overrides,
                                                    std::optional<int> envs,
                                                    std::optional<int> threads, bool staggers) {
  const auto task = Check(rollout::LoadTask(experiment, overrides));
  rollout::WarnIfUnstable(task);
  const int count = envs.value_or(task->experiment().rollout().envs());
  const size_t bytes = count * (task::Environment(task).state_bytes() +
                                2 * sizeof(float) * task->observation_size());
  if (bytes > UsableMemoryBytes())
    throw std::invalid_argument(absl::StrCat("num_envs: ", count, " environments need ",
                                             bytes >> 20, " MiB, and this machine has ",
                                             UsableMemoryBytes() >> 20));
  return std::make_unique<VectorEnvironment>(
      task, VectorEnvironment::Options{count, threads.value_or(UsableCpuCount()), staggers});
}

// The name and the size of each of the actor's terms, in the order of the observation.
nb::dict ActorTerms(const task::Task& task) {
  const std::vector<int> sizes = policy::FeatureSizes(task.actor.spec);
  nb::dict terms;
  for (size_t i = 0; i < sizes.size(); ++i) terms[task.actor.names[i].c_str()] = sizes[i];
  return terms;
}

nb::dict DescribeEnvironments(const VectorEnvironment& environments) {
  const task::Task& task = environments.task();
  nb::dict facts;
  facts["name"] = task.experiment().name();
  facts["envs"] = environments.envs();
  facts["seed"] = task.experiment().seed();
  facts["engine"] = NameOf(task.engine);
  facts["actor_size"] = task.actor.size;
  facts["observation_size"] = task.observation_size();
  facts["actor_terms"] = ActorTerms(task);
  facts["action_size"] = task.action_size();
  facts["action_clip"] = task.actor.spec.action_clip;
  facts["period_s"] = task.world.period_s();
  facts["episode_steps"] = task.episode_steps;
  facts["stages"] = task.curriculum_spec.tracks(0).stages_size();
  return facts;
}

std::span<float> ObservationsIn(const Buffer<float>& array, const VectorEnvironment& environments) {
  return SpanOf(array,
                static_cast<size_t>(environments.envs()) * environments.task().observation_size());
}

// Returns whether any episode ended.
bool StepEnvironments(VectorEnvironment& environments, const Buffer<const float>& actions,
                      const Buffer<float>& observations, const Buffer<float>& rewards,
                      const Buffer<uint8_t>& outcomes) {
  const size_t envs = environments.envs();
  static_assert(sizeof(StepOutcome) == sizeof(uint8_t));
  Check(environments.Step(SpanOf(actions, envs * environments.task().action_size()),
                          {ObservationsIn(observations, environments),
                           SpanOf(rewards, envs),
                           {reinterpret_cast<StepOutcome*>(SpanOf(outcomes, envs).data()), envs}}));
  return !environments.ended().empty();
}

// Writes the rows of the environments whose episodes ended in the last step.
void ReadEnded(const VectorEnvironment& environments, const Buffer<float>& observations,
               const Buffer<bool>& successes, const Buffer<double>& returns,
               const Buffer<int64_t>& lengths) {
  const size_t envs = environments.envs();
  for (const auto& [record, observation] : environments.ended()) {
    const size_t env = record.env();
    std::ranges::copy(observation,
                      &ObservationsIn(observations, environments)[env * observation.size()]);
    SpanOf(successes, envs)[env] = record.success();
    SpanOf(returns, envs)[env] = record.total_reward();
    SpanOf(lengths, envs)[env] = record.steps();
  }
}

}  // namespace

void BindVectorEnvironment(nb::module_& module) {
  module.attr("CONTINUED") = static_cast<int>(StepOutcome::kContinued);
  module.attr("TIMED_OUT") = static_cast<int>(StepOutcome::kTimedOut);
  module.attr("DIVERGED") = static_cast<int>(StepOutcome::kDiverged);
  nb::class_<VectorEnvironment>(module, "VectorEnvironment")
      .def_static("open", MakeEnvironments, WithoutGil())
      .def("describe", DescribeEnvironments)
      .def(
          "reset",
          [](VectorEnvironment& self, uint64_t seed, const Buffer<float>& observations) {
            Check(self.Reset(seed, ObservationsIn(observations, self)));
          },
          WithoutGil())
      .def(
          "skip_episodes",
          [](VectorEnvironment& self, const Buffer<float>& observations) {
            Check(self.SkipEpisodes(ObservationsIn(observations, self)));
          },
          WithoutGil())
      .def("step", StepEnvironments, WithoutGil())
      .def("read_ended", ReadEnded)
      .def("stage", &VectorEnvironment::stage)
      .def("hold_stage",
           [](VectorEnvironment& self, std::optional<int> stage) { Check(self.HoldStage(stage)); });
}

}  // namespace landfall::python
