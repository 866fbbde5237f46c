#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/engine/lanes/height_bounds.h"
#include "sim/engine/lanes/hull.h"
#include "sim/engine/lanes/table.h"
#include "sim/engine/world.h"
#include "sim/model/geom_pairs.h"

namespace landfall::sim::lanes {

// The limits of what lanes simulate. Each is far above a humanoid with hands in a furnished room.
inline constexpr int kMostDofs = 256;
inline constexpr size_t kMostPairs = 20'000;

// What is the same in every lane: the model's structure, in the order in which a step walks it.
struct Plan {
  // A free joint counts as three slides along the world's axes and then a ball.
  struct Joint {
    mjtJoint type = mjJNT_SLIDE;
    int dof = 0;
    int position = 0;
    // In the body's frame.
    std::array<float, 3> axis{};
    std::array<float, 3> anchor{};
    bool has_anchor = false;
    // MuJoCo's qpos0.
    float reference = 0;
    // Set for the slides with which a tree begins. They move the tree's origin between control
    // steps, and the root body only within one.
    bool moves_origin = false;
  };

  // A body that can move. Parents come before their children.
  struct Body {
    int id = 0;
    int parent = 0;
    bool is_root = false;
    // The orientation in the parent's frame, or for a root in the world's.
    std::array<float, 4> quaternion{};
    bool is_turned = false;
    std::vector<Joint> joints;
  };

  struct Tree {
    struct Slide {
      int position;
      // The slide's direction in the world frame, and the value at which it adds nothing.
      Vector3 axis;
      double reference;
    };
    int root = 0;
    // A free joint's position is the whole origin. Otherwise the slides add to the body's place.
    bool is_free = false;
    // Whether the root has a free joint and all of the tree's dofs and mass.
    bool is_one_free_body = false;
    std::vector<Slide> slides;
  };

  // The degrees of freedom that move one body against another, in rising order.
  struct Path {
    enum class Side : uint8_t { kFirst, kSecond, kBoth };
    std::vector<int> dofs;
    // For each, which of the two bodies it moves.
    std::vector<Side> sides;
    // Whether they do not all lie on one chain of a tree.
    bool branches = false;
  };

  // A weighted sum of the positions of hinges and slides, in the rising order of their dofs.
  struct JointSum {
    std::vector<int> dofs;
    std::vector<int> positions;
    std::vector<float> weights;
  };

  struct Tendon {
    int id = 0;
    JointSum length;
  };

  // An equality of two joints or two tendons. `dofs` are those of both, in rising order.
  struct Coupling {
    int id = 0;
    std::array<JointSum, 2> sides;
    std::array<float, 2> references{};
    // The table's rows with the inverse weights of the sides that exist.
    std::vector<int> weight_rows;
    std::vector<int> dofs;
  };

  // A `connect` equality.
  struct Connection {
    int id = 0;
    std::array<int, 2> bodies{};
    Path path;
  };

  struct Actuator {
    int id = 0;
    // Its index in Lane::efforts.
    int effort = 0;
    // The site that it pushes, or -1 if it acts on `length`.
    int site = -1;
    std::vector<int> site_dofs;
    JointSum length;
  };

  struct Pair : GeomPair {
    Path path;
    int most_contacts = 0;
    // The geom near whose centre the contacts lie, and its tree. The pair's positions are measured
    // from that tree's origin.
    int moving_geom = 0;
    int tree = 0;
    // Whether at least one geom is the robot's, whether exactly one is, and whether one is a foot.
    bool involves_robot = false;
    bool is_robots_contact = false;
    bool has_foot = false;
    // The indices in Readings::contact_forces_n to which its normal force adds.
    std::vector<int> requests;
  };

  // `world` must outlive the plan, and UnsupportedFeature must find nothing in it.
  explicit Plan(const World& compiled);

  [[nodiscard]] bool Disables(int flags) const { return (model.opt.disableflags & flags) != 0; }
  // The most contacts that all pairs together can have in one lane.
  [[nodiscard]] size_t MostContacts() const;
  [[nodiscard]] bool Moves(int body) const { return model.body_treeid[body] >= 0; }
  // The tree from whose origin the body's positions are measured.
  [[nodiscard]] int TreeOf(int body) const {
    return Moves(body) ? model.body_treeid[body] : anchor_tree;
  }

  const World& world;
  const mjModel& model;
  // The model at qpos0, for the orientations of what is fixed to the world.
  DataPtr rest;
  TableLayout layout;

  std::vector<Body> bodies;
  std::vector<Tree> trees;
  int anchor_tree = 0;
  // The joints that have a limit, and those that have or can draw a spring.
  std::vector<int> limited_joints;
  std::vector<int> sprung_joints;
  // The dofs that have or can draw Coulomb friction.
  std::vector<int> rubbing_dofs;
  // The places in qpos of hinges whose whole turns do not matter, such as a wheel's.
  std::vector<int> turning_positions;
  std::vector<Tendon> tendons;
  std::vector<Coupling> couplings;
  std::vector<Connection> connections;
  std::vector<Actuator> actuators;
  std::vector<Pair> pairs;
  // By height field.
  std::vector<HeightBounds> height_bounds;
  // By mesh. A hull is empty unless its mesh is a foot or can touch a plane.
  std::vector<Hull> hulls;

  // The geoms that collide or are feet, and the fixed bodies whose positions a step needs.
  std::vector<int> moving_geoms;
  std::vector<int> fixed_geoms;
  std::vector<int> fixed_bodies;
  // Whether a randomizer moves or resizes what is fixed to the world.
  bool moves_scenery = false;
  // The geoms of all feet in turn.
  std::vector<int> foot_geoms;
  // The frames that are read as the last physics step saw them, like mjData's after mj_step. The
  // frames that terms request are read at the current positions instead.
  std::vector<Frame> lagging_frames;
};

}  // namespace landfall::sim::lanes
