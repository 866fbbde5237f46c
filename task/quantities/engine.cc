#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

struct IndexRange {
  int first;
  int end;
};

// `range_of` gives the indices in `array` that belong to one joint, body or sensor.
void AddEngineArray(const char* name, const char* doc, mjtObj type,
                    sim::ReadingRequests::Array array, IndexRange (*range_of)(const mjModel&, int),
                    Definitions& all) {
  const std::string kind =
      type == mjOBJ_JOINT ? "[JOINTS]" : (type == mjOBJ_BODY ? "[BODIES]" : "[SENSORS]");
  all.push_back(
      {name, kind, doc, 0, kAny, [=](TermContext& context, const Names& names) -> Result {
         ABSL_ASSIGN_OR_RETURN(const std::vector<int> ids,
                               SelectNames(sim::NameSet::Of(context.model(), type), names));
         std::vector<int> indices;
         for (const int id : ids) {
           const auto [first, end] = range_of(context.model(), id);
           for (int index = first; index < end; ++index) indices.push_back(index);
         }
         return SliceSource(
             indices.size(), [](const View& view) { return std::span(view.robot.engine_values); },
             context.world().requests.AddEngineValues(array, indices));
       }});
}

IndexRange JointRange(const int* starts, int joint, mjtSize joints, mjtSize end) {
  return {starts[joint], joint + 1 < joints ? starts[joint + 1] : static_cast<int>(end)};
}

}  // namespace

void AddEngine(Definitions& all) {
  AddEngineArray(
      "sensor",
      "The readings of the model's own MuJoCo sensors (`sensordata`), which are one physics step "
      "old.",
      mjOBJ_SENSOR, &mjData::sensordata,
      [](const mjModel& m, int id) {
        return IndexRange{m.sensor_adr[id], m.sensor_adr[id] + m.sensor_dim[id]};
      },
      all);
  AddEngineArray(
      "qpos",
      "MuJoCo's `qpos` of any joints, driven or not: rad for a hinge, m for a slide, a quaternion "
      "for a ball, and a position and a quaternion for a free joint.",
      mjOBJ_JOINT, &mjData::qpos,
      [](const mjModel& m, int id) { return JointRange(m.jnt_qposadr, id, m.njnt, m.nq); }, all);
  AddEngineArray(
      "qvel", "MuJoCo's `qvel` of any joints, driven or not, in rad/s or m/s.", mjOBJ_JOINT,
      &mjData::qvel,
      [](const mjModel& m, int id) { return JointRange(m.jnt_dofadr, id, m.njnt, m.nv); }, all);
  AddEngineArray(
      "xpos",
      "MuJoCo's `xpos`: each body's position in the world frame, in m. As after `mj_step`, it is "
      "one physics step old.",
      mjOBJ_BODY, &mjData::xpos,
      [](const mjModel&, int id) { return IndexRange{3 * id, 3 * id + 3}; }, all);
  AddEngineArray(
      "cfrc_ext",
      "MuJoCo's `cfrc_ext`: the external torque in N m and then the force in N on each body, along "
      "the world's axes. Without names, the list starts with the world body.",
      mjOBJ_BODY, &mjData::cfrc_ext,
      [](const mjModel&, int id) { return IndexRange{6 * id, 6 * id + 6}; }, all);
}

}  // namespace landfall::task::quantities
