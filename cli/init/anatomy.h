#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/drives.h"
#include "sim/model/handles.h"
#include "sim/model/linkages.h"
#include "sim/readings.h"

namespace landfall::init {

// Each pair has the lower id first.
using BodyPairs = std::set<std::pair<int, int>>;

// A robot's model with a ground plane, which `landfall init` poses and measures. Joints, bodies and
// geoms are identified by their MuJoCo ids.
class Anatomy {
 public:
  static absl::StatusOr<Anatomy> Load(const std::filesystem::path& file, bool floating);

  [[nodiscard]] const mjModel& model() const { return *model_; }
  [[nodiscard]] mjData& data() const { return *data_; }
  [[nodiscard]] const sim::Drives& drives() const { return *drives_; }
  [[nodiscard]] const std::vector<std::string>& repairs() const { return repairs_; }
  // Whether Load added a free joint that the model's file lacks.
  [[nodiscard]] bool was_set_free() const { return was_set_free_; }
  // Whether the model compensates gravity on every link.
  [[nodiscard]] bool is_weightless() const { return is_weightless_; }
  [[nodiscard]] bool has_loops() const { return linkages_.has_loops(); }
  // The root body of the kinematic tree with the most motors, and that tree's motorized joints.
  [[nodiscard]] int root() const { return root_; }
  [[nodiscard]] const std::vector<int>& motors() const { return motors_; }
  [[nodiscard]] bool HasMotor(int joint) const;
  // Returns `driven`, followed by the joints that servos hold still if the policy drives only
  // `driven`.
  [[nodiscard]] std::vector<int> WithHeld(const std::vector<int>& driven) const;
  // The actuators that are held still if the policy drives only `driven`. Each comes with the
  // control value that keeps the current pose.
  [[nodiscard]] std::vector<std::pair<std::string, double>> HeldControls(
      const std::vector<int>& driven) const;

  // The hinges and slides between the root and a body, from the root outwards.
  [[nodiscard]] std::vector<int> JointsTo(int body) const;
  // The last jointed body of each limb: no body below it has a joint.
  [[nodiscard]] std::vector<int> LeafBodies() const;
  [[nodiscard]] std::vector<std::string> Names(mjtObj type, const std::vector<int>& ids) const;

  [[nodiscard]] double& Position(int joint) const {
    return data_->qpos[model_->jnt_qposadr[joint]];
  }
  // A joint's anchor point and axis, in the world frame.
  [[nodiscard]] const double* Anchor(ptrdiff_t joint) const { return &data_->xanchor[3 * joint]; }
  [[nodiscard]] const double* Axis(ptrdiff_t joint) const { return &data_->xaxis[3 * joint]; }
  // The joint's range, less 2% at each end. An unlimited joint gets one full turn, centred on its
  // reference position.
  [[nodiscard]] std::pair<double, double> Range(int joint) const;
  // Moves the robot to the model's starting keyframe. Returns false if the model has none.
  [[nodiscard]] bool TakeKeyframe() const;
  // Closes the linkages, and brings the poses and the inertia up to date with the positions.
  void Update() const;
  // Whether the robot touches anything, apart from the contacts within the `ignored` pairs.
  [[nodiscard]] bool Collides(const BodyPairs& ignored) const;
  [[nodiscard]] bool AreBothOwn(const std::pair<int, int>& bodies) const;
  // The pairs of bodies that touch, of which at least one is the robot's.
  [[nodiscard]] BodyPairs TouchingBodies() const;
  // The translational Jacobian of a point fixed to `body`, row-major with shape [3, joints].
  [[nodiscard]] std::vector<double> Jacobian(const double* point, int body,
                                             const std::vector<int>& joints) const;
  // The joint's entry on the diagonal of the mass matrix.
  [[nodiscard]] double Inertia(int joint) const;

 private:
  [[nodiscard]] bool IsOwn(int geom) const;
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::unique_ptr<sim::Drives> drives_;
  sim::Linkages linkages_;
  std::vector<std::string> repairs_;
  // The whole qpos of the starting keyframe, or empty if the model has none.
  std::vector<double> keyframe_;
  bool was_set_free_ = false;
  bool is_weightless_ = false;
  int root_ = 0;
  std::vector<int> motors_;
};

}  // namespace landfall::init
