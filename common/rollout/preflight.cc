#include "common/rollout/preflight.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/rollout/stability.h"
#include "common/sim/contact_audit.h"
#include "common/task/environment.h"
#include "common/task/syllabus.h"

namespace landfall::rollout {
namespace {

// rad or m.
constexpr double kLargestSag = 0.5;
constexpr double kDeepestM = 0.003;
constexpr double kLeastEffect = 1e-5;

// One episode, under actions of Gaussian noise.
class Trial {
 public:
  Trial(task::Environment& environment, const proto::Conditions& conditions, int seed,
        double deviation)
      : environment_(environment),
        state_(environment.state_bytes()),
        action_(environment.task().action_size()),
        random_(seed),
        deviation_(deviation) {
    environment.Reset(state_,
                      {.random = random_.Fork(0), .step_limit = environment.task().episode_steps},
                      conditions);
  }

  StepOutcome Step() {
    for (float& value : action_) value = static_cast<float>(deviation_ * random_.Normal());
    return environment_.Step(state_, action_).outcome;
  }

  // Just after a step: the robot's state, and what the actor sees of it.
  std::vector<double> Trace() {
    const sim::Readings& robot = environment_.simulator().readings();
    const std::span<const float> seen =
        environment_.Observation(state_).first(environment_.task().actor.size);
    std::vector<double> trace(seen.begin(), seen.end());
    trace.insert(trace.end(), robot.joint_position.begin(), robot.joint_position.end());
    trace.insert(trace.end(), robot.base_position.begin(), robot.base_position.end());
    return trace;
  }

  proto::EpisodeRecord Record() {
    proto::EpisodeRecord record;
    environment_.Record(state_, record);
    return record;
  }

  // Steps it to its end or the deadline, but for at most `steps`.
  StepOutcome Run(int steps, absl::Time deadline) {
    StepOutcome outcome = Step();
    while (outcome == StepOutcome::kContinued && --steps > 0 && absl::Now() < deadline)
      outcome = Step();
    return outcome;
  }

 private:
  task::Environment& environment_;
  std::vector<std::byte> state_;
  std::vector<float> action_;
  Random random_;
  double deviation_;
};

class Preflight {
 public:
  Preflight(const std::shared_ptr<const task::Task>& task, absl::Duration time_limit,
            proto::CheckReport& report)
      : task_(*task), environment_(task), report_(report), deadline_(absl::Now() + time_limit) {}

  void Run() {
    for (const std::string& input : report_.privileged_actor_inputs()) {
      Find("privileged",
           absl::StrCat("the actor reads ", input,
                        ", which a robot cannot measure; move it to observations.critic"));
    }
    try {
      // Nothing else means much in a simulation that buzzes.
      if (!IsStable()) return;
      CheckPose();
      SizeRewards();
      for (int i = 0; i < std::ssize(task_.randomizers); ++i) CheckEffect(i);
    } catch (const sim::MujocoError& error) {
      Find("start",
           absl::StrCat("MuJoCo cannot start an episode at the ends of the ranges; narrow them: ",
                        error.what()),
           /*fatal=*/true);
    }
  }

 private:
  void Find(const char* check, const std::string& message, bool fatal = false) {
    proto::Finding& finding = *report_.add_findings();
    finding.set_check(check);
    finding.set_message(message);
    finding.set_fatal(fatal);
  }

  [[nodiscard]] int StepsIn(double seconds) const {
    return static_cast<int>(std::ceil(seconds / task_.world.period_s()));
  }
  [[nodiscard]] double exploration() const { return task_.experiment().network().initial_std(); }

  bool IsStable() {
    const double load = WorstIntegrationLoad(environment_);
    report_.set_integration_load(load);
    if (load < 1) return true;
    Find("timestep",
         absl::StrFormat("the gains are %.2g times what this timestep can integrate, at the ends "
                         "of their ranges; lower physics.timestep_ms "
                         "to under %.2g, lower robot.kd and kp or a spring's stiffness, or give "
                         "the joints armature",
                         load, 1000 * task_.world.model->opt.timestep / load),
         /*fatal=*/true);
    return false;
  }

  void CheckPose() {
    const sim::Robot& robot = task_.world.robot;
    task::Tally depth_m;
    environment_.simulator().set_probe([&](const mjModel& /*model*/, const mjData& data) {
      // The first second is the landing.
      if (data.time < 1) return;
      double deepest = 0;
      for (const mjContact& contact : std::span(data.contact, data.ncon)) {
        if (sim::IsRobotsContact(contact, robot)) deepest = std::max(deepest, -contact.dist);
      }
      depth_m.Add(deepest);
    });
    Trial still(environment_, task::EvaluationConditions(task_.syllabus, {}), 1, 0);
    const StepOutcome outcome = still.Run(StepsIn(2), deadline_);
    environment_.simulator().set_probe(nullptr);

    if (outcome == StepOutcome::kDiverged) {
      Find("pose",
           "the physics diverges under zero actions; look for shapes that overlap at the start, or "
           "lower physics.timestep_ms",
           /*fatal=*/true);
    } else if (outcome == StepOutcome::kTerminated) {
      const proto::EpisodeRecord record = still.Record();
      Find("pose",
           absl::StrFormat("holding the default pose ends in terminations.%s after %.2f s; unless "
                           "the robot has to balance, raise robot.kp or change robot.default_pose",
                           task_.terminations[record.termination()].name,
                           record.steps() * task_.world.period_s()));
    } else {
      CheckSag();
    }
    if (depth_m.sum > kDeepestM * depth_m.count) {
      Find("penetration",
           absl::StrFormat("at rest the robot is %.1f mm deep in what it touches; lower the time "
                           "constant of its solref, or contact_time_ms",
                           1000 * depth_m.sum / depth_m.count));
    }
  }

  void CheckSag() {
    const std::vector<double>& positions = environment_.simulator().readings().joint_position;
    for (size_t i = 0; i < positions.size(); ++i) {
      const policy::JointSpec& joint = task_.world.robot.joints[i];
      const double sag = std::abs(positions[i] - joint.default_position);
      if (joint.mode != policy::JointSpec::Mode::kPosition || sag < kLargestSag) continue;
      Find("pose", absl::StrFormat(
                       "%s sags %.2f from its default pose; raise robot.kp or robot.torque_limit",
                       joint.name, sag));
      return;
    }
  }

  void SizeRewards() {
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
      report_.set_samples_per_thread_second(steps / absl::ToDoubleSeconds(absl::Now() - start));
    }
  }

  void CheckEffect(int index) {
    const task::Range widest = task::WidestRange(task_.syllabus, index);
    if (widest.low == widest.high) return;
    const proto::Conditions last =
        task::EvaluationConditions(task_.syllabus, task::EndOf(task_.syllabus));
    const std::string name = "randomizers." + task_.randomizers[index].name;
    // Several episodes, since some act seldom.
    for (int seed = 0; seed < 4; ++seed) {
      Trial low(environment_, task::Pinned(last, index, widest.low), seed, exploration());
      Trial high(environment_, task::Pinned(last, index, widest.high), seed, exploration());
      for (int step = 0; step < std::min(task_.episode_steps, StepsIn(5)); ++step) {
        if (absl::Now() > deadline_) return Find("time", "there was no time to try " + name);
        if (low.Step() == StepOutcome::kDiverged) break;
        const std::vector<double> trace = low.Trace();
        if (high.Step() == StepOutcome::kDiverged) return;
        if (!std::ranges::equal(trace, high.Trace(),
                                [](double a, double b) { return std::abs(a - b) < kLeastEffect; }))
          return;
      }
    }
    Find("randomizer",
         absl::StrCat(name, " changes nothing between ", widest.low, " and ", widest.high,
                      "; see whether it scales a 0, a later one sets the same value, or what it "
                      "names is ever touched or read"));
  }

  const task::Task& task_;
  task::Environment environment_;
  proto::CheckReport& report_;
  const absl::Time deadline_;
};

}  // namespace

void RunPreflight(const std::shared_ptr<const task::Task>& task, absl::Duration time_limit,
                  proto::CheckReport& report) {
  Preflight(task, time_limit, report).Run();
}

}  // namespace landfall::rollout
