#include "transfer/gate/coverage.h"

#include <algorithm>
#include <cmath>

#include "task/terms/randomizers.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {
namespace {

// By more than a token amount.
bool Varies(const proto::Range& range) {
  return range.high() - range.low() > 0.01 * std::abs(range.high());
}

bool Names(const proto::Entry& term, const task::Task& task, int channel) {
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
    const std::string type = task::TypeOf(term);
    if ((!type.starts_with("latency_") && type != "jitter_ms") || !Names(term, task, channel))
      continue;
    // What multiplies the two ends of the range.
    double least = type == "jitter_ms" ? 0 : 1;
    double most = 1;
    if (type == "latency_histogram_scale") {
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
  // Delays have a check of their own, and lighting, textures and lenses are no physics.
  task::Catalog<task::Randomizer> others = task::ChannelRandomizers();
  std::ranges::move(task::CameraRandomizers(), std::back_inserter(others));
  int count = 0;
  for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
    const bool is_physical =
        std::ranges::count(others, task::TypeOf(task.experiment().randomizers(i)),
                           &task::Definition<task::Randomizer>::type) == 0;
    if (is_physical && Varies(conditions.ranges(i))) ++count;
  }
  return count;
}

std::vector<std::string> NotRandomized(const task::Task& task,
                                       const proto::Conditions& conditions) {
  struct Gap {
    const char* words;
    // What its randomizers' types start with.
    std::vector<std::string_view> types;
    // Even a fixed value of it differs from step to step, or from episode to episode.
    bool is_random = false;
  };
  const std::vector<Gap> gaps = {
      {"masses", {"mass_", "payload_"}},
      {"centres of mass", {"com_", "payload_"}},
      {"contact friction", {"friction"}},
      {"contact softness", {"contact_"}},
      {"latency", {"latency_"}},
      {"jitter", {"jitter_", "latency_histogram_"}, true},
      {"lost messages", {"packet_loss"}, true},
      {"servo gains", {"actuator_gain_", "kp", "kd"}},
      {"motor strength", {"strength_", "torque_limit", "heat_"}},
      {"motor lag", {"motor_lag_"}},
      {"joint friction", {"joint_friction", "load_friction"}},
      {"joint damping", {"joint_damping"}},
      {"rotor inertia", {"armature"}},
      {"backlash and stretch", {"backlash_", "cable_"}},
      {"encoder offsets", {"joint_zero_"}},
      {"IMU alignment", {"imu_"}, true},
      {"pushes and outside forces", {"push_", "force_", "wind_"}, true},
  };
  std::vector<std::string> missing;
  for (const Gap& gap : gaps) {
    bool is_covered = false;
    for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
      const std::string type = task::TypeOf(task.experiment().randomizers(i));
      const bool acts =
          gap.is_random ? conditions.ranges(i).high() > 0 : Varies(conditions.ranges(i));
      is_covered =
          is_covered || (acts && std::ranges::any_of(gap.types, [&type](std::string_view start) {
                           return type.starts_with(start);
                         }));
    }
    if (!is_covered) missing.emplace_back(gap.words);
  }
  if (std::ranges::all_of(task.actor.inputs,
                          [](const auto& input) { return input.sensors.empty(); }))
    missing.emplace_back("sensor noise");
  return missing;
}

}  // namespace landfall::transfer
