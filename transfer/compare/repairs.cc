#include "transfer/compare/repairs.h"

#include <algorithm>
#include <map>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace landfall::transfer {
namespace {

using Change = std::function<void(std::span<float>)>;
using Joints = std::vector<int>;

constexpr float kDegree = std::numbers::pi_v<float> / 180;

// The signals that one mistake can touch together.
struct Side {
  const char* words;
  std::vector<const char*> signals;
};

const std::vector<Side>& JointSides() {
  static const auto& sides =
      *new std::vector<Side>{{"in the measurements", {kPosition, kVelocity, kTorque}},
                             {"in the targets", {kTarget, kWanted}},
                             {"in both the measurements and the targets",
                              {kPosition, kVelocity, kTorque, kTarget, kWanted}},
                             {"in joint_pos", {kPosition}},
                             {"in joint_vel", {kVelocity}}};
  return sides;
}

Repair MakeRepair(const char* kind, const std::string& fault, const Side& side,
                  const Change& change) {
  return {kind, fault, side.words, [signals = side.signals, change](Recording& recording) {
            for (const char* name : signals) {
              const auto found = recording.signals.find(name);
              for (size_t row = 0;
                   found != recording.signals.end() && row < found->second.times.size(); ++row)
                change(found->second.Row(row));
            }
          }};
}

Change Scale(const Joints& places, float factor) {
  return [places, factor](std::span<float> row) {
    for (const int place : places) row[place] *= factor;
  };
}

// A repair from degrees to radians. It applies only if the values are too large for radians,
// because shrinking a signal that is mostly noise would look like an improvement.
Repair DegreesRepair(const std::string& fault, const Side& side, const Joints& places) {
  Repair repair = MakeRepair("degrees", fault, side, Scale(places, kDegree));
  repair.apply = [signal = side.signals.front(), scale = repair.apply](Recording& recording) {
    const bool is_rate = signal == std::string_view(kVelocity) || signal == std::string_view(kSpin);
    const auto is_large = [is_rate](float value) { return std::abs(value) > (is_rate ? 15 : 3.2); };
    if (std::ranges::any_of(recording.Get(signal).values, is_large)) scale(recording);
  };
  return repair;
}

// The driven joints under each child of the base, for each child that has more than one. The result
// is empty unless the base has several children with driven joints.
std::vector<Joints> LimbsOf(const sim::World& world) {
  const mjModel& model = *world.model;
  std::map<int, Joints> by_root;
  for (int i = 0; i < world.robot.joint_count(); ++i) {
    int root = model.jnt_bodyid[world.robot.joint_ids[i]];
    for (int body = root;
         body > 0 && model.body_weldid[body] != model.body_weldid[world.robot.base_body];
         body = model.body_parentid[body])
      root = body;
    by_root[root].push_back(i);
  }
  std::vector<Joints> limbs;
  for (const auto& [root, joints] : by_root) {
    if (joints.size() > 1 && by_root.size() > 1) limbs.push_back(joints);
  }
  return limbs;
}

class Catalog {
 public:
  explicit Catalog(const sim::World& world) : robot_(world.robot), limbs_(LimbsOf(world)) {
    Joints hinges;
    for (int i = 0; i < robot_.joint_count(); ++i) {
      if (world.model->jnt_type[robot_.joint_ids[i]] == mjJNT_HINGE) hinges.push_back(i);
    }
    for (const Side& side : {Side{"in joint_pos and joint_vel", {kPosition, kVelocity}},
                             JointSides()[3], JointSides()[4], JointSides()[1],
                             Side{JointSides()[2].words, {kPosition, kVelocity, kTarget, kWanted}}})
      repairs_.push_back(DegreesRepair("angles are in degrees, not radians", side, hinges));
    if (robot_.floats()) AddImu();
    AddSigns();
    AddSwaps();
  }

  std::vector<Repair> Take() { return std::move(repairs_); }

 private:
  [[nodiscard]] std::string Names(const Joints& joints) const {
    return absl::StrJoin(joints, ", ",
                         [this](std::string* out, int i) { *out += robot_.joints[i].name; });
  }

  void AddOnEachSide(const char* kind, const std::string& fault, const Change& change, size_t sides,
                     const Joints& joints, const Joints& partners = {}) {
    for (const Side& side : std::span(JointSides()).first(sides)) {
      Repair& repair = repairs_.emplace_back(MakeRepair(kind, fault, side, change));
      repair.joints = joints;
      repair.partners = partners;
    }
  }

  void AddImu() {
    const Side gyro{"in base_ang_vel", {kSpin}};
    const Side turn{"in base_quat", {kOrientation}};
    repairs_.push_back(
        DegreesRepair("the gyro is in degrees, not radians, per second", gyro, {0, 1, 2}));
    repairs_.push_back(
        MakeRepair("quaternion_order", "the quaternion is in x y z w order, not w x y z", turn,
                   [](std::span<float> row) { std::ranges::rotate(row, row.begin() + 3); }));
    repairs_.push_back(MakeRepair(
        "quaternion_order", "a quaternion in w x y z order was taken for x y z w and reordered",
        turn, [](std::span<float> row) { std::ranges::rotate(row, row.begin() + 1); }));
    repairs_.push_back(MakeRepair(
        "wrong_frame", "the quaternion turns the world to the base, not the base to the world",
        turn, Scale({1, 2, 3}, -1)));
    for (int axis = 0; axis < 3; ++axis)
      repairs_.push_back(MakeRepair(
          "flipped_sign",
          absl::StrCat("the sign of the gyro's ", std::string(1, "xyz"[axis]), " axis is flipped"),
          gyro, Scale({axis}, -1)));
    repairs_.push_back(
        {"wrong_frame", "the gyro is in the world's frame, not the base's", gyro.words,
         [](Recording& log) {
           Series& spins = log.signals[kSpin];
           const Series& turns = log.Get(kOrientation);
           for (size_t row = 0; !turns.empty() && row < spins.times.size(); ++row) {
             const std::span<const float> q = turns.Row(turns.RowAt(spins.times[row]));
             const std::array<double, 4> inverse = {q[0], -q[1], -q[2], -q[3]};
             std::array<double, 3> spin = {spins.Row(row)[0], spins.Row(row)[1], spins.Row(row)[2]};
             mju_rotVecQuat(spin.data(), spin.data(), inverse.data());
             std::ranges::copy(spin, spins.Row(row).begin());
           }
         }});
  }

  void AddSigns() {
    std::vector<Joints> sets(robot_.joints.size());
    for (int i = 0; i < robot_.joint_count(); ++i) sets[i] = {i};
    // Also flip the same joint of every limb together.
    for (size_t place = 0; !limbs_.empty() && place < limbs_[0].size(); ++place) {
      sets.emplace_back();
      for (const Joints& limb : limbs_) {
        if (place < limb.size()) sets.back().push_back(limb[place]);
      }
    }
    for (const Joints& set : sets)
      AddOnEachSide("flipped_sign", "the sign of " + Names(set) + " is flipped", Scale(set, -1),
                    JointSides().size(), set);
  }

  void AddSwap(const std::string& fault, const Joints& these, const Joints& those, size_t sides) {
    AddOnEachSide(
        "swapped_joints", fault,
        [these, those](std::span<float> row) {
          for (size_t i = 0; i < these.size(); ++i) std::swap(row[these[i]], row[those[i]]);
        },
        sides, these, those);
  }

  void AddSwaps() {
    std::vector<std::pair<Joints, Joints>> pairs;
    for (size_t a = 0; a < limbs_.size(); ++a) {
      for (size_t b = a + 1; b < limbs_.size(); ++b) {
        if (limbs_[a].size() == limbs_[b].size()) pairs.emplace_back(limbs_[a], limbs_[b]);
      }
    }
    const auto words = [this](const auto& pair) {
      return absl::StrCat("(", Names(pair.first), ") and (", Names(pair.second), ")");
    };
    for (auto one = pairs.begin(); one != pairs.end(); ++one) {
      AddSwap("two legs are swapped: " + words(*one), one->first, one->second, JointSides().size());
      // Two pairs are swapped when, for example, a maker lists the right legs first.
      for (auto other = one + 1; limbs_.size() == 4 && other != pairs.end(); ++other) {
        if (other->first == one->first || other->first == one->second ||
            other->second == one->second)
          continue;
        auto [these, those] = *one;
        these.insert(these.end(), other->first.begin(), other->first.end());
        those.insert(those.end(), other->second.begin(), other->second.end());
        AddSwap(absl::StrCat("two pairs of legs are swapped: ", words(*one), "; ", words(*other)),
                these, those, JointSides().size());
      }
    }
    for (int a = 0; a < robot_.joint_count(); ++a) {
      for (int b = a + 1; b < robot_.joint_count(); ++b)
        AddSwap(absl::StrCat(Names({a}), " and ", Names({b}), " are swapped"), {a}, {b}, 3);
    }
  }

  const sim::Robot& robot_;
  std::vector<Joints> limbs_;
  std::vector<Repair> repairs_;
};

}  // namespace

std::vector<Repair> RepairsFor(const sim::World& world) { return Catalog(world).Take(); }

}  // namespace landfall::transfer
