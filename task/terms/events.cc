#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/base/text.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/clearance.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

void TurnBy(const sim::Vector3& axis, double angle, mjtNum* quaternion) {
  std::array<mjtNum, 4> turn{};
  mju_axisAngle2Quat(turn.data(), axis.data(), angle);
  mju_mulQuat(quaternion, turn.data(), quaternion);
}

Event Joints(TermContext& context) {
  return {[joints = context.Select("joints", context.robot().DrivenJointNames()),
           largest = context.StagedValue("offset_rad")](EventContext& now) {
    const double offset = largest.In(now.settings).low;
    for (const int index : joints) {
      const policy::JointSpec& joint = now.physics.robot.joints[index];
      const auto within = [&joint](double position) {
        return std::clamp<double>(position, joint.lower_limit, joint.upper_limit);
      };
      const int place = now.physics.robot.position_indices[index];
      now.physics.data.qpos[place] =
          within(now.start_qpos[place] + now.random.Uniform(-offset, offset));
      if (now.step > 0) now.physics.data.qvel[now.physics.robot.velocity_indices[index]] = 0;
    }
    now.physics.robot.linkages.Close(now.physics.model, now.physics.data);
  }};
}

// `height` names the parameter that sets the body's height: "clearance_m" or "z_m".
Event FreeBody(TermContext& context, int body, std::string_view height) {
  const mjModel& model = context.model();
  const int joint = model.body_jntadr[body];
  context.Require(joint >= 0 && model.jnt_type[joint] == mjJNT_FREE,
                  "needs a body with a free joint, but " +
                      Quoted(sim::NameSet::Of(model, mjOBJ_BODY).names()[body]) + " has none");
  return {[body, joint, yaw = context.Number("yaw_rad"), x = context.StagedValue("x_m"),
           y = context.StagedValue("y_m"), tilt = context.StagedValue("tilt_rad"),
           z = context.StagedValue(height), is_offset = height == "z_m",
           speed = context.StagedValue("speed_m_s"),
           spin = context.StagedValue("spin_rad_s")](EventContext& now) {
    sim::MutablePhysics& physics = now.physics;
    mjtNum* pose = &physics.data.qpos[physics.model.jnt_qposadr[joint]];
    if (now.step > 0) {
      mju_copy(pose, &now.start_qpos[physics.model.jnt_qposadr[joint]], 7);
      mju_zero(&physics.data.qvel[physics.model.jnt_dofadr[joint]], 6);
    }
    TurnBy({0, 0, 1}, now.random.Uniform(-yaw, yaw), pose + 3);
    // The direction of the body's z axis is uniform over the spherical cap that the tilt allows.
    const double lean = std::acos(now.random.Uniform(std::cos(tilt.In(now.settings).low), 1));
    const double heading = now.random.Uniform(0, 2 * std::numbers::pi);
    if (lean > 0) TurnBy({std::cos(heading), std::sin(heading), 0}, lean, pose + 3);
    pose[0] += now.Uniform(x);
    pose[1] += now.Uniform(y);
    const double clearance = ClearanceOf(body, physics);
    Lift(body, clearance, is_offset ? std::max(0.0005, clearance + now.Uniform(z)) : now.Uniform(z),
         physics);
    for (int i = 0; i < 6; ++i) {
      const double most = (i < 3 ? speed : spin).In(now.settings).low;
      if (most > 0)
        physics.data.qvel[physics.model.jnt_dofadr[joint] + i] += now.random.Uniform(-most, most);
    }
  }};
}

// A soft box has no frame of its own, so each vertex is moved along its three slides.
Event SoftBox(TermContext& context, int flex) {
  for (const char* name : {"tilt_rad", "speed_m_s", "spin_rad_s"}) {
    if (const Staged value = context.StagedValue(name); value.fixed.high > 0 || value.index >= 0)
      context.Reject(name, "must be 0 for a soft box");
  }
  return {[flex, yaw = context.Number("yaw_rad"), x = context.StagedValue("x_m"),
           y = context.StagedValue("y_m"), z = context.StagedValue("z_m")](EventContext& now) {
    const mjModel& model = now.physics.model;
    const std::span<const int> bodies(&model.flex_vertbodyid[model.flex_vertadr[flex]],
                                      model.flex_vertnum[flex]);
    const auto rest = [&](ptrdiff_t body) { return sim::Vector::At(&model.body_pos[3 * body]); };
    const sim::Vector middle = rest(bodies[bodies.size() / 2]);
    std::array<double, 4> turn = {1, 0, 0, 0};
    TurnBy({0, 0, 1}, now.random.Uniform(-yaw, yaw), turn.data());
    sim::Vector placed = middle + sim::Vector{{now.Uniform(x), now.Uniform(y), now.Uniform(z)}};
    const double half_height = (middle - rest(bodies.front())).v[2] + model.flex_radius[flex];
    placed.v[2] = std::max(placed.v[2], now.physics.ground.HeightUnder(placed.v) + half_height);
    for (const int body : bodies) {
      sim::Vector arm = rest(body) - middle;
      mju_rotVecQuat(arm.v.data(), arm.v.data(), turn.data());
      std::ranges::copy((placed + arm - rest(body)).v,
                        &now.physics.data.qpos[model.jnt_qposadr[model.body_jntadr[body]]]);
      mju_zero3(&now.physics.data.qvel[model.body_dofadr[body]]);
    }
  }};
}

Event Place(TermContext& context) {
  const std::vector<sim::SoftObject>& soft = context.world().soft_objects;
  const auto found = std::ranges::find(soft, context.Text("body"), &sim::SoftObject::name);
  if (found != soft.end() && found->flex >= 0) return SoftBox(context, found->flex);
  return FreeBody(context, context.Frame("body").Body(context.model()), "z_m");
}

std::vector<Parameter> FreeBodyParameters(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {{"yaw_rad",
        kNumber,
        "0",
        "The largest random rotation about the vertical, in either direction, in rad.",
        {0, 7}},
       MarkStaged({"tilt_rad",
                   kNumber,
                   "0",
                   "The largest random tilt, in rad. 3.14 allows any orientation.",
                   {0, 3.1416}}),
       MarkStaged({"x_m",
                   kRange,
                   "0",
                   "The range of the offset from the body's position in the model, along the "
                   "world's x axis, in m.",
                   {-1000, 1000}}),
       MarkStaged({"y_m",
                   kRange,
                   "0",
                   "The range of the offset from the body's position in the model, along the "
                   "world's y axis, in m.",
                   {-1000, 1000}}),
       MarkStaged({"speed_m_s",
                   kNumber,
                   "0",
                   "The largest initial speed along each of the world's axes, in m/s.",
                   {0, 100}}),
       MarkStaged({"spin_rad_s",
                   kNumber,
                   "0",
                   "The largest initial angular speed about each of the body's axes, in rad/s.",
                   {0, 100}})});
  return own;
}

Event Noise(TermContext& context) {
  return {[position = context.Number("position"), velocity = context.Number("velocity"),
           deviation = context.Number("velocity_gaussian")](EventContext& now) {
    const sim::MutablePhysics& physics = now.physics;
    for (double& value : std::span(physics.data.qpos, physics.model.nq))
      value += now.random.Uniform(-position, position);
    for (double& value : std::span(physics.data.qvel, physics.model.nv)) {
      value += now.random.Uniform(-velocity, velocity);
      value += deviation * now.random.Normal();
    }
    physics.robot.linkages.Close(physics.model, physics.data);
  }};
}

}  // namespace

Catalog<Event> EventTerms() {
  const Catalog<Event> terms = {
      {"reset_joints",
       "Starts driven joints at random positions near the starting pose, within their limits. That "
       "is the default pose, unless `starts` or `motion` gives another.",
       {MarkStaged({"offset_rad",
                    kNumber,
                    "0.1",
                    "The largest offset of each joint from the starting pose, in either direction, "
                    "in rad.",
                    {0, 100}}),
        {"joints", kNames, "'*'", "The driven joints to move."}},
       Joints},
      {"reset_base",
       "Gives a floating base a random starting pose and velocity above the ground. List it after "
       "the events that move joints.",
       FreeBodyParameters({MarkStaged(
           {"clearance_m",
            kRange,
            "0.005",
            "The range of the height of the robot's lowest point above the ground, in m.",
            {0, 100}})}),
       [](TermContext& context) {
         return FreeBody(context, context.model().body_rootid[context.robot().base_body],
                         "clearance_m");
       }},
      {"place",
       "Gives a body with a free joint, such as an object, a random starting pose and velocity.",
       FreeBodyParameters({{"body", kText, "", "The name of the body to place."},
                           MarkStaged({"z_m",
                                       kRange,
                                       "0",
                                       "The range of the offset from the body's height in the "
                                       "model, in m. The body is always kept above the ground.",
                                       {-1000, 1000}})}),
       Place},
      {"state_noise",
       "Adds noise to all of MuJoCo's `qpos` and `qvel`, as Gymnasium does at the start of an "
       "episode.",
       {{"position",
         kNumber,
         "0",
         "The largest uniform noise on each element of `qpos`, in either direction and in that "
         "element's unit.",
         {0, 100}},
        {"velocity",
         kNumber,
         "0",
         "The largest uniform noise on each element of `qvel`, in either direction, in rad/s or "
         "m/s.",
         {0, 100}},
        {"velocity_gaussian",
         kNumber,
         "0",
         "The standard deviation of Gaussian noise on each element of `qvel`, in rad/s or m/s.",
         {0, 100}}},
       Noise},
  };
  return WithCommonParameter(
      {.name = "when",
       .kind = kText,
       .doc = "An expression. If it is given, the event runs after each control step in which it "
              "is not 0, and not at the start of an episode.",
       .is_optional = true},
      terms);
}

}  // namespace landfall::task
