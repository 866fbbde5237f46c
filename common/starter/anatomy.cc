#include "common/starter/anatomy.h"

#include <algorithm>
#include <numbers>
#include <span>

#include "absl/status/status_macros.h"
#include "common/sim/geometry.h"
#include "common/sim/model.h"
#include "common/sim/robot.h"

namespace landfall::starter {
namespace {

std::map<std::string, double> StartingKeyframe(const mjModel& model) {
  const std::vector<std::string> names = sim::NameSet::Of(model, mjOBJ_JOINT).names();
  std::map<std::string, double> pose;
  for (const char* name : {"home", "stand", "standing", "default", "ready"}) {
    const ptrdiff_t key = mj_name2id(&model, mjOBJ_KEY, name);
    if (key < 0) continue;
    for (const int joint : sim::DrivableJoints(model))
      pose[names[joint]] = model.key_qpos[key * model.nq + model.jnt_qposadr[joint]];
    break;
  }
  return pose;
}

}  // namespace

absl::StatusOr<Anatomy> Anatomy::Load(const std::filesystem::path& file, bool floating) {
  proto::Experiment experiment;
  experiment.mutable_robot()->set_model(file.string());
  experiment.mutable_robot()->set_floating(floating);
  ABSL_ASSIGN_OR_RETURN(proto::Bundle bundle, sim::BundleWithModel(std::move(experiment)));
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr alone, sim::CompileAlone(bundle));
  Anatomy out;
  out.repairs_.assign(bundle.repairs().begin(), bundle.repairs().end());
  out.keyframe_ = StartingKeyframe(*alone);
  for (int geom = 0; geom < alone->ngeom; ++geom)
    out.has_own_ground_ = out.has_own_ground_ ||
                          (alone->geom_type[geom] == mjGEOM_PLANE && sim::Collides(*alone, geom));
  if (out.has_own_ground_) bundle.mutable_experiment()->mutable_scene()->set_ground("none");
  ABSL_ASSIGN_OR_RETURN(out.model_, sim::CompileModel(bundle));
  out.data_.reset(mj_makeData(out.model_.get()));

  const mjModel& model = *out.model_;
  std::map<int, std::vector<int>> by_root;
  for (const int joint : sim::DrivableJoints(model))
    by_root[model.body_rootid[model.jnt_bodyid[joint]]].push_back(joint);
  if (by_root.empty())
    return absl::InvalidArgumentError(
        "it has no hinge or slide to drive; for rotors, start from the shipped crazyflie_hover");
  std::tie(out.root_, out.joints_) =
      *std::ranges::max_element(by_root, {}, [](const auto& tree) { return tree.second.size(); });
  if (std::ranges::count(out.Names(mjOBJ_JOINT, out.joints_), "") > 0)
    return absl::InvalidArgumentError(
        "one of its joints has no name, and joints are bound by name");
  out.Update();
  return out;
}

std::vector<int> Anatomy::JointsTo(int body) const {
  std::vector<int> chain;
  for (const int joint : joints_) {
    int above = body;
    while (above > model_->jnt_bodyid[joint]) above = model_->body_parentid[above];
    if (above == model_->jnt_bodyid[joint]) chain.push_back(joint);
  }
  return chain;
}

std::vector<int> Anatomy::Ends() const {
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

std::vector<int> Anatomy::ShapesOf(int body) const {
  std::vector<int> geoms;
  for (int geom = 0; geom < model_->ngeom; ++geom) {
    if (model_->body_weldid[model_->geom_bodyid[geom]] == body && sim::Collides(*model_, geom))
      geoms.push_back(geom);
  }
  return geoms;
}

std::vector<std::string> Anatomy::Names(mjtObj type, const std::vector<int>& ids) const {
  const sim::NameSet all = sim::NameSet::Of(*model_, type);
  std::vector<std::string> names(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) names[i] = all.names()[ids[i]];
  return names;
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
  const std::vector<std::string> names = Names(mjOBJ_JOINT, joints_);
  for (size_t i = 0; i < joints_.size(); ++i) {
    const auto [low, high] = Range(joints_[i]);
    const double stated = keyframe_.at(names[i]);
    Position(joints_[i]) = model_->jnt_limited[joints_[i]] ? std::clamp(stated, low, high) : stated;
  }
  Update();
  return true;
}

void Anatomy::Update() const {
  sim::FollowMimics(*model_, *data_);
  mj_fwdKinematics(model_.get(), data_.get());
  mj_makeM(model_.get(), data_.get());
}

bool Anatomy::Collides() const {
  mj_collision(model_.get(), data_.get());
  return std::ranges::any_of(
      std::span(data_->contact, data_->ncon), [this](const mjContact& contact) {
        return std::ranges::any_of(contact.geom, [this](int geom) {
          return geom >= 0 && model_->body_rootid[model_->geom_bodyid[geom]] == root_;
        });
      });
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

}  // namespace landfall::starter
