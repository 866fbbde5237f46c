#include "task/rollout/experiment_migration.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "sim/model/feet.h"
#include "sim/model/joint_roles.h"
#include "sim/model/model.h"
#include "sim/model/names.h"
#include "task/parameters.h"

namespace landfall::rollout {
namespace {

absl::Status KeepJoints(const mjModel& model, proto::Robot& robot) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> driven,
                        sim::MatchJoints(robot.joints(), "joints", model));
  std::vector<int> passive = sim::DrivableJoints(model);
  std::erase_if(passive, [&](int joint) {
    return std::ranges::count(driven, joint) > 0 ||
           mj_id2name(&model, mjOBJ_JOINT, joint) == nullptr;
  });
  *robot.mutable_passive_joints() = sim::NamesValue(model, mjOBJ_JOINT, passive);
  ABSL_ASSIGN_OR_RETURN(const sim::JointRoles roles,
                        sim::FindRoles(robot, model, sim::Drives(model)));
  if (roles.driven != driven) *robot.mutable_joints() = sim::NamesValue(model, mjOBJ_JOINT, driven);
  *robot.mutable_passive_joints() = sim::NamesValue(model, mjOBJ_JOINT, roles.passive);
  return absl::OkStatus();
}

// Feet that are scene objects are not in `model`. They need no change, since each is a single geom.
void KeepFeet(const mjModel& model, proto::Robot& robot) {
  const auto geoms = sim::NameSet::Of(model, mjOBJ_GEOM).Select(robot.feet(), {});
  const auto feet = sim::FindFeet(robot.feet(), model);
  if (geoms.ok() && feet.ok() && feet->size() != geoms->size())
    *robot.mutable_feet() = sim::NamesValue(model, mjOBJ_GEOM, *geoms);
}

void KeepWheelAngles(const mjModel& model, proto::Experiment& experiment) {
  const std::vector<int> by_velocity =
      sim::MatchJoints(experiment.control().velocity_joints(), "joints", model)
          .value_or(std::vector<int>());
  if (std::ranges::all_of(by_velocity, [&model](int joint) { return model.jnt_limited[joint]; }))
    return;
  proto::Observations& observations = *experiment.mutable_observations();
  for (auto* terms : {observations.mutable_actor(), observations.mutable_critic()}) {
    for (proto::Entry& term : *terms) {
      if (task::TypeOf(term) != "joint_pos" || task::FindValue(term.value(), "joints") != nullptr)
        continue;
      proto::Entry& joints = *term.mutable_value()->mutable_mapping()->add_entries();
      joints.set_name("joints");
      joints.mutable_value()->set_text("*");
    }
  }
}

}  // namespace

bool IsStoredByRelease01(const std::filesystem::path& file, const proto::Experiment& experiment) {
  std::error_code unknown;
  const std::filesystem::path folder = std::filesystem::absolute(file, unknown).parent_path();
  return !experiment.robot().has_passive_joints() && experiment.robot().has_joints() &&
         file.filename() == "experiment.yaml" &&
         (std::filesystem::exists(folder / "checkpoints", unknown) ||
          std::filesystem::exists(folder / "../policy.landfall", unknown));
}

absl::Status MigrateExperiment(proto::Bundle& bundle) {
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr model, sim::CompileAlone(bundle));
  proto::Experiment& experiment = *bundle.mutable_experiment();
  KeepFeet(*model, *experiment.mutable_robot());
  KeepWheelAngles(*model, experiment);
  return KeepJoints(*model, *experiment.mutable_robot());
}

}  // namespace landfall::rollout
