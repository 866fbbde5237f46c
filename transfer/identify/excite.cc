#include "transfer/identify/excite.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "common/csv/cell.h"
#include "common/csv/reader.h"
#include "task/rollout/load.h"
#include "transfer/identify/clearance.h"
#include "transfer/identify/estimates.h"
#include "transfer/identify/signals.h"
#include "transfer/replay/replay.h"

namespace landfall::transfer {
namespace {

using policy::JointSpec;
using Mode = JointSpec::Mode;

constexpr int kMostAttempts = 20;
constexpr double kShrink = 0.8;
// The length of the runtime's soft start, from the default pose to the trajectory's first row.
constexpr double kApproachS = 2;
// How far targets and positions stay from each end of a joint's range, as shares of the range.
constexpr double kTargetMargin = 0.08;
constexpr double kPositionMargin = 0.02;

// The shipped drivers take the gains and the limits from these rows, so that the robot plays the
// trajectory with the values that it was checked with.
std::string RobotComments(const task::Task& task) {
  const sim::Robot& robot = task.world.robot;
  std::string text = absl::StrFormat(
      "# period_s,%.9g\n# floating_base,%d\n# limits_are_guessed,%d\n", task.world.period_s(),
      robot.floats(), task.experiment().robot().limits_are_guessed());
  const auto add = [&](const char* name, auto field) {
    absl::StrAppend(&text, "# ", name);
    for (const JointSpec& joint : robot.joints)
      absl::StrAppendFormat(&text, ",%.7g", static_cast<double>(joint.*field));
    text += "\n";
  };
  add("mode", &JointSpec::mode);
  add("kp", &JointSpec::kp);
  add("kd", &JointSpec::kd);
  add("lower_limit", &JointSpec::lower_limit);
  add("upper_limit", &JointSpec::upper_limit);
  add("speed_limit", &JointSpec::speed_limit);
  add("torque_limit", &JointSpec::torque_limit);
  add("lookahead_s", &JointSpec::lookahead_s);
  add("acceleration_limit", &JointSpec::acceleration_limit);
  add("jerk_limit", &JointSpec::jerk_limit);
  add("gravity_compensation", &JointSpec::compensates_gravity);
  return text;
}

// The reasons for which landfall-drive will refuse the trajectory.
void WarnOfUnknownLimits(const task::Task& task, proto::ExciteReport& report) {
  constexpr const char* kConsequence = ", so no real robot will play this trajectory; ";
  if (task.experiment().robot().limits_are_guessed()) {
    report.add_warnings(absl::StrCat("the joints' limits are guesses", kConsequence,
                                     "enter the real ones, and remove robot.limits_are_guessed"));
  }
  for (const auto& [kind, limit] :
       {std::pair("torque", &JointSpec::torque_limit), {"speed", &JointSpec::speed_limit}}) {
    const auto lacks_it = [limit](const JointSpec& joint) { return std::isinf(joint.*limit); };
    const std::vector<JointSpec>& joints = task.world.robot.joints;
    if (const auto joint = std::ranges::find_if(joints, lacks_it); joint != joints.end()) {
      report.add_warnings(absl::StrCat(Quoted(joint->name), " has no ", kind, " limit",
                                       kConsequence, "set robot.", kind, "_limit"));
    }
  }
}

struct Plan {
  double centre;
  SignalBounds bounds;
};

Plan PlanOf(const JointSpec& joint, double amplitude, const proto::Excitation& wanted,
            double period_s) {
  const double share = wanted.limit_share();
  const double high_hz = std::min(wanted.high_hz(), 0.2 / period_s);
  Plan plan{joint.neutral_target(),
            {amplitude, 1e9, 1e12, std::min(wanted.low_hz(), high_hz), high_hz}};
  SignalBounds& bounds = plan.bounds;
  if (joint.mode != Mode::kPosition) {
    bounds.amplitude = std::min(amplitude, share * joint.target_range().second);
    return plan;
  }
  if (const double range = joint.upper_limit - joint.lower_limit;
      std::isfinite(range) && amplitude > 0) {
    bounds.amplitude = std::min(amplitude, (0.49 - kTargetMargin) * range);
    const double room = bounds.amplitude + kTargetMargin * range;
    plan.centre = std::clamp(plan.centre, joint.lower_limit + room, joint.upper_limit - room);
  }
  // The speed bound allows the full amplitude up to the geometric middle of the frequency band.
  bounds.speed = std::min(share * joint.speed_limit, bounds.amplitude * 2 * std::numbers::pi *
                                                         std::sqrt(bounds.low_hz * high_hz));
  bounds.acceleration = share * joint.acceleration_limit;
  return plan;
}

// One joint's peak speed and torque in a simulation of the trajectory.
struct JointLoad {
  double speed = 0;
  double torque = 0;
  // Why the joint's motion has to shrink, or empty if it is within its limits.
  std::string problem;
};

class Exciter {
 public:
  Exciter(const task::Task& task, const ReplayModel& replay_model, double share,
          std::vector<Plan> plans)
      : task_(task),
        replay_model_(replay_model),
        share_(share),
        plans_(std::move(plans)),
        clearance_(task.world) {
    for (const Channel::Kind kind : {Channel::Kind::kJointPosition, Channel::Kind::kJointVelocity,
                                     Channel::Kind::kJointTorque}) {
      for (int i = 0; i < replay_model.robot().joint_count(); ++i) channels_.push_back({kind, i});
    }
    for (const JointSpec& joint : replay_model.robot().joints)
      report_.add_joints()->set_name(joint.name);
  }

  absl::Status Add(std::string_view kind, double length_s) {
    std::vector<std::vector<double>> signals;
    signals.reserve(plans_.size());
    for (const Plan& plan : plans_)
      signals.push_back(
          TestSignal(kind, plan.bounds, std::lround(length_s / task_.world.period_s()),
                     task_.world.period_s(), Random(Random::Label(kind)).Fork(signals.size())));
    for (int attempt = 1;; ++attempt) {
      const std::vector<JointLoad> loads = Simulate(signals);
      const auto worst =
          std::ranges::find_if(loads, [](const JointLoad& one) { return !one.problem.empty(); });
      if (worst == loads.end()) {
        Accept(signals, loads);
        return absl::OkStatus();
      }
      if (attempt == kMostAttempts)
        return absl::FailedPreconditionError(absl::StrCat(
            "even with little motion, ",
            Quoted(replay_model_.robot().joints[worst - loads.begin()].name), " ", worst->problem,
            "; choose another robot.default_pose, or raise rig.excitation.limit_share"));
      // If shrinking one joint's motion does not help, the other joints are throwing it about, so
      // all of them shrink.
      for (size_t i = 0; i < signals.size(); ++i) {
        if (loads[i].problem.empty() && attempt < kMostAttempts / 4) continue;
        for (double& value : signals[i]) value *= kShrink;
      }
    }
  }

  absl::StatusOr<proto::ExciteReport> Write(const OutputFile& file) {
    std::string text =
        absl::StrCat("# Written by `landfall excite`. It was checked in simulation only.\n",
                     RobotComments(task_), "time_s");
    for (const JointSpec& joint : replay_model_.robot().joints) {
      const bool needs_prefix =
          csv::StartsFormula(joint.name) || csv::SameLetters(csv::AsRead(joint.name), "time_s");
      absl::StrAppend(&text, ",", csv::Cell((needs_prefix ? "target." : "") + joint.name));
    }
    absl::StrAppend(&text, "\n", rows_);
    ABSL_RETURN_IF_ERROR(file.Write(std::move(text)));
    report_.set_file(file.path().string());
    return report_;
  }

 private:
  [[nodiscard]] Recording AsRecording(const std::vector<std::vector<double>>& signals) const {
    const std::vector<JointSpec> outputs = replay_model_.robot().Outputs();
    Recording recording;
    Series& targets = recording.signals[kTarget] = {outputs.size()};
    const double period_s = task_.world.period_s();
    for (ptrdiff_t row = -std::lround(kApproachS / period_s); row < std::ssize(signals[0]); ++row) {
      targets.times.push_back(kApproachS + static_cast<double>(row) * period_s);
      const double arrived = std::pow(
          std::sin(std::min(1.0, targets.times.back() / kApproachS) * std::numbers::pi / 2), 2);
      for (size_t i = 0; i < outputs.size(); ++i) {
        double target = outputs[i].neutral_target();
        if (i < plans_.size())
          target = std::lerp(target, plans_[i].centre, arrived) + (row < 0 ? 0 : signals[i][row]);
        targets.values.push_back(static_cast<float>(target));
      }
    }
    Series& rest = recording.signals[kPosition] = {plans_.size()};
    for (int step = 0; step * replay_model_.timestep_s() < targets.times.back() + kApproachS;
         ++step) {
      rest.times.push_back(step * replay_model_.timestep_s());
      for (const JointSpec& joint : replay_model_.robot().joints)
        rest.values.push_back(joint.default_position);
    }
    return recording;
  }

  std::vector<JointLoad> Simulate(const std::vector<std::vector<double>>& signals) {
    const Recording recording = AsRecording(signals);
    const Window window =
        MakeWindow(replay_model_, recording, channels_, {0, recording.Get(kPosition).times.back()});
    const size_t joints = plans_.size();
    std::vector<double> motion(window.measured.size());
    if (!Replayer(replay_model_).Replay(window, channels_, replay_model_.Nominals(), {}, motion))
      return std::vector(joints, JointLoad{.problem = "diverges in simulation"});
    std::vector<JointLoad> loads(joints);
    for (size_t sample = 1; sample < window.samples(); ++sample) {
      const std::span<const double> now =
          std::span(motion).subspan(3 * joints * sample, 3 * joints);
      for (size_t i = 0; i < joints; ++i)
        Note(i, now[i], now[joints + i], now[2 * joints + i], loads[i]);
      const std::optional<Clearance::Collision> collision = clearance_.Check(now.first(joints));
      if (!collision) continue;
      for (const int joint : collision->joints)
        loads[joint].problem = "brings together " + collision->shapes;
    }
    return loads;
  }

  void Note(size_t index, double position, double velocity, double torque, JointLoad& load) const {
    const JointSpec& joint = replay_model_.robot().joints[index];
    load.speed = std::max(load.speed, std::abs(velocity));
    load.torque = std::max(load.torque, std::abs(torque));
    const double range = joint.upper_limit - joint.lower_limit;
    const double margin = std::isfinite(range) ? kPositionMargin * range : 0;
    // The default pose may be closer to an end of the range than the margin.
    if (position <
            std::min<double>(joint.lower_limit + margin, joint.default_position - margin / 2) ||
        position >
            std::max<double>(joint.upper_limit - margin, joint.default_position + margin / 2))
      load.problem = "comes to the end of its range";
    if (load.speed > share_ * joint.speed_limit) load.problem = "is too fast";
    if (load.torque > share_ * joint.torque_limit) load.problem = "needs too much torque";
  }

  void Accept(const std::vector<std::vector<double>>& signals,
              const std::vector<JointLoad>& loads) {
    for (size_t row = 0; row < signals[0].size(); ++row) {
      report_.set_length_s(row_count_++ * task_.world.period_s());
      absl::StrAppendFormat(&rows_, "%.6f", report_.length_s());
      for (int i = 0; i < report_.joints_size(); ++i) {
        absl::StrAppendFormat(&rows_, ",%.7g", plans_[i].centre + signals[i][row]);
        proto::ExciteReport::Joint& joint = *report_.mutable_joints(i);
        joint.set_amplitude(std::max(joint.amplitude(), std::abs(signals[i][row])));
        joint.set_speed(std::max(joint.speed(), loads[i].speed));
        joint.set_torque(std::max(joint.torque(), loads[i].torque));
      }
      rows_ += "\n";
    }
  }

  const task::Task& task_;
  const ReplayModel& replay_model_;
  double share_;
  std::vector<Plan> plans_;
  Clearance clearance_;
  std::vector<Channel> channels_;
  proto::ExciteReport report_;
  std::string rows_;
  int row_count_ = 0;
};

absl::StatusOr<proto::ExciteReport> ExciteRig(const ExciteOptions& options, const proto::Rig& rig,
                                              const task::Task& task, const OutputFile& out) {
  const proto::Excitation& wanted = rig.excitation();
  const sim::Robot& robot = task.world.robot;
  if (robot.floats() || robot.joints.empty())
    return config::KeyPath{"robot"}.Error(
        "needs driven joints and a fixed base; put the robot on a stand, and write a rig with this "
        "`robot` section, `held: true` in it, and no task");
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<double> amplitudes,
      robot.JointNames().Assign(wanted.amplitude(), {"rig", "excitation", "amplitude"}, {0, 1e6},
                                std::vector<double>(robot.joints.size())));
  std::vector<Plan> plans;
  for (const JointSpec& joint : robot.joints) {
    // A joint whose target is a constant has no motor.
    const proto::Value* target = task::FindValue(rig.columns().target(), joint.name);
    const bool is_passive = target != nullptr && target->has_number();
    plans.push_back(PlanOf(joint, is_passive || joint.is_held ? 0 : amplitudes[plans.size()],
                           wanted, task.world.period_s()));
  }
  ABSL_ASSIGN_OR_RETURN(const ReplayModel replay_model, MakeReplayModel(task, UnknownsOf(task, 0)));
  Exciter exciter(task, replay_model, wanted.limit_share(), std::move(plans));
  for (const std::string_view kind : kSignalKinds) {
    if (options.kind != "all" && options.kind != kind) continue;
    ABSL_RETURN_IF_ERROR(exciter.Add(kind, wanted.length_s()));
  }
  ABSL_ASSIGN_OR_RETURN(proto::ExciteReport report, exciter.Write(out));
  WarnOfUnknownLimits(task, report);
  return report;
}

}  // namespace

absl::StatusOr<proto::ExciteReport> Excite(const ExciteOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const OutputFile out, OutputFile::Claim(options.file, {"excite"}));
  ABSL_ASSIGN_OR_RETURN(
      const config::ExperimentFile file,
      config::ReadExperimentFile(options.rig, options.overrides, config::FileKind::kRig));
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadRig(file));
  auto report = ExciteRig(options, file.experiment.rig(), *task, out);
  if (!report.ok()) return config::Locate(report.status(), file.tree);
  return report;
}

}  // namespace landfall::transfer
