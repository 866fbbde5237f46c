#include "cli/init/starter.h"

#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "cli/check/pose_check.h"
#include "cli/check/trial.h"
#include "cli/init/arm.h"
#include "cli/init/rover.h"
#include "cli/init/walker.h"
#include "common/base/output_file.h"
#include "common/config/experiment_file.h"
#include "task/rollout/load.h"

namespace landfall::init {
namespace {

namespace fs = std::filesystem;

// The model's path relative to the folder of `out`. A path that would climb three or more folders
// is made absolute, because it would break as soon as either file moved.
std::string ModelPath(const fs::path& model, const fs::path& out) {
  std::error_code unknown;
  const fs::path folder = fs::weakly_canonical(fs::absolute(out, unknown).parent_path(), unknown);
  const fs::path whole =
      fs::weakly_canonical(fs::absolute(model, unknown).parent_path(), unknown) / model.filename();
  const std::string relative = whole.lexically_relative(folder);
  return relative.starts_with("../../../") ? whole.string() : relative;
}

std::string FileText(const std::string& model, const Draft& draft, const Tuning& tuning) {
  return absl::StrCat(
      "# From `landfall init`. The model's own gains, limits and armatures apply where it has "
      "them.\n"
      "# The values here are estimated from its size and inertia: enter the real robot's\n"
      "# where you know them. `landfall reference` describes every key.\n"
      "extends: tasks/",
      draft.task, "\n\nrobot:\n  model: ", Name(model), "\n", draft.robot,
      tuning.timestep_ms
          ? absl::StrFormat("\nphysics: {timestep_ms: %.5g}  # short enough for these gains\n",
                            *tuning.timestep_ms)
          : "",
      draft.rest);
}

// Whether a link of the robot that has no foot touches something.
bool Kneels(const sim::World& world, const sim::Readings& readings) {
  const mjModel& model = *world.model;
  const auto link_of = [&model](int geom) { return model.body_weldid[model.geom_bodyid[geom]]; };
  for (int geom = 0; geom < model.ngeom; ++geom) {
    const auto has_foot = [&](const sim::Foot& foot) {
      return link_of(foot.geoms[0]) == link_of(geom);
    };
    if (readings.touching[geom] != 0 && link_of(geom) != 0 &&
        std::ranges::none_of(world.robot.feet, has_foot))
      return true;
  }
  return false;
}

// Whether the servos alone keep a walker level, on its feet and at most of its height, for 3 s.
bool Stands(task::Environment& environment, double height_m) {
  const task::Task& task = environment.task();
  rollout::Trial(environment, task.Stage(0), 1, 0)
      .Run(static_cast<int>(3 / task.world.period_s()), absl::InfiniteFuture());
  const sim::Readings& readings = environment.simulator().readings();
  constexpr double kCosineOf15Degrees = 0.966;
  return readings.base_height_m > 0.7 * height_m && -readings.gravity[2] > kCosineOf15Degrees &&
         !Kneels(task.world, readings);
}

// Simulates the draft as `landfall check` would, and adjusts `tuning` for the first problem found.
// Returns false if there is nothing left to adjust.
bool Retune(const std::shared_ptr<const task::Task>& task, const Draft& draft, Tuning& tuning) {
  constexpr double kMostLoad = 0.9;
  constexpr double kMostStiffness = 5;
  task::Environment environment(task);
  proto::CheckReport report;
  rollout::CheckPose(environment, absl::InfiniteFuture(), report);
  if (report.integration_load() > kMostLoad) {
    // The load falls with the timestep or with its square, so this timestep may still be too long.
    // The next try then shortens it again.
    const double substeps =
        std::ceil(task->world.substeps * std::sqrt(report.integration_load() / 0.8));
    tuning.timestep_ms = 1000 * task->world.period_s() / substeps;
    return true;
  }
  const bool must_stand = draft.height_m > 0 && !task->experiment().robot().balances();
  if (!tuning.cannot_hold_pose &&
      (rollout::HasFinding(report, "pose") ||
       (must_stand && draft.derives_gains && !Stands(environment, draft.height_m)))) {
    tuning.stiffness *= 1.5;
    if (!draft.derives_gains || tuning.stiffness > 1.1 * kMostStiffness)
      tuning = {.cannot_hold_pose = true, .tries_symmetry = tuning.tries_symmetry};
    return true;
  }
  return rollout::HasFinding(report, "penetration") &&
         !std::exchange(tuning.hardens_contacts, true);
}

absl::StatusOr<std::string> TunedText(const fs::path& model, const std::string& task,
                                      const fs::path& out, proto::InitReport& report) {
  constexpr int kMostTries = 24;
  ABSL_ASSIGN_OR_RETURN(const Anatomy anatomy, Anatomy::Load(model, /*floating=*/task != "reach"));
  report.mutable_repairs()->Assign(anatomy.repairs().begin(), anatomy.repairs().end());
  const auto make_drafter =
      task == "walk" ? WalkerDrafter : (task == "reach" ? ArmDrafter : RoverDrafter);
  ABSL_ASSIGN_OR_RETURN(const Drafter drafter, make_drafter(anatomy));
  Tuning tuning;
  for (int tries = 1;; ++tries) {
    const Draft draft = drafter(tuning);
    // The folder of `out` may not be there yet, so the trial names the model by its absolute path.
    std::error_code unknown;
    ABSL_ASSIGN_OR_RETURN(
        const config::ExperimentFile file,
        config::ParseExperiment(FileText(fs::absolute(model, unknown), draft, tuning), out));
    const auto compiled = rollout::LoadTask(file);
    if (!compiled.ok() && file.experiment.network().symmetric()) {
      tuning.tries_symmetry = false;
      continue;
    }
    ABSL_RETURN_IF_ERROR(compiled.status());
    if (tries < kMostTries && Retune(*compiled, draft, tuning)) continue;
    report.mutable_found()->Assign(draft.found.begin(), draft.found.end());
    return FileText(ModelPath(model, out), draft, tuning);
  }
}

}  // namespace

absl::StatusOr<proto::InitReport> WriteExperiment(const fs::path& model, const std::string& task,
                                                  const fs::path& out) {
  ABSL_ASSIGN_OR_RETURN(const OutputFile file, OutputFile::Claim(out, {"init"}));
  proto::InitReport report;
  absl::StatusOr<std::string> text;
  try {
    text = TunedText(model, task, out, report);
  } catch (const sim::MujocoError& error) {
    text = absl::InvalidArgumentError(
        absl::StrCat("MuJoCo failed while posing the robot: ", error.what()));
  }
  if (!text.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--robot: ", absl::StripPrefix(text.status().message(), "robot.model: ")));
  }
  ABSL_RETURN_IF_ERROR(file.Write(*text));
  report.set_experiment(out.string());
  return report;
}

}  // namespace landfall::init
