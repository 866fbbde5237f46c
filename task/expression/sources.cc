#include "task/expression/sources.h"

#include <algorithm>
#include <numeric>

#include "absl/status/status_macros.h"
#include "common/base/text.h"

namespace landfall::task::expression {
namespace {

using Names = SourceDefinition::Names;
using Result = absl::StatusOr<Source>;
using Definitions = std::vector<SourceDefinition>;
using sim::Readings;

constexpr size_t kAny = 1000;

// No names mean all.
absl::StatusOr<std::vector<int>> Pick(const sim::NameSet& among, const Names& names) {
  proto::Value list;
  for (const std::string& name : names.empty() ? Names{"*"} : names)
    list.mutable_list()->add_items()->set_text(name);
  if (among.names().empty()) return absl::InvalidArgumentError("this robot has none");
  absl::StatusOr<std::vector<int>> picked = among.Select(list, {});
  if (picked.ok()) return picked;
  const std::string_view message = picked.status().message();
  return absl::InvalidArgumentError(message.substr(message.find(": ") + 2));
}

// Held joints count only where they are asked for.
absl::StatusOr<std::vector<int>> PickJoints(const sim::Robot& robot, const Names& names) {
  return Pick(names.empty() ? robot.DrivenJointNames() : robot.JointNames(), names);
}

// `value` takes a view and one of the indices.
template <typename Value>
Result Each(absl::StatusOr<std::vector<int>> picked, const Value& value) {
  ABSL_RETURN_IF_ERROR(picked.status());
  return Source{picked->size(),
                [indices = *picked, value](const View& view, std::span<double> out) {
                  for (size_t i = 0; i < out.size(); ++i) out[i] = value(view, indices[i]);
                }};
}

// `array` takes a view.
template <typename Array>
Source Whole(size_t size, Array array, size_t first = 0) {
  return {size, [=](const View& view, std::span<double> out) {
            std::copy_n(array(view).begin() + first, out.size(), out.begin());
          }};
}

template <typename Value>
SourceDefinition Single(const char* name, const char* doc, Value value) {
  return {name, "", doc, 0, 0, [value](TermContext&, const Names&) -> Result {
            return Source{
                1, [value](const View& view, std::span<double> out) { out[0] = value(view); }};
          }};
}

void AddJoints(Definitions& all) {
  const auto reading = [&all](const char* name, const char* doc,
                              std::vector<double> Readings::* array) {
    all.push_back(
        {name, "[JOINTS]", doc, 0, kAny, [array](TermContext& context, const Names& names) {
           return Each(PickJoints(context.robot(), names),
                       [array](const View& view, int i) { return (view.robot.*array)[i]; });
         }});
  };
  reading("joint_pos", "The driven joints' positions.", &Readings::joint_position);
  reading("joint_vel", "Their velocities.", &Readings::joint_velocity);
  reading("joint_torque", "Their torques in the last physics step.", &Readings::joint_torque);
  const auto constant = [&all](const char* name, const char* doc,
                               float policy::JointSpec::* field) {
    all.push_back(
        {name, "[JOINTS]", doc, 0, kAny, [field](TermContext& context, const Names& names) {
           return Each(PickJoints(context.robot(), names),
                       [field, joints = context.robot().joints](const View&, int i) {
                         return joints[i].*field;
                       });
         }});
  };
  constant("default_pose", "`robot.default_pose`.", &policy::JointSpec::default_position);
  constant("joint_lower", "The low ends of their ranges.", &policy::JointSpec::lower_limit);
  constant("joint_upper", "The high ends.", &policy::JointSpec::upper_limit);
  constant("speed_limit", "`robot.speed_limit`.", &policy::JointSpec::speed_limit);
  constant("torque_limit", "`robot.torque_limit`.", &policy::JointSpec::torque_limit);
}

Result Command(TermContext& context, const Names& names) {
  const SignalTable& table = context.table();
  const auto values = [](const View& view) { return view.command; };
  if (table.command_size == 0)
    return absl::InvalidArgumentError("there is no term under `commands`");
  if (names.empty()) return Whole(table.command_size, values);
  Names known;
  for (const SignalTable::CommandPlace& place : table.commands) {
    if (place.name == names[0]) return Whole(place.size, values, place.start);
    known.push_back(place.name);
  }
  return absl::InvalidArgumentError("there is no such command; " + Suggest(names[0], known));
}

void AddTask(Definitions& all) {
  for (const auto& [name, doc, member] :
       {std::tuple("action", "The last action, clipped.", &View::action),
        std::tuple("previous_action", "The one before.", &View::previous_action)}) {
    all.push_back({name, "", doc, 0, 0, [member](TermContext& context, const Names&) -> Result {
                     return Whole(context.table().action_size,
                                  [member](const View& view) { return view.*member; });
                   }});
  }
  all.push_back({"command", "[NAME]", "The values of one command term, or of all.", 0, 1, Command});
  all.push_back({"draws", "[RANDOMIZERS]", "What they drew for this episode, or the mean of that.",
                 0, kAny, [](TermContext& context, const Names& names) -> Result {
                   if (context.table().randomizers.empty())
                     return absl::InvalidArgumentError("there is no term under `randomizers`");
                   return Each(Pick(sim::NameSet("randomizer", context.table().randomizers), names),
                               [](const View& view, int i) { return view.draws[i]; });
                 }});
  all.push_back(Single("time", "Since the episode began, in s.",
                       [](const View& view) { return view.time_s; }));
  all.push_back(
      {"dt", "", "The control period, in s.", 0, 0, [](TermContext& context, const Names&) {
         return Each(std::vector{0},
                     [period = context.world().period_s()](const View&, int) { return period; });
       }});
}

void AddBase(Definitions& all) {
  const auto add = [&all]<size_t kSize>(const char* name, const char* doc,
                                        std::array<double, kSize> Readings::* array) {
    all.push_back({name, "", doc, 0, 0, [array](TermContext&, const Names&) -> Result {
                     return Whole(
                         kSize, [array](const View& view) { return std::span(view.robot.*array); });
                   }});
  };
  add("base_pos", "The base's position in the world.", &Readings::base_position);
  add("base_quat", "Its orientation, w x y z.", &Readings::base_quaternion);
  add("base_lin_vel", "Its velocity in its own frame.", &Readings::base_linear_velocity);
  add("base_ang_vel", "Its angular velocity in its own frame.", &Readings::base_angular_velocity);
  add("gravity", "The direction of gravity in its frame.", &Readings::gravity);
  all.push_back(Single("base_height", "Its height above the ground.",
                       [](const View& view) { return view.robot.base_height_m; }));
}

void AddFrames(Definitions& all) {
  const auto add = [&all]<size_t kSize>(const char* name, const char* doc,
                                        std::array<double, kSize> sim::FrameReading::* array) {
    all.push_back(
        {name, "FRAME", doc, 1, 1, [array](TermContext& context, const Names& names) -> Result {
           ABSL_ASSIGN_OR_RETURN(const sim::Frame frame, context.FindFrame(names[0]));
           return Whole(
               kSize, [array, index = context.world().requests.AddFrame(frame)](const View& view) {
                 return std::span(view.robot.frames[index].*array);
               });
         }});
  };
  add("position", "Of a site, a body, a geom or `tool`, in the world frame.",
      &sim::FrameReading::position);
  add("orientation", "Likewise, w x y z.", &sim::FrameReading::quaternion);
  add("velocity", "Likewise.", &sim::FrameReading::linear_velocity);
  add("angular_velocity", "Likewise.", &sim::FrameReading::angular_velocity);
}

Result ContactForce(TermContext& context, const Names& names) {
  const sim::NameSet geoms = sim::NameSet::Of(context.model(), mjOBJ_GEOM);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> first, Pick(geoms, {names[0]}));
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> second,
                        Pick(geoms, {names.size() > 1 ? names[1] : "*"}));
  return Whole(
      1, [](const View& view) { return std::span(view.robot.contact_forces_n); },
      context.world().requests.AddContact(first, second, context.model()));
}

Result ContactWrench(TermContext& context, const Names& names) {
  ABSL_ASSIGN_OR_RETURN(const sim::Frame frame, context.FindFrame(names[0]));
  return Whole(
      6, [](const View& view) { return std::span(view.robot.touch); },
      context.world().requests.touch().AddWrench(frame, context.model()));
}

void AddContacts(Definitions& all) {
  const auto foot = [&all](const char* name, const char* doc, auto field) {
    all.push_back({name, "[FEET]", doc, 0, kAny, [field](TermContext& context, const Names& names) {
                     return Each(
                         Pick(context.robot().FootNames(), names),
                         [field](const View& view, int i) { return view.robot.feet[i].*field; });
                   }});
  };
  foot("foot_touching", "1 for each foot that touched in this step.", &sim::FootReading::touching);
  foot("foot_height", "The heights of their lowest points above the ground.",
       &sim::FootReading::height_m);
  foot("foot_air_time", "The times since they touched.", &sim::FootReading::air_time_s);
  all.push_back({"touching", "GEOMS",
                 "1 for each geom that was in a contact between the robot and something else.", 1,
                 kAny, [](TermContext& context, const Names& names) {
                   return Each(
                       Pick(sim::NameSet::Of(context.model(), mjOBJ_GEOM), names),
                       [](const View& view, int geom) { return view.robot.touching[geom]; });
                 }});
  all.push_back(Single("collided", "1 if the robot touched anything in this step, itself included.",
                       [](const View& view) { return view.robot.collided; }));
  for (const auto& [name, doc, peak] :
       {std::tuple("penetration_m", "The depth of the robot's deepest contact in this step.",
                   &sim::ContactPeaks::penetration_m),
        std::tuple("peak_force_n", "The greatest sum of the normal forces on it.",
                   &sim::ContactPeaks::force_n)}) {
    all.push_back({name, "", doc, 0, 0, [peak](TermContext& context, const Names&) {
                     context.world().audits_contacts = true;
                     return Each(std::vector{0}, [peak](const View& view, int) {
                       return view.robot.contact_peaks.*peak;
                     });
                   }});
  }
  all.push_back(
      {"contact_force", "GEOM[, GEOM]",
       "The mean normal force on the first geoms in this step, from the second or from any.", 1, 2,
       ContactForce});
  all.push_back({"contact_wrench", "FRAME", "What a `wrench` there would read if it had no faults.",
                 1, 1, ContactWrench});
}

struct Stretch {
  int first;
  int end;
};

// `stretch` gives an element's place in the array.
void AddEngineArray(const char* name, const char* doc, mjtObj type,
                    sim::ReadingRequests::Array array, Stretch (*stretch)(const mjModel&, int),
                    Definitions& all) {
  const std::string kind =
      type == mjOBJ_JOINT ? "[JOINTS]" : (type == mjOBJ_BODY ? "[BODIES]" : "[SENSORS]");
  all.push_back({name, kind, doc, 0, kAny, [=](TermContext& context, const Names& names) -> Result {
                   ABSL_ASSIGN_OR_RETURN(const std::vector<int> ids,
                                         Pick(sim::NameSet::Of(context.model(), type), names));
                   std::vector<int> indices;
                   for (const int id : ids) {
                     const auto [first, end] = stretch(context.model(), id);
                     for (int index = first; index < end; ++index) indices.push_back(index);
                   }
                   return Whole(
                       indices.size(),
                       [](const View& view) { return std::span(view.robot.engine_values); },
                       context.world().requests.AddEngineValues(array, indices));
                 }});
}

Stretch OfJoint(const int* starts, int joint, mjtSize joints, mjtSize end) {
  return {starts[joint], joint + 1 < joints ? starts[joint + 1] : static_cast<int>(end)};
}

void AddEngine(Definitions& all) {
  AddEngineArray(
      "sensor", "The model's own sensors, one physics step old.", mjOBJ_SENSOR, &mjData::sensordata,
      [](const mjModel& m, int id) {
        return Stretch{m.sensor_adr[id], m.sensor_adr[id] + m.sensor_dim[id]};
      },
      all);
  AddEngineArray(
      "qpos", "MuJoCo's positions of any joints, driven or not.", mjOBJ_JOINT, &mjData::qpos,
      [](const mjModel& m, int id) { return OfJoint(m.jnt_qposadr, id, m.njnt, m.nq); }, all);
  AddEngineArray(
      "qvel", "Their velocities.", mjOBJ_JOINT, &mjData::qvel,
      [](const mjModel& m, int id) { return OfJoint(m.jnt_dofadr, id, m.njnt, m.nv); }, all);
  AddEngineArray(
      "xpos", "Bodies' positions as `mj_step` leaves them, which is before its last move.",
      mjOBJ_BODY, &mjData::xpos, [](const mjModel&, int id) { return Stretch{3 * id, 3 * id + 3}; },
      all);
  AddEngineArray(
      "cfrc_ext", "The outside torque and force on bodies, from the world on.", mjOBJ_BODY,
      &mjData::cfrc_ext, [](const mjModel&, int id) { return Stretch{6 * id, 6 * id + 6}; }, all);
}

}  // namespace

const std::vector<SourceDefinition>& Sources() {
  static const auto& sources = *new Definitions([] {
    Definitions all;
    for (const auto add : {AddJoints, AddTask, AddBase, AddFrames, AddContacts, AddEngine})
      add(all);
    return all;
  }());
  return sources;
}

}  // namespace landfall::task::expression
