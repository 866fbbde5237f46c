#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace landfall::rpc {

// The files of a credentials folder. Each side needs only those that it reads.
inline constexpr const char* kAuthorityFile = "ca.crt";
inline constexpr const char* kCertificateFile = "tls.crt";
inline constexpr const char* kKeyFile = "tls.key";
inline constexpr const char* kWorkerTokenFile = "worker.token";
inline constexpr const char* kUserTokenFile = "user.token";

enum class Role : uint8_t { kWorker, kUser };

// These hold secrets, and must never be logged. Certificates and keys are PEM.
struct ServerCredentials {
  std::string certificate;
  std::string private_key;
  std::string worker_token;
  std::string user_token;
};

struct ClientCredentials {
  std::string trusted_certificates;
  std::string token;
};

// LANDFALL_WORKER_TOKEN and LANDFALL_USER_TOKEN take the place of the token files where they are
// set.
absl::StatusOr<ServerCredentials> ReadServerCredentials(const std::filesystem::path& folder);
absl::StatusOr<ClientCredentials> ReadClientCredentials(const std::filesystem::path& folder,
                                                        Role role);

// Whether a call of `method` ("/landfall.proto.Control/Submit") with this authorization header may
// go ahead. Workers and replicas need the worker token, health checks need no token, and every
// other call needs the user token.
absl::Status Authorize(const ServerCredentials& credentials, std::string_view method,
                       std::string_view header);

// Whether the environment gives a token, which replaces the one in a folder of credentials.
bool IsATokenSet();

}  // namespace landfall::rpc
