#include "tests/models/differential.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/check/model_changes.h"
#include "common/config/experiment_file.h"
#include "task/environment/environment.h"
#include "task/rollout/load.h"
#include "tests/models/fields.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;
using TaskPtr = std::shared_ptr<const task::Task>;

constexpr const char* kAlone = "scene: {ground: none}";
constexpr const char* kInScene =
    "scene: {ground: plane, objects: [{name: added_box, shape: box, size_m: [0.1, 0.1, 0.1], "
    "position_m: [3, 3, 1], mass_kg: 1}]}";

// A robot that floats falls onto a floor. Any other stays where its file has it, in its own scene.
constexpr const char* kDropped =
    "scene: {ground: plane}\nevents: {reset_joints: {offset_rad: 0.1}, reset_base: {tilt_rad: 0.5, "
    "clearance_m: 0.002}}";
constexpr const char* kMounted = "scene: {ground: none}\nevents: {reset_joints: {offset_rad: 0.1}}";

// Every joint with a motor takes a torque, so that no servo stands between the two simulations.
absl::StatusOr<TaskPtr> TaskOf(const fs::path& model, const char* scene, bool is_urdf,
                               bool floats = false) {
  const std::string text = absl::StrCat("robot: {model: '", fs::absolute(model).string(),
                                        "', self_collision: ", is_urdf ? "false" : "true",
                                        floats ? ", floating: true" : "", "}\n", scene, R"(
physics: {timestep_ms: 1, divergence_speed: 1e9}
control: {action_scale: 1, action_clip: 1000, torque_joints: '*', velocity_joints: []}
observations: {actor: {joint_vel: {}}}
rewards: {alive: {weight: 1}}
)");
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                        config::ParseExperiment(text, "differential.yaml"));
  return rollout::LoadTask(file);
}

void RemoveMeshes(mjSpec& spec) {
  std::vector<mjsElement*> doomed;
  for (const mjtObj type : {mjOBJ_GEOM, mjOBJ_MESH}) {
    for (mjsElement* element = mjs_firstElement(&spec, type); element != nullptr;
         element = mjs_nextElement(&spec, element)) {
      if (type == mjOBJ_MESH || mjs_asGeom(element)->type == mjGEOM_MESH) doomed.push_back(element);
    }
  }
  for (mjsElement* element : doomed) mjs_delete(&spec, element);
}

// So that a body's inertial frame may be replaced after compiling.
void ForgoShortcuts(mjSpec& spec) {
  for (mjsElement* body = mjs_firstElement(&spec, mjOBJ_BODY); body != nullptr;
       body = mjs_nextElement(&spec, body))
    mjs_asBody(body)->simple = 0;
}

// MuJoCo's reader knows no mimic joints, so those that `ours` has are added.
void AddMimics(const mjModel& ours, mjSpec& spec) {
  if (mjs_firstElement(&spec, mjOBJ_EQUALITY) != nullptr) return;
  for (ptrdiff_t i = 0; i < ours.neq; ++i) {
    mjsEquality& mimic = *mjs_addEquality(&spec, nullptr);
    mimic.type = mjEQ_JOINT;
    mimic.objtype = mjOBJ_JOINT;
    mjs_setString(mimic.name1, mj_id2name(&ours, mjOBJ_JOINT, ours.eq_obj1id[i]));
    mjs_setString(mimic.name2, mj_id2name(&ours, mjOBJ_JOINT, ours.eq_obj2id[i]));
    mju_copy(mimic.data, &ours.eq_data[mjNEQDATA * i], mjNEQDATA);
    mju_copy(mimic.solref, &ours.eq_solref[mjNREF * i], mjNREF);
    mju_copy(mimic.solimp, &ours.eq_solimp[mjNIMP * i], mjNIMP);
  }
}

absl::StatusOr<sim::ModelPtr> LoadPlain(const fs::path& model,
                                        const std::function<void(mjSpec&)>& edit) {
  std::array<char, 1000> error{};
  const sim::SpecPtr spec(mj_parseXML(model.c_str(), nullptr, error.data(), error.size()));
  if (spec == nullptr) return absl::NotFoundError(error.data());
  if (edit) edit(*spec);
  sim::ModelPtr plain(mj_compile(spec.get(), nullptr));
  if (plain == nullptr) return absl::NotFoundError(mjs_getError(spec.get()));
  if (plain->nv == 0) return absl::NotFoundError("nothing in it moves");
  return plain;
}

// The state before a physics step, and the torques of that step.
struct Sample {
  std::vector<double> positions;
  std::vector<double> torques;
};

// The amplitude of a sine that would swing a joint by about 0.3 rad, or 3 cm, if it were free.
double SwingingTorque(const task::Task& task, int joint) {
  const mjModel& model = *task.world.model;
  const sim::Robot& robot = task.world.robot;
  const double acceleration = model.jnt_type[robot.joint_ids[joint]] == mjJNT_SLIDE ? 1 : 10;
  return acceleration / model.dof_invweight0[robot.velocity_indices[joint]];
}

std::vector<Sample> Swing(const TaskPtr& task) {
  task::Environment environment(task);
  std::vector<std::byte> state(environment.state_bytes());
  std::vector<Sample> samples;
  environment.simulator().set_probe([&samples](const mjModel& model, const mjData& data) {
    samples.push_back(
        {{data.qpos, data.qpos + model.nq}, {data.qfrc_applied, data.qfrc_applied + model.nv}});
  });
  environment.Reset(state, {.random = Random(1), .step_limit = 1000}, task->Stage(0));
  std::vector<float> action(task->action_size());
  for (int step = 0; step < 50; ++step) {
    for (int i = 0; i < std::ssize(action); ++i) {
      action[i] = static_cast<float>(SwingingTorque(*task, i) *
                                     std::sin(2 * std::numbers::pi * step / 50 + i));
    }
    if (environment.Step(state, action).outcome != StepOutcome::kContinued) break;
  }
  return samples;
}

// For each of qpos, or of qvel, in `plain`: its place in `ours`.
std::vector<int> Places(const mjModel& plain, const mjModel& ours, int* mjModel::* addresses,
                        int size) {
  std::vector<int> places;
  for (int joint = 0; joint < plain.njnt; ++joint) {
    const char* name = mj_id2name(&plain, mjOBJ_JOINT, joint);
    const int first = (ours.*addresses)[name ? mj_name2id(&ours, mjOBJ_JOINT, name) : joint];
    const int end = joint + 1 < plain.njnt ? (plain.*addresses)[joint + 1] : size;
    for (int place = first; std::ssize(places) < end; ++place) places.push_back(place);
  }
  return places;
}

// Of the reported changes, `plain` takes only the timestep and that its actuators give no force.
absl::Status CompareMotion(const TaskPtr& task, mjModel& plain, ModelComparison& comparison) {
  const mjModel& ours = *task->world.model;
  plain.opt.timestep = ours.opt.timestep;
  plain.opt.enableflags &= ~mjENBL_SLEEP;
  std::fill_n(plain.actuator_forcelimited, plain.nactuator, true);
  std::fill_n(plain.actuator_forcerange, 2 * plain.nactuator, 0);
  // MuJoCo's implicit integrators would still count the gains of an actuator that is at its limit.
  std::fill_n(plain.actuator_biastype, plain.nactuator, mjBIAS_NONE);
  const std::vector<int> positions =
      Places(plain, ours, &mjModel::jnt_qposadr, static_cast<int>(plain.nq));
  const std::vector<int> dofs =
      Places(plain, ours, &mjModel::jnt_dofadr, static_cast<int>(plain.nv));
  const std::vector<Sample> samples = Swing(task);
  const sim::DataPtr data(mj_makeData(&plain));
  for (int i = 0; i < plain.nq; ++i) data->qpos[i] = samples.front().positions[positions[i]];
  for (const Sample& sample : samples) {
    for (int i = 0; i < plain.nq; ++i) {
      const double position = sample.positions[positions[i]];
      comparison.motion_error =
          std::max(comparison.motion_error, std::abs(data->qpos[i] - position));
      comparison.travel =
          std::max(comparison.travel, std::abs(position - samples.front().positions[positions[i]]));
    }
    for (int i = 0; i < plain.nv; ++i) data->qfrc_applied[i] = sample.torques[dofs[i]];
    mj_step(&plain, data.get());
    if (std::ranges::any_of(data->warning, &mjWarningStat::number))
      return absl::NotFoundError("MuJoCo's own simulation of it diverges");
  }
  if (samples.size() < 1000) comparison.unreported.insert("diverges in Landfall alone");
  return absl::OkStatus();
}

absl::Status SortFields(const task::Task& task, const std::set<std::string>& fields,
                        ModelComparison& comparison) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<proto::ModelChange> changes, rollout::ModelChanges(task));
  for (const std::string& field : fields) {
    const bool is_reported = std::ranges::any_of(changes, [&field](const auto& change) {
      return std::ranges::count(change.fields(), field) > 0;
    });
    (is_reported ? comparison.reported : comparison.unreported).insert(field);
  }
  return absl::OkStatus();
}

absl::StatusOr<ModelComparison> CompareMjcf(const fs::path& model) {
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr plain, LoadPlain(model, nullptr));
  ABSL_ASSIGN_OR_RETURN(const TaskPtr alone, TaskOf(model, kAlone, /*is_urdf=*/false));
  ABSL_ASSIGN_OR_RETURN(const TaskPtr in_scene, TaskOf(model, kInScene, /*is_urdf=*/false));
  ModelComparison comparison;
  ABSL_RETURN_IF_ERROR(
      SortFields(*alone, DifferingFields(*plain, *alone->world.model), comparison));
  ABSL_RETURN_IF_ERROR(
      SortFields(*in_scene, DifferingFieldsInScene(*plain, *in_scene->world.model), comparison));
  ABSL_RETURN_IF_ERROR(CompareMotion(alone, *plain, comparison));
  return comparison;
}

absl::StatusOr<ModelComparison> CompareUrdf(const fs::path& model) {
  ABSL_ASSIGN_OR_RETURN(const TaskPtr task, TaskOf(model, kAlone, /*is_urdf=*/true));
  const mjModel& ours = *task->world.model;
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr plain, LoadPlain(model, [&ours](mjSpec& spec) {
                          RemoveMeshes(spec);
                          AddMimics(ours, spec);
                          ForgoShortcuts(spec);
                          spec.compiler.fusestatic = false;
                          spec.option.disableflags |= mjDSBL_CONTACT;
                        }));
  ModelComparison comparison;
  ReconcileByName(*plain, ours, [&](const std::string& field, const std::string& name) {
    // A repair ends with a list of names. Those about shapes explain no mass and no joint.
    const auto names_it = [&](const std::string& repair) {
      return absl::StrContains(repair + ",", " " + name + ",") &&
             !absl::StrContains(repair, "mesh") && !absl::StrContains(repair, "collide");
    };
    if (std::ranges::any_of(task->bundle.repairs(), names_it)) {
      comparison.reported.insert(field);
    } else {
      comparison.unreported.insert(absl::StrCat(field, " of ", name));
    }
  });
  if (plain->nv != ours.nv) {
    comparison.unreported.insert("nv");
    return comparison;
  }
  ABSL_RETURN_IF_ERROR(CompareMotion(task, *plain, comparison));
  return comparison;
}

}  // namespace

absl::StatusOr<StepErrors> CompareLanesWithMujoco(const fs::path& model) {
  const bool is_urdf = model.extension() == ".urdf";
  absl::StatusOr<TaskPtr> dropped = TaskOf(model, kDropped, is_urdf, /*floats=*/is_urdf);
  ABSL_ASSIGN_OR_RETURN(const TaskPtr task,
                        dropped.ok() ? dropped : TaskOf(model, kMounted, is_urdf));
  if (task->engine != sim::EngineKind::kLanes) return absl::UnimplementedError(task->engine_reason);
  StepComparison options{.states = 1000, .episode_steps = 25};
  for (int i = 0; i < task->action_size(); ++i) options.noise.push_back(SwingingTorque(*task, i));
  try {
    return CompareSteps(task, options);
  } catch (const sim::MujocoError& error) {
    return absl::NotFoundError(error.what());
  }
}

absl::StatusOr<ModelComparison> CompareWithMujoco(const fs::path& model) {
  sim::RouteMujocoErrors();
  try {
    return model.extension() == ".urdf" ? CompareUrdf(model) : CompareMjcf(model);
  } catch (const sim::MujocoError& error) {
    return absl::NotFoundError(error.what());
  }
}

}  // namespace landfall
