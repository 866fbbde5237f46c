#include "transfer/compare/envelope.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "task/rollout/evaluation_runner.h"

namespace landfall::transfer {
namespace {

constexpr int kEpisodes = 100;
constexpr double kSlack = 0.25;
constexpr double kToleratedShare = 0.1;
constexpr task::Range kNothing = {std::numeric_limits<double>::infinity(),
                                  -std::numeric_limits<double>::infinity()};

// Reads one value of an input. An orientation is read as the direction of gravity, since only the
// tilt matters to a policy.
double ValueOf(const policy::InputSpec& input, std::span<const float> values, size_t index) {
  if (input.name != kOrientation) return values[index];
  return index < 2 ? GravityOf(values)[index] : 0;
}

void Cover(double value, task::Range& range) {
  range = {std::min(range.low, value), std::max(range.high, value)};
}

double ShareOutside(const policy::InputSpec& input, size_t index, task::Range usual,
                    std::span<const Recording> recordings, task::Range& seen) {
  const double slack = kSlack * (usual.high - usual.low) + 1e-6;
  task::Tally outside{.count = 1e-9};
  for (const Recording& recording : recordings) {
    const Series& series = recording.Get(input.name);
    for (const Span& span : recording.driven) {
      for (size_t row = series.RowAt(span.from_s);
           row < series.times.size() && series.times[row] <= span.to_s; ++row) {
        const double value = ValueOf(input, series.Row(row), index);
        Cover(value, seen);
        outside.Add(value < usual.low - slack || value > usual.high + slack ? 1 : 0);
      }
    }
  }
  return outside.sum / outside.count;
}

}  // namespace

absl::StatusOr<Envelope> Envelope::Survey(const Subject& subject,
                                          const ExecutionOptions& execution) {
  proto::PolicyVersion version = *subject.checkpoint.versions().rbegin();
  version.mutable_conditions()->clear_bounds();
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor,
                        rollout::Actor::Create(*subject.trained, version));
  Envelope envelope;
  envelope.task_ = subject.trained;
  envelope.episodes_.resize(kEpisodes);
  envelope.visited_.resize(kEpisodes);
  std::vector<absl::Status> results(kEpisodes);
  std::atomic<int> next = 0;
  execution.show(0, "simulating the policy");
  ThreadPool(execution.threads - 1).ParallelFor(execution.threads, [&](int /*thread*/) {
    rollout::EvaluationRunner runner(subject.trained);
    for (int episode = next++; episode < kEpisodes; episode = next++) {
      std::vector<task::Range>& visited = envelope.visited_[episode];
      runner.set_watcher([&](task::Environment& environment, sim::State /*state*/) {
        visited.resize(environment.inputs().size(), kNothing);
        size_t start = 0;
        for (const policy::InputSpec& input : subject.trained->actor.spec.inputs) {
          for (int i = 0; i < input.size; ++i)
            Cover(ValueOf(input, environment.inputs().subspan(start), i), visited[start + i]);
          start += input.size;
        }
      });
      proto::EvaluationUnit unit;
      unit.set_first_episode(episode);
      unit.set_episodes(1);
      const auto records = runner.Run(actor, unit);
      results[episode] = records.status();
      if (records.ok()) envelope.episodes_[episode] = records->front();
    }
  });
  for (const absl::Status& result : results) {
    ABSL_RETURN_IF_ERROR(result);
  }
  return envelope;
}

// The randomizer whose draws correlate most with the value's extreme in each episode.
std::string Envelope::MostCorrelatedRandomizer(size_t value, bool upwards) const {
  std::pair<double, std::string> best(0, "");
  for (int i = 0; i < episodes_[0].draws_size(); ++i) {
    double draws = 0;
    double squares = 0;
    double reaches = 0;
    double products = 0;
    for (size_t k = 0; k < episodes_.size(); ++k) {
      const double draw = episodes_[k].draws(i) - episodes_[0].draws(i);
      const double reach = upwards ? visited_[k][value].high : visited_[k][value].low;
      draws += draw;
      squares += draw * draw;
      reaches += reach;
      products += draw * reach;
    }
    const double spread = std::sqrt(squares - draws * draws / kEpisodes);
    if (spread > 0)
      best = std::max(best, {std::abs(products - draws * reaches / kEpisodes) / spread,
                             task_->randomizers[i].name});
  }
  return best.second;
}

std::vector<proto::Discrepancy> Envelope::Excursions(std::span<const Recording> recordings,
                                                     const std::string& suspect) const {
  std::vector<proto::Discrepancy> findings;
  size_t start = 0;
  for (const policy::InputSpec& input : task_->actor.spec.inputs) {
    double worst = kToleratedShare;
    proto::Discrepancy finding;
    for (size_t i = 0; i < static_cast<size_t>(input.size); ++i) {
      task::Range usual = kNothing;
      for (const std::vector<task::Range>& one : visited_)
        Cover(one[start + i].low, usual), Cover(one[start + i].high, usual);
      task::Range seen = kNothing;
      const double share = ShareOutside(input, i, usual, recordings, seen);
      if (share <= worst) continue;
      worst = share;
      finding.set_widen(
          input.name == "command" ? "commands"
          : !suspect.empty()
              ? suspect
              : MostCorrelatedRandomizer(start + i, seen.high - usual.high > usual.low - seen.low));
      finding.set_message(absl::StrFormat(
          "%s.%s is outside what training visited for %.0f%% of the time: %.3g to %.3g, against "
          "%.3g to %.3g%s%s",
          input.name == kOrientation ? "gravity" : input.name,
          task_->actor.spec.ElementName(input, static_cast<int>(i)), 100 * share, seen.low,
          seen.high, usual.low, usual.high, finding.widen().empty() ? "" : "; widen ",
          finding.widen()));
    }
    finding.set_kind("signal");
    if (worst > kToleratedShare) findings.push_back(std::move(finding));
    start += input.size;
  }
  return findings;
}

}  // namespace landfall::transfer
