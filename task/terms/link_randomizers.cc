#include <algorithm>
#include <utility>

#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using sim::Link;

std::vector<int> ChosenLinks(Binder& binder) {
  std::vector<std::string> names(binder.world().links.size());
  std::ranges::transform(binder.world().links, names.begin(), &sim::LinkSpec::name);
  return binder.Select("signals", {"signal", names});
}

// `change` takes a link and its draw, and makes its values at most `longest_s` older.
template <typename Change>
Randomizer ForEachLink(Binder& binder, double longest_s, Change change) {
  const std::vector<int> links = ChosenLinks(binder);
  for (const int link : links) {
    sim::LinkSpec& spec = binder.world().links[link];
    spec.is_randomized = true;
    spec.max_age_s += longest_s;
    binder.Require(spec.max_age_s <= 2, "makes a signal more than 2 s late, with the others");
  }
  return {.apply =
              [links, change](Draw& draw, sim::Plant& plant) {
                for (const int link : links)
                  change(plant.slots.links(plant.state)[link], draw.Next());
              },
          .can_be_fitted = false};
}

auto AddDelay(double Link::* delay_s) {
  return [delay_s](Binder& binder) {
    Randomizer delay =
        ForEachLink(binder, binder.widest_range.high / 1000,
                    [delay_s](Link& link, double ms) { link.*delay_s += ms / 1000; });
    // A log shows only the delay of the whole loop, which is taken for the action's.
    delay.can_be_fitted = delay_s == &Link::latency_s && ChosenLinks(binder) == std::vector{0};
    return delay;
  };
}

Randomizer Loss(Binder& binder) {
  return ForEachLink(binder, 0,
                     [](Link& link, double chance) { link.loss += (1 - link.loss) * chance; });
}

Randomizer Histogram(Binder& binder) {
  std::vector<sim::LinkSpec::Bin> bins;
  double total = 0;
  double longest_s = 0;
  for (const auto& [delay_ms, count] : binder.Pairs("bins")) {
    bins.push_back({delay_ms / 1000, count});
    total += count;
    longest_s = std::max(longest_s, delay_ms / 1000);
  }
  binder.Require(total > 0, "needs a bin whose count is above 0");
  for (sim::LinkSpec::Bin& bin : bins) bin.share /= total;
  for (const int link : ChosenLinks(binder)) {
    binder.Require(std::exchange(binder.world().links[link].histogram, bins).empty(),
                   "is a second histogram for one signal");
  }
  return ForEachLink(binder, longest_s * binder.widest_range.high,
                     [](Link& link, double scale) { link.histogram_scale = scale; });
}

Randomizer SensorRate(Binder& binder) {
  const std::vector<int> links = ChosenLinks(binder);
  binder.Require(std::ranges::count(links, 0) == 0,
                 "cannot slow the action; that is control.rate_hz");
  return ForEachLink(binder, 1 / binder.widest_range.low,
                     [](Link& link, double rate_hz) { link.sample_period_s = 1 / rate_hz; });
}

Randomizer FaultScale(Binder& binder) {
  binder.world().scales_sensor_faults = true;
  return {.apply = [](Draw& draw,
                      sim::Plant& plant) { plant.slots.fault_scale(plant.state)[0] = draw.Next(); },
          .can_be_fitted = false};
}

}  // namespace

Catalog<Randomizer> LinkRandomizers() {
  const std::string doc =
      "`action`, `joint_pos`, `joint_vel`, `base_ang_vel`, `base_quat` or a measurable one of "
      "`signals`.";
  const std::vector<Parameter> signals = Among("signals", "action", doc);
  std::vector<Parameter> measured = signals;
  measured.push_back({"bins", kPairs, "", "`[delay in ms, count]` for each bin.", {0, 1e15}});
  return {
      {"latency_ms", "Delays signals. It need not be a multiple of the physics step.",
       DrawnFrom({0, 1000}, signals), AddDelay(&Link::latency_s)},
      {"jitter_ms", "Delays each message further, by up to this. One that is overtaken is ignored.",
       DrawnFrom({0, 1000}, signals), AddDelay(&Link::jitter_s)},
      {"latency_histogram_scale",
       "Delays each message by this times a draw from a measured histogram.",
       DrawnFrom({0, 100}, measured), Histogram},
      {"packet_loss", "The chance that a message is lost, so that the last one holds.",
       DrawnFrom({0, 1}, signals), Loss},
      {"sensor_rate_hz", "How often a sensor samples. In between, its last value holds.",
       DrawnFrom({1, 1e5}, Among("signals", "", "Any of those but `action`.")), SensorRate},
      {"sensor_fault_scale", "Scales the errors that the terms under `sensors` add.",
       DrawnFrom({0, 100}), FaultScale},
  };
}

}  // namespace landfall::task
