#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using sim::Channel;

std::vector<int> ChosenChannels(TermContext& context) {
  std::vector<std::string> names(context.world().channels.size());
  std::ranges::transform(context.world().channels, names.begin(), &sim::ChannelSpec::name);
  return context.Select("signals", {"signal", names});
}

// Calls `change(channel, draw)` for each channel that the parameter `signals` selects. `longest_s`
// is the most delay that `change` can add.
template <typename Function>
Randomizer ForEachChannel(TermContext& context, double longest_s, Function change) {
  const std::vector<int> channels = ChosenChannels(context);
  for (const int channel : channels) {
    sim::ChannelSpec& spec = context.world().channels[channel];
    spec.is_randomized = true;
    spec.max_age_s += longest_s;
    context.Require(spec.max_age_s <= 2, "together with the other randomizers, can make " +
                                             Quoted(spec.name) +
                                             " more than 2 s late, which is the limit");
  }
  return {.apply =
              [channels, change](Draw& draw, sim::MutablePhysics& physics) {
                for (const int channel : channels)
                  change(physics.slots.channels(physics.state)[channel], draw.Next());
              },
          .can_be_fitted = false};
}

auto AddDelay(double Channel::* delay_s) {
  return [delay_s](TermContext& context) {
    Randomizer delay =
        ForEachChannel(context, context.widest_range.high / 1000,
                       [delay_s](Channel& channel, double ms) { channel.*delay_s += ms / 1000; });
    // A log shows only the delay of the whole loop, and a fit attributes all of that to the action.
    delay.can_be_fitted =
        delay_s == &Channel::latency_s && ChosenChannels(context) == std::vector{0};
    return delay;
  };
}

Randomizer Loss(TermContext& context) {
  return ForEachChannel(context, 0, [](Channel& channel, double chance) {
    channel.loss += (1 - channel.loss) * chance;
  });
}

Randomizer Histogram(TermContext& context) {
  std::vector<sim::ChannelSpec::Bin> bins;
  double total = 0;
  double longest_s = 0;
  for (const auto& [delay_ms, count] : context.Pairs("bins")) {
    bins.push_back({delay_ms / 1000, count});
    total += count;
    longest_s = std::max(longest_s, delay_ms / 1000);
  }
  context.Require(total > 0, "needs an entry in `bins` whose count is above 0");
  for (sim::ChannelSpec::Bin& bin : bins) bin.share /= total;
  for (const int channel : ChosenChannels(context)) {
    context.Require(std::exchange(context.world().channels[channel].histogram, bins).empty(),
                    "is a second histogram for " + Quoted(context.world().channels[channel].name) +
                        "; each signal may have only one");
  }
  return ForEachChannel(context, longest_s * context.widest_range.high,
                        [](Channel& channel, double scale) { channel.histogram_scale = scale; });
}

Randomizer SensorRate(TermContext& context) {
  const std::vector<int> channels = ChosenChannels(context);
  context.Require(
      std::ranges::count(channels, 0) == 0,
      "cannot include `action` in its `signals`; set the rate of actions with control.rate_hz");
  return ForEachChannel(
      context, 1 / context.widest_range.low,
      [](Channel& channel, double rate_hz) { channel.sample_period_s = 1 / rate_hz; });
}

Randomizer FaultScale(TermContext& context) {
  context.world().scales_sensor_faults = true;
  return {.apply =
              [](Draw& draw, sim::MutablePhysics& physics) {
                physics.slots.fault_scale(physics.state)[0] = draw.Next();
              },
          .can_be_fitted = false};
}

}  // namespace

Catalog<Randomizer> ChannelRandomizers() {
  const std::string doc =
      "The signals to affect: any of `action`, `joint_pos`, `joint_vel`, `base_ang_vel`, "
      "`base_quat` and the measurable signals under `signals`.";
  const std::vector<Parameter> signals = SelectionParameters("signals", "action", doc);
  std::vector<Parameter> measured = signals;
  measured.push_back({"bins",
                      kPairs,
                      "",
                      "The measured histogram: a list with `[delay in ms, count]` for each bin.",
                      {0, 1e15}});
  return {
      {"latency_ms",
       "Delays signals by this time, in ms. It need not be a multiple of the physics step.",
       DrawnFrom({0, 1000}, signals), AddDelay(&Channel::latency_s), Category::kLatency},
      {"jitter_ms",
       "Adds a random delay of up to this time, in ms, to each message of a signal. A message that "
       "a later one overtakes is ignored.",
       DrawnFrom({0, 1000}, signals), AddDelay(&Channel::jitter_s), Category::kJitter},
      {"latency_histogram_scale",
       "Delays each message of a signal by a time drawn from the histogram `bins`, multiplied by "
       "this factor.",
       DrawnFrom({0, 100}, measured),
       Histogram,
       {Category::kLatencyHistogram, Change::kScale}},
      {"packet_loss",
       "The probability that a message of a signal is lost. The signal then keeps its last value.",
       DrawnFrom({0, 1}, signals), Loss, Category::kPacketLoss},
      {"sensor_rate_hz",
       "The rate at which a sensor takes samples, in Hz. Between samples, the signal keeps its "
       "last value.",
       DrawnFrom({1, 1e5},
                 SelectionParameters(
                     "signals", "",
                     "The signals to affect: any of `joint_pos`, `joint_vel`, `base_ang_vel`, "
                     "`base_quat` and the measurable signals under `signals`.")),
       SensorRate, Category::kSensorRate},
      {"sensor_fault_scale",
       "Scales the noise and the other errors that the terms under `sensors` add.",
       DrawnFrom({0, 100}),
       FaultScale,
       {Category::kSensorNoise, Change::kScale}},
  };
}

}  // namespace landfall::task
