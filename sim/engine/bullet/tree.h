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
  // Where one of MuJoCo's bodies is in the multibody: the index of its link, or -1 for the base,
  // and its pose in that link's frame.
  struct Place {
    int link;
    btTransform in_link;
  };

  // `model` must outlive this object.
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
  // Corrects for armature, which Bullet lacks. `change` is the change of velocities that an impulse
  // causes in Bullet, and becomes the change that it would cause with armature. Call Accelerate
  // first.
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
  // The place of each body, and the link of each joint except the free joint, by MuJoCo's ids.
  std::map<int, Place> places_;
  std::map<int, int> links_;

  // The index of each coordinate that has armature, and the inverse of that armature.
  std::vector<std::pair<int, double>> rotors_;
  // For each rotor, Bullet's change of all velocities for a unit impulse on that rotor.
  std::vector<double> responses_;
  // The Cholesky factor of A^-1 + S W S^T. See AddArmature in tree.cc.
  std::vector<double> factor_;
  std::vector<double> rotor_scratch_;
  std::vector<double> coordinate_scratch_;
  btAlignedObjectArray<btScalar> numbers_;
  btAlignedObjectArray<btVector3> vectors_;
  btAlignedObjectArray<btMatrix3x3> matrices_;
  btAlignedObjectArray<btQuaternion> rotations_;
};

}  // namespace landfall::sim::bullet
