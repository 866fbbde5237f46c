#include "sim/model/urdf/joints.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/servo_specs.h"

namespace landfall::sim::urdf {
namespace {

using Range = std::array<double, 2>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Range kUnlimited = {-kInfinity, kInfinity};

bool HasOneDof(const Joint& joint) {
  return joint.type == "revolute" || joint.type == "continuous" || joint.type == "prismatic";
}

class JointWriter {
 public:
  JointWriter(const Joint& joint, Element* body, const JointSections& sections, Repairs& repairs)
      : joint_(joint), body_(body), sections_(sections), repairs_(repairs) {}

  void Write(const Description& robot) {
    if (HasOneDof(joint_)) {
      Element* element = AddDamped("", joint_.type == "prismatic" ? "slide" : "hinge", joint_.axis);
      AddRange(element);
      AddLimits(element);
      if (joint_.mimic) AddMimic(robot, *joint_.mimic);
      return;
    }
    if (joint_.type == "fixed") return;
    if (joint_.type == "planar") {
      AddPlanar();
    } else {
      AddDamped("", joint_.type == "spherical" ? "ball" : "free", {0, 0, 1});
    }
    if (joint_.lower != joint_.upper || joint_.soft_lower != joint_.soft_upper ||
        joint_.effort > 0 || joint_.velocity > 0 || joint_.mimic)
      Note("a planar, spherical or floating joint has no limits and mimics nothing");
  }

 private:
  void Note(const std::string& what) { repairs_.Note(what, joint_.name); }

  Element* AddDamped(const char* suffix, const char* type, const Triple& axis) {
    if (joint_.damping < 0 || joint_.friction < 0) Note("a negative damping or friction became 0");
    return Add(body_, "joint",
               {{"name", joint_.name + suffix},
                {"type", type},
                {"axis", NumbersText(axis)},
                {"damping", NumberText(std::max(0.0, joint_.damping))},
                {"frictionloss", NumberText(std::max(0.0, joint_.friction))}});
  }

  // Writes a planar joint as two slides and a hinge, with the axes and names that MuJoCo's own
  // reader gives them.
  void AddPlanar() {
    std::array<double, 4> turn{};
    mju_quatZ2Vec(turn.data(), joint_.axis.data());
    for (auto [suffix, axis] :
         {std::pair("_TX", Triple{1, 0, 0}), std::pair("_TY", Triple{0, 1, 0})}) {
      mju_rotVecQuat(axis.data(), axis.data(), turn.data());
      AddDamped(suffix, "slide", axis);
    }
    AddDamped("_RZ", "hinge", joint_.axis);
    Note("a planar joint became two slides and a hinge, with _TX, _TY and _RZ after its name");
  }

  Range HardRange() {
    const Range stated = {joint_.lower.value_or(0), joint_.upper.value_or(0)};
    if (stated[0] >= stated[1]) {
      Note("a joint whose range is empty has no limits");
      return kUnlimited;
    }
    if (!joint_.lower || !joint_.upper) Note("the missing end of a joint's range is 0, as in ROS");
    return stated;
  }

  void AddRange(Element* element) {
    if (joint_.type == "continuous") {
      if (joint_.lower < joint_.upper || joint_.soft_lower < joint_.soft_upper)
        Note("the range of a continuous joint is ignored, as in ROS");
      return;
    }
    Range range = HardRange();
    const Range soft = {std::max(range[0], joint_.soft_lower.value_or(-kInfinity)),
                        std::min(range[1], joint_.soft_upper.value_or(kInfinity))};
    if (soft[0] >= soft[1]) {
      Note("soft limits that leave a joint no room are ignored");
    } else if (soft != range) {
      Note("a joint's range was narrowed to the soft limits of its safety_controller");
      range = soft;
    }
    if (range == kUnlimited) return;
    // MuJoCo has no one-sided range, so an infinite end becomes a very large number.
    for (double& end : range) end = std::isinf(end) ? std::copysign(1e30, end) : end;
    element->SetAttribute("range", NumbersText(range).c_str());
  }

  // Files write 0 or -1 for a limit that they do not have.
  double LimitOrInfinity(double stated) {
    if (stated < 0) Note("a negative limit of effort, speed, acceleration or jerk is no limit");
    if (stated > 0) return stated;
    return kInfinity;
  }

  void AddLimits(Element* element) {
    if (const double effort = LimitOrInfinity(joint_.effort); std::isfinite(effort))
      element->SetAttribute("actuatorfrcrange", NumbersText(std::array{-effort, effort}).c_str());
    const double acceleration = LimitOrInfinity(joint_.acceleration);
    const double deceleration = LimitOrInfinity(joint_.deceleration);
    if (std::isfinite(deceleration) && deceleration != acceleration)
      Note("the smaller of a joint's limits of acceleration and deceleration holds for both");
    for (const auto& [prefix, limit] :
         {std::pair(kSpeedLimitPrefix, LimitOrInfinity(joint_.velocity)),
          std::pair(kAccelerationLimitPrefix, std::min(acceleration, deceleration)),
          std::pair(kJerkLimitPrefix, LimitOrInfinity(joint_.jerk))}) {
      if (std::isfinite(limit))
        Add(sections_.custom, "numeric",
            {{"name", absl::StrCat(prefix, joint_.name)}, {"data", NumberText(limit)}});
    }
  }

  void AddMimic(const Description& robot, const Joint::Mimic& mimic) {
    const auto leader = std::ranges::find(robot.joints, mimic.joint, &Joint::name);
    if (leader == robot.joints.end() || !HasOneDof(*leader) || &*leader == &joint_)
      return Note("a mimic of a joint that is absent or fixed was left out");
    Add(sections_.equality, "joint",
        {{"joint1", joint_.name},
         {"joint2", mimic.joint},
         {"polycoef", NumbersText(std::array{mimic.offset, mimic.multiplier, 0.0, 0.0, 0.0})},
         {"solref", "0.005 1"},
         {"solimp", "0.99 0.999 0.001"}});
    Note("a mimic joint follows its leader and is not driven");
  }

  const Joint& joint_;
  Element* body_;
  const JointSections& sections_;
  Repairs& repairs_;
};

}  // namespace

void AddJoint(const Description& robot, const Joint& joint, Element* body,
              const JointSections& sections, Repairs& repairs) {
  JointWriter(joint, body, sections, repairs).Write(robot);
}

}  // namespace landfall::sim::urdf
