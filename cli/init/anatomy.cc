#include "cli/init/anatomy.h"

#include <algorithm>
#include <map>
#include <numbers>
#include <span>

#include "absl/status/status_macros.h"
#include "sim/model/geometry.h"
#include "sim/model/joint_roles.h"
#include "sim/model/keyframes.h"
#include "sim/model/model.h"
#include "sim/model/names.h"

namespace landfall::init {

absl::StatusOr<Anatomy> Anatomy::Load(const std::filesystem::path& file, bool floating) {
  proto::Experiment experiment;
  experiment.mutable_robot()->set_model(file.string());
  experiment.mutable_robot()->set_floating(floating);
  ABSL_ASSIGN_OR_RETURN(const proto::Bundle bundle, sim::BundleWithModel(std::move(experiment)));
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr alone, sim::CompileAlone(bundle));
  Anatomy out;
  ABSL_ASSIGN_OR_RETURN(out.model_, sim::CompileModel(bundle));
  const mjModel& model = *out.model_;
  out.data_.reset(mj_makeData(&model));
  out.repairs_.assign(bundle.repairs().begin(), bundle.repairs().end());
  out.was_set_free_ = model.njnt != alone->njnt;
  out.is_weightless_ = bundle.experiment().robot().gravity_compensation();
  if (sim::StartingKeyframe(*alone) >= 0) out.keyframe_ = sim::StartingPositions(*alone, model);

  out.drives_ = std::make_unique<sim::Drives>(model);
  const absl::StatusOr<sim::JointRoles> roles = sim::FindRoles({}, model, out.drives());
  if (!roles.ok())
    return absl::InvalidArgumentError(
        "one of the model's joints has no name; name every joint, because experiments refer to "
        "joints by name");
  std::map<int, std::vector<int>> by_root;
  for (const int joint : roles->driven)
    by_root[model.body_rootid[model.jnt_bodyid[joint]]].push_back(joint);
  if (by_root.empty())
    return absl::InvalidArgumentError(
        "the model has no hinge or slide joint to drive; for a drone, start from the shipped "
        "experiment crazyflie_hover");
  std::tie(out.root_, out.motors_) =
      *std::ranges::max_element(by_root, {}, [](const auto& tree) { return tree.second.size(); });
  const sim::DataPtr assembly(mj_makeData(&model));
  std::ranges::copy(out.keyframe_, assembly->qpos);
  out.linkages_ = sim::Linkages(model, *assembly, roles->driven);
  out.Update();
  return out;
}

bool Anatomy::HasMotor(int joint) const { return std::ranges::count(motors_, joint) > 0; }

std::vector<int> Anatomy::WithHeld(const std::vector<int>& driven) const {
  proto::Robot wanted;
  *wanted.mutable_joints() = sim::NamesValue(*model_, mjOBJ_JOINT, driven);
  // If the model declares no motor and no torque limit, assume a motor on each joint without a
  // spring.
  const bool names_motors =
      std::ranges::any_of(motors_, [this](int joint) { return drives().HasMotor(joint); });
  for (const int joint : motors_) {
    if (names_motors || model_->jnt_stiffness[joint] > 0) continue;
    wanted.mutable_torque_limit()->mutable_mapping()->add_entries()->set_name(
        Names(mjOBJ_JOINT, {joint})[0]);
  }
  std::vector<int> all = driven;
  std::ranges::copy(sim::FindRoles(wanted, *model_, drives()).value_or(sim::JointRoles()).held,
                    std::back_inserter(all));
  return all;
}

std::vector<int> Anatomy::JointsTo(int body) const {
  std::vector<int> chain = sim::DrivableJoints(*model_);
  std::erase_if(chain, [&](int joint) {
    return !sim::IsCarriedBy(*model_, body, model_->jnt_bodyid[joint]);
  });
  return chain;
}

std::vector<int> Anatomy::LeafBodies() const {
  std::vector<bool> is_end(model_->nbody);
  // Parents come before their children.
  for (int body = 1; body < model_->nbody; ++body) {
    if (model_->body_rootid[body] != root_ || model_->body_jntnum[body] == 0) continue;
    is_end[model_->body_weldid[model_->body_parentid[body]]] = false;
    is_end[body] = !JointsTo(body).empty();
  }
  std::vector<int> ends;
  for (int body = 1; body < model_->nbody; ++body) {
    if (is_end[body]) ends.push_back(body);
  }
  return ends;
}

std::vector<std::string> Anatomy::Names(mjtObj type, const std::vector<int>& ids) const {
  return sim::NameSet::Of(*model_, type).NamesAt(ids);
}

std::pair<double, double> Anatomy::Range(int joint) const {
  const double reference = model_->qpos0[model_->jnt_qposadr[joint]];
  if (!model_->jnt_limited[joint])
    return {reference - std::numbers::pi, reference + std::numbers::pi};
  const mjtNum* range = &model_->jnt_range[ptrdiff_t{2} * joint];
  const double margin = 0.02 * (range[1] - range[0]);
  return {range[0] + margin, range[1] - margin};
}

bool Anatomy::TakeKeyframe() const {
  if (keyframe_.empty()) return false;
  for (const ptrdiff_t joint : sim::DrivableJoints(*model_)) {
    const int index = model_->jnt_qposadr[joint];
    const mjtNum* range = &model_->jnt_range[2 * joint];
    data_->qpos[index] = model_->jnt_limited[joint]
                             ? std::clamp(keyframe_[index], range[0], range[1])
                             : keyframe_[index];
  }
  Update();
  return true;
}

std::vector<std::pair<std::string, double>> Anatomy::HeldControls(
    const std::vector<int>& driven) const {
  proto::Robot wanted;
  *wanted.mutable_joints() = sim::NamesValue(*model_, mjOBJ_JOINT, driven);
  mj_transmission(model_.get(), data_.get());
  std::vector<std::pair<std::string, double>> controls;
  const sim::JointRoles roles =
      sim::FindRoles(wanted, *model_, drives()).value_or(sim::JointRoles());
  for (const int id : roles.held_actuators) {
    double control =
        sim::RestingControl(*model_, id, data_->actuator_length[model_->actuator_outadr[id]]);
    if (const ptrdiff_t row = model_->actuator_ctrladr[id]; model_->actuator_ctrllimited[row])
      control = std::clamp(control, model_->actuator_ctrlrange[2 * row],
                           model_->actuator_ctrlrange[2 * row + 1]);
    controls.emplace_back(Names(mjOBJ_ACTUATOR, {id})[0], control);
  }
  return controls;
}

void Anatomy::Update() const {
  linkages_.Close(*model_, *data_);
  mj_fwdKinematics(model_.get(), data_.get());
  mj_makeM(model_.get(), data_.get());
}

bool Anatomy::IsOwn(int geom) const {
  return geom >= 0 && model_->body_rootid[model_->geom_bodyid[geom]] == root_;
}

BodyPairs Anatomy::TouchingBodies() const {
  mj_collision(model_.get(), data_.get());
  BodyPairs pairs;
  for (const mjContact& contact : std::span(data_->contact, data_->ncon)) {
    const auto [first, second] = std::pair(contact.geom[0], contact.geom[1]);
    if (first >= 0 && second >= 0 && (IsOwn(first) || IsOwn(second)))
      pairs.insert(std::minmax(model_->geom_bodyid[first], model_->geom_bodyid[second]));
  }
  return pairs;
}

bool Anatomy::Collides(const BodyPairs& ignored) const {
  return !std::ranges::includes(ignored, TouchingBodies());
}

bool Anatomy::AreBothOwn(const std::pair<int, int>& bodies) const {
  return model_->body_rootid[bodies.first] == root_ && model_->body_rootid[bodies.second] == root_;
}

std::vector<double> Anatomy::Jacobian(const double* point, int body,
                                      const std::vector<int>& joints) const {
  std::vector<double> whole(3 * model_->nv);
  mj_jac(model_.get(), data_.get(), whole.data(), nullptr, point, body);
  std::vector<double> part;
  for (int row = 0; row < 3; ++row) {
    for (const int joint : joints)
      part.push_back(whole[row * model_->nv + model_->jnt_dofadr[joint]]);
  }
  return part;
}

double Anatomy::Inertia(int joint) const {
  std::vector<double> unit(model_->nv);
  std::vector<double> column(model_->nv);
  unit[model_->jnt_dofadr[joint]] = 1;
  mj_mulM(model_.get(), data_.get(), column.data(), unit.data());
  return column[model_->jnt_dofadr[joint]];
}

}  // namespace landfall::init
