#pragma once

#include <BulletDynamics/Featherstone/btMultiBody.h>
#include <mujoco/mujoco.h>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace landfall::sim::bullet {

// One of the model's kinematic trees as a Bullet multibody. Not thread-safe.
class Tree {
 public:
  // Where one of MuJoCo's bodies is: on this link, or with -1 on the base, in this pose.
  struct Place {
    int link;
    btTransform in_link;
  };

  // `model` must outlive it.
  Tree(const mjModel& model, int root);

  btMultiBody& body() { return *body_; }
  [[nodiscard]] const Place& PlaceOf(int body) const { return places_.at(body); }
  [[nodiscard]] int LinkOf(int joint) const { return links_.at(joint); }
  [[nodiscard]] btTransform LinkPose(int link) const;

  // Takes the positions and velocities from `data`.
  void Load(const mjData& data);
  // Advances the velocities by a step under gravity, `data`'s applied wrenches and the generalised
  // `forces`, as if there were no constraints.
  void Accelerate(const mjData& data, std::span<const double> forces);
  // Bullet has no armature. This turns a change of its velocities into what the same impulse gives
  // with it. Valid after Accelerate.
  void AddArmature(double* change);
  // Advances the positions by a step, and writes them and the velocities into `data`.
  void Advance(mjData& data);

 private:
  void AddBody(int body, int& next_link);
  void AddJoint(int joint, int link, const Place& parent, const btTransform& frame, int mass_of);
  void ApplyForces(const mjData& data, std::span<const double> forces);
  void FactorArmature();

  const mjModel& model_;
  int root_;
  // The root's free joint, or -1.
  int free_joint_ = -1;
  std::unique_ptr<btMultiBody> body_;
  // By body, and by joint but for the free one.
  std::map<int, Place> places_;
  std::map<int, int> links_;

  // The coordinates that have armature, with its inverse; Bullet's response to a unit impulse on
  // each; and the Cholesky factor of the inverses plus those responses among themselves.
  std::vector<std::pair<int, double>> rotors_;
  std::vector<double> responses_;
  std::vector<double> factor_;
  std::vector<double> rotor_scratch_;
  std::vector<double> coordinate_scratch_;
  btAlignedObjectArray<btScalar> numbers_;
  btAlignedObjectArray<btVector3> vectors_;
  btAlignedObjectArray<btMatrix3x3> matrices_;
  btAlignedObjectArray<btQuaternion> rotations_;
};

}  // namespace landfall::sim::bullet
