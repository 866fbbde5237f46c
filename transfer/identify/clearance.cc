#include "transfer/identify/clearance.h"

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"

namespace landfall::transfer {

Clearance::Clearance(const sim::World& world)
    : robot_(world.robot),
      model_(mj_copyModel(nullptr, world.model.get())),
      data_(mj_makeData(model_.get())) {
  constexpr double kClearanceM = 0.01;
  for (int geom = 0; geom < model_->ngeom; ++geom) {
    if (!sim::Collides(*model_, geom)) continue;
    const int body = model_->geom_bodyid[geom];
    model_->geom_contype[geom] = model_->geom_conaffinity[geom] = 1;
    model_->body_contype[body] = model_->body_conaffinity[body] = 1;
  }
  model_->opt.enableflags |= mjENBL_OVERRIDE;
  model_->opt.o_margin = kClearanceM;
  model_->opt.disableflags = (model_->opt.disableflags & ~mjDSBL_CONTACT) | mjDSBL_MIDPHASE;
  std::vector<double> rest;
  rest.reserve(robot_.joints.size());
  for (const policy::JointSpec& joint : robot_.joints) rest.push_back(joint.default_position);
  Pose(rest);
  for (const mjContact& contact : std::span(data_->contact, data_->ncon))
    always_close_.emplace(contact.geom[0], contact.geom[1]);
}

void Clearance::Pose(std::span<const double> positions) {
  for (size_t i = 0; i < robot_.joints.size(); ++i)
    data_->qpos[robot_.position_indices[i]] = positions[i];
  robot_.linkages.Close(*model_, *data_);
  mj_kinematics(model_.get(), data_.get());
  mj_collision(model_.get(), data_.get());
}

bool Clearance::Moves(int joint, int geom) const {
  return sim::IsCarriedBy(*model_, model_->geom_bodyid[geom],
                          model_->jnt_bodyid[robot_.joint_ids[joint]]);
}

std::optional<Clearance::Collision> Clearance::Check(std::span<const double> positions) {
  Pose(positions);
  for (const mjContact& contact : std::span(data_->contact, data_->ncon)) {
    const auto [first, second] = contact.geom;
    if (first < 0 || second < 0 || always_close_.contains({first, second})) continue;
    const sim::NameSet geoms = sim::NameSet::Of(*model_, mjOBJ_GEOM);
    Collision collision{
        absl::StrCat(Quoted(geoms.names()[first]), " and ", Quoted(geoms.names()[second]))};
    for (int joint = 0; joint < robot_.joint_count(); ++joint) {
      if (Moves(joint, first) != Moves(joint, second)) collision.joints.push_back(joint);
    }
    if (!collision.joints.empty()) return collision;
  }
  return std::nullopt;
}

}  // namespace landfall::transfer
