#include "transfer/eval/posture.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/model/geometry.h"

namespace landfall::transfer {
namespace {

using sim::Vector3;

// A robot's kinematics with its base held in place, so that its feet move instead.
class Legs {
 public:
  explicit Legs(const sim::World& world)
      : model_(*world.model), robot_(world.robot), data_(mj_makeData(&model_)) {
    std::ranges::copy(robot_.default_qpos, data_->qpos);
    Update();
    for (const sim::Foot& foot : robot_.feet) {
      reach_ = std::max(reach_, mju_norm3(FootAt(foot).data()));
      soles_.insert(soles_.end(), foot.geoms.begin(), foot.geoms.end());
    }
  }

  [[nodiscard]] const mjData& data() const { return *data_; }

  // For each axis, the change of the targets that turns the body about it by 1 rad.
  std::vector<float> Sway() {
    std::vector<float> sway;
    for (int about = 0; about < 3; ++about) {
      Vector3 axis{};
      axis[about] = 1;
      std::vector<Vector3> shifts;
      for (const sim::Foot& foot : robot_.feet)
        mju_cross(shifts.emplace_back().data(), FootAt(foot).data(), axis.data());
      std::vector<double> change = JointChange(shifts);
      change.resize(robot_.Outputs().size());
      sway.insert(sway.end(), change.begin(), change.end());
    }
    return sway;
  }

  // Draws the feet straight up until another part of the robot is as low as they are, or the joints
  // can go no farther. Returns the targets of that pose.
  std::vector<float> Crouch() {
    constexpr int kSteps = 100;
    const double step_m = reach_ / kSteps;
    // A geom that is nearly as low as the feet while the robot stands counts as part of a foot.
    std::vector<int> body;
    for (int geom = 0; geom < model_.ngeom; ++geom) {
      if (robot_.owns_geom[geom] && sim::Collides(model_, geom) &&
          sim::LowestPoint(model_, *data_, geom) > Lowest(soles_) + 0.2 * reach_)
        body.push_back(geom);
    }
    const std::vector<Vector3> shifts(robot_.feet.size(), {0, 0, step_m});
    for (int step = 0; step < kSteps && Lowest(body) > Lowest(soles_); ++step) {
      const double sole = Lowest(soles_);
      if (!Move(JointChange(shifts)) || Lowest(soles_) < sole + step_m / 4) break;
    }
    std::vector<float> targets;
    for (const policy::JointSpec& output : robot_.Outputs()) {
      const bool is_servo = output.mode == policy::JointSpec::Mode::kPosition;
      targets.push_back(is_servo ? static_cast<float>(Position(static_cast<int>(targets.size())))
                                 : output.neutral_target());
    }
    return targets;
  }

 private:
  double& Position(int joint) { return data_->qpos[robot_.position_indices[joint]]; }

  void Update() {
    robot_.linkages.Close(model_, *data_);
    mj_kinematics(&model_, data_.get());
    mj_comPos(&model_, data_.get());
  }

  // Returns false, and changes nothing, if a joint would leave its range.
  bool Move(const std::vector<double>& change) {
    for (int i = 0; i < robot_.joint_count(); ++i) {
      const policy::JointSpec& joint = robot_.joints[i];
      const double next = Position(i) + change[i];
      if (std::abs(change[i]) > 1e-6 && (next < joint.lower_limit || next > joint.upper_limit))
        return false;
    }
    for (int i = 0; i < robot_.joint_count(); ++i) Position(i) += change[i];
    Update();
    return true;
  }

  // The foot's position relative to the centre of mass, in the world frame.
  [[nodiscard]] Vector3 FootAt(const sim::Foot& foot) const {
    Vector3 lever = sim::CentreOf(*data_, foot.geoms);
    mju_subFrom3(lever.data(), &data_->subtree_com[ptrdiff_t{3} * robot_.base_body]);
    return lever;
  }

  [[nodiscard]] double Lowest(const std::vector<int>& geoms) const {
    return sim::LowestPoint(model_, *data_, geoms);
  }

  // The Jacobian of the feet's positions, with shape [3 * feet, joints]. It uses finite
  // differences, so that it follows closed linkages too. Only the columns of driven position servos
  // are filled.
  std::vector<double> Jacobian() {
    constexpr double kStep = 1e-4;
    const int joints = robot_.joint_count();
    std::vector<double> jacobian(3 * robot_.feet.size() * joints);
    for (int i = 0; i < robot_.driven_joint_count(); ++i) {
      if (robot_.joints[i].mode != policy::JointSpec::Mode::kPosition) continue;
      const double position = Position(i);
      for (const double sign : {1, -1}) {
        Position(i) = position + sign * kStep;
        Update();
        for (size_t row = 0; row < 3 * robot_.feet.size(); ++row) {
          jacobian[row * joints + i] +=
              sign * sim::CentreOf(*data_, robot_.feet[row / 3].geoms)[row % 3] / (2 * kStep);
        }
      }
      Position(i) = position;
    }
    Update();
    return jacobian;
  }

  // The smallest change of the position servos that moves each foot by its entry in `shifts`, by
  // damped least squares.
  std::vector<double> JointChange(const std::vector<Vector3>& shifts) {
    constexpr double kDamping = 1e-3;
    const int joints = robot_.joint_count();
    const auto rows = static_cast<int>(3 * shifts.size());
    const std::vector<double> jacobian = Jacobian();
    std::vector<double> wanted;
    for (const Vector3& shift : shifts) wanted.insert(wanted.end(), shift.begin(), shift.end());
    std::vector<double> normal(static_cast<size_t>(joints) * joints);
    std::vector<double> rhs(joints);
    mju_mulMatTMat(normal.data(), jacobian.data(), jacobian.data(), rows, joints, joints);
    mju_mulMatTVec(rhs.data(), jacobian.data(), wanted.data(), rows, joints);
    for (ptrdiff_t i = 0; i < joints; ++i) normal[i * joints + i] += kDamping * reach_ * reach_;
    mju_cholFactor(normal.data(), joints, mjMINVAL);
    mju_cholSolve(rhs.data(), normal.data(), rhs.data(), joints);
    return rhs;
  }

  const mjModel& model_;
  const sim::Robot& robot_;
  sim::DataPtr data_;
  // The geoms of all feet.
  std::vector<int> soles_;
  // The distance from the centre of mass to the farthest foot, in m.
  double reach_ = 0;
};

}  // namespace

void AddPosture(const task::Task& task, policy::SafetySpec& spec) {
  const sim::Robot& robot = task.world.robot;
  Legs legs(task.world);
  std::array<double, 9> imu_axes{};
  mju_quat2Mat(imu_axes.data(), robot.imu.frame.PoseIn(legs.data()).quaternion.data());
  std::copy_n(&imu_axes[6], 3, spec.up.begin());
  // A robot cannot lower itself without its policy on one or two feet, or on rotors. Nor can it on
  // torque-controlled legs, which have no pose to hold.
  const bool has_few_feet =
      robot.feet.empty() ? !robot.roles.driven_actuators.empty() : robot.feet.size() < 3;
  const bool has_servos = std::ranges::count(robot.joints, policy::JointSpec::Mode::kPosition,
                                             &policy::JointSpec::mode) > 0;
  spec.balances =
      task.experiment().robot().balances() || has_few_feet || (!robot.feet.empty() && !has_servos);
  if (spec.balances || robot.feet.empty()) return;
  spec.sway = legs.Sway();
  spec.crouch = legs.Crouch();
}

}  // namespace landfall::transfer
