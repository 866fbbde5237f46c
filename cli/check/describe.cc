#include "cli/check/describe.h"

#include "task/environment/environment.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {

proto::CheckReport Describe(const std::shared_ptr<const task::Task>& task) {
  const sim::World& world = task->world;
  const Plan plan(task->experiment());
  proto::CheckReport report;
  report.set_name(task->experiment().name());
  for (const policy::JointSpec& output : world.robot.Outputs()) {
    const bool is_joint = output.mode != policy::JointSpec::Mode::kControl;
    *(output.is_held ? report.add_held_joints()
      : is_joint     ? report.add_joints()
                     : report.add_actuators()) = output.name;
  }
  for (const int joint : world.robot.roles.passive)
    report.add_passive_joints(mj_id2name(world.model.get(), mjOBJ_JOINT, joint));
  *report.mutable_repairs() = task->bundle.repairs();
  report.set_mass_kg(
      world.model->body_subtreemass[world.model->body_rootid[world.robot.base_body]]);
  report.set_control_period_s(world.period_s());
  report.set_engine(NameOf(task->engine));
  report.set_engine_reason(task->engine_reason);
  report.set_substeps(world.substeps);
  report.set_actor_observations(task->actor.size);
  report.set_critic_observations(task->observation_size());
  for (const policy::InputSpec& input : task->actor.spec.inputs) {
    if (input.privileged) report.add_privileged_actor_inputs(input.name);
  }
  report.set_stages(task->experiment().curriculum().stages_size());
  report.set_envs(plan.envs);
  report.set_shards(plan.shards());
  report.set_state_bytes_per_env(
      static_cast<int64_t>(task::Environment(task).packed_state_bytes()));
  report.set_batch_samples(plan.batch_samples());
  report.set_updates(plan.updates());
  report.set_budget_samples(plan.updates() * plan.batch_samples());
  const size_t env_bytes =
      plan.EnvBytes(task->observation_size(), task->action_size(), report.state_bytes_per_env());
  report.set_learner_batch_bytes(static_cast<int64_t>(plan.LearnerBytes(env_bytes)));
  return report;
}

}  // namespace landfall::rollout
