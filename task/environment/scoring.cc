// The part of Environment that judges an episode: its rewards, measures, ending and record.
#include <algorithm>

#include "task/environment/environment.h"

namespace landfall::task {

double Environment::ComputeReward(sim::State state, StepOutcome outcome) {
  View view = ViewOf(state);
  if (outcome == StepOutcome::kTerminated) view.termination = episode_(state)[0].termination;
  view.has_succeeded =
      outcome != StepOutcome::kContinued && IsSuccess(state, outcome == StepOutcome::kTimedOut);
  const double period_s = task_->world.period_s();
  double reward = 0;
  double below_floor = 0;
  double one_offs = 0;
  for (size_t i = 0; i < step_rewards_.size(); ++i) {
    const auto& [weight, value, traits] = task_->rewards[i].term;
    step_rewards_[i] =
        weight.In(settings_(state)).low * value(view) * (traits.is_one_off ? 1 : period_s);
    (traits.is_one_off ? one_offs : reward) += step_rewards_[i];
    if (traits.escapes_floor) below_floor += step_rewards_[i];
  }
  // The episode's sums stay finite, since they are reported even if it diverges.
  if (!IsBounded(reward)) return reward;
  if (!IsBounded(one_offs)) return one_offs;
  for (size_t i = 0; i < step_rewards_.size(); ++i) term_rewards_(state)[i] += step_rewards_[i];
  const proto::Experiment& experiment = task_->experiment();
  if (experiment.has_reward_floor())
    reward = std::max(reward, experiment.reward_floor() * period_s + below_floor);
  episode_(state)[0].total_reward += reward + one_offs;
  return reward + one_offs;
}

void Environment::UpdateMeasures(sim::State state) const {
  const View view = ViewOf(state);
  std::span<Tally> tallies = tallies_(state);
  for (const Bound<LimitedMeasure>& bound : task_->measures) {
    const Measure& measure = bound.term.measure;
    measure.observe(view, tallies.first(measure.channels.size()));
    tallies = tallies.subspan(measure.channels.size());
  }
}

StepOutcome Environment::CheckTermination(sim::State state) const {
  Episode& episode = episode_(state)[0];
  const View view = ViewOf(state);
  // A failure counts even if the goal is reached in the same step.
  for (const bool may_succeed : {false, true}) {
    for (size_t i = 0; i < task_->terminations.size(); ++i) {
      const Ending& ending = task_->terminations[i].term;
      if (ending.may_succeed != may_succeed || !ending.holds(view)) continue;
      episode.termination = static_cast<int16_t>(i);
      return StepOutcome::kTerminated;
    }
  }
  return episode.step >= episode.step_limit ? StepOutcome::kTimedOut : StepOutcome::kContinued;
}

bool Environment::IsSuccess(sim::State state, bool has_timed_out) const {
  if (!has_timed_out && !task_->terminations[episode_(state)[0].termination].term.may_succeed)
    return false;
  const Tally* tally = tallies_(state).data();
  for (const Bound<LimitedMeasure>& bound : task_->measures) {
    for (size_t i = 0; i < bound.term.measure.channels.size(); ++i, ++tally) {
      if (!bound.term.Keeps(*tally)) return false;
    }
  }
  return true;
}

void Environment::Record(sim::State state, proto::EpisodeRecord& record) const {
  const Episode& episode = episode_(state)[0];
  record.set_index(episode.index);
  record.set_start_step(episode.start_step);
  record.set_steps(episode.step);
  record.set_stage(episode.stage);
  record.mutable_track_stages()->Assign(track_stages_(state).begin(), track_stages_(state).end());
  if (episode.pinned_bound >= 0) record.set_pinned_bound(episode.pinned_bound);
  record.set_pinned_value(episode.pinned_value);
  if (episode.audited != 0) {
    const proto::Robot& robot = task_->experiment().robot();
    const double reference_n = robot.has_rated_payload_kg() ? 9.81 * robot.rated_payload_kg()
                                                            : task_->world.robot.weight_n;
    record.mutable_audit()->set_penetration_mm(1000 * episode.contacts.sustained_depth_m);
    record.mutable_audit()->set_force_multiple(episode.contacts.peak_force_n / reference_n);
  }
  record.set_ending(static_cast<proto::EpisodeRecord::Ending>(episode.ending));
  record.set_termination(episode.termination);
  record.set_success(episode.ending != proto::EpisodeRecord::DIVERGED &&
                     IsSuccess(state, episode.ending == proto::EpisodeRecord::TIMED_OUT));
  if (task_->motion) record.set_motion_start(start_row_(state)[0]);
  record.set_total_reward(episode.total_reward);
  record.mutable_term_rewards()->Assign(term_rewards_(state).begin(), term_rewards_(state).end());
  record.mutable_draws()->Assign(draws_(state).begin(), draws_(state).end());
  for (const Tally& tally : tallies_(state)) {
    proto::Tally& measure = *record.add_measures();
    measure.set_sum(tally.sum);
    measure.set_count(tally.count);
  }
}

}  // namespace landfall::task
