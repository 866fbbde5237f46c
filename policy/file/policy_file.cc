#include "policy/file/policy_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>
#include <type_traits>

#include "policy/file/export_migration.h"

namespace landfall::policy {
namespace {

static_assert(std::endian::native == std::endian::little, "the file is little-endian");

struct Format {
  std::string_view magic;
  // The one that is written. Earlier ones are read too.
  uint32_t version;
};

constexpr Format kPolicyFormat = {"LFPOLICY", 2};
constexpr Format kExportFormat = {"LFEXPORT", 2};
static_assert(kPolicyFormat.version == kExportFormat.version, "they share their fields' versions");

// CRC-32 as zlib computes it, which the robot's build cannot link.
uint32_t Crc32(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t remainder = byte;
      for (int bit = 0; bit < 8; ++bit)
        remainder = (remainder >> 1) ^ ((remainder & 1) * 0xEDB88320);
      table[byte] = remainder;
    }
    return table;
  }();
  uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = kTable[(crc ^ static_cast<uint8_t>(byte)) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

// The order of the fields, stated once for both directions. `T` is const when writing.
template <typename Archive, typename T>
void Fields(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Policy>) {
    archive(value.controller, value.actor, value.log_std, value.privileged_inputs);
  } else if constexpr (std::is_same_v<Plain, Deployment>) {
    archive(value.policy, value.safety, value.weights_sha256, value.verdict, value.golden_inputs,
            value.golden_targets);
  } else if constexpr (std::is_same_v<Plain, SafetySpec>) {
    archive(value.soft_start_s, value.step_timeout_s, value.signal_timeout_s, value.max_tilt_rad,
            value.workspace_low, value.workspace_high, value.floats, value.damping_scale,
            value.command_low, value.command_high);
    if (archive.version >= 2)
      archive(value.commands, value.balances, value.max_start_offset, value.up, value.sway,
              value.crouch);
  } else if constexpr (std::is_same_v<Plain, CommandSpec>) {
    archive(value.kind, value.size, value.joint_offset);
  } else if constexpr (std::is_same_v<Plain, ControllerSpec>) {
    archive(value.period_s, value.action_clip, value.joints, value.inputs, value.features,
            value.tool, value.steps, value.joint_input);
  } else if constexpr (std::is_same_v<Plain, ToolSpec>) {
    archive(value.links, value.pose.position, value.pose.orientation);
  } else if constexpr (std::is_same_v<Plain, ToolSpec::Link>) {
    archive(value.joint, value.slides, value.reference, value.anchor, value.axis);
  } else if constexpr (std::is_same_v<Plain, StepSpec>) {
    archive(value.space, value.rotation, value.tool_step_m, value.tool_step_rad, value.damping,
            value.max_lead);
  } else if constexpr (std::is_same_v<Plain, Vector> || std::is_same_v<Plain, Quaternion>) {
    for (auto& number : value) archive(number);
  } else if constexpr (std::is_same_v<Plain, JointSpec>) {
    archive(value.name, value.kp, value.kd, value.default_position, value.action_scale,
            value.lower_limit, value.upper_limit, value.torque_limit, value.speed_limit,
            value.smoothing, value.mode, value.lookahead_s, value.acceleration_limit,
            value.jerk_limit, value.torque_rate_limit, value.compensates_gravity);
    if (archive.version >= 2) archive(value.is_held);
  } else if constexpr (std::is_same_v<Plain, InputSpec>) {
    archive(value.name, value.size, value.unit, value.frame, value.privileged, value.image);
  } else if constexpr (std::is_same_v<Plain, ImageShape>) {
    archive(value.height, value.width, value.channels);
  } else if constexpr (std::is_same_v<Plain, Convolution>) {
    archive(value.channels, value.kernel, value.stride);
  } else if constexpr (std::is_same_v<Plain, Encoder>) {
    archive(value.first_input, value.image, value.layers);
  } else if constexpr (std::is_same_v<Plain, FeatureSpec>) {
    archive(value.kind, value.input, value.offset, value.frequency_hz, value.frames, value.other,
            value.knee);
    if (archive.version >= 2) archive(value.picks);
  } else if constexpr (std::is_same_v<Plain, NetworkWeights>) {
    archive(value.input_mean, value.input_scale, value.input_clip, value.layers,
            value.gru.from_inputs, value.gru.from_memory, value.encoding.leading,
            value.encoding.trailing, value.encoding.encoders, value.encoder_layers);
  } else {
    archive(value.weight, value.bias);
  }
}

template <typename T>
concept Sequence = requires(T values) { values.push_back({}); };

class Writer {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (Write(values), ...);
  }

  std::string bytes;
  uint32_t version = kExportFormat.version;

 private:
  template <typename T>
  void Write(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (Sequence<T>) {
      Write(static_cast<uint32_t>(value.size()));
      for (const auto& item : value) Write(item);
    } else {
      Fields(*this, value);
    }
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... T>
  void operator()(T&... values) {
    (Read(values), ...);
  }

  [[nodiscard]] bool ReadExactlyAll() const { return !overran_ && rest_.empty(); }

  uint32_t version = kExportFormat.version;

 private:
  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = 0;
      Read(byte);
      value = byte != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      overran_ = overran_ || rest_.size() < sizeof(value);
      if (overran_) return;
      rest_.copy(reinterpret_cast<char*>(&value), sizeof(value));
      rest_.remove_prefix(sizeof(value));
    } else if constexpr (Sequence<T>) {
      uint32_t count = 0;
      Read(count);
      // Grown item by item, so that a false count cannot claim memory.
      for (; count > 0 && !overran_; --count) {
        value.push_back({});
        Read(value.back());
      }
    } else {
      Fields(*this, value);
    }
  }

  std::string_view rest_;
  bool overran_ = false;
};

bool IsConsistent(const Policy& policy) {
  const ControllerSpec& spec = policy.controller;
  return Controller::IsValid(spec) && policy.actor.input_clip > 0 &&
         std::ssize(policy.log_std) == spec.action_size() && policy.privileged_inputs >= 0 &&
         policy.privileged_inputs < std::ssize(policy.actor.input_mean) &&
         policy.actor.Connects(Observer(spec).observation_size() + policy.privileged_inputs,
                               spec.action_size());
}

// The runtime finds inputs by name, and indexes some by joint.
bool InputsFitTheirNames(const ControllerSpec& spec) {
  const auto joints = std::ranges::count_if(
      spec.joints, [](const JointSpec& joint) { return joint.mode != JointSpec::Mode::kControl; });
  std::set<std::string_view> names;
  for (const InputSpec& input : spec.inputs) {
    if (!names.insert(input.name).second) return false;
    if ((input.name == "joint_pos" || input.name == "joint_vel") && input.size != joints)
      return false;
    if (input.name == "base_quat" && input.size != 4) return false;
    if (input.name == "base_ang_vel" && input.size != 3) return false;
    if (input.frame.starts_with("joints") && input.size > std::ssize(spec.joints)) return false;
  }
  return true;
}

bool Fits(const SafetySpec& safety, const ControllerSpec& controller) {
  size_t values = 0;
  for (const CommandSpec& command : safety.commands) {
    const bool is_goal = command.kind == CommandSpec::Kind::kGoal;
    if (command.kind > CommandSpec::Kind::kGoal ||
        (command.size != 3 && !(is_goal && command.size == 7)))
      return false;
    values += command.size;
  }
  const auto command = std::ranges::find(controller.inputs, "command", &InputSpec::name);
  const auto are_finite = [](const auto& numbers) {
    return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); });
  };
  return are_finite(safety.sway) && are_finite(safety.crouch) && are_finite(safety.up) &&
         safety.max_start_offset > 0 && !controller.joints.empty() &&
         InputsFitTheirNames(controller) && safety.soft_start_s >= 0 && safety.step_timeout_s > 0 &&
         safety.signal_timeout_s > 0 && safety.max_tilt_rad >= 0 && safety.damping_scale >= 0 &&
         safety.command_low.size() == values &&
         std::ranges::equal(safety.command_low, safety.command_high, std::less_equal()) &&
         (command == controller.inputs.end() || static_cast<size_t>(command->size) == values) &&
         (safety.sway.empty() || safety.sway.size() == 3 * controller.joints.size()) &&
         (safety.crouch.empty() || safety.crouch.size() == controller.joints.size());
}

bool IsConsistent(const Deployment& deployment) {
  return IsConsistent(deployment.policy) && deployment.policy.privileged_inputs == 0 &&
         Fits(deployment.safety, deployment.policy.controller);
}

template <typename T>
std::string Encode(const Format& format, const T& value) {
  Writer write;
  write.bytes = format.magic;
  write(format.version, value);
  write(Crc32(write.bytes));
  return std::move(write.bytes);
}

template <typename T>
std::optional<T> Decode(const Format& format, std::string_view bytes, std::string& error) {
  const std::string_view magic = format.magic;
  if (!bytes.starts_with(magic) || bytes.size() < magic.size() + 2 * sizeof(uint32_t)) {
    error = "not a Landfall policy file";
    return std::nullopt;
  }
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  uint32_t checksum = 0;
  Reader(bytes.substr(body.size()))(checksum);
  if (checksum != Crc32(body)) {
    error = "the policy is damaged: its checksum does not match";
    return std::nullopt;
  }
  Reader read(body.substr(magic.size()));
  read(read.version);
  if (read.version < 1 || read.version > format.version) {
    error = "the policy has format " + std::to_string(read.version) +
            ", and this release reads up to format " + std::to_string(format.version);
    return std::nullopt;
  }
  T value;
  read(value);
  if constexpr (std::is_same_v<T, Deployment>) {
    if (read.version == 1) MigrateFromVersion1(value.policy.controller, value.safety);
  }
  if (!read.ReadExactlyAll() || !IsConsistent(value)) {
    error = "the policy's parts do not fit together";
    return std::nullopt;
  }
  return value;
}

}  // namespace

std::string EncodePolicy(const Policy& policy) { return Encode(kPolicyFormat, policy); }

std::optional<Policy> DecodePolicy(std::string_view bytes, std::string& error) {
  return Decode<Policy>(kPolicyFormat, bytes, error);
}

std::string EncodeDeployment(const Deployment& deployment) {
  return Encode(kExportFormat, deployment);
}

std::optional<Deployment> DecodeDeployment(std::string_view bytes, std::string& error) {
  if (bytes.starts_with(kPolicyFormat.magic)) {
    error = "a run's own policy has no safety limits; use `landfall export`";
    return std::nullopt;
  }
  std::optional<Deployment> deployment = Decode<Deployment>(kExportFormat, bytes, error);
  return deployment && PassesGoldenSteps(*deployment, error) ? deployment : std::nullopt;
}

std::string EncodeSafety(const SafetySpec& spec) {
  Writer write;
  write(spec);
  return std::move(write.bytes);
}

std::optional<SafetySpec> DecodeSafety(std::string_view bytes, const ControllerSpec& controller) {
  SafetySpec spec;
  Reader read(bytes);
  read(spec);
  if (!read.ReadExactlyAll() || !Fits(spec, controller)) return std::nullopt;
  return spec;
}

std::string EncodeController(const ControllerSpec& spec) {
  Writer write;
  write(spec);
  return std::move(write.bytes);
}

std::optional<ControllerSpec> DecodeController(std::string_view bytes) {
  ControllerSpec spec;
  Reader read(bytes);
  read(spec);
  if (!read.ReadExactlyAll() || !Controller::IsValid(spec)) return std::nullopt;
  return spec;
}

}  // namespace landfall::policy
