#include "cli/check/model_changes.h"

#include <algorithm>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/model/geometry.h"
#include "sim/model/model.h"

namespace landfall::rollout {
namespace {

class ChangeList {
 public:
  ChangeList(const task::Task& task, const mjModel& original)
      : experiment_(task.experiment()),
        robot_(task.world.robot),
        model_(*task.world.model),
        original_(original) {}

  std::vector<proto::ModelChange> Run() && {
    AddOptions();
    AddScene();
    AddServos();
    AddDynamics();
    AddContacts();
    return std::move(changes_);
  }

 private:
  void Add(bool applies, const char* key, const std::string& message,
           std::initializer_list<const char*> fields = {}) {
    if (!applies) return;
    proto::ModelChange& change = changes_.emplace_back();
    change.set_key(key);
    change.set_message(message);
    change.mutable_fields()->Assign(fields.begin(), fields.end());
  }

  // Whether the first column of `array` differs for any element that both models have. Elements are
  // matched by name.
  template <typename T>
  [[nodiscard]] bool Differs(mjtObj type, T* mjModel::* array, ptrdiff_t width = 1) const {
    const auto row = [type](const mjModel& model, int id) {
      return type == mjOBJ_JOINT ? model.jnt_dofadr[id] : id;
    };
    const std::vector<std::string> names = sim::NameSet::Of(original_, type).names();
    for (int id = 0; id < std::ssize(names); ++id) {
      const int now = mj_name2id(&model_, type, names[id].c_str());
      if (now >= 0 && (original_.*array)[width * row(original_, id)] !=
                          (model_.*array)[width * row(model_, now)])
        return true;
    }
    return false;
  }

  void AddOptions() {
    const proto::Physics& physics = experiment_.physics();
    Add(model_.opt.timestep != original_.opt.timestep, "physics.timestep_ms",
        absl::StrCat("the timestep is ", 1000 * model_.opt.timestep, " ms, not ",
                     1000 * original_.opt.timestep),
        {"opt.timestep"});
    Add(physics.solver() == "sparse", "physics.solver",
        "in the engine mujoco, Landfall's Newton solver replaces MuJoCo's where it can");
    Add(model_.opt.tolerance != original_.opt.tolerance, "physics.solver_tolerance",
        absl::StrCat("in the engine mujoco, the solver's tolerance is ", model_.opt.tolerance,
                     ", not ", original_.opt.tolerance),
        {"opt.tolerance"});
    const int switched = (model_.opt.disableflags ^ original_.opt.disableflags) & ~mjDSBL_ACTUATION;
    // Randomizers of a body's centre of mass or size also switch the midphase off.
    const int by_randomizers =
        std::ranges::count(physics.disable(), "midphase") == 0 ? switched & mjDSBL_MIDPHASE : 0;
    Add(switched != by_randomizers, "physics.disable",
        "these MuJoCo features are switched off: " + absl::StrJoin(physics.disable(), ", "),
        {"opt.disableflags"});
    Add(by_randomizers != 0, "randomizers",
        "MuJoCo's collision midphase is switched off, because a body's centre of mass or size "
        "varies",
        {"opt.disableflags"});
    Add(model_.opt.enableflags != original_.opt.enableflags, "", "bodies never sleep",
        {"opt.enableflags"});
  }

  void AddScene() {
    const proto::Scene& scene = experiment_.scene();
    const int root =
        mj_name2id(&original_, mjOBJ_BODY,
                   sim::NameSet::Of(model_, mjOBJ_BODY).names()[robot_.base_body].c_str());
    const bool floated = root < 0 ? robot_.floats() : sim::FreeJointAtRoot(original_, root) >= 0;
    Add(robot_.floats() && !floated, "robot.floating", "the base has a free joint", {"njnt"});
    Add(!robot_.floats() && floated, "robot.held", "the base has no free joint", {"njnt"});
    Add(scene.ground() != "none", "scene.ground",
        scene.ground() == "rough" ? "rough terrain is added" : "a ground plane is added",
        {"ngeom"});
    Add(!scene.objects().empty(), "scene.objects",
        absl::StrCat("scene objects added: ", scene.objects_size()), {"nbody", "ngeom", "njnt"});
    Add(original_.nkey + model_.nkey > 0, "robot.default_pose",
        "episodes start from the default pose, and not from a keyframe", {"nkey"});
  }

  void AddServos() {
    const auto replaced = original_.nactuator - std::ssize(robot_.actuators);
    Add(true, "robot.joints",
        absl::StrCat("servos move ", robot_.joint_count(), " joints",
                     replaced > 0
                         ? absl::StrCat(", and ", replaced, " of the model's actuators are off")
                         : ""),
        {"actuator_group", "opt.disableactuator", "opt.disableflags", "jnt_actgravcomp"});
    Add(!robot_.play.empty(), "randomizers",
        absl::StrCat("backlash adds a second joint to each of ", robot_.play.size(), " joints"),
        {"njnt"});
    Add(model_.ntendon != original_.ntendon, "randomizers", "a cable is added",
        {"ntendon", "nsite"});
  }

  void AddDynamics() {
    Add(Differs(mjOBJ_JOINT, &mjModel::dof_armature), "robot.armature_kg_m2",
        "joint armatures differ from the model's",
        {"dof_armature", "dof_M0", "dof_invweight0", "body_invweight0", "tendon_invweight0",
         "actuator_acc0"});
    Add(Differs(mjOBJ_JOINT, &mjModel::dof_damping), "robot.joint_damping",
        "joint damping differs from the model's", {"dof_damping"});
    Add(robot_.compensates_gravity, "robot.gravity_compensation",
        "the servos compensate gravity on every link, within their torque limits",
        {"body_gravcomp"});
  }

  void AddContacts() {
    Add(!experiment_.robot().self_collision(), "robot.self_collision",
        model_.npair > 0 ? "the robot's links pass through one another, except for the model's "
                           "explicit contact pairs"
                         : "the robot's links pass through one another",
        {"geom_contype", "geom_conaffinity", "body_contype", "body_conaffinity"});
    Add(model_.nexclude > original_.nexclude, "robot.excluded_contacts",
        "the listed pairs of bodies pass through each other", {"exclude_signature"});
    Add(Differs(mjOBJ_GEOM, &mjModel::geom_priority), "randomizers",
        "geoms with randomized contact parameters get a higher contact priority",
        {"geom_priority"});
    Add(Differs(mjOBJ_GEOM, &mjModel::geom_condim), "randomizers",
        "contacts get the condim that their randomized friction needs",
        {"geom_condim", "pair_dim"});
    Add(Differs(mjOBJ_GEOM, &mjModel::geom_solref, mjNREF), "randomizers",
        "a solref given as stiffness and damping is converted to a time constant and a damping "
        "ratio",
        {"geom_solref", "pair_solref"});
    std::vector<std::string> names;
    for (const proto::Entry& term : experiment_.randomizers()) names.push_back(term.name());
    Add(!names.empty(), "randomizers", "each episode draws " + absl::StrJoin(names, ", "));
  }

  const proto::Experiment& experiment_;
  const sim::Robot& robot_;
  const mjModel& model_;
  const mjModel& original_;
  std::vector<proto::ModelChange> changes_;
};

}  // namespace

absl::StatusOr<std::vector<proto::ModelChange>> ModelChanges(const task::Task& task) {
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr original, sim::CompileAlone(task.bundle));
  return ChangeList(task, *original).Run();
}

}  // namespace landfall::rollout
