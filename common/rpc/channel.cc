#include "common/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/rpc/liveness.h"
#include "common/rpc/settings.h"

namespace landfall::rpc {

std::shared_ptr<grpc::Channel> Connect(const Target& learner, size_t transfer_bytes) {
  // With TLS, connecting takes three round trips, and each may wait in a full queue.
  constexpr int kConnectTimeoutMs = 10'000;
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  for (const auto& [name, value] : PingArguments(transfer_bytes)) arguments.SetInt(name, value);
  // Despite its name, this is how long an attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  std::shared_ptr<grpc::ChannelCredentials> security = grpc::InsecureChannelCredentials();
  if (learner.credentials) {
    security = grpc::CompositeChannelCredentials(
        grpc::SslCredentials({.pem_root_certs = learner.credentials->trusted_certificates}),
        grpc::AccessTokenCredentials(learner.credentials->token));
  }
  return grpc::CreateCustomChannel("dns:///" + learner.address.ToString(), security, arguments);
}

std::string ExplainUnreachable(const Target& learner, std::string_view reason) {
  const auto mentions = [reason](std::string_view part) {
    return absl::StrContainsIgnoreCase(reason, part);
  };
  if (mentions("connection refused"))
    return "connection refused; is the learner running at that address?";
  if (mentions("hostname verification") || mentions("not in peer certificate")) {
    return absl::StrCat("its certificate is not for ", learner.address.host,
                        "; see `landfall credentials --host`");
  }
  if (mentions("certificate_verify_failed") || mentions("certificate verify failed")) {
    return absl::StrCat("its certificate has expired or was not signed by this ", kAuthorityFile);
  }
  if (learner.credentials && mentions("handshake"))
    return "the TLS handshake failed; does the learner have --credentials?";
  if (!learner.credentials && mentions("failed to connect") &&
      (mentions("closed") || mentions("reset"))) {
    return "it closed the connection; if the learner uses TLS, give --credentials";
  }
  return std::string(reason);
}

}  // namespace landfall::rpc
