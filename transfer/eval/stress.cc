#include "transfer/eval/stress.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "transfer/eval/summary.h"

namespace landfall::transfer {
namespace {

constexpr double kWidening = 0.1;
// The points of a sweep, as distances beyond the end of the range, in range widths.
constexpr std::array<double, 5> kSweepMargins = {0, 0.5, 1, 2, 4};
constexpr int kBisections = 2;

double WithinLimits(const task::Task& task, int setting, double value) {
  const sim::Limits limits = task::LimitsOf(task.experiment().randomizers(setting));
  return std::clamp(value, limits.min, limits.max);
}

// Widens every range by kWidening. An end that cannot move stays where it is, such as a contact
// time that is already at its minimum of two physics steps.
Scenario Widened(const Scenario& scenario) {
  std::map<int, proto::Range> ranges;
  for (int i = 0; i < std::ssize(scenario.task->randomizers); ++i) {
    const proto::Range& range = scenario.version.conditions().ranges(i);
    const double step = kWidening * (range.high() - range.low());
    ranges[i] = MakeRange(WithinLimits(*scenario.task, i, range.low() - step),
                          WithinLimits(*scenario.task, i, range.high() + step));
  }
  if (absl::StatusOr<Scenario> all = WithRanges(scenario, ranges); all.ok()) return *std::move(all);
  Scenario widened = scenario;
  for (const auto& [i, wide] : ranges) {
    const proto::Range& range = scenario.version.conditions().ranges(i);
    for (const proto::Range& attempt :
         {wide, MakeRange(range.low(), wide.high()), MakeRange(wide.low(), range.high())}) {
      absl::StatusOr<Scenario> next = WithRanges(widened, {{i, attempt}});
      if (!next.ok()) continue;
      widened = *std::move(next);
      break;
    }
  }
  return widened;
}

// Moves one end of one randomizer's range outwards, to find where success collapses.
class Sweeper {
 public:
  Sweeper(const Scenario& scenario, int setting, bool high, double collapse_rate, Batch batch,
          Trials& trials)
      : scenario_(scenario),
        setting_(setting),
        collapse_rate_(collapse_rate),
        batch_(std::move(batch)),
        trials_(trials) {
    const proto::Range& range = scenario.version.conditions().ranges(setting);
    end_ = high ? range.high() : range.low();
    outwards_ = (high ? 1 : -1) *
                (range.high() > range.low() ? range.high() - range.low() : std::abs(end_) / 2);
    sweep_.set_name(scenario.task->randomizers[setting].name);
    sweep_.set_end(high ? "high" : "low");
    *sweep_.mutable_range() = range;
  }

  // The result has no points if the end cannot move.
  absl::StatusOr<proto::Sweep> Run() && {
    if (ValueAt(1) == end_) return sweep_;
    for (const double margin : kSweepMargins) {
      if (collapsed_ || (held_ && held_->value() == ValueAt(margin))) break;
      ABSL_RETURN_IF_ERROR(Try(ValueAt(margin)));
    }
    for (int i = 0; i < kBisections && held_ && collapsed_; ++i) {
      ABSL_RETURN_IF_ERROR(Try((held_->value() + collapsed_->value()) / 2));
    }
    if (!collapsed_ && sweep_.points_size() < 2) sweep_.clear_points();
    std::ranges::sort(*sweep_.mutable_points(), {},
                      [this](const Point& point) { return point.value() * outwards_; });
    double value = held_ ? held_->value() : end_;
    if (held_ && collapsed_)
      value = std::lerp(value, collapsed_->value(),
                        (held_->success_rate() - collapse_rate_) /
                            (held_->success_rate() - collapsed_->success_rate()));
    sweep_.set_collapses(collapsed_.has_value());
    sweep_.set_value(value);
    sweep_.set_margin(std::abs((value - end_) / outwards_));
    return sweep_;
  }

 private:
  using Point = proto::Sweep::Point;

  [[nodiscard]] double ValueAt(double margin) const {
    return WithinLimits(*scenario_.task, setting_, end_ + margin * outwards_);
  }

  absl::Status Try(double value) {
    // A value that is invalid for the experiment is skipped, as beyond the end of the sweep.
    const absl::StatusOr<Scenario> pinned =
        WithRanges(scenario_, {{setting_, MakeRange(value, value)}});
    if (!pinned.ok()) return absl::OkStatus();
    batch_.label = absl::StrFormat("%s at %.3g", sweep_.name(), value);
    ABSL_ASSIGN_OR_RETURN(const Episodes episodes, trials_.Run(*pinned, batch_));
    Point& point = *sweep_.add_points();
    point.set_value(value);
    point.set_success_rate(SuccessRate(episodes));
    (point.success_rate() < collapse_rate_ ? collapsed_ : held_) = point;
    return absl::OkStatus();
  }

  const Scenario& scenario_;
  int setting_;
  double collapse_rate_;
  Batch batch_;
  Trials& trials_;
  double end_;
  // The range's width, with the sign of the outward direction. For a fixed value, the width is half
  // of that value.
  double outwards_;
  proto::Sweep sweep_;
  // The farthest point before the collapse, and the nearest after it.
  std::optional<Point> held_;
  std::optional<Point> collapsed_;
};

}  // namespace

absl::StatusOr<proto::Stress> Stress(const Scenario& scenario, const Episodes& usual,
                                     int sweep_episodes, sim::EngineKind engine, Trials& trials) {
  proto::Stress stress;
  const Scenario widened = Widened(scenario);
  ABSL_ASSIGN_OR_RETURN(const Episodes wider,
                        trials.Run(widened, {.label = "wider ranges",
                                             .episodes = static_cast<int>(usual.size()),
                                             .engine = engine}));
  *stress.mutable_widened() = Compare(usual, wider, "the usual ranges");
  stress.set_sweep_episodes(sweep_episodes);

  const double collapse_rate = SuccessRate(usual) / 2;
  std::vector<proto::Sweep> sweeps;
  for (int i = 0; i < std::ssize(scenario.task->randomizers); ++i) {
    (*stress.mutable_widened_ranges())[scenario.task->randomizers[i].name] =
        widened.version.conditions().ranges(i);
    for (const bool high : {false, true}) {
      if (sweep_episodes == 0 || collapse_rate == 0) continue;
      ABSL_ASSIGN_OR_RETURN(proto::Sweep sweep,
                            Sweeper(scenario, i, high, collapse_rate,
                                    {.episodes = sweep_episodes, .engine = engine}, trials)
                                .Run());
      if (!sweep.points().empty()) sweeps.push_back(std::move(sweep));
    }
  }
  std::ranges::stable_sort(sweeps, {}, [](const proto::Sweep& sweep) {
    return std::tuple(!sweep.collapses(), sweep.margin(), sweep.points(0).success_rate());
  });
  stress.mutable_sweeps()->Assign(sweeps.begin(), sweeps.end());
  if (!sweeps.empty() && sweeps.front().collapses())
    stress.set_measure_better(sweeps.front().name());
  return stress;
}

}  // namespace landfall::transfer
