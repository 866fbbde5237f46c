#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/file/deployment.h"
#include "policy/file/policy.h"

namespace landfall::policy {

// The bytes of a policy file (docs/formats.md). The learner sends the same bytes to workers.
std::string EncodePolicy(const Policy& policy);

// Returns nothing, with the reason in `error`, for bytes that are damaged, inconsistent or of a
// newer format.
std::optional<Policy> DecodePolicy(std::string_view bytes, std::string& error);

// An export's file, which adds safety limits to the policy. Decoding fails as DecodePolicy does,
// and also if the policy does not reproduce its golden steps.
inline constexpr const char* kDeploymentFile = "policy.landfall";
std::string EncodeDeployment(const Deployment& deployment);
std::optional<Deployment> DecodeDeployment(std::string_view bytes, std::string& error);

// An export's safety limits alone, for an evaluation on workers. They must fit `controller`.
std::string EncodeSafety(const SafetySpec& spec);
std::optional<SafetySpec> DecodeSafety(std::string_view bytes, const ControllerSpec& controller);

// The controller alone, for passing between processes of one build. It has no header or checksum.
std::string EncodeController(const ControllerSpec& spec);
std::optional<ControllerSpec> DecodeController(std::string_view bytes);

}  // namespace landfall::policy
