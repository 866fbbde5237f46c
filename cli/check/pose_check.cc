#include "cli/check/pose_check.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/check/trial.h"
#include "common/base/text.h"
#include "sim/model/geom_pairs.h"
#include "sim/sensing/contact_audit.h"
#include "task/curriculum/curriculum_spec.h"
#include "task/rollout/stability.h"

namespace landfall::rollout {
namespace {

// The largest distance that a joint may sag from the default pose, in rad or m.
constexpr double kLargestSag = 0.5;
// The largest gap that a closed linkage may have in the default pose, in m.
constexpr double kWidestLoop = 0.001;
// The largest mean penetration of the robot at rest.
constexpr double kDeepestM = 0.003;

class PoseCheck {
 public:
  PoseCheck(task::Environment& environment, absl::Time deadline, proto::CheckReport& report)
      : task_(environment.task()),
        environment_(environment),
        report_(report),
        deadline_(deadline) {}

  bool Run() {
    // The other checks mean little if the simulation is unstable or starts in a collision.
    if (!IsStable() || StartsInsideSomething()) return false;
    CheckLoops();
    const int known = report_.findings_size();
    Hold(task_.Stage(0), "");
    if (report_.findings_size() == known) {
      Hold(task::TrainingConditions(task_.curriculum_spec, task::EndOf(task_.curriculum_spec)),
           "at the last stage, ");
    }
    return !HasFinding(report_, "ground");
  }

 private:
  void Report(const char* kind, const std::string& message, bool fatal = false) {
    AddFinding(kind, message, fatal, report_);
  }

  bool IsStable() {
    const double load = WorstIntegrationLoad(environment_);
    report_.set_integration_load(load);
    if (load < 1) return true;
    Report("timestep", InstabilityText(task_, load), /*fatal=*/true);
    return false;
  }

  bool StartsInsideSomething() {
    constexpr double kDeepM = 0.01;
    Trial trial(environment_, task_.Stage(0), 1, 0);
    const sim::MutablePhysics physics = trial.physics();
    mj_collision(&physics.model, &physics.data);
    const std::vector<std::string> names = sim::NameSet::Of(physics.model, mjOBJ_GEOM).names();
    for (const mjContact& contact : std::span(physics.data.contact, physics.data.ncon)) {
      if (contact.dist > -kDeepM || contact.geom[0] < 0 || contact.geom[1] < 0) continue;
      Report(
          "start",
          absl::StrFormat(
              "%s and %s overlap by %.0f mm at the start; move one by its position or an "
              "event, or if both are links that do not really touch, %s",
              Quoted(names[contact.geom[0]]), Quoted(names[contact.geom[1]]), -1000 * contact.dist,
              sim::ExplicitPairOf(physics.model, contact.geom[0], contact.geom[1]) < 0
                  ? "list their bodies in robot.excluded_contacts"
                  : "take their <pair> out of the model"));
      return true;
    }
    return false;
  }

  void CheckLoops() {
    const sim::Robot& robot = task_.world.robot;
    if (!robot.linkages.has_loops()) return;
    const sim::DataPtr data(mj_makeData(task_.world.model.get()));
    std::ranges::copy(robot.default_qpos, data->qpos);
    for (int i = 0; i < robot.joint_count(); ++i)
      data->qpos[robot.position_indices[i]] = robot.joints[i].default_position;
    const double gap = robot.linkages.Gap(*task_.world.model, *data);
    if (gap < kWidestLoop) return;
    std::string closed;
    for (int i = 0; i < robot.joint_count(); ++i) {
      const double position = robot.default_qpos[robot.position_indices[i]];
      if (std::abs(position - robot.joints[i].default_position) > 1e-5)
        absl::StrAppendFormat(&closed, ", %s: %.5f", robot.joints[i].name, position);
    }
    Report("linkage",
           absl::StrFormat(
               "a closed linkage has a gap of %.0f mm in the default pose; %s", 1000 * gap,
               closed.empty()
                   ? "change robot.default_pose"
                   : absl::StrCat("it closes with robot.default_pose: {", closed.substr(2), "}")));
  }

  // Call this after a trial. If the feet are under the ground and touch nothing, it reports that
  // and returns true.
  bool FallsThrough() {
    const sim::Robot& robot = task_.world.robot;
    const mjModel& model = *task_.world.model;
    if (!robot.floats() || robot.feet.empty() || model.opt.gravity[2] >= 0) return false;
    constexpr double kBelowGroundM = 0.05;
    const sim::Readings& readings = environment_.simulator().readings();
    if (std::ranges::any_of(readings.touching, std::identity()) ||
        std::ranges::max(readings.feet, {}, &sim::FootReading::height_m).height_m > -kBelowGroundM)
      return false;
    Report("ground",
           "the robot falls through the ground, because nothing collides with its feet; set "
           "scene.ground to plane, or give the feet a contype or conaffinity that matches the "
           "ground's",
           /*fatal=*/true);
    return true;
  }

  // Suggests the first of three remedies that has not been applied yet. The penetration is
  // proportional to (1 - impedance) x (time constant)^2.
  static std::string HardeningAdvice(const sim::MutablePhysics& physics) {
    double impedance = 1;
    double time_s = 0;
    for (const mjContact& contact : std::span(physics.data.contact, physics.data.ncon)) {
      if (!sim::IsRobotsContact(contact, physics.robot)) continue;
      impedance = std::min(impedance, contact.solimp[0]);
      time_s = std::max(time_s, contact.solref[0] > 0 ? contact.solref[0] : 1);
    }
    const double least_ms = 2000 * physics.model.opt.timestep;
    if (impedance < 0.95) return "set randomizers.contact_impedance to {range: 0.98}";
    if (1000 * time_s > 1.01 * std::ceil(least_ms - 1e-9))
      return absl::StrFormat("set randomizers.contact_time_ms to {range: %.6g}",
                             std::ceil(least_ms - 1e-9));
    return absl::StrFormat(
        "set physics.timestep_ms to %.6g and randomizers.contact_time_ms to {range: %.6g}",
        least_ms / 4, std::ceil(least_ms / 2 - 1e-9));
  }

  void Hold(const proto::Conditions& conditions, const std::string& when) {
    const sim::Robot& robot = task_.world.robot;
    task::Tally depth_m;
    environment_.simulator().set_probe([&](const mjModel& /*model*/, const mjData& data) {
      // Skip the first second, in which the robot lands.
      if (data.time < 1) return;
      double deepest = 0;
      for (const mjContact& contact : std::span(data.contact, data.ncon)) {
        if (sim::IsRobotsContact(contact, robot)) deepest = std::max(deepest, -contact.dist);
      }
      depth_m.Add(deepest);
    });
    Trial still(environment_, conditions, 1, 0);
    const std::vector<double> start = environment_.simulator().readings().joint_position;
    const StepOutcome outcome =
        still.Run(static_cast<int>(std::ceil(2 / task_.world.period_s())), deadline_);
    environment_.simulator().set_probe(nullptr);

    if (outcome != StepOutcome::kDiverged && FallsThrough()) return;
    if (outcome != StepOutcome::kDiverged && task_.experiment().robot().balances()) return;
    if (outcome == StepOutcome::kDiverged && still.Cause() != "physics") {
      Report("divergence",
             still.Cause() +
                 " is not finite under zero actions; look in its expression "
                 "for a division by 0, or the sqrt or log of a negative number",
             /*fatal=*/true);
    } else if (outcome == StepOutcome::kDiverged) {
      Report("pose",
             when +
                 "the physics diverges under zero actions; look for shapes that overlap at the "
                 "start, or lower physics.timestep_ms",
             /*fatal=*/true);
    } else if (outcome == StepOutcome::kTerminated &&
               !task_.terminations[still.Record().termination()].term.may_succeed) {
      const proto::EpisodeRecord record = still.Record();
      Report("pose",
             when + absl::StrFormat(
                        "holding the default pose ends in terminations.%s after %.2f s; raise "
                        "robot.kp or robot.torque_limit, change robot.default_pose, or set "
                        "robot.balances",
                        task_.terminations[record.termination()].name,
                        record.steps() * task_.world.period_s()));
    } else {
      CheckSag(when, start);
    }
    if (depth_m.sum > kDeepestM * depth_m.count) {
      Report("penetration",
             when + absl::StrFormat("at rest the robot is %.1f mm deep in what it touches; %s",
                                    1000 * depth_m.sum / depth_m.count,
                                    HardeningAdvice(still.physics())));
    }
  }

  // Under step actions, zero actions hold the joints at their `start`.
  void CheckSag(const std::string& when, std::span<const double> start) {
    const std::vector<double>& positions = environment_.simulator().readings().joint_position;
    for (size_t i = 0; i < positions.size(); ++i) {
      const policy::JointSpec& joint = task_.world.robot.joints[i];
      const double sag = std::abs(positions[i] - joint.default_position);
      if (joint.mode != policy::JointSpec::Mode::kPosition || sag < kLargestSag ||
          std::abs(positions[i] - start[i]) < kLargestSag)
        continue;
      const bool slides =
          task_.world.model->jnt_type[task_.world.robot.joint_ids[i]] == mjJNT_SLIDE;
      Report(
          "pose",
          when + absl::StrFormat(
                     "%s sags %.2f %s from its default pose; raise robot.kp or robot.torque_limit",
                     joint.name, sag, slides ? "m" : "rad"));
      return;
    }
  }

  const task::Task& task_;
  task::Environment& environment_;
  proto::CheckReport& report_;
  const absl::Time deadline_;
};

}  // namespace

bool CheckPose(task::Environment& environment, absl::Time deadline, proto::CheckReport& report) {
  return PoseCheck(environment, deadline, report).Run();
}

void AddFinding(const char* kind, const std::string& message, bool fatal,
                proto::CheckReport& report) {
  proto::Finding& finding = *report.add_findings();
  finding.set_kind(kind);
  finding.set_message(message);
  finding.set_fatal(fatal);
}

bool HasFinding(const proto::CheckReport& report, std::string_view kind) {
  return std::ranges::count(report.findings(), kind, &proto::Finding::kind) > 0;
}

}  // namespace landfall::rollout
