#include "sim/model/joint_roles.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/names.h"

namespace landfall::sim {
namespace {

class RoleFinder {
 public:
  RoleFinder(const proto::Robot& wanted, const mjModel& model, const Drives& drives)
      : wanted_(wanted),
        model_(model),
        drives_(drives),
        names_(NameSet::Of(model, mjOBJ_JOINT).names()) {}

  absl::StatusOr<JointRoles> Run() && {
    ABSL_RETURN_IF_ERROR(FindDrivenActuators());
    if (wanted_.has_passive_joints()) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<int> ids,
                            MatchJoints(wanted_.passive_joints(), "passive_joints", model_));
      stated_passive_.insert(ids.begin(), ids.end());
    }
    ABSL_RETURN_IF_ERROR(FindDrivenJoints());
    FindHeldActuators();
    for (const int joint : DrivableJoints(model_)) {
      if (IsDriven(joint) || moved_.contains(joint) || names_[joint].empty()) continue;
      const bool is_passive =
          stated_passive_.contains(joint) || !(drives_.HasMotor(joint) || IsGivenAMotor(joint));
      (is_passive ? roles_.passive : roles_.held).push_back(joint);
    }
    return std::move(roles_);
  }

 private:
  [[nodiscard]] bool IsDriven(int joint) const {
    return std::ranges::count(roles_.driven, joint) > 0;
  }

  // In a model with no drives, naming a joint in `robot.torque_limit` declares that it has a motor.
  [[nodiscard]] bool IsGivenAMotor(int joint) const {
    return drives_.all().empty() && std::ranges::count(wanted_.torque_limit().mapping().entries(),
                                                       names_[joint], &proto::Entry::name) > 0;
  }

  // A model with no drives does not say which joints lack a motor, so every joint gets a servo.
  [[nodiscard]] bool NeedsServo(int joint) const {
    return !moved_.contains(joint) && (drives_.all().empty() || drives_.HasMotor(joint));
  }

  absl::Status FindDrivenActuators() {
    if (!wanted_.has_actuators()) return absl::OkStatus();
    const NameSet all = NameSet::Of(model_, mjOBJ_ACTUATOR);
    ABSL_ASSIGN_OR_RETURN(roles_.driven_actuators,
                          all.Select(wanted_.actuators(), RobotKey("actuators")));
    for (const int id : roles_.driven_actuators) {
      if (all.names()[id].empty())
        return RobotKey("actuators")
            .Error("matches an actuator without a name; give it a name in the model");
      if (model_.actuator_ctrlnum[id] == 1) continue;
      return RobotKey("actuators")
          .Error(absl::StrCat("the actuator ", Quoted(all.names()[id]), " has ",
                              model_.actuator_ctrlnum[id],
                              " controls; a driven actuator must have exactly 1"));
    }
    for (const Drive& drive : drives_.all()) {
      if (std::ranges::count(roles_.driven_actuators, drive.actuator) > 0) MarkJointsMoved(drive);
    }
    return absl::OkStatus();
  }

  void MarkJointsMoved(const Drive& drive) {
    for (const Drive::Joint& joint : drive.joints) moved_.insert(joint.id);
  }

  absl::Status FindDrivenJoints() {
    if (!wanted_.has_joints()) {
      for (const int joint : DrivableJoints(model_)) {
        if (NeedsServo(joint) && !stated_passive_.contains(joint)) roles_.driven.push_back(joint);
      }
    } else {
      // Matching the whole list first lets an error give the index of the bad item.
      ABSL_RETURN_IF_ERROR(MatchJoints(wanted_.joints(), "joints", model_).status());
      for (const proto::Value& pattern : Flattened(wanted_.joints()))
        ABSL_RETURN_IF_ERROR(AddMatches(pattern));
    }
    for (const int joint : roles_.driven) {
      if (moved_.contains(joint)) roles_.driven_twice.push_back(joint);
      if (names_[joint].empty())
        return RobotKey("joints").Error(
            "matches a joint without a name; give it a name in the model");
    }
    return absl::OkStatus();
  }

  absl::Status AddMatches(const proto::Value& pattern) {
    ABSL_ASSIGN_OR_RETURN(std::vector<int> ids, MatchJoints(pattern, "joints", model_));
    const bool is_name = ids.size() == 1 && names_[ids[0]] == pattern.text();
    if (is_name && stated_passive_.contains(ids[0]))
      return RobotKey("passive_joints")
          .Error(Quoted(pattern.text()) +
                 " is among robot.joints too; a joint is either driven or passive");
    std::erase_if(ids, [&](int joint) {
      return stated_passive_.contains(joint) || (!is_name && moved_.contains(joint));
    });
    if (std::ranges::any_of(ids, [this](int joint) { return NeedsServo(joint); }))
      std::erase_if(ids, [this](int joint) { return !NeedsServo(joint); });
    for (const int joint : ids) {
      if (!IsDriven(joint)) roles_.driven.push_back(joint);
    }
    return absl::OkStatus();
  }

  void FindHeldActuators() {
    const auto is_taken = [this](const Drive::Joint& joint) {
      return IsDriven(joint.id) || stated_passive_.contains(joint.id);
    };
    for (const Drive& drive : drives_.all()) {
      if (drive.joints.size() < 2 || !IsPositionActuator(model_, drive.actuator) ||
          mj_id2name(&model_, mjOBJ_ACTUATOR, drive.actuator) == nullptr ||
          std::ranges::count(roles_.driven_actuators, drive.actuator) > 0 ||
          std::ranges::any_of(drive.joints, is_taken))
        continue;
      roles_.held_actuators.push_back(drive.actuator);
      MarkJointsMoved(drive);
    }
  }

  const proto::Robot& wanted_;
  const mjModel& model_;
  const Drives& drives_;
  std::vector<std::string> names_;
  JointRoles roles_;
  std::set<int> stated_passive_;
  // The joints that the driven and the held actuators move.
  std::set<int> moved_;
};

}  // namespace

absl::StatusOr<JointRoles> FindRoles(const proto::Robot& wanted, const mjModel& model,
                                     const Drives& drives) {
  return RoleFinder(wanted, model, drives).Run();
}

int RootOf(const JointRoles& roles, const mjModel& model) {
  if (!roles.driven.empty()) return model.body_rootid[model.jnt_bodyid[roles.driven.front()]];
  for (const ptrdiff_t actuator : roles.driven_actuators) {
    const int target = model.actuator_trnid[2 * actuator];
    if (model.actuator_trntype[actuator] == mjTRN_JOINT)
      return model.body_rootid[model.jnt_bodyid[target]];
    if (model.actuator_trntype[actuator] == mjTRN_SITE &&
        model.body_weldid[model.site_bodyid[target]] != 0)
      return model.body_rootid[model.site_bodyid[target]];
  }
  return model.njnt > 0 ? model.body_rootid[model.jnt_bodyid[0]] : 0;
}

absl::StatusOr<std::vector<int>> MatchJoints(const proto::Value& patterns, const char* key,
                                             const mjModel& model) {
  const std::vector<int> drivable = DrivableJoints(model);
  const NameSet names("hinge or slide joint", NameSet::Of(model, mjOBJ_JOINT).NamesAt(drivable));
  ABSL_ASSIGN_OR_RETURN(std::vector<int> ids, names.Select(patterns, RobotKey(key)));
  for (int& id : ids) id = drivable[id];
  return ids;
}

proto::Value NamesValue(const mjModel& model, mjtObj type, std::span<const int> ids) {
  proto::Value value;
  proto::Value::List& list = *value.mutable_list();
  for (const std::string& name : NameSet::Of(model, type).NamesAt(ids))
    list.add_items()->set_text(name);
  return value;
}

}  // namespace landfall::sim
