#include "sim/model/drives.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "sim/model/handles.h"
#include "sim/model/soft_objects.h"

namespace landfall::sim {
namespace {

// Turns a range into the one limit that a servo has for both directions: the end nearer to 0. A
// one-sided range, as of a motor that pulls a cable, gives its far end.
double SymmetricLimit(bool is_limited, const mjtNum* ranges, ptrdiff_t index) {
  if (!is_limited) return kInfinity;
  const double low = ranges[2 * index];
  const double high = ranges[2 * index + 1];
  return low < 0 && high > 0 ? std::min(-low, high) : std::max(std::abs(low), std::abs(high));
}

double ForceLimit(const mjModel& model, ptrdiff_t id) {
  double limit = SymmetricLimit(model.actuator_forcelimited[id], model.actuator_forcerange, id);
  if (model.actuator_biastype[id] == mjBIAS_NONE && model.actuator_gaintype[id] == mjGAIN_FIXED) {
    const int control = model.actuator_ctrladr[id];
    double input = SymmetricLimit(model.actuator_actlimited[id], model.actuator_actrange, id);
    if (model.actuator_dyntype[id] != mjDYN_INTEGRATOR) {
      input = std::min(input, SymmetricLimit(model.actuator_ctrllimited[control],
                                             model.actuator_ctrlrange, control));
    }
    if (std::isfinite(input))
      limit = std::min(limit, std::abs(model.actuator_gainprm[mjNGAIN * id]) * input);
  }
  if (model.actuator_trntype[id] != mjTRN_TENDON) return limit;
  const int tendon = model.actuator_trnid[2 * id];
  return std::min(
      limit, SymmetricLimit(model.tendon_actfrclimited[tendon], model.tendon_actfrcrange, tendon));
}

bool IsDrive(const mjModel& model, ptrdiff_t id) {
  const int type = model.actuator_trntype[id];
  const int group = model.actuator_group[id];
  const bool is_off = group >= 0 && group < 31 && (model.opt.disableactuator >> group & 1) != 0;
  const bool is_external =
      type == mjTRN_BODY || (type == mjTRN_SITE && model.actuator_trnid[2 * id + 1] < 0);
  return !is_off && !is_external && model.actuator_outnum[id] == 1;
}

// If `joint` mimics another joint, returns that leader with the moment arm converted to it.
// Otherwise returns `joint`.
Drive::Joint AtLeader(const mjModel& model, Drive::Joint joint) {
  for (ptrdiff_t i = 0; i < model.neq; ++i) {
    if (model.eq_type[i] == mjEQ_JOINT && model.eq_active0[i] && model.eq_obj1id[i] == joint.id)
      return {model.eq_obj2id[i], joint.moment * model.eq_data[mjNEQDATA * i + 1]};
  }
  return joint;
}

}  // namespace

bool IsPlayJointName(std::string_view name) { return name.starts_with(kPlayPrefix); }

bool IsPlayJoint(const mjModel& model, int joint) {
  const char* name = mj_id2name(&model, mjOBJ_JOINT, joint);
  return name != nullptr && IsPlayJointName(name);
}

std::vector<int> DrivableJoints(const mjModel& model) {
  std::vector<bool> follows(model.njnt);
  for (int i = 0; i < model.neq; ++i) {
    if (model.eq_type[i] == mjEQ_JOINT && model.eq_active0[i]) follows[model.eq_obj1id[i]] = true;
  }
  // The slides of a soft box's vertices follow its edges.
  for (int flex = 0; flex < model.nflex; ++flex) {
    for (int i = 0; GeomOfFlex(model, flex) >= 0 && i < model.flex_vertnum[flex]; ++i) {
      const int body = model.flex_vertbodyid[model.flex_vertadr[flex] + i];
      std::fill_n(follows.begin() + model.body_jntadr[body], model.body_jntnum[body], true);
    }
  }
  std::vector<int> ids;
  for (int id = 0; id < model.njnt; ++id) {
    if (follows[id] || IsPlayJoint(model, id)) continue;
    if (model.jnt_type[id] == mjJNT_HINGE || model.jnt_type[id] == mjJNT_SLIDE) ids.push_back(id);
  }
  return ids;
}

Drives::Drives(const mjModel& model) : model_(model) {
  if (model.nactuator == 0) return;
  const DataPtr data(mj_makeData(&model));
  mj_fwdKinematics(&model, data.get());
  mj_transmission(&model, data.get());
  const std::vector<int> drivable = DrivableJoints(model);
  for (int id = 0; id < model.nactuator; ++id) {
    if (!IsDrive(model, id)) continue;
    std::map<int, double> moments;
    const int row = model.actuator_outadr[id];
    for (int k = 0; k < data->moment_rownnz[row]; ++k) {
      const int entry = data->moment_rowadr[row] + k;
      const Drive::Joint joint = AtLeader(
          model, {model.dof_jntid[data->moment_colind[entry]], data->actuator_moment[entry]});
      moments[joint.id] += joint.moment;
    }
    Drive drive{id};
    for (const auto& [joint, moment] : moments) {
      if (std::abs(moment) > 1e-9 && std::ranges::binary_search(drivable, joint))
        drive.joints.push_back({joint, moment});
    }
    if (!drive.joints.empty()) drives_.push_back(std::move(drive));
  }
}

bool Drives::HasMotor(int joint) const {
  if (drives_.empty()) return model_.jnt_actfrclimited[joint];
  return std::ranges::any_of(drives_, [joint](const Drive& drive) {
    return std::ranges::count(drive.joints, joint, &Drive::Joint::id) > 0;
  });
}

double Drives::TorqueLimit(int joint) const {
  double sum = 0;
  for (const Drive& drive : drives_) {
    for (const auto& [id, moment] : drive.joints) {
      if (id == joint) sum += std::abs(moment) * ForceLimit(model_, drive.actuator);
    }
  }
  return std::min(sum > 0 ? sum : kInfinity,
                  SymmetricLimit(model_.jnt_actfrclimited[joint], model_.jnt_actfrcrange, joint));
}

std::optional<Gains> Drives::StatedGains(int joint) const {
  Gains gains;
  for (const auto& [actuator, joints] : drives_) {
    if (joints.size() != 1 || joints[0].id != joint ||
        model_.actuator_biastype[actuator] != mjBIAS_AFFINE)
      continue;
    // The moment arm counts twice: it converts the joint's position to the actuator's length, and
    // the actuator's force to the joint's torque.
    const mjtNum* bias = &model_.actuator_biasprm[ptrdiff_t{mjNBIAS} * actuator];
    const double moment = joints[0].moment;
    gains.kp += std::max(0.0, -bias[1]) * moment * moment;
    gains.kd += std::max(0.0, -bias[2]) * moment * moment;
  }
  return gains.kp > 0 || gains.kd > 0 ? std::optional(gains) : std::nullopt;
}

bool IsPositionActuator(const mjModel& model, int actuator) {
  const ptrdiff_t id = actuator;
  return model.actuator_biastype[id] == mjBIAS_AFFINE &&
         model.actuator_gaintype[id] == mjGAIN_FIXED &&
         model.actuator_dyntype[id] != mjDYN_INTEGRATOR && model.actuator_ctrlnum[id] == 1 &&
         model.actuator_biasprm[mjNBIAS * id + 1] < 0 && model.actuator_gainprm[mjNGAIN * id] != 0;
}

double RestingControl(const mjModel& model, int actuator, double length) {
  const ptrdiff_t id = actuator;
  const mjtNum* bias = &model.actuator_biasprm[mjNBIAS * id];
  return -(bias[0] + bias[1] * length) / model.actuator_gainprm[mjNGAIN * id];
}

}  // namespace landfall::sim
