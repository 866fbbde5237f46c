#include "task/terms/scatter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

constexpr int kMostPlacements = 200;
constexpr size_t kMostScattered = 256;

// The radius of a circle about the body's origin that holds its shapes, seen from above.
double FootprintRadius(const mjModel& model, ptrdiff_t body) {
  double radius = 0;
  const int first = model.body_geomadr[body];
  for (ptrdiff_t geom = first; geom < first + model.body_geomnum[body]; ++geom) {
    const double* size = &model.geom_size[3 * geom];
    const int type = model.geom_type[geom];
    double own = model.geom_rbound[geom];
    if (model.geom_quat[4 * geom] == 1 && model.body_quat[4 * body] == 1) {
      if (type == mjGEOM_BOX) own = std::hypot(size[0], size[1]);
      if (type == mjGEOM_CYLINDER || type == mjGEOM_CAPSULE) own = size[0];
    }
    radius =
        std::max(radius, own + std::hypot(model.geom_pos[3 * geom], model.geom_pos[3 * geom + 1]));
  }
  return radius;
}

struct Circle {
  [[nodiscard]] double GapTo(const Circle& other) const {
    return std::hypot(x - other.x, y - other.y) - radius - other.radius;
  }

  double x = 0;
  double y = 0;
  double radius = 0;
};

// The circle that holds the robot in its default pose, whichever way it faces.
Circle RobotCircle(const TermContext& context) {
  const mjModel& model = context.model();
  const sim::DataPtr data(mj_makeData(&model));
  std::ranges::copy(context.robot().default_qpos, data->qpos);
  mj_kinematics(&model, data.get());
  const ptrdiff_t root = model.body_rootid[context.robot().base_body];
  Circle circle{data->xpos[3 * root], data->xpos[3 * root + 1]};
  for (const ptrdiff_t geom : sim::ShapesBelow(model, static_cast<int>(root))) {
    const Circle shape{data->geom_xpos[3 * geom], data->geom_xpos[3 * geom + 1]};
    circle.radius =
        std::max(circle.radius, shape.GapTo({circle.x, circle.y}) + model.geom_rbound[geom]);
  }
  return circle;
}

Randomizer Scatter(TermContext& context) {
  const mjModel& model = context.model();
  const std::vector<int> bodies = context.Select("bodies", mjOBJ_BODY);
  context.Require(bodies.size() <= kMostScattered,
                  absl::StrCat("has ", bodies.size(), " bodies; the limit is ", kMostScattered));
  for (const int body : bodies) {
    context.Require(
        body > 0 && model.body_weldid[body] == 0 && model.body_parentid[body] == 0 &&
            body != model.body_rootid[context.robot().base_body],
        absl::StrCat("cannot move ", Quoted(sim::NameSet::Of(model, mjOBJ_BODY).names()[body]),
                     ", which is not an object that is fixed to the world"));
  }
  context.world().patch.Add(&mjModel::body_pos, 3 * model.nbody);
  return {.apply =
              [bodies, robot = RobotCircle(context), x = context.Interval("x_m"),
               y = context.Interval("y_m")](Draw& draw, sim::MutablePhysics& physics) {
                const double wanted_gap = draw.Next();
                std::array<Circle, kMostScattered + 1> placed;
                placed[0] = robot;
                for (size_t i = 0; i < bodies.size(); ++i) {
                  const ptrdiff_t body = bodies[i];
                  Circle candidate{.radius = FootprintRadius(physics.model, body)};
                  double best_gap = -std::numeric_limits<double>::infinity();
                  for (int tries = 0; tries < kMostPlacements && best_gap < wanted_gap; ++tries) {
                    candidate.x = draw.random().Uniform(x.low, x.high);
                    candidate.y = draw.random().Uniform(y.low, y.high);
                    double gap = std::numeric_limits<double>::infinity();
                    for (size_t k = 0; k <= i; ++k) gap = std::min(gap, candidate.GapTo(placed[k]));
                    if (gap <= best_gap) continue;
                    best_gap = gap;
                    placed[i + 1] = candidate;
                  }
                  physics.model.body_pos[3 * body] = placed[i + 1].x;
                  physics.model.body_pos[3 * body + 1] = placed[i + 1].y;
                }
              },
          .can_be_fitted = false};
}

}  // namespace

Definition<Randomizer> ScatterRandomizer() {
  using enum Parameter::Kind;
  return {"scatter_gap_m",
          "Puts objects that are fixed to the world at random places in a rectangle, as obstacles. "
          "The draw is the least gap between two of them, and between each and the robot at its "
          "place in the model, in m. In a crowded rectangle, an object gets the widest gap that "
          "200 tries find. List it after any `size_scale`.",
          DrawnFrom({0, 100}, {{"bodies", kNames, "", "The objects to place, up to 256."},
                               {"x_m",
                                kRange,
                                "",
                                "The rectangle's extent along the world's x axis, in m.",
                                {-1000, 1000}},
                               {"y_m",
                                kRange,
                                "",
                                "The rectangle's extent along the world's y axis, in m.",
                                {-1000, 1000}}}),
          Scatter, Category::kGeometry};
}

}  // namespace landfall::task
