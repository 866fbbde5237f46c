#include "learner/replicas/replica.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <map>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/base/version.h"
#include "common/rpc/liveness.h"
#include "common/rpc/pieces.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "learner/replicas/replica_job.h"
#include "proto/replica.grpc.pb.h"

namespace landfall::learner {
namespace {

struct ReplicaMetrics {
  explicit ReplicaMetrics(telemetry::Metrics& metrics) : group(metrics) {}

  telemetry::SeriesGroup group;
  prometheus::Gauge& threads = group.Gauge("replica_threads", "Threads that compute updates.");
  prometheus::Gauge& connected =
      group.Gauge("replica_connected", "1 while the stream to the learner is open.");
  prometheus::Counter& updates =
      group.Counter("replica_updates_total", "Updates that were shared.");
  prometheus::Counter& busy_seconds = group.Counter(
      "replica_busy_seconds_total", "Time spent in updates, apart from waiting for sums.");
};

// The job that a message is about, or 0. Of a oneof, all other fields read as 0.
int64_t JobOf(const proto::ToReplica& message) {
  return message.form_group().job() + message.gathered().job() + message.shard_samples().job() +
         message.learn().job() + message.disband().job();
}

// One stream to the learner. The calling thread reads, and one more writes.
class ReplicaSession {
 public:
  ReplicaSession(const rpc::Target& learner, Route route, ThreadPool& pool, ReplicaMetrics& metrics)
      : learner_(learner),
        metrics_(metrics),
        stub_(rpc::Connect(learner, rpc::kMaxMessageBytes)),
        context_{pool, std::move(route), std::bind_front(&ReplicaSession::Send, this),
                 metrics.updates, metrics.busy_seconds} {}

  rpc::SessionEnd Run(const ReplicaOptions& options, const std::atomic<bool>& stop) {
    const rpc::Ticker watcher(absl::Milliseconds(50), [&] {
      if (stop) call_.TryCancel();
    });
    stream_ = stub_.Join(&call_);
    proto::FromReplica first;
    proto::ReplicaHello& hello = *first.mutable_hello();
    hello.set_protocol(rpc::kProtocolVersion);
    hello.set_software_version(SoftwareVersion());
    hello.set_name(options.name);
    hello.set_threads(options.threads);
    hello.set_address(context_.route.address);
    if (stream_->Write(first)) ReadAll();
    metrics_.connected.Set(0);
    jobs_.clear();
    writer_.reset();
    absl::Status status = silence_.Explain(rpc::FromGrpc(stream_->Finish()));
    if (absl::IsUnimplemented(status))
      status = absl::FailedPreconditionError("it is of a release that has no replicas");
    return {is_welcomed_, status};
  }

 private:
  void ReadAll() {
    const rpc::Ticker heartbeat(rpc::kHeartbeatInterval, [this] {
      proto::FromReplica message;
      message.mutable_heartbeat();
      Send(std::move(message));
      const absl::MutexLock lock(mutex_);
      for (const auto& [id, job] : jobs_) job->Report();
    });
    rpc::Joiner joiner;
    for (proto::ToReplica message; stream_->Read(&message);) {
      silence_.Reset();
      const absl::StatusOr<bool> is_whole = joiner.Join(message);
      if (!is_whole.ok()) call_.TryCancel();
      if (is_whole.value_or(false)) Handle(std::exchange(message, {}));
    }
  }

  void Handle(proto::ToReplica message) {
    // A job that closes is destroyed after the lock has been released, since that may take a while.
    std::unique_ptr<ReplicaJob> closed;
    const absl::MutexLock lock(mutex_);
    if (message.has_welcome()) {
      is_welcomed_ = true;
      metrics_.connected.Set(1);
      LOG(INFO) << "a replica of " << learner_.address.ToString()
                << ", threads: " << context_.pool.threads() + 1;
    } else if (message.has_offer_job()) {
      const int64_t id = message.offer_job().job();
      jobs_[id] = std::make_unique<ReplicaJob>(context_, std::move(*message.mutable_offer_job()));
    } else if (message.has_close_job()) {
      if (auto node = jobs_.extract(message.close_job().job())) closed = std::move(node.mapped());
    } else if (const auto found = jobs_.find(JobOf(message)); found != jobs_.end()) {
      found->second->Handle(std::move(message));
    }
  }

  void Send(proto::FromReplica message) {
    writer_->Schedule(
        [this, message = std::move(message)] { rpc::WriteInPieces(*stream_, message); });
  }

  const rpc::Target& learner_;
  ReplicaMetrics& metrics_;
  proto::Replication::Stub stub_;
  grpc::ClientContext call_;
  std::unique_ptr<grpc::ClientReaderWriter<proto::FromReplica, proto::ToReplica>> stream_;
  std::unique_ptr<ThreadPool> writer_ = std::make_unique<ThreadPool>(1);
  const ReplicaJob::Context context_;
  bool is_welcomed_ = false;
  // It guards `jobs_` for as long as the heartbeat's thread runs.
  absl::Mutex mutex_;
  std::map<int64_t, std::unique_ptr<ReplicaJob>> jobs_;
  rpc::SilenceWatch silence_{[this] { call_.TryCancel(); }};
};

}  // namespace

absl::Status RunReplica(const ReplicaOptions& options, telemetry::Metrics& metrics,
                        const std::atomic<bool>& stop) {
  if (const Address& address = options.member.learner.address;
      !address.IsLoopback() && !options.is_network_private) {
    return absl::InvalidArgumentError(absl::StrCat(
        address.ToString(),
        " is not a loopback address, and gradients travel between learners unencrypted; give "
        "--private-network if nobody else can reach that network"));
  }
  ReplicaMetrics series(metrics);
  series.threads.Set(options.threads);
  ThreadPool pool(options.threads - 1);
  const auto session = [&](const rpc::Target& learner) -> rpc::SessionEnd {
    absl::StatusOr<Route> route = RouteTo(learner.address.host);
    if (!route.ok()) return {.status = route.status()};
    return ReplicaSession(learner, *std::move(route), pool, series).Run(options, stop);
  };
  return rpc::StayConnected(options.member, session, metrics, stop);
}

}  // namespace landfall::learner
