#include "common/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/rpc/liveness.h"
#include "common/rpc/refusals.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/health.pb.h"

namespace landfall::rpc {

namespace {

// Each call in progress occupies a thread, except for the workers' streams. A watcher may occupy
// two, because grpcurl keeps its reflection stream open. The spare threads serve evaluations and
// brief calls.
constexpr int kSpareThreads = 256;
constexpr int kMostThreads = 2 * kMostWatchers + kMostSubmissions + kMostFetches + kMostStops +
                             kMostReplicas + kSpareThreads;

// Each connection takes a descriptor, and the usual soft limit of 1,024 would let watchers take
// them all.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class TokenCheck final : public grpc::AuthMetadataProcessor {
 public:
  TokenCheck(ServerCredentials credentials, TokenRefusals* refusals)
      : credentials_(std::move(credentials)), refusals_(refusals) {}

  [[nodiscard]] bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const auto header = [&metadata](const char* name) {
      const auto found = metadata.find(name);
      return found == metadata.end() ? ""
                                     : std::string_view(found->second.data(), found->second.size());
    };
    const absl::Status verdict = Authorize(credentials_, header(":path"), header("authorization"));
    if (!verdict.ok() && refusals_ != nullptr) refusals_->Note(header(":path"), verdict);
    return ToGrpc(verdict);
  }

 private:
  ServerCredentials credentials_;
  TokenRefusals* refusals_;
};

std::shared_ptr<grpc::ServerCredentials> Security(
    const std::optional<ServerCredentials>& credentials, TokenRefusals* refusals) {
  if (!credentials) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({credentials->private_key, credentials->certificate});
  std::shared_ptr<grpc::ServerCredentials> security = grpc::SslServerCredentials(options);
  security->SetAuthMetadataProcessor(std::make_shared<TokenCheck>(*credentials, refusals));
  return security;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const Address& address, const std::optional<ServerCredentials>& credentials,
    const std::vector<grpc::Service*>& services, TokenRefusals* refusals) {
  RaiseDescriptorLimit();
  grpc::EnableDefaultHealthCheckService(true);
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  Address bound = address;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address.ToString(), Security(credentials, refusals), &bound.port);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostThreads));
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // Otherwise a second learner could bind the same port, and the two would split the workers.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  for (const auto& [name, value] : PingArguments(kMaxMessageBytes))
    builder.AddChannelArgument(name, value);
  // Clients may ping as often as they like.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot listen on ", address.ToString(),
                     ": the port is in use, or the address does not belong to this machine"));
  }
  return std::make_unique<Server>(std::move(server), bound);
}

Server::Server(std::unique_ptr<grpc::Server> server, Address address)
    : server_(std::move(server)), address_(std::move(address)) {}

Server::~Server() { server_->Shutdown(std::chrono::system_clock::now()); }

}  // namespace landfall::rpc
