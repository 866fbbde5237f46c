#include "cli/check/preflight.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/check/pose_check.h"
#include "cli/check/speed.h"
#include "cli/check/trial.h"
#include "common/base/text.h"
#include "policy/controller/features.h"
#include "task/curriculum/curriculum_spec.h"
#include "task/environment/environment.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {
namespace {

// The smallest difference between two traces that counts as a randomizer's effect.
constexpr double kLeastEffect = 1e-5;

class Preflight {
 public:
  Preflight(const std::shared_ptr<const task::Task>& task, absl::Duration time_limit,
            proto::CheckReport& report)
      : task_(*task), environment_(task), report_(report), deadline_(absl::Now() + time_limit) {}

  void Run(bool is_rig) {
    for (const std::string& input : report_.privileged_actor_inputs()) {
      Report("privileged",
             absl::StrCat("the actor reads ", input,
                          ", which a robot cannot measure; move it to observations.critic, or "
                          "declare it under `signals` as measurable"));
    }
    for (const std::string& warning : task_.data_warnings) Report("data", warning);
    CheckSymmetry();
    CheckTorqueLimits();
    CheckRoles();
    if (const Plan plan(task_.experiment()); plan.updates() <= plan.teacher_updates)
      Report("teacher",
             "budget.samples runs out during teacher.samples, so no student will be trained; raise "
             "budget.samples or lower teacher.samples");
    try {
      if (!CheckPose(environment_, deadline_, report_)) return;
      CheckNarrowing(
          task::TrainingConditions(task_.curriculum_spec, task::EndOf(task_.curriculum_spec)));
      if (Has("divergence")) return;
      if (!is_rig) {
        MeasureRewards();
        CheckLidars();
        CheckSuccessTest();
      }
      for (int i = 0; i < std::ssize(task_.randomizers); ++i) CheckEffect(i);
    } catch (const sim::MujocoError& error) {
      Report("start",
             absl::StrCat("an episode cannot start, perhaps only at the ends of the ranges: ",
                          error.what()),
             /*fatal=*/true);
    }
  }

 private:
  void Report(const char* check, const std::string& message, bool fatal = false) {
    AddFinding(check, message, fatal, report_);
  }

  [[nodiscard]] bool Has(std::string_view check) const { return HasFinding(report_, check); }

  [[nodiscard]] int StepsIn(double seconds) const {
    return static_cast<int>(std::ceil(seconds / task_.world.period_s()));
  }
  [[nodiscard]] double exploration() const { return task_.experiment().network().initial_std(); }

  void CheckSymmetry() {
    if (!task_.experiment().network().symmetric()) return;
    for (const proto::Entry& reward : task_.experiment().rewards()) {
      if (task::TypeOf(reward) != "expression" ||
          task::FindValue(reward.value(), "mirror") != nullptr)
        continue;
      return Report("symmetry",
                    absl::StrCat("if rewards.", reward.name(),
                                 " treats left and right differently, a symmetric policy cannot "
                                 "follow it; in that case set `network.symmetric: false`, and "
                                 "otherwise give it `mirror: same`"));
    }
  }

  void CheckRoles() {
    const sim::Robot& robot = task_.world.robot;
    const mjModel& model = *task_.world.model;
    if (!robot.roles.driven_twice.empty()) {
      Report(
          "joints",
          absl::StrCat(Quoted(mj_id2name(&model, mjOBJ_JOINT, robot.roles.driven_twice[0])),
                       " is driven twice, by its servo and by one of robot.actuators; take it out "
                       "of robot.joints"));
    }
    std::map<int, const sim::Foot*> by_link;
    for (const sim::Foot& foot : robot.feet) {
      const int link = model.body_weldid[model.geom_bodyid[foot.geoms[0]]];
      const auto [other, is_new] = by_link.emplace(link, &foot);
      if (is_new || link == robot.base_body) continue;
      return Report(
          "feet", absl::StrCat("the feet ", Quoted(other->second->name), " and ", Quoted(foot.name),
                               " are on one link; to make them one foot, give robot.feet "
                               "the link's name or one pattern for both"));
    }
  }

  void CheckTorqueLimits() {
    for (const policy::JointSpec& joint : task_.world.robot.joints) {
      if (std::isfinite(joint.torque_limit)) continue;
      return Report("torque_limit",
                    absl::StrCat(Quoted(joint.name),
                                 " has no torque limit, so it may be driven with any torque, and "
                                 "the gate passes no policy for it; set robot.torque_limit"));
    }
  }

  // Warns if the stages narrow a randomizer's range. That happens when a file widens the range but
  // inherits stages that set their own.
  void CheckNarrowing(const proto::Conditions& last) {
    for (int i = 0; i < std::ssize(task_.randomizers); ++i) {
      const proto::Range& first = task_.curriculum_spec.ranges(i);
      const proto::Range& end = last.ranges(i);
      if (end.low() < first.low() || end.high() > first.high() ||
          (end.low() == first.low() && end.high() == first.high()))
        continue;
      Report("stages",
             absl::StrCat("the stages narrow randomizers.", task_.randomizers[i].name, " from [",
                          first.low(), ", ", first.high(), "] to [", end.low(), ", ", end.high(),
                          "]; set its range under curriculum.stages too"));
    }
  }

  void MeasureRewards() {
    for (const auto& reward : task_.rewards) report_.add_rewards()->set_name(reward.name);
    for (const bool random : {false, true}) {
      const absl::Time start = absl::Now();
      const absl::Time end = start + (deadline_ - start) / 6;
      std::vector<double> sums(task_.rewards.size());
      int steps = 0;
      for (int seed = 0; seed < 16 && (seed == 0 || absl::Now() < end); ++seed) {
        Trial trial(environment_, task_.Stage(0), seed, random ? exploration() : 0);
        trial.Run(StepsIn(3), end);
        const proto::EpisodeRecord record = trial.Record();
        steps += record.steps();
        for (int i = 0; i < record.term_rewards_size(); ++i) sums[i] += record.term_rewards(i);
      }
      for (int i = 0; i < std::ssize(sums); ++i) {
        const double rate = sums[i] / (steps * task_.world.period_s());
        random ? report_.mutable_rewards(i)->set_random(rate)
               : report_.mutable_rewards(i)->set_still(rate);
      }
    }
  }

  // Whether input `index` measures a distance well within `farthest_m` in one of a few episodes.
  bool SeesSomething(int index, double farthest_m) {
    const policy::ControllerSpec& controller = task_.actor.spec;
    const proto::Conditions last =
        task::EvaluationConditions(task_.curriculum_spec, task::EndOf(task_.curriculum_spec));
    for (int seed = 0; seed < 16; ++seed) {
      Trial(environment_, last, seed, exploration()).Run(StepsIn(0.5), deadline_);
      const auto scan = environment_.inputs().subspan(policy::InputStart(controller, index),
                                                      controller.inputs[index].size);
      if (std::ranges::any_of(scan, [&](float m) { return m > 0 && m < 0.9 * farthest_m; }))
        return true;
    }
    return false;
  }

  void CheckLidars() {
    const std::vector<policy::InputSpec>& inputs = task_.actor.spec.inputs;
    for (const sim::Lidar& lidar : task_.world.lidars) {
      const auto input = std::ranges::find(inputs, lidar.signal, &policy::InputSpec::name);
      if (input == inputs.end() ||
          SeesSomething(static_cast<int>(input - inputs.begin()), lidar.farthest_m))
        continue;
      Report("lidar", absl::StrCat("signals.", lidar.signal,
                                   " sees nothing at the start of an episode; check that its rays "
                                   "are below the obstacles' tops, and its range_m"));
    }
  }

  // Warns if zero actions count as a success. The gate checks the same on more episodes, but only
  // after training.
  void CheckSuccessTest() {
    constexpr int kEpisodes = 8;
    const proto::Conditions last =
        task::EvaluationConditions(task_.curriculum_spec, task::EndOf(task_.curriculum_spec));
    const double limit = task_.experiment().gate().max_zero_action_success_rate();
    const absl::Time end = absl::Now() + (deadline_ - absl::Now()) / 3;
    int episodes = 0;
    int successes = 0;
    // Under a sound success test the first episodes fail, which ends this loop early.
    for (; episodes < kEpisodes && episodes - successes < (1 - limit) * kEpisodes; ++episodes) {
      Trial still(environment_, last, episodes, 0);
      if (still.Run(task_.episode_steps, end) == StepOutcome::kContinued) break;
      successes += still.Record().success() ? 1 : 0;
    }
    if (successes <= limit * episodes) return;
    Report(
        "success",
        absl::StrCat("zero actions succeed in ", successes, " of ", episodes,
                     " episodes, so the success rate cannot judge a policy and the gate will fail; "
                     "add a term under `success` that the robot can meet only by doing the task"));
  }

  // Runs the same episode with randomizer `index` pinned to each end of its range, and returns
  // whether the two runs differ. A divergence under normal actions adds a finding and returns true.
  bool EndsDiffer(const proto::Conditions& last, int index, task::Range ends, int seed) {
    // Later seeds use larger actions, to reach contacts and limits that the first ones missed.
    const bool has_large_actions = seed >= 4;
    const double deviation = (has_large_actions ? 4 : 1) * exploration();
    Trial low(environment_, task::Pinned(last, index, ends.low), seed, deviation);
    Trial high(environment_, task::Pinned(last, index, ends.high), seed, deviation);
    bool differ = false;
    // Once the runs differ, go on until 0.5 s, in case one of them is about to diverge.
    for (int step = 0; step < (differ ? StepsIn(0.5) : StepsIn(5)) && absl::Now() < deadline_;
         ++step) {
      const StepOutcome at_low = low.Step();
      const std::vector<double> trace = low.Trace();
      const StepOutcome at_high = high.Step();
      if (at_low == StepOutcome::kDiverged || at_high == StepOutcome::kDiverged) {
        // Training never uses actions this large, so this divergence is no finding.
        if (has_large_actions) break;
        // If both ends diverge, the cause is probably one that an earlier finding reported.
        if (at_low != at_high || !Has("divergence")) {
          Report("divergence",
                 absl::StrCat("the physics diverges at the last stage with randomizers.",
                              task_.randomizers[index].name, " at ",
                              at_low == StepOutcome::kDiverged ? ends.low : ends.high,
                              "; narrow the range or lower physics.timestep_ms, and check that "
                              "every expression is finite there"),
                 /*fatal=*/true);
        }
        return true;
      }
      // Ignore a difference in the step that ends both episodes: a policy cannot learn from it.
      if (at_low != StepOutcome::kContinued && at_high != StepOutcome::kContinued) break;
      differ = differ || !std::ranges::equal(trace, high.Trace(), [](double a, double b) {
                 return std::abs(a - b) < kLeastEffect;
               });
      if (at_low != at_high) return true;
    }
    return differ;
  }

  [[nodiscard]] bool NamesAnObject(int index) const {
    for (const auto& [parameter, names] : task_.randomizers[index].term.selections) {
      for (const proto::SceneObject& object : task_.experiment().scene().objects()) {
        if (std::ranges::count(names, object.name()) > 0) return true;
      }
    }
    return false;
  }

  void CheckEffect(int index) {
    task::Range ends = task::WidestRange(task_.curriculum_spec, index);
    if (ends.low == ends.high)
      ends.low =
          task::TraitsOf(task_.experiment().randomizers(index)).neutral_value().value_or(ends.low);
    if (ends.low == ends.high) return;
    const proto::Conditions last =
        task::EvaluationConditions(task_.curriculum_spec, task::EndOf(task_.curriculum_spec));
    const std::string name = "randomizers." + task_.randomizers[index].name;
    // Try many episodes, because some randomizers seldom have an effect.
    for (int seed = 0; seed < 12; ++seed) {
      if (EndsDiffer(last, index, ends, seed)) return;
      if (absl::Now() < deadline_) continue;
      if (seed < 4) return Report("time", "there was no time to try " + name);
      break;
    }
    // Random actions may never touch a scene object, so the lack of an effect proves nothing.
    if (NamesAnObject(index)) return;
    Report(
        "randomizer",
        absl::StrCat(name, " changes nothing between ", ends.low, " and ", ends.high,
                     "; check whether it scales a value of 0, whether a later randomizer sets the "
                     "same value, and whether the task ever touches or reads what it selects"));
  }

  const task::Task& task_;
  task::Environment environment_;
  proto::CheckReport& report_;
  const absl::Time deadline_;
};

}  // namespace

void RunPreflight(const std::shared_ptr<const task::Task>& task, absl::Duration time_limit,
                  proto::CheckReport& report, bool is_rig) {
  Preflight(task, time_limit, report).Run(is_rig);
  if (!report.rewards().empty()) report.set_samples_per_thread_second(SamplesPerSecond(task));
}

}  // namespace landfall::rollout
