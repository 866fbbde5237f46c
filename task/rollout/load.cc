#include "task/rollout/load.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/config/experiment_file.h"
#include "common/config/key_error.h"
#include "sim/model/model.h"
#include "sim/model/scans.h"
#include "task/environment/environment.h"
#include "task/rollout/experiment_migration.h"
#include "task/rollout/settings_check.h"
#include "task/rollout/stability.h"

namespace landfall::rollout {
namespace {

// A fit slows down in proportion to the load. One this high comes from a mistake in a range.
constexpr double kMostRigLoad = 50;

absl::StatusOr<std::shared_ptr<const task::Task>> Compile(absl::StatusOr<proto::Bundle> bundle) {
  ABSL_RETURN_IF_ERROR(bundle.status());
  ABSL_ASSIGN_OR_RETURN(auto task, task::CompileTask(*std::move(bundle)));
  ABSL_RETURN_IF_ERROR(CheckTrainingSettings(*task, task::Environment(task).packed_state_bytes()));
  return task;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const task::Task>> LoadTask(const std::filesystem::path& path,
                                                           std::span<const std::string> overrides) {
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                        config::ReadExperimentFile(path, overrides));
  return LoadTask(file);
}

absl::StatusOr<std::shared_ptr<const task::Task>> LoadTask(const config::ExperimentFile& file) {
  absl::StatusOr<proto::Bundle> bundle = sim::BundleWithModel(file.experiment);
  if (bundle.ok() && IsStoredByRelease01(file.tree.location.source->name, file.experiment)) {
    if (const absl::Status migrated = MigrateExperiment(*bundle); !migrated.ok()) bundle = migrated;
  }
  if (bundle.ok()) bundle = sim::WithScans(*std::move(bundle));
  if (bundle.ok()) bundle = task::WithPoseFiles(*std::move(bundle));
  auto task = Compile(bundle.ok() ? task::WithDemonstrations(*std::move(bundle)) : bundle);
  if (!task.ok()) return config::Locate(task.status(), file.tree);
  // A run stores the experiment as one file, with aliases expanded and `extends` merged, so that
  // form must be valid too.
  if (const auto stored = config::Revalidate((*task)->experiment()); !stored.ok())
    return absl::InvalidArgumentError(
        absl::StrCat(file.tree.location.ToString(),
                     ": with `extends` merged and aliases expanded, as a run would store it, the "
                     "experiment is invalid: ",
                     stored.status().message()));
  return task;
}

absl::StatusOr<std::shared_ptr<const task::Task>> LoadRig(config::ExperimentFile file) {
  ABSL_ASSIGN_OR_RETURN(auto task, LoadTask(file));
  double load = 0;
  try {
    task::Environment environment(task);
    load = WorstIntegrationLoad(environment);
  } catch (const sim::MujocoError& error) {
    return absl::InvalidArgumentError(absl::StrCat(
        file.tree.location.ToString(),
        ": MuJoCo cannot simulate the ends of the randomizers' ranges: ", error.what()));
  }
  if (load < 1) return task;
  if (!(load < kMostRigLoad))
    return absl::InvalidArgumentError(
        absl::StrCat(file.tree.location.ToString(), ": ", InstabilityText(*task, load)));
  file.experiment.mutable_physics()->set_timestep_ms(StableTimestepMs(*task, load));
  return LoadTask(file);
}

absl::StatusOr<std::shared_ptr<const task::Task>> LoadSubmittedTask(proto::Bundle bundle) {
  ABSL_ASSIGN_OR_RETURN(*bundle.mutable_experiment(), config::Revalidate(bundle.experiment()));
  // Reading a model from the disk sets `scene.ground`, but a client of the API may leave it unset.
  if (!bundle.experiment().scene().has_ground())
    bundle.mutable_experiment()->mutable_scene()->set_ground("plane");
  // Every release after 0.1 sets `robot.passive_joints` when it bundles the model.
  if (const proto::Robot& robot = bundle.experiment().robot();
      robot.has_joints() && !robot.has_passive_joints()) {
    ABSL_RETURN_IF_ERROR(MigrateExperiment(bundle));
  }
  return Compile(std::move(bundle));
}

}  // namespace landfall::rollout
