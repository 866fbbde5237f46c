#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/drives.h"
#include "sim/model/handles.h"
#include "sim/model/linkages.h"
#include "sim/readings.h"

namespace landfall::init {

// A model on its ground, to be posed and measured. Joints, bodies and geoms go by MuJoCo's ids.
class Anatomy {
 public:
  static absl::StatusOr<Anatomy> Load(const std::filesystem::path& file, bool floating);

  [[nodiscard]] const mjModel& model() const { return *model_; }
  [[nodiscard]] mjData& data() const { return *data_; }
  [[nodiscard]] const sim::Drives& drives() const { return *drives_; }
  [[nodiscard]] const std::vector<std::string>& repairs() const { return repairs_; }
  // Whether its free joint is one that the file lacks.
  [[nodiscard]] bool was_set_free() const { return was_set_free_; }
  // Whether the model compensates gravity on every link.
  [[nodiscard]] bool is_weightless() const { return is_weightless_; }
  [[nodiscard]] bool has_loops() const { return linkages_.has_loops(); }
  // The root of the tree with the most motors, and its joints that have one.
  [[nodiscard]] int root() const { return root_; }
  [[nodiscard]] const std::vector<int>& motors() const { return motors_; }
  [[nodiscard]] bool HasMotor(int joint) const;
  // `driven`, and then the joints that a servo holds if the policy drives only those.
  [[nodiscard]] std::vector<int> WithHeld(const std::vector<int>& driven) const;
  // The actuators that are held beside those joints, each with the control that keeps this pose.
  [[nodiscard]] std::vector<std::pair<std::string, double>> HeldControls(
      const std::vector<int>& driven) const;

  // The hinges and slides between the root and a body, from the root outwards.
  [[nodiscard]] std::vector<int> JointsTo(int body) const;
  // The moving bodies below which no joint follows.
  [[nodiscard]] std::vector<int> Ends() const;
  [[nodiscard]] std::vector<std::string> Names(mjtObj type, const std::vector<int>& ids) const;

  [[nodiscard]] double& Position(int joint) const {
    return data_->qpos[model_->jnt_qposadr[joint]];
  }
  // In the world frame.
  [[nodiscard]] const double* Anchor(ptrdiff_t joint) const { return &data_->xanchor[3 * joint]; }
  [[nodiscard]] const double* Axis(ptrdiff_t joint) const { return &data_->xaxis[3 * joint]; }
  // A little inside the joint's range. One with no range gets a turn about its reference.
  [[nodiscard]] std::pair<double, double> Range(int joint) const;
  // Takes the pose of the keyframe that the model's author meant for starting, if there is one.
  [[nodiscard]] bool TakeKeyframe() const;
  // Closes the linkages, and brings the poses and the inertia up to date with the positions.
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
  std::unique_ptr<sim::Drives> drives_;
  sim::Linkages linkages_;
  std::vector<std::string> repairs_;
  // All of qpos, or empty.
  std::vector<double> keyframe_;
  bool was_set_free_ = false;
  bool is_weightless_ = false;
  int root_ = 0;
  std::vector<int> motors_;
};

}  // namespace landfall::init
