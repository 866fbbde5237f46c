#include "transfer/identify/failure.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "transfer/identify/clock_offset.h"

namespace landfall::transfer {
namespace {

// Thresholds on the error, as shares of the motion. One joint fails above the first, and all joints
// together fail above the second. Above the third, a strict fit looks for a cause.
constexpr double kMostJointShare = 0.4;
constexpr double kMostShare = 0.2;
constexpr double kSuspectShare = 0.03;
// Errors that are always allowed. Dry friction alone leaves a still joint this far off.
constexpr double kNegligibleRad = 0.01;
constexpr double kNegligibleM = 0.0005;
// A trial fit has found the cause of the error if it leaves at most kProven of that error, and a
// part of the cause if it leaves at most kLikely.
constexpr double kProven = 0.4;
constexpr double kLikely = 0.75;
constexpr size_t kTrialWindows = 10;
constexpr int kClockRounds = 3;

struct Cause {
  // The share of the error that this cause leaves unexplained.
  double rest;
  std::string text;
};

std::string NameOf(const ReplayModel& replay_model, const Evidence& evidence, size_t channel) {
  const Channel& one = evidence.channels[channel];
  return Quoted(replay_model.robot().joints.empty() ? one.label
                                                    : replay_model.robot().joints[one.index].name);
}

double NegligibleFor(const ReplayModel& replay_model, const Channel& channel) {
  const bool slides =
      channel.kind == Channel::Kind::kJointPosition &&
      replay_model.task->world.model->jnt_type[replay_model.robot().joint_ids[channel.index]] ==
          mjJNT_SLIDE;
  return slides ? kNegligibleM : kNegligibleRad;
}

// Looks for the cause of a fit's error. Each trial refits a few windows, with one of the rig's
// assumptions relaxed.
class Trials {
 public:
  Trials(const ReplayModel& replay_model, const Evidence& evidence, const Fit& fit,
         const ExecutionOptions& execution)
      : replay_model_(replay_model),
        fit_(fit),
        few_(Thinned(evidence, kTrialWindows)),
        execution_{execution.threads, [&execution](double done, const std::string& /*text*/) {
                     execution.show(done, "looking for the cause of the errors");
                   }} {
    Predictions predicted;
    for (const size_t i : EvenlyChosen(evidence.windows.size(), kTrialWindows))
      predicted.push_back(fit.predicted[i]);
    error_ = Overall(ResidualsOf(few_, predicted), &Residual::error);
    // A trial gets no credit for the error that a longer search removes anyway.
    if (const auto longer = FitUnknowns(replay_model, few_, {.first = fit.values}, execution_);
        longer.ok())
      error_ = std::min(error_, Overall(ResidualsOf(few_, longer->predicted), &Residual::error));
  }

  [[nodiscard]] std::optional<Cause> Gains() const {
    if (std::ranges::none_of(replay_model_.robot().joints, &policy::JointSpec::kp))
      return std::nullopt;
    std::vector<Unknown> unknowns = replay_model_.unknowns;
    // A common gain scale is held fixed, since it would only trade off against the two added
    // scales.
    for (Unknown& unknown : unknowns) {
      if (unknown.Is(task::Category::kServoGains)) unknown.prior = {unknown.start, unknown.start};
    }
    for (const char* type : {"kp_scale", "kd_scale"}) {
      Unknown& gain = unknowns.emplace_back(proto::Entry(), "", task::Range{0.05, 8}, 1);
      gain.term.set_name(absl::StrCat("trial_", type));
      ParameterOf(gain.term, "type").set_text(type);
    }
    const auto [rest, values] = Refit(std::move(unknowns), few_);
    const char* advice = "set robot.kp and robot.kd to the gains that the servos had";
    if (rest > kLikely) return Cause{rest, absl::StrCat("wrong gains: ", advice)};
    if (!TellsGains())
      return Cause{rest,
                   absl::StrCat("wrong gains: with other gains, ", Effect(rest), "; ", advice)};
    return Cause{rest, absl::StrFormat("wrong gains: with about %.2g times the kp and %.2g times "
                                       "the kd, %s; %s",
                                       values.end()[-2], values.back(), Effect(rest), advice)};
  }

  [[nodiscard]] Cause Clocks() const {
    Replayers replayers(replay_model_, execution_.threads);
    ClockOffset offset;
    double rest = 1;
    // A wrong mass looks like a delay, so the offset and the parameters are found in turn.
    std::vector<double> values = replay_model_.Starts();
    for (int round = 0; round < kClockRounds && !values.empty(); ++round) {
      const ClockOffset next = FindClockOffset(replay_model_, few_, values, replayers);
      double next_rest = 1;
      std::tie(next_rest, values) =
          Refit(replay_model_.unknowns, WithClockOffset(replay_model_, few_, next));
      if (next_rest >= rest) break;
      offset = next;
      rest = next_rest;
      if (rest < kProven / 2 || rest > 0.9) break;
    }
    const char* advice = "stamp the targets and the measurements with one clock";
    if (rest > kLikely) return {rest, absl::StrCat("two clocks: ", advice)};
    return {rest, absl::StrFormat("two clocks: with the targets' times moved by %+.2f s at the "
                                  "start and %+.2f s at the end, %s; %s, or if the robot has such "
                                  "a delay, widen latency_ms to include it",
                                  offset.first_s, offset.last_s, Effect(rest), advice)};
  }

  [[nodiscard]] std::optional<Cause> Ranges() const {
    std::vector<Unknown> unknowns = replay_model_.unknowns;
    std::vector<std::string> ends;
    for (const size_t i : fit_.free) {
      Unknown& unknown = unknowns[i];
      if (!IsAtAnEnd(unknown, fit_.values[i])) continue;
      ends.push_back(absl::StrFormat("%s at %.4g", unknown.term.name(), fit_.values[i]));
      const auto [low, high] = unknown.prior;
      const sim::Limits limits = task::LimitsOf(unknown.term);
      unknown.prior = {std::max(low >= 0 ? low / 5 : 3 * low - 2 * high, limits.min),
                       std::min(high + 4 * std::max(high - low, high), limits.max)};
    }
    if (ends.empty()) return std::nullopt;
    const double rest = Refit(std::move(unknowns), few_).first;
    return Cause{rest, absl::StrCat("a parameter at the end of its range: ",
                                    absl::StrJoin(ends, ", "), "; widen the range",
                                    rest > kLikely ? "" : ", with which " + Effect(rest))};
  }

 private:
  // Without measured torques, gains trade against any mass, damping or friction that is free.
  [[nodiscard]] bool TellsGains() const {
    const auto is_rival = [this](size_t unknown) {
      const Unknown& about = replay_model_.unknowns[unknown];
      return !about.Is(task::Category::kLatency) && !about.Is(task::Category::kTorqueLimit);
    };
    return std::ranges::count(few_.channels, Channel::Kind::kJointTorque, &Channel::kind) > 0 ||
           std::ranges::none_of(fit_.free, is_rival);
  }

  static std::string Effect(double rest) {
    return absl::StrFormat("%.0f%% of the error goes away", 100 * (1 - rest));
  }

  // Returns the share of the error that is left, and the fitted values. A refit that fails leaves
  // all of the error, and has no values.
  [[nodiscard]] std::pair<double, std::vector<double>> Refit(std::vector<Unknown> unknowns,
                                                             const Evidence& evidence) const {
    const absl::StatusOr<ReplayModel> replay_model =
        MakeReplayModel(*replay_model_.task, std::move(unknowns), replay_model_.objects);
    if (!replay_model.ok() || error_ == 0) return {1, {}};
    // A wider latency range needs more lead steps before each window.
    Evidence cut = evidence;
    if (replay_model->task->world.channels[0].max_age_s >
        replay_model_.task->world.channels[0].max_age_s) {
      for (Window& one : cut.windows)
        one = MakeWindow(*replay_model, *one.recording, cut.channels,
                         {one.start_s, one.start_s + one.steps * replay_model->timestep_s()});
    }
    const absl::StatusOr<Fit> fit = FitUnknowns(*replay_model, cut, {}, execution_);
    if (!fit.ok()) return {1, {}};
    return {Overall(ResidualsOf(cut, fit->predicted), &Residual::error) / error_, fit->values};
  }

  const ReplayModel& replay_model_;
  const Fit& fit_;
  Evidence few_;
  ExecutionOptions execution_;
  double error_ = 0;
};

// No trial can add an obstacle that the model lacks, but contact shows in when the errors occur.
Cause Contact(const ReplayModel& replay_model, const Evidence& evidence,
              const std::vector<Residual>& judged) {
  const auto worst = std::ranges::max_element(judged, {}, &Residual::error);
  const std::string name = NameOf(replay_model, evidence, worst - judged.begin());
  const char* advice = "record again where the robot touches nothing that its model lacks";
  if (worst->share_at_a_stop > 0.25)
    return {kProven,
            absl::StrCat("contact: ", name, " stops where the model keeps moving; ", advice)};
  if (worst->share_in_bursts > 0.75)
    return {kProven, absl::StrCat("contact: the errors of ", name, " come in bursts; ", advice)};
  return {kLikely, absl::StrCat("contact: ", advice)};
}

constexpr const char* kColumnAdvice =
    "correct the column under rig.columns, or set rig.columns.scale or rig.columns.offset";

// Finds a logged velocity or torque that has the replay's shape, but the opposite sign or a very
// different size.
std::optional<Cause> MisreadColumn(const ReplayModel& replay_model, const Evidence& evidence,
                                   const Fit& fit) {
  constexpr double kFarOff = 4;
  for (const auto& [kind, word] : {std::pair(Channel::Kind::kJointVelocity, "velocity"),
                                   std::pair(Channel::Kind::kJointTorque, "torque")}) {
    size_t channel =
        std::ranges::find(evidence.channels, kind, &Channel::kind) - evidence.channels.begin();
    for (const Residual& one : ResidualsOf(evidence, fit.predicted, kind)) {
      const std::string name = NameOf(replay_model, evidence, channel++);
      if (std::abs(one.correlation) < 0.7 || (one.slope > 1 / kFarOff && one.slope < kFarOff))
        continue;
      return Cause{
          0, absl::StrFormat(
                 "a wrong column, sign or unit: the %s of %s is about %.2g times the model's; %s",
                 word, name, one.slope, kColumnAdvice)};
    }
  }
  return std::nullopt;
}

Cause MisreadPosition(const ReplayModel& replay_model, const Evidence& evidence,
                      const std::vector<Residual>& judged) {
  const auto worst = std::ranges::max_element(judged, {}, &Residual::error);
  const std::string name = NameOf(replay_model, evidence, worst - judged.begin());
  const std::string start = "a wrong column, sign or unit: ";
  if (worst->correlation < -0.7)
    return {0, absl::StrCat(start, name, " moves the other way; ", kColumnAdvice)};
  if (const double rest = 1 - std::pow(worst->bias / worst->error, 2); rest < kProven)
    return {std::max(rest, kProven / 2), absl::StrFormat("%s%s is off by %.2g throughout; %s",
                                                         start, name, -worst->bias, kColumnAdvice)};
  return {kLikely, absl::StrCat(start, "check the columns of ", name)};
}

}  // namespace

bool IsAtAnEnd(const Unknown& unknown, double value) {
  const sim::Limits limits = task::LimitsOf(unknown.term);
  const double share = (value - unknown.prior.low) / unknown.width();
  return (share > 0.99 && unknown.prior.high < limits.max) ||
         (share < 0.01 && unknown.prior.low != 0 && unknown.prior.low > limits.min);
}

std::optional<Failure> FailureOf(const ReplayModel& replay_model, const Evidence& evidence,
                                 const Fit& fit, const std::vector<Residual>& judged,
                                 bool is_strict, const ExecutionOptions& execution) {
  const std::vector<Residual> fitted = ResidualsOf(evidence, fit.predicted);
  // A log may end at rest, so the motion is the larger of the held-out and the fitted data's.
  const double motion =
      std::max(Overall(judged, &Residual::motion), Overall(fitted, &Residual::motion));
  const double error = Overall(judged, &Residual::error);
  std::vector<std::string> failed;
  double negligible = 0;
  for (size_t i = 0; i < judged.size(); ++i) {
    const double own = std::max(judged[i].motion, fitted[i].motion);
    const double slack = NegligibleFor(replay_model, evidence.channels[i]);
    negligible = std::max(negligible, slack);
    if (judged[i].error > kMostJointShare * own + std::max(slack, 0.1 * motion))
      failed.push_back(NameOf(replay_model, evidence, i));
  }
  const std::optional<Cause> misread = MisreadColumn(replay_model, evidence, fit);
  const bool is_far_off = misread || !failed.empty() || error > kMostShare * motion + negligible;
  if (!is_far_off && !(is_strict && error > kSuspectShare * motion + negligible / 5))
    return std::nullopt;

  const Trials trials(replay_model, evidence, fit, execution);
  std::vector<Cause> causes;
  for (const std::optional<Cause>& cause :
       {misread, trials.Ranges(), trials.Gains(), std::optional(trials.Clocks())}) {
    if (cause) causes.push_back(*cause);
  }
  if (!is_far_off && std::ranges::min(causes, {}, &Cause::rest).rest > kProven) return std::nullopt;
  // Short windows show contact best, because a long replay carries each error forward.
  causes.push_back(std::ranges::min(
      {Contact(replay_model, evidence, fitted), Contact(replay_model, evidence, judged)}, {},
      &Cause::rest));
  if (!misread) causes.push_back(MisreadPosition(replay_model, evidence, judged));
  // Causes are ranked in tenths of the error, because smaller differences are chance.
  std::ranges::stable_sort(causes, {}, [](const Cause& one) { return std::ceil(10 * one.rest); });
  Failure failure{
      absl::StrFormat("the fit fails%s%s, with an error of %.3g where the robot moves "
                      "by %.3g",
                      failed.empty() ? "" : " for ", absl::StrJoin(failed, ", "), error, motion)};
  if (misread) failure.message = "the fit fails, since a column disagrees with the model";
  for (Cause& cause : causes) failure.causes.push_back(std::move(cause.text));
  return failure;
}

}  // namespace landfall::transfer
