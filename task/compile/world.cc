#include "task/compile/world.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::task {
namespace {

// An unknown type is refused later, when the signal is bound.
SignalTraits TraitsOfSignal(const std::string& type) {
  const Catalog<Signal> catalog = SignalTerms();
  const auto found = std::ranges::find(catalog, type, &Definition<Signal>::type);
  return found != catalog.end() ? found->traits : SignalTraits();
}

absl::Status AddMotion(Task& task) {
  proto::Experiment& experiment = *task.bundle.mutable_experiment();
  if (!experiment.motion().has_file()) {
    if (experiment.control().actions() != "motion_offsets") return absl::OkStatus();
    return config::KeyPath{"control", "actions"}.Error(
        "motion_offsets needs a clip in `motion.file`");
  }
  if (experiment.network().symmetric()) {
    return config::KeyPath{"network", "symmetric"}.Error(
        "must be false with a `motion`, since a clip treats the two sides differently");
  }
  sim::Robot& robot = task.world.robot;
  const double period_s = task.world.period_s();
  ABSL_ASSIGN_OR_RETURN(Motion motion, ReadMotion(task.bundle, *task.world.model, robot, period_s,
                                                  task.data_warnings));
  // A robot is in its default pose when the policy starts.
  for (int i = 0; experiment.motion().blend_s() == 0 && i < robot.joint_count(); ++i) {
    const int place = robot.position_indices[i];
    robot.default_qpos[place] = robot.joints[i].default_position =
        static_cast<float>(motion.positions[0][place]);
  }
  const double steps = motion.clip_steps() + std::round(experiment.motion().hold_s() / period_s);
  experiment.mutable_episode()->set_length_s(std::round(1e6 * steps * period_s) / 1e6);
  task.motion = std::make_shared<const Motion>(std::move(motion));
  return absl::OkStatus();
}

void AddChannels(const proto::Experiment& experiment, sim::World& world) {
  for (const std::string_view name : sim::kChannelNames)
    world.channels.push_back({.name = std::string(name)});
  for (const proto::Entry& signal : experiment.signals()) {
    const proto::Value* measurable = FindValue(signal.value(), "measurable");
    const std::string type = TypeOfSignal(signal);
    if (type == "expression" && (measurable == nullptr || !measurable->flag())) continue;
    const auto [is_camera, is_gel] = TraitsOfSignal(type);
    world.channels.push_back({.name = signal.name(), .is_camera = is_camera, .is_gel = is_gel});
  }
}

}  // namespace

std::string TypeOfSignal(const proto::Entry& entry) {
  return FindValue(entry.value(), "type") != nullptr ? TypeOf(entry) : "expression";
}

absl::Status BuildWorld(std::span<const sim::ModelEdit> edits, Task& task) {
  const proto::Experiment& experiment = task.experiment();
  const double period_ms = 1000 / experiment.control().rate_hz();
  const double timestep_ms = experiment.physics().timestep_ms();
  const double substeps = std::max(1.0, std::round(period_ms / timestep_ms));
  // The tolerance accepts a third of a millisecond written with four digits.
  if (std::abs(substeps * timestep_ms / period_ms - 1) > 1e-3) {
    return config::KeyPath{"physics", "timestep_ms"}.Error(absl::StrCat(
        NumberText(timestep_ms), " does not divide the period of control.rate_hz, ", period_ms,
        " ms; the nearest timestep that does is ", period_ms / substeps, " ms"));
  }
  sim::World& world = task.world;
  ABSL_ASSIGN_OR_RETURN(world.model, sim::CompileModel(task.bundle, edits));
  world.model->opt.timestep = period_ms / substeps / 1000;
  ABSL_ASSIGN_OR_RETURN(world.robot, sim::ResolveRobot(experiment, *world.model));
  world.mesh_sets = sim::MeshSetsOf(task.bundle, *world.model);
  world.soft_objects = sim::SoftObjectsOf(experiment.scene(), *world.model);
  world.solver = experiment.physics().solver() == "sparse" ? sim::SolverKind::kSparse
                                                           : sim::SolverKind::kMujoco;
  world.substeps = static_cast<int>(substeps);
  world.divergence_speed = experiment.physics().divergence_speed();
  AddChannels(experiment, world);
  task.data_warnings.clear();
  ABSL_ASSIGN_OR_RETURN(task.starts,
                        ReadStarts(task.bundle, *world.model, world.robot, task.data_warnings));
  ABSL_RETURN_IF_ERROR(AddMotion(task));
  task.episode_steps =
      static_cast<int>(std::lround(experiment.episode().length_s() / world.period_s()));
  if (task.episode_steps > 0) return absl::OkStatus();
  return config::KeyPath{"episode", "length_s"}.Error(
      absl::StrCat(NumberText(experiment.episode().length_s()),
                   " is shorter than one control step, ", world.period_s(), " s"));
}

}  // namespace landfall::task
