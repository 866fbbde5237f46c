#include "worker/session.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/synchronization/notification.h"
#include "common/base/text.h"
#include "common/base/thread_pool.h"
#include "common/base/version.h"
#include "common/rpc/channel.h"
#include "common/rpc/liveness.h"
#include "common/rpc/pieces.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/fleet.grpc.pb.h"
#include "worker/job.h"

namespace landfall::worker {
namespace {

// How long a stopping worker may take to finish its units. Kubernetes allows 30 s by default.
constexpr absl::Duration kLongestDrain = absl::Seconds(20);

// Each thread has one unit running and one queued. More would only be stranded if the worker fell
// behind.
constexpr int kLeastUnitsPerThread = 2;
constexpr double kMostUnitsInTransit = 30;

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The number of units to keep open: the minimum for each thread, plus as many as the threads finish
// in one round trip to the learner.
int CapacityFor(int threads, double round_trip_s, double unit_s) {
  const double in_transit = std::min(kMostUnitsInTransit, round_trip_s / std::max(unit_s, 1e-6));
  return kLeastUnitsPerThread * threads + static_cast<int>(std::lround(in_transit * threads));
}

proto::WorkerMessage MakeHello(const Options& options, const rpc::ModelCache& models) {
  proto::WorkerMessage message;
  proto::Hello& hello = *message.mutable_hello();
  hello.set_protocol(rpc::kProtocolVersion);
  hello.set_software_version(SoftwareVersion());
  hello.set_name(options.name);
  hello.set_threads(options.threads);
  hello.set_capacity(kLeastUnitsPerThread * options.threads);
  hello.set_metrics_address(options.metrics_address);
  for (const proto::ModelFiles& model : models.models()) hello.add_cached_models(model.sha256());
  return message;
}

// The calling thread reads, a pool runs the units, and one more thread writes, so that a slow
// network holds up no computing. The learner's limit on open assignments bounds both queues.
class Session {
 public:
  Session(const Options& options, rpc::ModelCache& models, WorkerMetrics& metrics)
      : options_(options),
        models_(models),
        metrics_(metrics),
        stub_(rpc::Connect(options.learner, rpc::kMaxMessageBytes)) {}

  rpc::SessionEnd Run(const std::atomic<bool>& stop) {
    absl::Status failure;
    {
      ThreadPool writer(1);
      ThreadPool pool(options_.threads);
      const std::jthread watcher([&] { WatchForStop(stop, writer); });
      stream_ = stub_.Work(&context_);
      if (stream_->Write(MakeHello(options_, models_))) {
        hello_sent_ = std::chrono::steady_clock::now();
        const rpc::Ticker heartbeat_ticker(rpc::kHeartbeatInterval, [&] { SendHeartbeat(writer); });
        failure = ReadAll(pool, writer);
      }
      metrics_.connected.Set(0);
      for (const auto& [id, job] : jobs_) job->Close();
      ended_.Notify();
    }
    failure.Update(silence_.Explain(rpc::FromGrpc(stream_->Finish())));
    return {welcomed_, failure};
  }

 private:
  // Returns when the stream ends, with an error only if a message cannot be reassembled.
  absl::Status ReadAll(ThreadPool& pool, ThreadPool& writer) {
    rpc::Joiner joiner;
    for (proto::LearnerMessage message; stream_->Read(&message);) {
      silence_.Reset();
      const absl::StatusOr<bool> is_whole = joiner.Join(message);
      if (!is_whole.ok()) {
        context_.TryCancel();
        return absl::DataLossError(is_whole.status().message());
      }
      if (*is_whole) Handle(std::exchange(message, {}), pool, writer);
    }
    return absl::OkStatus();
  }

  // Only the writer's thread calls this.
  void Write(const proto::WorkerMessage& message) { rpc::WriteInPieces(*stream_, message); }

  void SendHeartbeat(ThreadPool& writer) {
    if (heartbeat_queued_.exchange(true)) return;
    writer.Schedule([this] {
      heartbeat_queued_ = false;
      proto::WorkerMessage message;
      message.mutable_heartbeat()->set_last_assignment(last_assignment_);
      Write(message);
    });
  }

  void WatchForStop(const std::atomic<bool>& stop, ThreadPool& writer) {
    while (!stop) {
      if (ended_.WaitForNotificationWithTimeout(absl::Milliseconds(50))) return;
    }
    if (welcomed_) {
      LOG(INFO) << "finishing the open units before leaving";
      writer.Schedule([this] {
        proto::WorkerMessage message;
        message.mutable_drain();
        Write(message);
      });
      if (ended_.WaitForNotificationWithTimeout(kLongestDrain)) return;
    }
    context_.TryCancel();
  }

  void Handle(proto::LearnerMessage message, ThreadPool& pool, ThreadPool& writer) {
    if (message.has_welcome()) {
      welcomed_ = true;
      round_trip_s_ = SecondsSince(hello_sent_);
      metrics_.connected.Set(1);
      LOG(INFO) << "working for " << options_.learner.address.ToString()
                << ", threads: " << options_.threads;
    } else if (message.has_model_files()) {
      models_.Add(std::move(*message.mutable_model_files()));
    } else if (message.has_open_job()) {
      Open(message.open_job());
    } else if (message.has_job_version()) {
      if (const auto job = Find(message.job_version().job()))
        job->AddVersion(std::move(*message.mutable_job_version()));
    } else if (message.has_close_job()) {
      if (const auto job = Find(message.close_job().job())) job->Close();
      jobs_.erase(message.close_job().job());
    } else if (message.has_assignment()) {
      last_assignment_ = message.assignment().id();
      const std::shared_ptr<Job> job = Find(message.assignment().job());
      pool.Schedule([this, &writer, job, assignment = std::move(*message.mutable_assignment())] {
        writer.Schedule([this, reply = Complete(job.get(), assignment)] { Write(reply); });
      });
    }
  }

  void Open(const proto::OpenJob& message) {
    proto::Bundle bundle;
    *bundle.mutable_experiment() = message.experiment();
    if (const proto::ModelFiles* model = models_.Find(message.model_sha256()))
      *bundle.mutable_files() = model->files();
    jobs_[message.job()] = std::make_shared<Job>(std::move(bundle));
  }

  [[nodiscard]] std::shared_ptr<Job> Find(int64_t id) const {
    const auto found = jobs_.find(id);
    return found == jobs_.end() ? nullptr : found->second;
  }

  proto::WorkerMessage Complete(Job* job, const proto::Assignment& assignment) {
    const auto start = std::chrono::steady_clock::now();
    absl::StatusOr<proto::UnitResult> result =
        job != nullptr ? job->Run(assignment) : absl::CancelledError("the job is not open");
    proto::WorkerMessage reply;
    proto::Completion& completion = *reply.mutable_completion();
    completion.set_assignment(assignment.id());
    completion.set_busy_seconds(SecondsSince(start));
    metrics_.busy_seconds.Increment(completion.busy_seconds());
    if (!result.ok()) {
      const bool tried =
          !absl::IsCancelled(result.status()) && !absl::IsUnavailable(result.status());
      *(tried ? completion.mutable_error() : completion.mutable_declined()) =
          PrintableText(result.status().message());
      return reply;
    }
    completion.set_capacity(
        CapacityFor(options_.threads, round_trip_s_, completion.busy_seconds()));
    metrics_.units.Increment();
    metrics_.samples.Increment(static_cast<double>(result->trajectory().outcomes().size()));
    *completion.mutable_result() = *std::move(result);
    return reply;
  }

  const Options& options_;
  rpc::ModelCache& models_;
  WorkerMetrics& metrics_;
  proto::Fleet::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<proto::WorkerMessage, proto::LearnerMessage>> stream_;
  std::map<int64_t, std::shared_ptr<Job>> jobs_;
  std::chrono::steady_clock::time_point hello_sent_;
  // The time from sending Hello to receiving Welcome. It is set before any unit arrives.
  double round_trip_s_ = 0;
  std::atomic<bool> welcomed_ = false;
  std::atomic<int64_t> last_assignment_ = 0;
  std::atomic<bool> heartbeat_queued_ = false;
  absl::Notification ended_;
  rpc::SilenceWatch silence_{[this] { context_.TryCancel(); }};
};

}  // namespace

rpc::SessionEnd RunSession(const Options& options, rpc::ModelCache& models, WorkerMetrics& metrics,
                           const std::atomic<bool>& stop) {
  return Session(options, models, metrics).Run(stop);
}

}  // namespace landfall::worker
