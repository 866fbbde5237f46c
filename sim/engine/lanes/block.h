#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/engine/lanes/narrow_phase.h"
#include "sim/engine/lanes/plan.h"
#include "sim/engine/lanes/table.h"

namespace landfall::sim::lanes {

// A set of a block's lanes, with bit 0 for the first.
using LaneSet = uint32_t;

// The physics of as many environments as a SIMD vector has floats. Its inputs and results are in a
// table. A lane's result depends on nothing but its own column. No call allocates.
class Block {
 public:
  // What the robot has touched since the control step began.
  struct Touches {
    // By geom, as in Readings::touching. `geoms` lists those whose set is not empty.
    std::vector<LaneSet> touching;
    std::vector<int> geoms;
    LaneSet collided = 0;
  };

  // The block for the widest vectors that this processor has. AVX2 and AVX-512 give the same bits.
  // `plan` and `narrow_phase` must outlive it.
  static std::unique_ptr<Block> Create(const Plan& plan, NarrowPhase& narrow_phase);

  virtual ~Block() = default;

  [[nodiscard]] virtual int width() const = 0;
  virtual Column ColumnOf(int lane) = 0;

  // Call it after writing any parameter into the table.
  virtual void NoteNewParameters() = 0;

  // Takes physics step number `substep` of a control step, and returns those of the `live` lanes
  // that have diverged. It spoils the state of every other lane. With `audits`, it keeps the
  // contact peaks.
  virtual LaneSet Step(LaneSet live, int substep, bool audits) = 0;

  // Brings the table's feet and lagging frames up to date, and with `current` its current frames.
  virtual void ReadFrames(bool current) = 0;

  [[nodiscard]] virtual const Touches& touches() const = 0;

  // Writes one lane's contacts of the last step with their wrenches, and returns their number. The
  // spans must hold every pair's most contacts. A position is from `origins`, which are by tree.
  virtual size_t ListContacts(int lane, std::span<const Vector3> origins,
                              std::span<mjContact> contacts,
                              std::span<std::array<double, 6>> wrenches) = 0;
};

}  // namespace landfall::sim::lanes
