#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/sim/handles.h"
#include "common/sim/readings.h"

namespace landfall::starter {

// A model on level ground, to be posed and measured. Joints, bodies and geoms go by MuJoCo's ids.
class Anatomy {
 public:
  static absl::StatusOr<Anatomy> Load(const std::filesystem::path& file, bool floating);

  [[nodiscard]] const mjModel& model() const { return *model_; }
  [[nodiscard]] mjData& data() const { return *data_; }
  [[nodiscard]] const std::vector<std::string>& repairs() const { return repairs_; }
  [[nodiscard]] bool has_own_ground() const { return has_own_ground_; }
  // The root of the tree with the most joints, and its joints that can be driven.
  [[nodiscard]] int root() const { return root_; }
  [[nodiscard]] const std::vector<int>& joints() const { return joints_; }

  // Those between the root and a body, from the root outwards.
  [[nodiscard]] std::vector<int> JointsTo(int body) const;
  // The moving bodies below which no joint follows.
  [[nodiscard]] std::vector<int> Ends() const;
  // The colliding geoms that are fixed to a moving body.
  [[nodiscard]] std::vector<int> ShapesOf(int body) const;
  [[nodiscard]] std::vector<std::string> Names(mjtObj type, const std::vector<int>& ids) const;

  [[nodiscard]] double& Position(int joint) const {
    return data_->qpos[model_->jnt_qposadr[joint]];
  }
  // A little inside the joint's range. One with no range gets a turn about its reference.
  [[nodiscard]] std::pair<double, double> Range(int joint) const;
  // Takes the pose of the keyframe that the model's author meant for starting, if there is one.
  [[nodiscard]] bool TakeKeyframe() const;
  // Brings the poses and the inertia up to date with the positions.
  void Update() const;
  [[nodiscard]] bool Collides() const;
  // [3, joints], of a point that is fixed to the body.
  [[nodiscard]] std::vector<double> Jacobian(const double* point, int body,
                                             const std::vector<int>& joints) const;
  // The joint's entry on the diagonal of the mass matrix.
  [[nodiscard]] double Inertia(int joint) const;

 private:
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::vector<std::string> repairs_;
  std::map<std::string, double> keyframe_;
  bool has_own_ground_ = false;
  int root_ = 0;
  std::vector<int> joints_;
};

}  // namespace landfall::starter
