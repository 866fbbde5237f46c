#include "sim/engine/bullet/dynamics.h"

#include <BulletDynamics/ConstraintSolver/btContactSolverInfo.h>
#include <BulletDynamics/Featherstone/btMultiBodyGearConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointLimitConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointMotor.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <BulletDynamics/Featherstone/btMultiBodyPoint2Point.h>
#include <btBulletCollisionCommon.h>
#include <algorithm>
#include <map>
#include <vector>

#include "sim/engine/bullet/convert.h"
#include "sim/engine/bullet/differences.h"
#include "sim/engine/bullet/shapes.h"
#include "sim/engine/bullet/solver.h"
#include "sim/engine/bullet/tree.h"
#include "sim/model/geom_pairs.h"
#include "sim/model/geometry.h"

namespace landfall::sim::bullet {
namespace {

// A collision object's user index is its geom.
class Filter final : public btOverlapFilterCallback {
 public:
  explicit Filter(const mjModel& model) : model_(model) {}

  bool needBroadphaseCollision(btBroadphaseProxy* first, btBroadphaseProxy* second) const override {
    const auto geom = [](const btBroadphaseProxy* proxy) {
      return static_cast<const btCollisionObject*>(proxy->m_clientObject)->getUserIndex();
    };
    return MayCollide(model_, geom(first), geom(second));
  }

 private:
  const mjModel& model_;
};

btContactSolverInfo SolverSettings(double timestep_s) {
  btContactSolverInfo info;
  info.m_timeStep = timestep_s;
  info.m_numIterations = 100;
  // The threshold is on the squared residual of the velocities.
  info.m_leastSquaresResidualThreshold = 1e-10;
  info.m_solverMode = SOLVER_USE_2_FRICTION_DIRECTIONS;
  // Multibodies do not implement split impulses, so with them on a deep overlap is never undone.
  info.m_splitImpulse = 0;
  return info;
}

}  // namespace

// This class calls the stages of btMultiBodyDynamicsWorld itself, to have a collider for each geom
// and to add armature between them.
class Dynamics::World {
 public:
  World(const mjModel& of, const mjData& data) : model(of), filter_(of), forces_(of.nv) {
    configuration_.setPlaneConvexMultipointIterations();
    collisions_.getPairCache()->setOverlapFilterCallback(&filter_);
    for (int joint = 0; joint < model.njnt; ++joint) {
      const int root = model.body_rootid[model.jnt_bodyid[joint]];
      Tree& tree = trees_.try_emplace(root, model, root).first->second;
      tree.body().setUserPointer(&tree);
      if (model.jnt_type[joint] == mjJNT_HINGE || model.jnt_type[joint] == mjJNT_SLIDE)
        AddLimitAndFriction(tree, joint);
    }
    for (auto& [root, tree] : trees_) tree.Load(data);
    for (int i = 0; i < model.neq; ++i) {
      if (model.eq_active0[i] && Represents(model, i)) AddEquality(i);
    }
    for (int geom = 0; geom < model.ngeom; ++geom) {
      if (Collides(model, geom)) AddCollider(data, geom);
    }
  }

  void Step(mjData& data) {
    EvaluateForces(data);
    for (auto& [root, tree] : trees_) tree.Load(data);
    Collide();
    for (auto& [root, tree] : trees_) {
      tree.Accelerate(data, forces_);
      tree.body().setCompanionId(-1);
    }
    for (const auto& [dof, motor] : frictions_)
      motor->setMaxAppliedImpulse(model.dof_frictionloss[dof] * model.opt.timestep);
    solver_.solveMultiBodyGroup(nullptr, 0, manifolds_.data(), static_cast<int>(manifolds_.size()),
                                nullptr, 0, constraints_.data(),
                                static_cast<int>(constraints_.size()),
                                SolverSettings(model.opt.timestep), nullptr, &dispatcher_);
    for (auto& [root, tree] : trees_) tree.Advance(data);
    NoteContacts();
    mju_addToScl(data.act, data.act_dot, model.opt.timestep, static_cast<int>(model.na));
    data.time += model.opt.timestep;
  }

  const mjModel& model;
  std::vector<mjContact> contacts;
  std::vector<std::array<double, 6>> wrenches;

 private:
  struct Collider {
    Shape shape;
    std::unique_ptr<btCollisionObject> object;
    // Null if it is fixed to the world.
    Tree* tree = nullptr;
    Tree::Place place;
  };

  Tree* TreeOf(int body) {
    return model.body_weldid[body] == 0 || !trees_.contains(model.body_rootid[body])
               ? nullptr
               : &trees_.at(model.body_rootid[body]);
  }

  template <typename Constraint, typename... Arguments>
  Constraint& Add(const Arguments&... arguments) {
    auto constraint = std::make_unique<Constraint>(arguments...);
    constraint->finalizeMultiDof();
    constraint->setMaxAppliedImpulse(BT_LARGE_FLOAT);
    Constraint& added = *constraint;
    constraints_.push_back(&added);
    owned_constraints_.push_back(std::move(constraint));
    return added;
  }

  void AddLimitAndFriction(Tree& tree, ptrdiff_t joint) {
    const int link = tree.LinkOf(static_cast<int>(joint));
    const double zero = model.qpos0[model.jnt_qposadr[joint]];
    if (model.jnt_limited[joint])
      Add<btMultiBodyJointLimitConstraint>(&tree.body(), link, model.jnt_range[2 * joint] - zero,
                                           model.jnt_range[2 * joint + 1] - zero);
    // Joint friction is a motor with a target velocity of 0, whose strength is the friction.
    frictions_.emplace_back(model.jnt_dofadr[joint],
                            &Add<btMultiBodyJointMotor>(&tree.body(), link, 0.0, 0.0));
  }

  void AddEquality(ptrdiff_t index) {
    const mjtNum* values = &model.eq_data[mjNEQDATA * index];
    const int first = model.eq_obj1id[index];
    const int second = model.eq_obj2id[index];
    if (model.eq_type[index] == mjEQ_JOINT) {
      Tree& follower = *TreeOf(model.jnt_bodyid[first]);
      Tree& leader = *TreeOf(model.jnt_bodyid[second]);
      const btVector3 origin(0, 0, 0);
      auto& gear = Add<btMultiBodyGearConstraint>(
          &follower.body(), follower.LinkOf(first), &leader.body(), leader.LinkOf(second), origin,
          origin, btMatrix3x3::getIdentity(), btMatrix3x3::getIdentity());
      gear.setGearRatio(-values[1]);
      gear.setRelativePositionTarget(values[0]);
      gear.setErp(1);
      return;
    }
    Tree& tree = *TreeOf(first);
    const auto& [link, in_link] = tree.PlaceOf(first);
    if (Tree* other = TreeOf(second)) {
      const Tree::Place& place = other->PlaceOf(second);
      Add<btMultiBodyPoint2Point>(&tree.body(), link, &other->body(), place.link,
                                  in_link * VectorAt(values), place.in_link * VectorAt(values + 3));
    } else {
      Add<btMultiBodyPoint2Point>(&tree.body(), link, static_cast<btRigidBody*>(nullptr),
                                  in_link * VectorAt(values), VectorAt(values + 3));
    }
  }

  void AddCollider(const mjData& data, int geom) {
    const int body = model.geom_bodyid[geom];
    Collider collider{.shape = ShapeOf(model, geom), .tree = TreeOf(body)};
    if (collider.shape.shape == nullptr) return;
    const btTransform in_body = PoseAt(model.geom_pos, model.geom_quat, geom) *
                                btTransform(btQuaternion::getIdentity(), collider.shape.centre);
    if (collider.tree != nullptr) {
      collider.place = collider.tree->PlaceOf(body);
      collider.place.in_link *= in_body;
      collider.object =
          std::make_unique<btMultiBodyLinkCollider>(&collider.tree->body(), collider.place.link);
      collider.object->setCollisionFlags(0);
    } else {
      collider.object = std::make_unique<btCollisionObject>();
    }
    collider.object->setWorldTransform(PoseAt(data.xpos, data.xquat, body) * in_body);
    collider.object->setCollisionShape(collider.shape.shape.get());
    collider.object->setUserIndex(geom);
    collisions_.addCollisionObject(collider.object.get());
    colliders_.push_back(std::move(collider));
  }

  void EvaluateForces(mjData& data) {
    // Discards any MuJoCo contacts and constraints that are left over from the reset.
    data.ncon = data.nefc = data.ne = data.nf = data.nl = 0;
    mj_fwdKinematics(&model, &data);
    mj_transmission(&model, &data);
    mj_sensorPos(&model, &data);
    mj_fwdVelocity(&model, &data);
    mj_sensorVel(&model, &data);
    mj_fwdActuation(&model, &data);
    for (int i = 0; i < model.nv; ++i)
      forces_[i] = data.qfrc_applied[i] + data.qfrc_passive[i] + data.qfrc_actuator[i];
  }

  void Collide() {
    for (const Collider& collider : colliders_) {
      if (collider.tree != nullptr)
        collider.object->setWorldTransform(collider.tree->LinkPose(collider.place.link) *
                                           collider.place.in_link);
    }
    collisions_.performDiscreteCollisionDetection();
    manifolds_.clear();
    for (int i = 0; i < dispatcher_.getNumManifolds(); ++i) {
      btPersistentManifold& manifold = *dispatcher_.getManifoldByIndexInternal(i);
      if (manifold.getNumContacts() > 0) manifolds_.push_back(&manifold);
      for (int k = 0; k < manifold.getNumContacts(); ++k) {
        SetFriction(model, manifold.getBody0()->getUserIndex(), manifold.getBody1()->getUserIndex(),
                    manifold.getContactPoint(k));
        manifold.getContactPoint(k).m_appliedImpulse = 0;
      }
    }
  }

  void NoteContacts() {
    contacts.clear();
    wrenches.clear();
    for (const btPersistentManifold* manifold : manifolds_) {
      for (int k = 0; k < manifold->getNumContacts(); ++k) {
        const btManifoldPoint& point = manifold->getContactPoint(k);
        // Bullet also keeps points that are only near.
        if (point.getDistance() > 0 && point.getAppliedImpulse() <= 0) continue;
        mjContact& contact = contacts.emplace_back();
        contact.dist = point.getDistance();
        contact.geom[0] = manifold->getBody1()->getUserIndex();
        contact.geom[1] = manifold->getBody0()->getUserIndex();
        btVector3 along;
        btVector3 across;
        btPlaneSpace1(point.m_normalWorldOnB, along, across);
        Store(point.getPositionWorldOnB(), contact.pos);
        Store(point.m_normalWorldOnB, contact.frame);
        Store(along, contact.frame + 3);
        Store(across, contact.frame + 6);
        const btVector3 friction = (point.m_lateralFrictionDir1 * point.m_appliedImpulseLateral1 +
                                    point.m_lateralFrictionDir2 * point.m_appliedImpulseLateral2) /
                                   model.opt.timestep;
        wrenches.push_back({point.getAppliedImpulse() / model.opt.timestep, friction.dot(along),
                            friction.dot(across)});
      }
    }
  }

  Filter filter_;
  std::vector<double> forces_;
  // By root body.
  std::map<int, Tree> trees_;
  std::vector<std::unique_ptr<btMultiBodyConstraint>> owned_constraints_;
  std::vector<btMultiBodyConstraint*> constraints_;
  std::vector<std::pair<int, btMultiBodyJointMotor*>> frictions_;
  // The colliders must outlive the collision world, whose destructor reads them.
  std::vector<Collider> colliders_;
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btCollisionWorld collisions_{&dispatcher_, &broadphase_, &configuration_};
  std::vector<btPersistentManifold*> manifolds_;
  Solver solver_;
};

Dynamics::Dynamics(const mjModel& model, const mjData& data)
    : world_(std::make_unique<World>(model, data)) {}

Dynamics::~Dynamics() = default;

void Dynamics::Step(mjData& data) { world_->Step(data); }

Contacts Dynamics::contacts(const mjData& data) const {
  return {world_->model, data, world_->contacts, world_->wrenches};
}

}  // namespace landfall::sim::bullet
