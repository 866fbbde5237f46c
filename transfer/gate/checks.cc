#include "transfer/gate/checks.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "transfer/eval/summary.h"
#include "transfer/gate/coverage.h"
#include "transfer/gate/harm.h"

namespace landfall::transfer {
namespace {

using absl::StrFormat;
using proto::EpisodeRecord;
using proto::GateCheck;

// The continuous rating of a joint that states none, as a share of its torque limit. Published
// quasi-direct drives sustain a third to a half of their peak torque.
constexpr double kAssumedRating = 0.4;
constexpr double kAuditPercentile = 0.95;
constexpr double kLeastLatencyMs = 1;
// With fewer successes, one or two episodes would decide whether a loss is within the default
// limit.
constexpr int kLeastSuccessesToCompare = 20;

enum class Limit : uint8_t { kAtLeast, kAtMost };

GateCheck Check(const char* name, double value, Limit kind, double limit, int episodes,
                const std::string& found, const std::string& advice) {
  // Allows for rounding, so that 3 of 20 meet a limit of 15%.
  constexpr double kRounding = 1e-12;
  GateCheck check;
  check.set_name(name);
  check.set_value(value);
  check.set_limit(limit);
  check.set_episodes(episodes);
  check.set_passed(kind == Limit::kAtLeast ? value >= limit - kRounding
                                           : value <= limit + kRounding);
  check.set_message(check.passed() ? found : found + " " + advice);
  return check;
}

GateCheck Skipped(const char* name, double limit, const std::string& why) {
  GateCheck check;
  check.set_name(name);
  check.set_limit(limit);
  check.set_skipped(true);
  check.set_message(why);
  return check;
}

// No policy for soft objects could ever pass a check in Bullet, so its absence fails only others.
GateCheck WithoutBullet(const task::Task& task) {
  const bool is_soft = task.world.has_soft_bodies();
  GateCheck check =
      Skipped("bullet", task.experiment().gate().max_bullet_loss(),
              is_soft ? "Bullet did not judge this policy: the scene has soft objects."
                      : "gate.bullet_episodes is 0.");
  check.set_passed(is_soft);
  return check;
}

std::string CommonestFailure(const proto::EvalReport& report) {
  if (report.failures().empty()) return "";
  const std::map<std::string, int> failures(report.failures().begin(), report.failures().end());
  const auto& [cause, count] =
      *std::ranges::max_element(failures, {}, &std::pair<const std::string, int>::second);
  return StrFormat("The commonest failure is %s, in %d episodes. ", cause, count);
}

GateCheck Success(const proto::EvalReport& report, double limit) {
  return Check(
      "success", report.success_rate(), Limit::kAtLeast, limit, report.episodes(),
      StrFormat("%.1f%% succeed (95%% interval %.1f%% to %.1f%%); the minimum is %g%%.",
                100 * report.success_rate(), 100 * report.success_rate_interval().low(),
                100 * report.success_rate_interval().high(), 100 * limit),
      CommonestFailure(report) + "See `landfall play RUN --safety-layer --worst --out worst.mp4`.");
}

GateCheck Harm(const task::Task& task, const Episodes& episodes, double limit) {
  const Harms harms = CountHarms(task, episodes);
  const auto count = static_cast<int>(episodes.size());
  const double upper = WilsonInterval(static_cast<double>(harms.episodes) / count, count).high();
  GateCheck check =
      Check("harm", upper, Limit::kAtMost, limit, count,
            StrFormat("%d of %d episodes have a fall, a collision or a safety stop%s. The 95%% "
                      "interval reaches %.1f%%; the limit is %g%%.",
                      harms.episodes, count, harms.episodes > 0 ? ": " + harms.causes : "",
                      100 * upper, 100 * limit),
            harms.episodes == 0 ? "Raise gate.episodes." : harms.example);
  // Too few episodes say nothing against the policy, so that is no failure to keep on record.
  check.set_skipped(!check.passed() && harms.episodes == 0);
  return check;
}

GateCheck Standing(const task::Task& task, const Episodes& episodes, double limit) {
  const Harms harms = CountHarms(
      task, episodes, "--set " + absl::StrJoin(StandingOverrides(task), " --set ") + " ");
  const auto count = static_cast<int>(episodes.size());
  return Check(
      "standing", static_cast<double>(harms.episodes) / count, Limit::kAtMost, limit, count,
      StrFormat("On a zero command, %d of %d episodes do harm%s; the limit is %g%%.",
                harms.episodes, count, harms.episodes > 0 ? ": " + harms.causes : "", 100 * limit),
      "Every drive ends on that command. Give training a `standing_share`. " + harms.example);
}

GateCheck ZeroAction(const Episodes& episodes, double limit) {
  const double rate = SuccessRate(episodes);
  return Check(
      "zero_action", rate, Limit::kAtMost, limit, static_cast<int>(episodes.size()),
      StrFormat("With zero actions, %.1f%% succeed; the limit is %g%%.", 100 * rate, 100 * limit),
      "So the success rate says nothing about the policy. Add a term under `success` that only "
      "doing the task can meet.");
}

GateCheck Tail(const proto::EvalReport& report, double limit) {
  if (!report.has_tail()) return Skipped("tail", limit, "gate.draws is 0.");
  const proto::Tail& tail = report.tail();
  return Check(
      "tail", tail.success_rate_p5(), Limit::kAtLeast, limit,
      tail.draws_size() * tail.episodes_per_draw(),
      StrFormat(
          "The 5th percentile of %d physics settings succeeds in %.0f%%; the minimum is %g%%.",
          tail.draws_size(), 100 * tail.success_rate_p5(), 100 * limit),
      "Some robots within these ranges would mostly fail. Train on these ranges, or train for "
      "longer.");
}

GateCheck Loss(const char* name, const char* where, const proto::Comparison& both, double limit,
               const std::string& advice) {
  if (const long successes = std::lround(both.baseline_success_rate() * both.episodes());
      successes < kLeastSuccessesToCompare)
    return Skipped(
        name, limit,
        StrFormat("%d of %d episodes succeed in the usual conditions, and a comparison needs %d.",
                  successes, both.episodes(), kLeastSuccessesToCompare));
  const double loss = 1 - both.success_rate() / both.baseline_success_rate();
  return Check(
      name, loss, Limit::kAtMost, limit, both.episodes(),
      StrFormat("Success goes from %.1f%% to %.1f%% %s, a loss of %.1f%%; the limit is %g%%.",
                100 * both.baseline_success_rate(), 100 * both.success_rate(), where,
                100 * std::max(0.0, loss), 100 * limit),
      advice);
}

// The checks of contacts and torques. They cover the episodes that lasted to the time limit or
// succeeded: a fall is violent too, but `harm` counts it. An arm does not fall, so `force` also
// covers an arm's episodes that ended early.
class Audits {
 public:
  Audits(const task::Task& task, const Episodes& episodes)
      : task_(task), outputs_(task.world.robot.Outputs()) {
    const bool can_fall = task.world.robot.floats();
    for (const EpisodeRecord& episode : episodes) {
      const bool lasted = episode.ending() == EpisodeRecord::TIMED_OUT || episode.success();
      if (lasted) lasted_.push_back(&episode);
      if (lasted || (!can_fall && episode.ending() != EpisodeRecord::DIVERGED))
        forces_.push_back(episode.audit().force_multiple());
    }
  }

  [[nodiscard]] GateCheck Penetration(double limit) const {
    if (lasted_.empty()) return Skipped("penetration", limit, kNoneLasted);
    const double depth =
        Worst([](const EpisodeRecord& episode) { return episode.audit().penetration_mm(); });
    return Check(
        "penetration", depth, Limit::kAtMost, limit, count(),
        StrFormat("Sustained penetration reaches %.2f mm; the limit is %g mm.", depth, limit),
        "The policy relies on soft contacts. Stiffen them (solref, contact_time_ms) or "
        "penalise penetration_mm.");
  }

  [[nodiscard]] GateCheck Force(double limit) const {
    if (forces_.empty()) return Skipped("force", limit, kNoneLasted);
    const double multiple = Percentile(forces_, kAuditPercentile);
    return Check(
        "force", multiple, Limit::kAtMost, limit, static_cast<int>(forces_.size()),
        StrFormat(
            "Contact force reaches %.2f times the %s at the 95th percentile of the episodes, and "
            "%.2f in the worst episode; the limit on the percentile is %g.",
            multiple,
            task_.experiment().robot().has_rated_payload_kg() ? "rated payload" : "robot's weight",
            std::ranges::max(forces_), limit),
        "The policy strikes or presses too hard. Penalise peak_force_weights.");
  }

  [[nodiscard]] GateCheck RmsTorque(double limit) const {
    if (lasted_.empty()) return Skipped("rms_torque", limit, kNoneLasted);
    const std::vector<double>& stated = task_.world.robot.continuous_ratings;
    std::vector<double> ratings = stated;
    for (size_t i = 0; i < task_.world.robot.joints.size(); ++i) {
      if (stated[i] == 0) ratings[i] = kAssumedRating * outputs_[i].torque_limit;
      if (!std::isfinite(ratings[i]))
        return Skipped("rms_torque", limit,
                       StrFormat("%s has neither a robot.continuous_rating nor a torque limit.",
                                 Quoted(outputs_[i].name)));
    }
    const auto [share, worst] =
        WorstOutput(ratings, [](const proto::EffortAudit& effort, int i) { return effort.rms(i); });
    if (worst < 0)
      return Skipped("rms_torque", limit, "No actuator has a robot.continuous_rating.");
    return Check(
        "rms_torque", share, Limit::kAtMost, limit, count(),
        StrFormat("The RMS torque of %s reaches %.0f%% of its continuous rating of %.3g%s%s; the "
                  "limit is %g%%.",
                  Quoted(outputs_[worst].name), 100 * share, ratings[worst], UnitOf(worst),
                  stated[worst] == 0 ? ", assumed from its torque limit" : "", 100 * limit),
        stated[worst] == 0 ? "Set robot.continuous_rating, or penalise torque."
                           : "The motor would overheat. Penalise torque.");
  }

  [[nodiscard]] GateCheck PeakTorque(double limit) const {
    if (lasted_.empty()) return Skipped("peak_torque", limit, kNoneLasted);
    std::vector<double> is_limited;
    is_limited.reserve(task_.world.robot.joints.size());
    for (const policy::JointSpec& joint : task_.world.robot.joints)
      is_limited.push_back(std::isfinite(joint.torque_limit) ? 1 : 0);
    const auto [share, worst] = WorstOutput(
        is_limited, [](const proto::EffortAudit& effort, int i) { return effort.peak_share(i); });
    if (worst < 0 && !is_limited.empty()) return Skipped("peak_torque", limit, kNoTorqueLimit);
    const std::string found =
        share == 0
            ? "No joint's torque is saturated."
            : StrFormat("The torque of %s is saturated for %.1f%% of the time; the limit is %g%%.",
                        Quoted(outputs_[worst].name), 100 * share, 100 * limit);
    return Check("peak_torque", share, Limit::kAtMost, limit, count(),
                 found + (task_.world.robot.actuators.empty() ? "" : " Actuators are not judged."),
                 "A drive's protection may trip. Penalise torque_saturation, or lower robot.kp, "
                 "control.action_scale or an arm's control.tool_step_m.");
  }

  [[nodiscard]] GateCheck Chatter(double limit) const {
    if (lasted_.empty()) return Skipped("chatter", limit, kNoneLasted);
    std::vector<double> peaks(outputs_.size());
    std::ranges::transform(outputs_, peaks.begin(), [](const policy::JointSpec& output) {
      return output.mode == policy::JointSpec::Mode::kControl
                 ? std::max(-output.lower_limit, output.upper_limit)
                 : output.torque_limit;
    });
    const auto [share, worst] = WorstOutput(
        peaks, [](const proto::EffortAudit& effort, int i) { return effort.chatter(i); });
    if (worst < 0) return Skipped("chatter", limit, kNoTorqueLimit);
    return Check("chatter", share, Limit::kAtMost, limit, count(),
                 StrFormat("The torque of %s alternates from step to step by %.1f%% of its torque "
                           "limit; the limit is %g%%.",
                           Quoted(outputs_[worst].name), 100 * share, 100 * limit),
                 "The robot would shake. Penalise action_chatter, or set control.filter_ms.");
  }

 private:
  static constexpr const char* kNoneLasted = "No episode lasts to its end.";
  static constexpr const char* kNoTorqueLimit =
      "No joint has a robot.torque_limit. Add it, and train again with --warm-start.";

  // The unit of an output's effort, after a space. An actuator's control has no unit.
  [[nodiscard]] const char* UnitOf(int output) const {
    const sim::Robot& robot = task_.world.robot;
    if (output >= robot.joint_count()) return "";
    return task_.world.model->jnt_type[robot.joint_ids[output]] == mjJNT_SLIDE ? " N" : " N m";
  }

  [[nodiscard]] int count() const { return static_cast<int>(lasted_.size()); }

  [[nodiscard]] double Worst(const std::function<double(const EpisodeRecord&)>& value) const {
    std::vector<double> values(lasted_.size());
    std::ranges::transform(lasted_, values.begin(),
                           [&value](const EpisodeRecord* episode) { return value(*episode); });
    return Percentile(std::move(values), kAuditPercentile);
  }

  // Divides each output's `value` by its scale, and returns the greatest ratio with that output's
  // index. Outputs whose scale is 0 or infinite are skipped. The index is -1 if all are skipped.
  [[nodiscard]] std::pair<double, int> WorstOutput(const std::vector<double>& scales,
                                                   double (*value)(const proto::EffortAudit&,
                                                                   int)) const {
    std::pair<double, int> worst = {0, -1};
    for (int i = 0; i < std::ssize(scales); ++i) {
      if (scales[i] > 0 && std::isfinite(scales[i]))
        worst = std::max(worst, {Worst([=](const EpisodeRecord& episode) {
                                   return value(episode.effort(), i);
                                 }) / scales[i],
                                 i});
    }
    return worst;
  }

  const task::Task& task_;
  std::vector<policy::JointSpec> outputs_;
  std::vector<const EpisodeRecord*> lasted_;
  std::vector<double> forces_;
};

GateCheck Randomization(const Subject& subject) {
  const int trained = VariedQuantities(*subject.trained, subject.trained_conditions());
  const int tested =
      VariedQuantities(*subject.scenario.task, subject.scenario.version.conditions());
  return Check(
      "randomization", std::min(trained, tested), Limit::kAtLeast, 1, 0,
      StrFormat("Physical quantities that vary: %d in training, %d in this test.", trained, tested),
      "No robot equals its model. Give `randomizers` ranges of mass, friction and gains.");
}

GateCheck Latency(const Subject& subject) {
  const auto longest = [](const task::Task& task, const proto::Conditions& conditions) {
    const auto latencies = LatenciesMs(task, conditions);
    double sensor = 0;
    for (const auto& [channel, range] : latencies)
      sensor = std::max(sensor, channel == sim::kChannelNames[0] ? 0 : range.high());
    return sensor + latencies.at(std::string(sim::kChannelNames[0])).high();
  };
  const double trained = longest(*subject.trained, subject.trained_conditions());
  const double tested = longest(*subject.scenario.task, subject.scenario.version.conditions());
  return Check(
      "latency", std::min(trained, tested), Limit::kAtLeast, kLeastLatencyMs, 0,
      StrFormat("The loop's latency reaches %.4g ms in training, and %.4g ms in this test.",
                trained, tested),
      "Every real control loop has latency. Add the randomizer latency_ms.");
}

void AddLoosened(const char* section, const google::protobuf::Message& limits,
                 std::vector<std::string>& loosened) {
  for (int i = 0; i < limits.GetDescriptor()->field_count(); ++i) {
    const auto* field = limits.GetDescriptor()->field(i);
    const bool is_count = field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_INT32;
    const double value = is_count ? limits.GetReflection()->GetInt32(limits, field)
                                  : limits.GetReflection()->GetDouble(limits, field);
    const double usual = is_count ? field->default_value_int32() : field->default_value_double();
    const bool is_floor = is_count || field->name().starts_with("min_");
    // The sweeps decide no check, so fewer sweep episodes loosen nothing.
    if (field->name() != "sweep_episodes" && (is_floor ? value < usual : value > usual))
      loosened.push_back(StrFormat("%s.%s: %g, not %g", section, field->name(), value, usual));
  }
}

}  // namespace

std::vector<GateCheck> Judge(const Subject& subject, const proto::GateReport& report,
                             const GateEpisodes& all) {
  const Episodes& episodes = all.usual;
  const proto::Gate& gate = subject.scenario.task->experiment().gate();
  const proto::Audit& audit = subject.scenario.task->experiment().audit();
  const proto::EvalReport& evaluation = report.evaluation();
  const Audits audits(*subject.scenario.task, episodes);
  std::vector<GateCheck> checks = {
      Success(evaluation, gate.min_success_rate()),
      Harm(*subject.scenario.task, episodes, gate.max_harm_rate()),
      ZeroAction(all.with_zero_actions, gate.max_zero_action_success_rate()),
      Tail(evaluation, gate.min_tail_success_rate()),
      Loss("widened", "with the ranges 20% wider", evaluation.stress().widened(),
           gate.max_widened_loss(),
           "The policy has no margin for a range that is a little off. Train on wider ranges."),
      report.has_engines()
          ? Loss("bullet", "in Bullet", report.engines(), gate.max_bullet_loss(),
                 CommonestFailure(report.bullet()) +
                     "The policy may exploit MuJoCo; see `landfall "
                     "play RUN --safety-layer --engine bullet --worst --out worst.mp4`.")
          : WithoutBullet(*subject.scenario.task),
      audits.Penetration(audit.penetration_mm()),
      audits.Force(audit.force_multiple()),
      audits.RmsTorque(gate.max_rms_torque()),
      audits.PeakTorque(gate.max_peak_torque_share()),
      audits.Chatter(gate.max_chatter()),
      Randomization(subject),
      Latency(subject),
  };
  if (!all.standing.empty())
    checks.push_back(Standing(*subject.scenario.task, all.standing, gate.max_harm_rate()));
  return checks;
}

std::vector<std::string> StandingOverrides(const task::Task& task) {
  std::vector<std::string> overrides;
  for (const proto::Entry& command : task.experiment().commands()) {
    if (task::KindOf(command) == task::CommandKind::kVelocity)
      overrides.push_back("commands." + command.name() + ".standing_share=1");
  }
  return overrides;
}

std::vector<std::string> LoosenedLimits(const proto::Experiment& experiment) {
  std::vector<std::string> loosened;
  AddLoosened("gate", experiment.gate(), loosened);
  AddLoosened("audit", experiment.audit(), loosened);
  if (experiment.robot().limits_are_guessed())
    loosened.emplace_back(
        "the joints' limits are guesses; train with the motors' real limits, or confirm these with "
        "`landfall gate RUN --set robot.limits_are_guessed=false`");
  return loosened;
}

}  // namespace landfall::transfer
