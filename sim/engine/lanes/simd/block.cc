// Highway compiles this file once for each instruction set, and picks one when the program runs.
#include "sim/engine/lanes/block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/engine/lanes/simd/block.cc"
#include <hwy/foreach_target.h>

// These must follow foreach_target.h.
#include "sim/engine/lanes/simd/integrator-inl.h"
#include "sim/engine/lanes/simd/readout-inl.h"
#include "sim/engine/lanes/simd/solver-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// While it lives, the thread rounds numbers below 1e-38 to 0. A body at rest produces them, and
// some processors take a hundred times as long for each.
class FlushToZero {
 public:
#if HWY_ARCH_X86
  FlushToZero() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushToZero() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#endif
};

class VectorBlock final : public Block {
 public:
  VectorBlock(const Plan& plan, NarrowPhase& narrow_phase)
      : plan_(plan),
        table_(plan),
        kinematics_(plan, table_),
        dynamics_(plan, table_, kinematics_),
        collider_(plan, table_, kinematics_, narrow_phase),
        solver_(plan, table_, kinematics_, collider_),
        integrator_(plan, table_, kinematics_, dynamics_),
        readout_(plan, table_, kinematics_, collider_) {}

  [[nodiscard]] int width() const override { return kWidth; }
  Column ColumnOf(int lane) override { return table_.ColumnOf(lane); }
  void NoteNewParameters() override { solver_.NoteNewParameters(); }
  [[nodiscard]] const Touches& touches() const override { return readout_.touches(); }

  LaneSet Step(LaneSet lanes, int substep, bool audits) override {
    [[maybe_unused]] const FlushToZero flush_to_zero;
    const Mask live = MaskOf(lanes);
    if (substep == 0) has_current_poses_ = false;
    Mask failed{};
    if (plan_.model.opt.integrator == mjINT_RK4) {
      for (int stage = 0; stage < 4; ++stage) {
        failed |= Accelerate(live);
        integrator_.RungeKutta(stage);
      }
    } else {
      failed = Accelerate(live);
      integrator_.Step();
    }
    has_lagging_frames_ = false;
    readout_.NoteTouches(substep);
    if (audits || plan_.world.requests.has_contacts()) {
      solver_.WriteWrenches();
      readout_.SumForces(substep);
    }
    const Real* speeds = table_.At(plan_.layout.velocity);
    const Real fastest = static_cast<float>(plan_.world.divergence_speed);
    for (int dof = 0; dof < plan_.model.nv; ++dof) failed |= !(Abs(speeds[dof]) <= fastest);
    return SetOf(live & failed);
  }

  void ReadFrames(bool current) override {
    if (has_lagging_frames_ && (!current || has_current_poses_)) return;
    [[maybe_unused]] const FlushToZero flush_to_zero;
    if (!std::exchange(has_lagging_frames_, true)) {
      readout_.WriteFeet();
      readout_.WriteFrames(plan_.lagging_frames, plan_.layout.lagging_frames);
    }
    if (!current) return;
    kinematics_.Update();
    has_current_poses_ = true;
    readout_.WriteFrames(plan_.world.requests.frames(), plan_.layout.current_frames);
  }

  size_t ListContacts(int lane, std::span<const Vector3> origins, std::span<mjContact> contacts,
                      std::span<std::array<double, 6>> wrenches) override {
    return readout_.ListContacts(lane, origins, contacts, wrenches);
  }

 private:
  // What mj_forward does. Returns the lanes in which it failed.
  Mask Accelerate(Mask live) {
    if (!std::exchange(has_current_poses_, false)) kinematics_.Update();
    dynamics_.Update();
    const Mask failed = collider_.Update(live);
    return failed | solver_.Solve(live, dynamics_);
  }

  const Plan& plan_;
  Table table_;
  Kinematics kinematics_;
  Dynamics dynamics_;
  Collider collider_;
  Solver solver_;
  Integrator integrator_;
  Readout readout_;
  // Whether the kinematics belong to the table's state, and the lagging frames to the last step.
  bool has_current_poses_ = false;
  bool has_lagging_frames_ = false;
};

std::unique_ptr<Block> CreateBlock(const Plan& plan, NarrowPhase& narrow_phase) {
  return std::make_unique<VectorBlock>(plan, narrow_phase);
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace landfall::sim::lanes {

HWY_EXPORT(CreateBlock);

std::unique_ptr<Block> Block::Create(const Plan& plan, NarrowPhase& narrow_phase) {
  return HWY_DYNAMIC_DISPATCH(CreateBlock)(plan, narrow_phase);
}

}  // namespace landfall::sim::lanes
#endif
