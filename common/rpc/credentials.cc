#include "common/rpc/credentials.h"

#include <openssl/crypto.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <cstdlib>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/sha256.h"
#include "common/rpc/openssl_handles.h"
#include "proto/fleet.grpc.pb.h"
#include "proto/replica.grpc.pb.h"

namespace landfall::rpc {
namespace {

namespace fs = std::filesystem;

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;

absl::StatusOr<std::string> ReadSecret(const fs::path& file) {
  absl::StatusOr<std::string> contents = ReadFile(file, size_t{1} << 20);
  if (!contents.ok())
    return absl::InvalidArgumentError(absl::StrCat("--credentials: ", contents.status().message()));
  return std::string(absl::StripAsciiWhitespace(absl::StripPrefix(*contents, "\xEF\xBB\xBF")));
}

const char* TokenVariable(Role role) {
  return role == Role::kWorker ? "LANDFALL_WORKER_TOKEN" : "LANDFALL_USER_TOKEN";
}

// An empty variable counts as unset, as those of the flags do.
const char* TokenInEnvironment(Role role) {
  const char* value = std::getenv(TokenVariable(role));
  return value != nullptr && *value != 0 ? value : nullptr;
}

absl::StatusOr<std::string> ReadToken(const fs::path& folder, Role role) {
  const char* variable = TokenVariable(role);
  const fs::path file = folder / (role == Role::kWorker ? kWorkerTokenFile : kUserTokenFile);
  const char* value = TokenInEnvironment(role);
  absl::StatusOr<std::string> token =
      value != nullptr ? std::string(absl::StripAsciiWhitespace(value)) : ReadSecret(file);
  if (!token.ok() || (token->size() >= kShortestToken && token->size() <= kLongestToken &&
                      std::ranges::all_of(*token, absl::ascii_isgraph))) {
    return token;
  }
  return absl::InvalidArgumentError(absl::StrCat(value != nullptr ? variable : file.string(),
                                                 " must be one word of ", kShortestToken, " to ",
                                                 kLongestToken, " ASCII characters"));
}

BioPtr Source(const std::string& pem) {
  return BioPtr(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

absl::StatusOr<CertificatePtr> ParseCertificate(const std::string& pem, const fs::path& file) {
  CertificatePtr certificate(PEM_read_bio_X509(Source(pem).get(), nullptr, nullptr, nullptr));
  if (certificate == nullptr)
    return absl::InvalidArgumentError(file.string() + " is not a PEM certificate");
  return certificate;
}

// Compares digests, which have a fixed length, so the time taken reveals nothing about the token.
bool SameSecret(std::string_view given, std::string_view token) {
  return CRYPTO_memcmp(Sha256(given).data(), Sha256(token).data(), kSha256Bytes) == 0;
}

}  // namespace

absl::StatusOr<ServerCredentials> ReadServerCredentials(const fs::path& folder) {
  ServerCredentials credentials;
  ABSL_ASSIGN_OR_RETURN(credentials.certificate, ReadSecret(folder / kCertificateFile));
  ABSL_ASSIGN_OR_RETURN(credentials.private_key, ReadSecret(folder / kKeyFile));
  ABSL_ASSIGN_OR_RETURN(credentials.worker_token, ReadToken(folder, Role::kWorker));
  ABSL_ASSIGN_OR_RETURN(credentials.user_token, ReadToken(folder, Role::kUser));
  if (credentials.worker_token == credentials.user_token) {
    return absl::InvalidArgumentError("the worker token and the user token must differ");
  }
  ABSL_ASSIGN_OR_RETURN(const CertificatePtr certificate,
                        ParseCertificate(credentials.certificate, folder / kCertificateFile));
  // Unless it is given a password, OpenSSL prompts on the terminal for that of an encrypted key.
  std::string no_password;
  const KeyPtr key(PEM_read_bio_PrivateKey(Source(credentials.private_key).get(), nullptr, nullptr,
                                           no_password.data()));
  const std::string key_file = (folder / kKeyFile).string();
  if (key == nullptr)
    return absl::InvalidArgumentError(key_file + " is not an unencrypted PEM private key");
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(key_file, " is not the private key of the certificate in ", kCertificateFile));
  }
  return credentials;
}

absl::StatusOr<ClientCredentials> ReadClientCredentials(const fs::path& folder, Role role) {
  ClientCredentials credentials;
  ABSL_ASSIGN_OR_RETURN(credentials.trusted_certificates, ReadSecret(folder / kAuthorityFile));
  ABSL_RETURN_IF_ERROR(
      ParseCertificate(credentials.trusted_certificates, folder / kAuthorityFile).status());
  ABSL_ASSIGN_OR_RETURN(credentials.token, ReadToken(folder, role));
  return credentials;
}

absl::Status Authorize(const ServerCredentials& credentials, std::string_view method,
                       std::string_view header) {
  if (method.starts_with("/grpc.health.v1.Health/")) return absl::OkStatus();
  if (!absl::ConsumePrefix(&header, "Bearer "))
    return absl::UnauthenticatedError("the call has no token");
  const bool is_worker = SameSecret(header, credentials.worker_token);
  const bool is_user = SameSecret(header, credentials.user_token);
  if (!is_worker && !is_user) return absl::UnauthenticatedError("the token is not this learner's");
  const auto calls = [method](const char* service) {
    return method.starts_with(absl::StrCat("/", service, "/"));
  };
  if (is_worker ==
      (calls(proto::Fleet::service_full_name()) || calls(proto::Replication::service_full_name())))
    return absl::OkStatus();
  return absl::PermissionDeniedError(is_worker ? "this needs the user token, not the worker token"
                                               : "this needs the worker token, not the user token");
}

bool IsATokenSet() {
  return TokenInEnvironment(Role::kUser) != nullptr || TokenInEnvironment(Role::kWorker) != nullptr;
}

}  // namespace landfall::rpc
