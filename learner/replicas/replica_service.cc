#include "learner/replicas/replica_service.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/rpc/liveness.h"
#include "common/rpc/pieces.h"
#include "common/rpc/refusals.h"
#include "common/rpc/same_build.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/replica.grpc.pb.h"

namespace landfall::learner {
namespace {

using ReplicaStream = grpc::ServerReaderWriter<proto::ToReplica, proto::FromReplica>;

bool IsLoopbackAddress(const std::string& address) {
  return address == "::1" || Address{address}.IsLoopback();
}

class Replication final : public ReplicaService, public proto::Replication::Service {
 public:
  Replication(telemetry::Metrics& metrics, bool is_network_private)
      : is_network_private_(is_network_private),
        series_(metrics),
        refusals_(metrics, "replica", {"build", "other"}) {}

  grpc::Service* service() override { return this; }

  std::vector<std::shared_ptr<RemoteReplica>> Replicas() override {
    const absl::MutexLock lock(mutex_);
    std::vector<std::shared_ptr<RemoteReplica>> replicas(joined_.size());
    std::ranges::transform(joined_, replicas.begin(), &Joined::replica);
    return replicas;
  }

  grpc::Status Join(grpc::ServerContext* context, ReplicaStream* stream) override {
    proto::FromReplica message;
    {
      // A stream that never says hello must not keep a thread.
      const rpc::SilenceWatch silence([context] { context->TryCancel(); });
      stream->Read(&message);
    }
    const absl::StatusOr<std::shared_ptr<RemoteReplica>> admitted =
        Admit(message.hello(), *context, *stream);
    if (!admitted.ok()) {
      const bool is_other_build = message.has_hello() && !rpc::IsOfThisBuild(message.hello());
      refusals_.Note(is_other_build ? "build" : "other",
                     PrintableText(message.hello().address(), 80), admitted.status());
      return rpc::ToGrpc(admitted.status());
    }
    RemoteReplica& replica = **admitted;
    LOG(INFO) << "replica " << replica.name() << " joined with " << replica.threads()
              << (replica.threads() == 1 ? " thread" : " threads");
    rpc::Joiner joiner;
    while (stream->Read(&message) && joiner.Join(message).ok()) replica.Hear(message);
    context->TryCancel();
    LOG(INFO) << "replica " << replica.name() << " left";
    replica.Leave();
    const absl::MutexLock lock(mutex_);
    std::erase_if(joined_, [context](const Joined& joined) { return joined.context == context; });
    count_.Decrement();
    threads_.Decrement(replica.threads());
    return grpc::Status::OK;
  }

 private:
  struct Joined {
    std::shared_ptr<RemoteReplica> replica;
    grpc::ServerContext* context;
  };

  absl::StatusOr<std::shared_ptr<RemoteReplica>> Admit(const proto::ReplicaHello& hello,
                                                       grpc::ServerContext& context,
                                                       ReplicaStream& stream) {
    // Another build might compute other gradients, which no check of their sum could show.
    if (!rpc::IsOfThisBuild(hello)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the replica is Landfall ", PrintableText(hello.software_version(), 40),
          ", and the learner is Landfall ", SoftwareVersion(), "; run the same build on both"));
    }
    if (hello.threads() < 1 || hello.threads() > 4096)
      return absl::FailedPreconditionError("a replica must have 1 to 4,096 threads");
    if (!is_network_private_ && !IsLoopbackAddress(hello.address())) {
      return absl::FailedPreconditionError(
          absl::StrCat("the replica is at ", Quoted(hello.address()),
                       ", and gradients would travel there unencrypted; start the learner with "
                       "--private-network "
                       "if nobody else can reach that network"));
    }
    ABSL_ASSIGN_OR_RETURN(Route route, RouteTo(hello.address()));
    const absl::MutexLock lock(mutex_);
    if (joined_.size() >= rpc::kMostReplicas) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the learner already has its limit of ", rpc::kMostReplicas, " replicas"));
    }
    auto replica = std::make_shared<RemoteReplica>(
        hello, std::move(route),
        [&stream](const proto::ToReplica& message) { rpc::WriteInPieces(stream, message); });
    replica->Send([](proto::ToReplica& message) { message.mutable_welcome(); });
    joined_.push_back({replica, &context});
    count_.Increment();
    threads_.Increment(hello.threads());
    return replica;
  }

  const bool is_network_private_;
  telemetry::SeriesGroup series_;
  rpc::Refusals refusals_;
  prometheus::Gauge& count_ = series_.Gauge("fleet_replicas", "Connected replicas.");
  prometheus::Gauge& threads_ =
      series_.Gauge("fleet_replica_threads", "The threads of all replicas.");
  absl::Mutex mutex_;
  std::vector<Joined> joined_ ABSL_GUARDED_BY(mutex_);
  rpc::Ticker ticker_{rpc::kSilenceTick, [this] {
                        const absl::MutexLock lock(mutex_);
                        for (const auto& [replica, context] : joined_) {
                          if (!replica->Tick()) context->TryCancel();
                        }
                      }};
};

}  // namespace

std::unique_ptr<ReplicaService> ReplicaService::Create(telemetry::Metrics& metrics,
                                                       bool is_network_private) {
  return std::make_unique<Replication>(metrics, is_network_private);
}

}  // namespace landfall::learner
