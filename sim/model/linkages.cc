#include "sim/model/linkages.h"

#include <algorithm>
#include <cmath>

#include "sim/model/drives.h"
#include "sim/model/geometry.h"

namespace landfall::sim {
namespace {

// Gaps in m or rad. The solver stops at kClosed. Above kStillOpen, the servo joints move too.
constexpr double kClosed = 1e-7;
constexpr double kStillOpen = 1e-4;
// Small moves keep a linkage on its branch, where one large move could flip it.
constexpr double kLargestMove = 0.15;
constexpr int kMostIterations = 40;
constexpr int kMostMoves = 100;
// A joint with a spring stays at rest unless nothing else can close the loop.
constexpr double kSpringWeight = 1e-4;

void FollowMimics(const mjModel& model, mjData& data) {
  for (ptrdiff_t i = 0; i < model.neq; ++i) {
    if (model.eq_type[i] != mjEQ_JOINT || !model.eq_active0[i]) continue;
    const int follower = model.eq_obj1id[i];
    const int leader = model.eq_obj2id[i];
    const int led_by = leader >= 0 ? model.jnt_qposadr[leader] : 0;
    const double offset = leader >= 0 ? data.qpos[led_by] - model.qpos0[led_by] : 0;
    double polynomial = 0;
    double slope = 0;
    for (int power = 4; power >= 0; --power) {
      slope = slope * offset + polynomial;
      polynomial = polynomial * offset + model.eq_data[mjNEQDATA * i + power];
    }
    data.qpos[model.jnt_qposadr[follower]] = model.qpos0[model.jnt_qposadr[follower]] + polynomial;
    if (leader >= 0)
      data.qvel[model.jnt_dofadr[follower]] = slope * data.qvel[model.jnt_dofadr[leader]];
  }
}

// An equality that ties a free body to something else, or anything to a mocap body, is no linkage.
bool ClosesLoop(const mjModel& model, int equality) {
  const int type = model.eq_type[equality];
  if (!model.eq_active0[equality]) return false;
  if (type != mjEQ_CONNECT && type != mjEQ_WELD) return type == mjEQ_TENDON;
  const auto body_of = [&](int id) {
    return model.eq_objtype[equality] == mjOBJ_SITE ? model.site_bodyid[id] : id;
  };
  const int first = body_of(model.eq_obj1id[equality]);
  const int second = body_of(model.eq_obj2id[equality]);
  return FreeJointAtRoot(model, first) == FreeJointAtRoot(model, second) &&
         model.body_mocapid[model.body_rootid[first]] < 0 &&
         model.body_mocapid[model.body_rootid[second]] < 0;
}

int DofCount(const mjModel& model, int joint) {
  return model.jnt_type[joint] == mjJNT_BALL ? 3 : 1;
}

// Frees the memory that was taken from MuJoCo's stack during its lifetime.
class StackFrame {
 public:
  explicit StackFrame(mjData& data) : data_(data) { mj_markStack(&data); }
  StackFrame(const StackFrame&) = delete;
  StackFrame& operator=(const StackFrame&) = delete;
  ~StackFrame() { mj_freeStack(&data_); }

  double* Zeros(ptrdiff_t count) {
    double* values = mj_stackAllocNum(&data_, count);
    std::fill_n(values, count, 0);
    return values;
  }

 private:
  mjData& data_;
};

}  // namespace

Linkages::Linkages(const mjModel& model, mjData& data, std::span<const int> servo_joints)
    : servo_joints_(servo_joints.begin(), servo_joints.end()), tied_weights_(model.nv) {
  for (int equality = 0; equality < model.neq; ++equality) {
    if (ClosesLoop(model, equality)) loops_.push_back(equality);
  }
  if (loops_.empty()) return;
  // A joint that mimics another may lie in a loop, which must not pull the two apart.
  for (int equality = 0; equality < model.neq; ++equality) {
    if (model.eq_type[equality] == mjEQ_JOINT) loops_.push_back(equality);
  }
  std::ranges::sort(loops_);
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (model.jnt_type[joint] == mjJNT_FREE || std::ranges::count(servo_joints, joint) > 0 ||
        IsPlayJoint(model, joint))
      continue;
    tied_joints_.push_back(joint);
    std::fill_n(&tied_weights_[model.jnt_dofadr[joint]], DofCount(model, joint),
                model.jnt_stiffness[joint] > 0 ? kSpringWeight : 1);
  }
  FollowMimics(model, data);
  Solve(model, data, tied_weights_);
  KeepOnlyLoopJoints(model, data);
  all_weights_ = tied_weights_;
  for (const int joint : servo_joints) all_weights_[model.jnt_dofadr[joint]] = kSpringWeight;
  assembled_.assign(data.qpos, data.qpos + model.nq);
}

// Drops the tied joints that are in no loop, so that Close leaves them where they are.
void Linkages::KeepOnlyLoopJoints(const mjModel& model, mjData& data) {
  Evaluate(model, data);
  std::vector<double> rows(data.nefc);
  std::vector<double> columns(model.nv);
  // Unequal weights keep the rows from cancelling.
  for (int row = 0; row < data.ne; ++row) rows[row] = IsLoopRow(data, row) ? std::sqrt(2 + row) : 0;
  mj_mulJacTVec(&model, &data, columns.data(), rows.data());
  std::erase_if(tied_joints_, [&](int joint) {
    const int dof = model.jnt_dofadr[joint];
    if (mju_norm(&columns[dof], DofCount(model, joint)) > 10 * kClosed) return false;
    std::fill_n(&tied_weights_[dof], DofCount(model, joint), 0);
    return true;
  });
}

bool Linkages::IsLoopRow(const mjData& data, int row) const {
  return std::ranges::binary_search(loops_, data.efc_id[row]);
}

// Returns the gap, and leaves the constraints' errors and Jacobian in `data`.
double Linkages::Evaluate(const mjModel& model, mjData& data) const {
  mj_fwdKinematics(&model, &data);
  data.ncon = 0;
  mj_makeConstraint(&model, &data);
  double gap = 0;
  for (int row = 0; row < data.ne; ++row) {
    if (IsLoopRow(data, row)) gap = std::max(gap, std::abs(data.efc_pos[row]));
  }
  return gap;
}

// Writes to `change` the weighted least-norm change of the joints that cancels `errors`, which is
// -W J' (J W J' + damping)^-1 errors.
void Linkages::Correct(const mjModel& model, mjData& data, std::span<const double> weights,
                       const double* errors, double damping, double* change) const {
  const auto dofs = static_cast<int>(model.nv);
  const ptrdiff_t rows = data.ne;
  mju_zero(change, dofs);
  if (rows == 0) return;
  StackFrame stack(data);
  double* unit = stack.Zeros(data.nefc);
  double* jacobian = stack.Zeros(rows * dofs);
  double* pull = stack.Zeros(rows);
  double* system = stack.Zeros(rows * rows);
  for (int row = 0; row < rows; ++row) {
    if (!IsLoopRow(data, row)) continue;
    double* slopes = &jacobian[ptrdiff_t{row} * dofs];
    unit[row] = 1;
    mj_mulJacTVec(&model, &data, slopes, unit);
    unit[row] = 0;
    for (int dof = 0; dof < dofs; ++dof) slopes[dof] *= std::sqrt(weights[dof]);
    pull[row] = -errors[row];
  }
  mju_mulMatMatT(system, jacobian, jacobian, data.ne, dofs, data.ne);
  for (ptrdiff_t row = 0; row < rows; ++row) system[row * rows + row] += damping;
  mju_cholFactor(system, data.ne, mjMINVAL);
  mju_cholSolve(pull, system, pull, data.ne);
  mju_mulMatTVec(change, jacobian, pull, data.ne, dofs);
  for (int dof = 0; dof < dofs; ++dof) change[dof] *= std::sqrt(weights[dof]);
}

// Closes the loops by the Gauss-Newton method. Returns the remaining gap, and leaves `data`
// evaluated at the result.
double Linkages::Solve(const mjModel& model, mjData& data, std::span<const double> weights) const {
  StackFrame stack(data);
  const std::span change(stack.Zeros(model.nv), model.nv);
  double gap = Evaluate(model, data);
  for (int iteration = 0; iteration < kMostIterations && gap > kClosed; ++iteration) {
    Correct(model, data, weights, data.efc_pos, 1e-12 + kSpringWeight * gap * gap, change.data());
    double largest = kLargestMove;
    for (const double move : change) largest = std::max(largest, std::abs(move));
    mj_integratePos(&model, data.qpos, change.data(), kLargestMove / largest);
    for (ptrdiff_t joint = 0; joint < model.njnt; ++joint) {
      if (!model.jnt_limited[joint] || model.jnt_type[joint] == mjJNT_BALL ||
          weights[model.jnt_dofadr[joint]] == 0)
        continue;
      double& position = data.qpos[model.jnt_qposadr[joint]];
      position = std::clamp(position, model.jnt_range[2 * joint], model.jnt_range[2 * joint + 1]);
    }
    gap = Evaluate(model, data);
  }
  return gap;
}

void Linkages::Close(const mjModel& model, mjData& data) const {
  FollowMimics(model, data);
  if (loops_.empty()) return;
  StackFrame stack(data);
  double* goal = stack.Zeros(model.nq);
  std::copy_n(data.qpos, model.nq, goal);
  double farthest = 0;
  for (const int joint : servo_joints_) {
    const int at = model.jnt_qposadr[joint];
    farthest = std::max(farthest, std::abs(goal[at] - assembled_[at]));
  }
  for (const int joint : tied_joints_) {
    const int at = model.jnt_qposadr[joint];
    std::copy_n(&assembled_[at], model.jnt_type[joint] == mjJNT_BALL ? 4 : 1, &data.qpos[at]);
  }
  const int moves = 1 + static_cast<int>(std::min<double>(kMostMoves, farthest / kLargestMove));
  double gap = 0;
  for (int move = 1; move <= moves; ++move) {
    for (const int joint : servo_joints_) {
      const int at = model.jnt_qposadr[joint];
      data.qpos[at] = std::lerp(assembled_[at], goal[at], 1.0 * move / moves);
    }
    FollowMimics(model, data);
    gap = Solve(model, data, tied_weights_);
  }
  if (gap > kStillOpen) Solve(model, data, all_weights_);

  double* rates = stack.Zeros(data.nefc + 1);
  double* change = stack.Zeros(model.nv);
  mj_mulJacVec(&model, &data, rates, data.qvel);
  Correct(model, data, tied_weights_, rates, 1e-10, change);
  mju_addTo(data.qvel, change, static_cast<int>(model.nv));
}

double Linkages::Gap(const mjModel& model, mjData& data) const {
  return loops_.empty() ? 0 : Evaluate(model, data);
}

}  // namespace landfall::sim
