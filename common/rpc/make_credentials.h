#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace landfall::rpc {

// Fills a new or empty folder, which only its owner can read, with a certificate for `hosts` and
// for loopback, the authority that signed it, and two tokens. The authority's key is thrown away,
// so trusting it trusts this one learner.
absl::StatusOr<proto::CredentialsReport> MakeCredentials(const std::filesystem::path& folder,
                                                         std::vector<std::string> hosts,
                                                         int valid_days);

// 32 bytes from OpenSSL's secure random generator, in hexadecimal.
std::string RandomToken();

}  // namespace landfall::rpc
