#include "sim/engine/bullet/tree.h"

#include <algorithm>

#include "sim/engine/bullet/convert.h"

namespace landfall::sim::bullet {
namespace {

// A body's mass goes on the link of its last joint. If that is a ball joint, or the body has no
// joint, the mass needs a fixed link of its own.
bool NeedsOwnLink(const mjModel& model, int body) {
  const int joints = model.body_jntnum[body];
  return joints == 0 || model.jnt_type[model.body_jntadr[body] + joints - 1] == mjJNT_BALL;
}

btTransform InertialFrame(const mjModel& model, int body) {
  return PoseAt(model.body_ipos, model.body_iquat, body);
}

}  // namespace

Tree::Tree(const mjModel& model, int root) : model_(model), root_(root) {
  const bool floats =
      model.body_jntnum[root] > 0 && model.jnt_type[model.body_jntadr[root]] == mjJNT_FREE;
  std::vector<int> bodies;
  int links = 0;
  for (int body = floats ? root + 1 : root; body < model.nbody && model.body_rootid[body] == root;
       ++body) {
    bodies.push_back(body);
    links += model.body_jntnum[body] + (NeedsOwnLink(model, body) ? 1 : 0);
  }
  body_ = std::make_unique<btMultiBody>(
      links, floats ? model.body_mass[root] : 0,
      floats ? VectorAt(model.body_inertia, root) : btVector3(0, 0, 0), !floats,
      /*canSleep=*/false);
  if (floats) free_joint_ = model.body_jntadr[root];
  places_[floats ? root : 0] = {
      -1, floats ? InertialFrame(model, root).inverse() : btTransform::getIdentity()};
  int next_link = 0;
  for (const int body : bodies) AddBody(body, next_link);
  body_->finalizeMultiDof();
  // Bullet's defaults add drag, and cap velocities and impulses.
  body_->setLinearDamping(0);
  body_->setAngularDamping(0);
  body_->setMaxCoordinateVelocity(BT_LARGE_FLOAT);
  body_->setMaxAppliedImpulse(BT_LARGE_FLOAT);

  // Damping that is integrated implicitly acts as further armature.
  const bool implicit =
      model.opt.integrator != mjINT_EULER || (model.opt.disableflags & mjDSBL_EULERDAMP) == 0;
  for (const auto& [joint, link] : links_) {
    const int dof = model.jnt_dofadr[joint];
    for (int i = 0; i < body_->getLink(link).m_dofCount; ++i) {
      const double inertia = model.dof_armature[dof + i] +
                             (implicit ? model.opt.timestep * model.dof_damping[dof + i] : 0);
      if (inertia > 0) rotors_.emplace_back(6 + body_->getLink(link).m_dofOffset + i, 1 / inertia);
    }
  }
  coordinate_scratch_.resize(6 + body_->getNumDofs());
  responses_.resize(rotors_.size() * coordinate_scratch_.size());
  factor_.resize(rotors_.size() * rotors_.size());
  rotor_scratch_.resize(rotors_.size());
}

// A link's frame is at its centre of mass. If a body has several joints, the links between them
// have no mass.
void Tree::AddBody(int body, int& next_link) {
  Place place = places_.at(model_.body_parentid[body]);
  place.in_link *= PoseAt(model_.body_pos, model_.body_quat, body);
  const btTransform inertial = InertialFrame(model_, body);
  const int joints = model_.body_jntnum[body];
  for (int i = 0; i < joints; ++i) {
    const bool has_mass = i == joints - 1 && !NeedsOwnLink(model_, body);
    const btTransform frame = has_mass ? inertial : btTransform::getIdentity();
    AddJoint(model_.body_jntadr[body] + i, next_link, place, frame, has_mass ? body : 0);
    place = {next_link++, frame.inverse()};
  }
  if (NeedsOwnLink(model_, body)) {
    const btTransform in_parent = place.in_link * inertial;
    body_->setupFixed(next_link, model_.body_mass[body], VectorAt(model_.body_inertia, body),
                      place.link, in_parent.getRotation().inverse(), in_parent.getOrigin(),
                      {0, 0, 0});
    place = {next_link++, inertial.inverse()};
  }
  places_[body] = place;
}

// `frame` is the link's pose in the body's frame. The link gets the mass of the body `mass_of`;
// pass 0, the world, for a massless link.
void Tree::AddJoint(int joint, int link, const Place& parent, const btTransform& frame,
                    int mass_of) {
  links_[joint] = link;
  const double mass = model_.body_mass[mass_of];
  const btVector3 inertia = VectorAt(model_.body_inertia, mass_of);
  const btQuaternion from_parent = (parent.in_link * frame).getRotation().inverse();
  const btVector3 anchor = VectorAt(model_.jnt_pos, joint);
  const btVector3 axis = frame.getBasis().transpose() * VectorAt(model_.jnt_axis, joint);
  const btVector3 to_pivot = parent.in_link * anchor;
  const btVector3 to_centre = -frame.invXform(anchor);
  if (model_.jnt_type[joint] == mjJNT_HINGE) {
    body_->setupRevolute(link, mass, inertia, parent.link, from_parent, axis, to_pivot, to_centre);
  } else if (model_.jnt_type[joint] == mjJNT_SLIDE) {
    body_->setupPrismatic(link, mass, inertia, parent.link, from_parent, axis, to_pivot, to_centre,
                          false);
  } else {
    body_->setupSpherical(link, mass, inertia, parent.link, from_parent, to_pivot, to_centre);
  }
}

btTransform Tree::LinkPose(int link) const {
  return link < 0 ? body_->getBaseWorldTransform() : body_->getLink(link).m_cachedWorldTransform;
}

void Tree::Load(const mjData& data) {
  if (free_joint_ >= 0) {
    const mjtNum* position = &data.qpos[model_.jnt_qposadr[free_joint_]];
    const mjtNum* velocity = &data.qvel[model_.jnt_dofadr[free_joint_]];
    const btTransform pose(QuaternionAt(position + 3).normalized(), VectorAt(position));
    const btVector3 spin = pose.getBasis() * VectorAt(velocity + 3);
    body_->setBaseWorldTransform(pose * InertialFrame(model_, root_));
    body_->setBaseOmega(spin);
    body_->setBaseVel(VectorAt(velocity) + spin.cross(body_->getBasePos() - pose.getOrigin()));
  }
  for (const auto& [joint, link] : links_) {
    const int at = model_.jnt_qposadr[joint];
    if (model_.jnt_type[joint] == mjJNT_BALL) {
      body_->setJointPosMultiDof(link, static_cast<const double*>(QuaternionAt(&data.qpos[at])));
    } else {
      body_->setJointPos(link, data.qpos[at] - model_.qpos0[at]);
    }
    body_->setJointVelMultiDof(link, &data.qvel[model_.jnt_dofadr[joint]]);
  }
  body_->forwardKinematics(rotations_, vectors_);
}

void Tree::ApplyForces(const mjData& data, std::span<const double> forces) {
  body_->clearForcesAndTorques();
  body_->clearConstraintForces();
  const btVector3 gravity = (model_.opt.disableflags & mjDSBL_GRAVITY) != 0
                                ? btVector3(0, 0, 0)
                                : VectorAt(model_.opt.gravity);
  for (const auto& [body, place] : places_) {
    const btVector3 force =
        model_.body_mass[body] * gravity + VectorAt(data.xfrc_applied, ptrdiff_t{2} * body);
    const btVector3 torque = VectorAt(data.xfrc_applied, 2 * body + 1);
    place.link < 0 ? body_->addBaseForce(force) : body_->addLinkForce(place.link, force);
    place.link < 0 ? body_->addBaseTorque(torque) : body_->addLinkTorque(place.link, torque);
  }
  if (free_joint_ >= 0) {
    // A free joint's generalised force is a force at the body's origin in the world frame, and a
    // torque in the body's frame.
    const double* wrench = &forces[model_.jnt_dofadr[free_joint_]];
    const btTransform pose = LinkPose(-1) * places_.at(root_).in_link;
    body_->addBaseForce(VectorAt(wrench));
    body_->addBaseTorque(pose.getBasis() * VectorAt(wrench + 3) +
                         (pose.getOrigin() - body_->getBasePos()).cross(VectorAt(wrench)));
  }
  for (const auto& [joint, link] : links_) {
    for (int i = 0; i < body_->getLink(link).m_dofCount; ++i)
      body_->addJointTorqueMultiDof(link, i, forces[model_.jnt_dofadr[joint] + i]);
  }
}

void Tree::Accelerate(const mjData& data, std::span<const double> forces) {
  ApplyForces(data, forces);
  const size_t size = coordinate_scratch_.size();
  const std::vector<double> before(body_->getVelocityVector(), body_->getVelocityVector() + size);
  body_->computeAccelerationsArticulatedBodyAlgorithmMultiDof(
      model_.opt.timestep, numbers_, vectors_, matrices_, false, false, false);
  FactorArmature();
  std::vector<double> change(size);
  for (size_t i = 0; i < size; ++i) change[i] = body_->getVelocityVector()[i] - before[i];
  body_->applyDeltaVeeMultiDof(change.data(), -1);
  AddArmature(change.data());
  body_->applyDeltaVeeMultiDof(change.data(), 1);
}

void Tree::FactorArmature() {
  const size_t size = coordinate_scratch_.size();
  const size_t count = rotors_.size();
  for (size_t i = 0; i < count; ++i) {
    double* response = &responses_[i * size];
    coordinate_scratch_[rotors_[i].first] = 1;
    body_->calcAccelerationDeltasMultiDof(coordinate_scratch_.data(), response, numbers_, vectors_);
    coordinate_scratch_[rotors_[i].first] = 0;
    for (size_t k = 0; k < count; ++k) factor_[i * count + k] = response[rotors_[k].first];
    factor_[i * count + i] += rotors_[i].second;
  }
  mju_cholFactor(factor_.data(), static_cast<int>(count), 0);
}

// Woodbury's identity, with W = M^-1: (M + S^T A S)^-1 = W - W S^T (A^-1 + S W S^T)^-1 S W.
// M is the inertia matrix, A holds the armatures, and S selects the coordinates that have one.
void Tree::AddArmature(double* change) {
  const size_t size = coordinate_scratch_.size();
  double* impulses = rotor_scratch_.data();
  for (size_t i = 0; i < rotors_.size(); ++i) impulses[i] = change[rotors_[i].first];
  mju_cholSolve(impulses, factor_.data(), impulses, static_cast<int>(rotors_.size()));
  for (size_t i = 0; i < rotors_.size(); ++i)
    mju_addToScl(change, &responses_[i * size], -impulses[i], static_cast<int>(size));
}

void Tree::Advance(mjData& data) {
  body_->processDeltaVeeMultiDof2();
  body_->stepPositionsMultiDof(model_.opt.timestep);
  if (free_joint_ >= 0) {
    mjtNum* position = &data.qpos[model_.jnt_qposadr[free_joint_]];
    mjtNum* velocity = &data.qvel[model_.jnt_dofadr[free_joint_]];
    const btTransform pose = LinkPose(-1) * places_.at(root_).in_link;
    // q and -q are the same rotation. The one nearer to the last is kept, so that a sensor's
    // readings do not jump.
    const btQuaternion turn = QuaternionAt(position + 3).nearest(pose.getRotation());
    Store(pose.getOrigin(), position);
    Store(turn, position + 3);
    Store(body_->getBaseVel() + body_->getBaseOmega().cross(pose.getOrigin() - body_->getBasePos()),
          velocity);
    Store(pose.getBasis().transpose() * body_->getBaseOmega(), velocity + 3);
  }
  for (const auto& [joint, link] : links_) {
    const int at = model_.jnt_qposadr[joint];
    const double* position = body_->getJointPosMultiDof(link);
    if (model_.jnt_type[joint] == mjJNT_BALL) {
      Store(btQuaternion(position[0], position[1], position[2], position[3]), &data.qpos[at]);
    } else {
      data.qpos[at] = position[0] + model_.qpos0[at];
    }
    std::copy_n(body_->getJointVelMultiDof(link), body_->getLink(link).m_dofCount,
                &data.qvel[model_.jnt_dofadr[joint]]);
  }
}

}  // namespace landfall::sim::bullet
