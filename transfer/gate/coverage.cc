#include "transfer/gate/coverage.h"

#include <algorithm>
#include <cmath>

#include "transfer/eval/scenario.h"

namespace landfall::transfer {
namespace {

using task::Category;

// Whether the range is wider than a token 1% of its upper end.
bool Varies(const proto::Range& range) {
  return range.high() - range.low() > 0.01 * std::abs(range.high());
}

// Whether the randomizer's `signals` select this channel.
bool SelectsChannel(const proto::Entry& term, const task::Task& task, int channel) {
  std::vector<std::string> names(task.world.channels.size());
  std::ranges::transform(task.world.channels, names.begin(), &sim::ChannelSpec::name);
  return std::ranges::count(sim::NameSet("signal", names)
                                .Select(*task::FindValue(term.value(), "signals"), {})
                                .value(),
                            channel) > 0;
}

proto::Range LatencyMs(const task::Task& task, const proto::Conditions& conditions, int channel) {
  double low = 0;
  double high = 0;
  for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
    const proto::Entry& term = task.experiment().randomizers(i);
    const Category category = task::TraitsOf(term).category;
    const bool delays = category == Category::kLatency || category == Category::kJitter ||
                        category == Category::kLatencyHistogram;
    if (!delays || !SelectsChannel(term, task, channel)) continue;
    // The factors that turn the two ends of the randomizer's range into delays in ms.
    double least = category == Category::kJitter ? 0 : 1;
    double most = 1;
    if (category == Category::kLatencyHistogram) {
      const auto [shortest, longest] = std::ranges::minmax(task.world.channels[channel].histogram,
                                                           {}, &sim::ChannelSpec::Bin::delay_s);
      least = 1000 * shortest.delay_s;
      most = 1000 * longest.delay_s;
    }
    low += least * conditions.ranges(i).low();
    high += most * conditions.ranges(i).high();
  }
  return MakeRange(low, high);
}

}  // namespace

std::map<std::string, proto::Range> LatenciesMs(const task::Task& task,
                                                const proto::Conditions& conditions) {
  std::map<std::string, proto::Range> latencies = {
      {task.world.channels[0].name, LatencyMs(task, conditions, 0)}};
  for (const task::ObservationGroup::Input& input : task.actor.inputs) {
    if (input.channel)
      latencies[input.signal.spec.name] = LatencyMs(task, conditions, *input.channel);
  }
  return latencies;
}

int VariedQuantities(const task::Task& task, const proto::Conditions& conditions) {
  int count = 0;
  for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
    if (task::TraitsOf(task.experiment().randomizers(i)).is_physical() &&
        Varies(conditions.ranges(i)))
      ++count;
  }
  return count;
}

std::vector<std::string> NotRandomized(const task::Task& task,
                                       const proto::Conditions& conditions) {
  struct Gap {
    const char* words;
    std::vector<Category> categories;
    // Whether even a fixed value has an effect that differs between steps or between episodes.
    bool is_random = false;
  };
  using enum Category;
  const std::vector<Gap> gaps = {
      {"masses", {kMass, kPayload}},
      {"centres of mass", {kCentreOfMass, kPayload}},
      {"contact friction", {kSlidingFriction}},
      {"contact softness", {kContactSoftness}},
      {"latency", {kLatency, kLatencyHistogram}},
      {"jitter", {kJitter, kLatencyHistogram}, true},
      {"lost messages", {kPacketLoss}, true},
      {"servo gains", {kServoGains, kOneServoGain}},
      {"motor strength", {kMotorStrength, kTorqueLimit}},
      {"motor lag", {kMotorLag}},
      {"joint friction", {kJointFriction, kLoadFriction}},
      {"joint damping", {kJointDamping}},
      {"rotor inertia", {kRotorInertia}},
      {"backlash and stretch", {kTransmissionPlay}},
      {"encoder offsets", {kEncoderOffset}},
      {"IMU alignment", {kImuAlignment}, true},
      {"pushes and outside forces", {kOutsideForce}, true},
  };
  std::vector<std::string> missing;
  for (const Gap& gap : gaps) {
    bool is_covered = false;
    for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
      const Category category = task::TraitsOf(task.experiment().randomizers(i)).category;
      const bool acts =
          gap.is_random ? conditions.ranges(i).high() > 0 : Varies(conditions.ranges(i));
      is_covered = is_covered || (acts && std::ranges::count(gap.categories, category) > 0);
    }
    if (!is_covered) missing.emplace_back(gap.words);
  }
  if (std::ranges::all_of(task.actor.inputs,
                          [](const auto& input) { return input.sensors.empty(); }))
    missing.emplace_back("sensor noise");
  return missing;
}

}  // namespace landfall::transfer
