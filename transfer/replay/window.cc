#include "transfer/replay/window.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"

namespace landfall::transfer {
namespace {

using Kind = Channel::Kind;

constexpr std::array kSignalOfKind = {kPosition, kVelocity, kTorque, kSpin, kOrientation};

double LeadTime(const ReplayModel& replay_model) {
  double lookahead_s = 0;
  for (const policy::JointSpec& joint : replay_model.robot().joints)
    lookahead_s = std::max<double>(lookahead_s, joint.lookahead_s);
  return 0.04 + replay_model.task->world.channels[0].max_age_s + 5 * lookahead_s;
}

std::vector<Channel> ChannelsOf(const ReplayModel& replay_model,
                                std::span<const Recording> recordings) {
  std::vector<Channel> channels;
  for (const Kind kind : {Kind::kJointPosition, Kind::kJointVelocity, Kind::kJointTorque}) {
    const char* signal = kSignalOfKind[static_cast<size_t>(kind)];
    for (int i = 0; i < replay_model.robot().joint_count(); ++i) {
      const auto has_it = [&](const Recording& one) {
        return !one.Get(signal).empty() && !std::isnan(one.Get(signal).Row(0)[i]);
      };
      const policy::JointSpec& joint = replay_model.robot().joints[i];
      // A torque that is the input tells nothing of the motion.
      if (kind == Kind::kJointTorque && joint.mode == policy::JointSpec::Mode::kTorque) continue;
      if (std::ranges::any_of(recordings, has_it))
        channels.push_back({kind, i, absl::StrCat(signal, ".", joint.name)});
    }
  }
  for (int axis = 0; replay_model.robot().floats() && axis < 3; ++axis) {
    channels.push_back({Kind::kGyro, axis, absl::StrCat(kSpin, ".", axis)});
    // Near upright, gravity's third component follows from the other two.
    if (axis < 2) channels.push_back({Kind::kGravity, axis, absl::StrCat("gravity.", axis)});
  }
  for (int i = 0; i < kObjectChannels * replay_model.objects.size(); ++i) {
    constexpr std::array kLabels = {".x", ".y", ".z", ".cos_yaw", ".sin_yaw"};
    channels.push_back(
        {i % kObjectChannels < 3 ? Kind::kObjectPosition : Kind::kObjectAxis, i,
         replay_model.objects[i / kObjectChannels].name() + kLabels[i % kObjectChannels]});
  }
  return channels;
}

Track TrackOf(const Recording& recording, const proto::TrackedObject& object) {
  return {recording.Get(object.pose()), object.latency_ms() / 1000};
}

double Measure(const ReplayModel& replay_model, const Recording& recording, const Channel& channel,
               double time_s) {
  if (channel.kind >= Kind::kObjectPosition) {
    return ObjectChannel(
        TrackOf(recording, replay_model.objects[channel.index / kObjectChannels]).At(time_s),
        channel.index % kObjectChannels);
  }
  const Series& series = recording.Get(kSignalOfKind[static_cast<size_t>(channel.kind)]);
  if (series.empty()) return std::numeric_limits<double>::quiet_NaN();
  if (channel.kind != Kind::kGravity) return series.Between(time_s, channel.index);
  return GravityOf(series.Row(series.RowAt(time_s)))[channel.index];
}

void SetBase(const Recording& recording, Window& window) {
  constexpr double kReachS = 0.045;
  const Series& turns = recording.Get(kOrientation);
  const size_t middle = turns.RowAt(window.start_s);
  const size_t reach = std::min(middle - turns.RowAt(window.start_s - kReachS),
                                turns.RowAt(window.start_s + kReachS) - middle);
  // Only the tilt matters. It is the rotation that takes the measured gravity to straight down.
  std::array<double, 3> up{};
  for (size_t row = middle - reach; row <= middle + reach; ++row)
    mju_subFrom3(up.data(), GravityOf(turns.Row(row)).data());
  mju_normalize3(up.data());
  mju_quatZ2Vec(window.orientation.data(), up.data());
  mju_negQuat(window.orientation.data(), window.orientation.data());
  std::array<double, 3> unused{};
  recording.Get(kSpin).Smoothed(window.start_s, window.spin, unused);
}

// How much the targets move within the span: the sum of their peak-to-peak ranges.
double TargetMotion(const Recording& recording, Span span) {
  const Series& targets = recording.Get(kTarget);
  const size_t first = targets.RowAt(span.from_s);
  const size_t last = targets.RowAt(span.to_s);
  double sum = 0;
  for (size_t i = 0; i < targets.width; ++i) {
    float low = targets.Row(first)[i];
    float high = low;
    for (size_t row = first; row <= last; ++row) {
      low = std::min(low, targets.Row(row)[i]);
      high = std::max(high, targets.Row(row)[i]);
    }
    sum += high - low;
  }
  return sum;
}

struct Candidate {
  const Recording* recording;
  Span span;
};

void AddCandidates(const Recording& recording, const WindowOptions& options, double lead_s,
                   std::vector<Candidate>& candidates) {
  const std::vector<Span> stretches = recording.Stretches();
  const Series& measured = recording.Measured();
  double total_s = 0;
  for (const Span& stretch : stretches) total_s += stretch.to_s - stretch.from_s;
  double before_s = 0;
  for (const Span& stretch : stretches) {
    const double origin_s = stretch.from_s - before_s;
    before_s += stretch.to_s - stretch.from_s;
    const double end_s = std::min(stretch.to_s, origin_s + options.to_share * total_s);
    double from_s = std::max(stretch.from_s + lead_s, origin_s + options.from_share * total_s);
    while (from_s < end_s) {
      // A window starts on a measurement, which is also when a control loop sends its targets.
      from_s = *std::ranges::lower_bound(measured.times, from_s - 1e-6);
      const double to_s = std::min(end_s, from_s + options.window_s);
      if (to_s - from_s >=
          (options.keeps_rest ? std::min(0.1, options.window_s / 2) : 0.6 * options.window_s))
        candidates.push_back({&recording, {from_s, to_s}});
      from_s += options.window_s;
    }
  }
}

// Pushes are few, so the shares of `options` are of the pushes of all recordings.
std::vector<Candidate> PushCandidates(const ReplayModel& replay_model,
                                      std::span<const Recording> recordings,
                                      const WindowOptions& options) {
  std::vector<Candidate> all;
  for (const Recording& recording : recordings) {
    std::vector<double> starts;
    for (const proto::TrackedObject& object : replay_model.objects)
      std::ranges::copy(TrackOf(recording, object).PushStarts(), std::back_inserter(starts));
    std::ranges::sort(starts);
    for (const Span& stretch : recording.Stretches()) {
      double free_s = stretch.from_s + LeadTime(replay_model);
      for (const double start_s : starts) {
        if (start_s < free_s || start_s + 0.6 * options.window_s > stretch.to_s) continue;
        const double from_s = *std::ranges::lower_bound(recording.Measured().times, start_s);
        free_s = std::min(stretch.to_s, from_s + options.window_s);
        all.push_back({&recording, {from_s, free_s}});
      }
    }
  }
  const auto at = [&all](double share) {
    return all.begin() + std::lround(share * static_cast<double>(all.size()));
  };
  return {at(options.from_share), at(options.to_share)};
}

}  // namespace

std::array<double, 3> GravityOf(std::span<const float> quaternion) {
  std::array<double, 4> inverse = {quaternion[0], -quaternion[1], -quaternion[2], -quaternion[3]};
  mju_normalize4(inverse.data());
  constexpr std::array<double, 3> kDown = {0, 0, -1};
  std::array<double, 3> gravity{};
  mju_rotVecQuat(gravity.data(), kDown.data(), inverse.data());
  return gravity;
}

Window MakeWindow(const ReplayModel& replay_model, const Recording& recording,
                  std::span<const Channel> channels, Span span, int more_lead_steps) {
  const double dt = replay_model.timestep_s();
  const size_t joints = replay_model.robot().joints.size();
  const Series& targets = recording.Get(kTarget);
  Window window{.recording = &recording,
                .start_s = span.from_s,
                .steps = std::max(1, static_cast<int>((span.to_s - span.from_s) / dt + 1e-3)),
                .lead_steps = static_cast<int>(LeadTime(replay_model) / dt) + more_lead_steps};
  window.targets.resize((window.lead_steps + window.steps) * targets.width);
  window.positions.resize((window.lead_steps + 1) * joints);
  window.velocities.resize(window.positions.size());
  for (int row = 0; row < window.lead_steps + window.steps; ++row) {
    const double time_s = span.from_s + (row - window.lead_steps) * dt;
    targets.Held(time_s, time_s + dt,
                 std::span(window.targets).subspan(row * targets.width, targets.width));
    if (row > window.lead_steps || joints == 0) continue;
    recording.Get(kPosition).Smoothed(time_s, std::span(window.positions).subspan(row * joints),
                                      std::span(window.velocities).subspan(row * joints));
  }
  for (size_t i = 0; i < window.positions.size(); ++i) {
    if (!std::isnan(window.positions[i])) continue;
    window.positions[i] = replay_model.robot().joints[i % joints].default_position;
    window.velocities[i] = 0;
  }
  if (replay_model.robot().floats()) SetBase(recording, window);
  for (const proto::TrackedObject& object : replay_model.objects)
    window.object_poses.push_back(TrackOf(recording, object).RestingAt(span.from_s));

  const std::vector<double>& times = recording.Measured().times;
  for (size_t row = recording.Measured().RowAt(span.from_s); row < times.size(); ++row) {
    const double step = std::max(0.0, (times[row] - span.from_s) / dt);
    if (step >= window.steps - 1e-3) break;
    if (window.samples() > 0 && step < window.sample_steps.back() + 0.5) continue;
    window.sample_steps.push_back(step);
    for (const Channel& channel : channels)
      window.measured.push_back(Measure(replay_model, recording, channel, times[row]));
  }
  return window;
}

Evidence CutWindows(const ReplayModel& replay_model, std::span<const Recording> recordings,
                    const WindowOptions& options) {
  std::vector<Candidate> candidates;
  if (replay_model.objects.empty()) {
    for (const Recording& recording : recordings)
      AddCandidates(recording, options, LeadTime(replay_model), candidates);
  } else {
    candidates = PushCandidates(replay_model, recordings, options);
  }
  const size_t most = std::max<size_t>(1, static_cast<size_t>(options.most_s / options.window_s));
  const size_t count = std::min(most, candidates.size());
  Evidence evidence{ChannelsOf(replay_model, recordings)};
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * candidates.size() / count;
    const Candidate chosen = std::ranges::max(
        std::span(candidates).subspan(first, (i + 1) * candidates.size() / count - first), {},
        [&](const Candidate& one) {
          return options.is_even ? 0 : TargetMotion(*one.recording, one.span);
        });
    evidence.windows.push_back(
        MakeWindow(replay_model, *chosen.recording, evidence.channels, chosen.span));
  }
  return evidence;
}

}  // namespace landfall::transfer
