#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/engine/world.h"

namespace landfall::transfer {

// Tells whether a pose brings a fixed-base robot within a centimetre of its scene or of itself,
// even where its model lets links pass through one another. Shapes that are that close in the
// default pose do not count.
class Clearance {
 public:
  struct Collision {
    // The two geoms' names, for a message.
    std::string shapes;
    // The driven joints that move one of the two geoms relative to the other.
    std::vector<int> joints;
  };

  // `world` must outlive this object.
  explicit Clearance(const sim::World& world);

  // `positions` has one value for each driven joint. Returns the first collision, if there is one.
  std::optional<Collision> Check(std::span<const double> positions);

 private:
  void Pose(std::span<const double> positions);
  [[nodiscard]] bool Moves(int joint, int geom) const;

  const sim::Robot& robot_;
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::set<std::pair<int, int>> always_close_;
};

}  // namespace landfall::transfer
