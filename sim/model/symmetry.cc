#include "sim/model/symmetry.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"
#include "sim/model/handles.h"
#include "sim/readings.h"

namespace landfall::sim {
namespace {

using Swaps = std::vector<std::pair<std::string, std::string>>;

constexpr double kPositionToleranceM = 0.01;
// A joint's mirrored axis and its partner's axis may be up to 8 degrees apart.
constexpr double kLeastAxisCosine = 0.99;

absl::Status MirrorError(std::string_view message) {
  return config::KeyPath{"robot", "mirror"}.Error(message);
}

absl::StatusOr<Swaps> ReadSwaps(const proto::Value& value) {
  const auto& entries = value.mapping().entries();
  const auto is_pair = [](const proto::Entry& entry) {
    return !entry.name().empty() && !entry.value().text().empty();
  };
  if (entries.empty() || !std::ranges::all_of(entries, is_pair)) {
    return MirrorError(
        "`network.symmetric` needs a mapping here from parts of the left side's names to the "
        "right's, such as {FL_: FR_, RL_: RR_}");
  }
  Swaps swaps;
  for (const proto::Entry& entry : entries) {
    swaps.emplace_back(entry.name(), entry.value().text());
    swaps.emplace_back(entry.value().text(), entry.name());
  }
  return swaps;
}

// A name with no part to swap is its own partner.
absl::StatusOr<Mirror> PairUp(const Swaps& swaps, const NameSet& set) {
  const std::vector<std::string>& names = set.names();
  Mirror mirror;
  for (const std::string& name : names) {
    const std::string partner = absl::StrReplaceAll(name, swaps);
    const auto found = std::ranges::find(names, partner);
    if (found == names.end() || absl::StrReplaceAll(partner, swaps) != name) {
      return MirrorError(
          absl::StrCat("turns ", Quoted(name), " into ", Quoted(partner),
                       ", which is not its mirror partner among the driven joints or the feet"));
    }
    mirror.Add(static_cast<int>(found - names.begin()), 1);
  }
  return mirror;
}

// The robot's geometry in the default pose, in the base's frame.
class Stance {
 public:
  Stance(const mjModel& model, const Robot& robot)
      : base_(robot.base_body), data_(mj_makeData(&model)) {
    std::ranges::copy(robot.default_qpos, data_->qpos);
    mj_kinematics(&model, data_.get());
  }

  [[nodiscard]] Vector3 Axis(ptrdiff_t joint) const {
    return DirectionInBase(&data_->xaxis[3 * joint]);
  }
  [[nodiscard]] Vector3 Anchor(ptrdiff_t joint) const {
    return PointInBase(&data_->xanchor[3 * joint]);
  }
  [[nodiscard]] Vector3 Centre(const Foot& foot) const {
    return PointInBase(CentreOf(*data_, foot.geoms).data());
  }

 private:
  [[nodiscard]] Vector3 DirectionInBase(const double* direction) const {
    Vector3 turned;
    mju_mulMatTVec3(turned.data(), &data_->xmat[9 * base_], direction);
    return turned;
  }

  [[nodiscard]] Vector3 PointInBase(const double* point) const {
    Vector3 offset;
    mju_sub3(offset.data(), point, &data_->xpos[3 * base_]);
    return DirectionInBase(offset.data());
  }

  ptrdiff_t base_;
  DataPtr data_;
};

Vector3 Reflected(const Vector3& vector) { return {vector[0], -vector[1], vector[2]}; }

absl::Status CheckPositions(const std::string& name, const Vector3& place,
                            const std::string& partner, const Vector3& partner_place) {
  const double gap_m = mju_dist3(Reflected(place).data(), partner_place.data());
  if (gap_m <= kPositionToleranceM) return absl::OkStatus();
  return MirrorError(absl::StrFormat(
      "in the default pose the mirror image of %s is %.0f mm from %s, and the limit is %.0f mm; "
      "pair the left and right names here, or set `network.symmetric: false`",
      Quoted(name), 1000 * gap_m, Quoted(partner), 1000 * kPositionToleranceM));
}

}  // namespace

absl::StatusOr<Symmetry> FindSymmetry(const proto::Value& swaps, const mjModel& model,
                                      const Robot& robot) {
  if (!robot.roles.driven_actuators.empty() || robot.steps.space == policy::StepSpec::Space::kTool)
    return config::KeyPath{"network", "symmetric"}.Error(
        "needs every action to be a joint's target, so it cannot be used with robot.actuators or "
        "with `control.actions: tool_steps`");
  ABSL_ASSIGN_OR_RETURN(const Swaps parts, ReadSwaps(swaps));
  const NameSet feet = robot.FootNames();
  Symmetry symmetry;
  ABSL_ASSIGN_OR_RETURN(symmetry.joints, PairUp(parts, robot.DrivenJointNames()));
  ABSL_ASSIGN_OR_RETURN(symmetry.feet, PairUp(parts, feet));
  const Stance stance(model, robot);
  for (int i = 0; i < robot.driven_joint_count(); ++i) {
    const policy::JointSpec& joint = robot.joints[i];
    const policy::JointSpec& partner = robot.joints[symmetry.joints.partners[i]];
    const int id = robot.joint_ids[i];
    const int partner_id = robot.joint_ids[symmetry.joints.partners[i]];
    ABSL_RETURN_IF_ERROR(
        CheckPositions(joint.name, stance.Anchor(id), partner.name, stance.Anchor(partner_id)));
    // A mirror reverses the sense of a rotation.
    const double cosine =
        (model.jnt_type[id] == mjJNT_HINGE ? -1 : 1) *
        mju_dot3(Reflected(stance.Axis(id)).data(), stance.Axis(partner_id).data());
    const auto mismatch = [&](std::string_view need) {
      return MirrorError(absl::StrCat(Quoted(joint.name), " and ", Quoted(partner.name),
                                      " are mirror partners, so they need ", need));
    };
    if (model.jnt_type[id] != model.jnt_type[partner_id]) return mismatch("the same joint type");
    if (std::abs(cosine) < kLeastAxisCosine) return mismatch("mirrored axes");
    if (joint.mode != partner.mode)
      return mismatch("the same kind of target: position, velocity or torque");
    if (joint.action_scale != partner.action_scale)
      return mismatch("the same control.action_scale");
    symmetry.joints.signs[i] = cosine > 0 ? 1 : -1;
  }
  for (int i = 0; i < symmetry.feet.size(); ++i) {
    const int partner = symmetry.feet.partners[i];
    ABSL_RETURN_IF_ERROR(CheckPositions(feet.names()[i], stance.Centre(robot.feet[i]),
                                        feet.names()[partner], stance.Centre(robot.feet[partner])));
  }
  return symmetry;
}

}  // namespace landfall::sim
