#include "policy/file/policy_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "policy/controller/features.h"
#include "policy/controller/onboard.h"
#include "policy/file/archive.h"
#include "policy/file/fields.h"
#include "policy/file/version1.h"

namespace landfall::policy {
namespace {

static_assert(std::endian::native == std::endian::little, "the file is little-endian");

struct Format {
  std::string_view magic;
  // The version that is written. Earlier versions can still be read.
  uint32_t version;
};

constexpr Format kPolicyFormat = {"LFPOLICY", 2};
constexpr Format kExportFormat = {"LFEXPORT", 2};
static_assert(kPolicyFormat.version == kExportFormat.version, "they share their fields' versions");

// The same CRC-32 as zlib's, which the robot's build does not link. A policy is encoded after every
// update, so it takes eight bytes at a time: table k is for a byte that k more follow.
uint32_t Crc32(std::string_view bytes) {
  static constexpr auto kTables = [] {
    std::array<std::array<uint32_t, 256>, 8> tables{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t remainder = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = (remainder >> 1) ^ ((remainder & 1) * 0xEDB88320);
        table[byte] = remainder;
      }
    }
    return tables;
  }();
  uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const uint64_t before = std::exchange(crc, 0);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i)
      crc ^= kTables[7 - i][static_cast<uint8_t>(bytes[i] ^ (before >> (8 * i)))];
  }
  for (const char byte : bytes)
    crc = kTables[0][(crc ^ static_cast<uint8_t>(byte)) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

// Returns what is wrong with a decoded policy, or null if its parts fit together.
const char* Inconsistency(const Policy& policy) {
  const ControllerSpec& spec = policy.controller;
  if (!Controller::IsValid(spec)) return "its controller is not valid";
  if (std::ssize(policy.log_std) != spec.action_size())
    return "it does not have one standard deviation for each action";
  if (policy.privileged_inputs < 0 || policy.privileged_inputs >= (1 << 26))
    return "its number of privileged inputs is out of range";
  if (!Connects(policy.actor, ObservationSize(spec) + policy.privileged_inputs, spec.action_size()))
    return "its network is not a valid one from the controller's observation to its actions";
  return nullptr;
}

// The runtime finds inputs by name, and its safety layer reads the onboard ones.
bool InputsFitTheirNames(const ControllerSpec& spec) {
  std::set<std::string_view> names;
  for (const InputSpec& input : spec.inputs) {
    if (!names.insert(input.name).second) return false;
    for (const InputSpec& onboard : OnboardInputs(spec.joint_count())) {
      if (input.name == onboard.name &&
          (input.size != onboard.size || input.order != onboard.order || !input.is_onboard))
        return false;
    }
  }
  return true;
}

bool HasItsSize(const CommandSpec& command) {
  switch (command.kind) {
    case CommandSpec::Kind::kVelocity:
      return command.size == 3;
    case CommandSpec::Kind::kGoal:
      return command.size == 3 || command.size == 7;
    case CommandSpec::Kind::kOrientation:
      return command.size == 4;
    case CommandSpec::Kind::kHeading:
      return command.size == 1;
  }
  return false;
}

bool AreValid(const std::vector<ArmShape>& shapes, const ToolSpec& tool) {
  const auto is_finite = [](const Vector& point) { return std::isfinite(Length(point)); };
  return std::ranges::all_of(shapes, [&](const ArmShape& shape) {
    const auto is_other = [&](int index) {
      return index >= 0 && index < std::ssize(shapes) && &shapes[index] != &shape;
    };
    return shape.link >= -1 && shape.link < std::ssize(tool.links) && shape.radius >= 0 &&
           !std::isnan(shape.ground_m) && is_finite(shape.centre) && !shape.points.empty() &&
           std::ranges::all_of(shape.points, is_finite) &&
           std::ranges::all_of(shape.avoids, is_other);
  });
}

bool Fits(const SafetySpec& safety, const ControllerSpec& controller) {
  size_t values = 0;
  for (const CommandSpec& command : safety.commands) {
    if (!HasItsSize(command)) return false;
    values += command.size;
  }
  const auto command = std::ranges::find(controller.inputs, "command", &InputSpec::name);
  const auto are_finite = [](const auto& numbers) {
    return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); });
  };
  const auto is_nan = [](float number) { return std::isnan(number); };
  return std::isfinite(safety.step_timeout_s + safety.signal_timeout_s + safety.soft_start_s +
                       safety.damping_scale) &&
         std::ranges::none_of(safety.workspace_low, is_nan) &&
         std::ranges::none_of(safety.workspace_high, is_nan) && are_finite(safety.sway) &&
         are_finite(safety.crouch) && are_finite(safety.up) && safety.max_start_offset > 0 &&
         !controller.joints.empty() && InputsFitTheirNames(controller) &&
         safety.soft_start_s >= 0 && safety.step_timeout_s > 0 && safety.signal_timeout_s > 0 &&
         safety.max_tilt_rad >= 0 && safety.damping_scale >= 0 &&
         safety.command_low.size() == values &&
         std::ranges::equal(safety.command_low, safety.command_high, std::less_equal()) &&
         (command == controller.inputs.end() || static_cast<size_t>(command->size) == values) &&
         std::ranges::all_of(safety.goal_inputs,
                             [&controller](const GoalInput& goal) {
                               return goal.input >= 0 &&
                                      goal.input < std::ssize(controller.inputs) &&
                                      goal.longest > 0;
                             }) &&
         AreValid(safety.arm_shapes, controller.tool) &&
         (safety.sway.empty() || safety.sway.size() == 3 * controller.joints.size()) &&
         (safety.crouch.empty() || safety.crouch.size() == controller.joints.size());
}

const char* Inconsistency(const Deployment& deployment) {
  if (const char* problem = Inconsistency(deployment.policy)) return problem;
  if (deployment.policy.privileged_inputs != 0)
    return "it is a teacher, whose privileged inputs a robot cannot supply";
  if (!Fits(deployment.safety, deployment.policy.controller))
    return "its safety limits are not valid for its joints and inputs";
  return nullptr;
}

template <typename T>
std::string Encode(const Format& format, const T& value) {
  std::string bytes = std::string(format.magic) + Written(format.version) + Written(value);
  bytes += Written(Crc32(bytes));
  return bytes;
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
  Reader(bytes.substr(body.size())).Read(checksum);
  if (checksum != Crc32(body)) {
    error = "the policy is damaged: its checksum does not match";
    return std::nullopt;
  }
  uint32_t version = 0;
  Reader(body.substr(magic.size())).Read(version);
  if (version < 1 || version > format.version) {
    error = "the policy has format " + std::to_string(version) +
            ", and this release reads up to format " + std::to_string(format.version);
    return std::nullopt;
  }
  Reader reader(body.substr(magic.size() + sizeof(version)), /*is_tagged=*/version >= 2);
  T value;
  reader.Read(value);
  if (reader.met_unknown_field()) {
    error =
        "the policy has a field that this release does not know; use the release that wrote it, or "
        "a later one";
    return std::nullopt;
  }
  if constexpr (std::is_same_v<T, Deployment>) {
    if (version == 1) version1::CompleteSafety(value.policy.controller, value.safety);
  }
  if (!reader.ReadExactlyAll()) {
    error = "the policy is malformed: its fields do not follow format " + std::to_string(version);
    return std::nullopt;
  }
  if (const char* problem = Inconsistency(value)) {
    error = std::string("the policy's parts do not fit together: ") + problem;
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
    error =
        "this is a training run's policy file, which has no safety limits; run `landfall export` "
        "and load the export instead";
    return std::nullopt;
  }
  std::optional<Deployment> deployment = Decode<Deployment>(kExportFormat, bytes, error);
  return deployment && PassesGoldenSteps(*deployment, error) ? deployment : std::nullopt;
}

std::string EncodeSafety(const SafetySpec& spec) { return Written(spec); }

std::optional<SafetySpec> DecodeSafety(std::string_view bytes, const ControllerSpec& controller) {
  SafetySpec spec;
  Reader reader(bytes);
  reader.Read(spec);
  if (!reader.ReadExactlyAll() || !Fits(spec, controller)) return std::nullopt;
  return spec;
}

std::string EncodeController(const ControllerSpec& spec) { return Written(spec); }

std::optional<ControllerSpec> DecodeController(std::string_view bytes) {
  ControllerSpec spec;
  Reader reader(bytes);
  reader.Read(spec);
  if (!reader.ReadExactlyAll() || !Controller::IsValid(spec)) return std::nullopt;
  return spec;
}

}  // namespace landfall::policy
