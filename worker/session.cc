#include "worker/session.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "common/base/thread_pool.h"
#include "common/base/version.h"
#include "common/rpc/channel.h"
#include "common/rpc/settings.h"
#include "proto/fleet.grpc.pb.h"
#include "worker/job.h"

namespace landfall::worker {
namespace {

proto::WorkerMessage MakeHello(const Options& options) {
  proto::WorkerMessage message;
  proto::Hello& hello = *message.mutable_hello();
  hello.set_protocol(rpc::kProtocolVersion);
  hello.set_software_version(SoftwareVersion());
  hello.set_name(options.name);
  hello.set_threads(options.threads);
  // A second unit waits for each thread, so that none idles for a round trip.
  hello.set_capacity(2 * options.threads);
  hello.set_metrics_address(options.metrics_address);
  return message;
}

// The calling thread reads, a pool runs the units, and one more thread writes, so that a slow
// network holds up no computing. The learner's limit on open assignments bounds both queues.
class Session {
 public:
  Session(const Options& options, WorkerMetrics& metrics)
      : options_(options),
        metrics_(metrics),
        stub_(proto::Fleet::NewStub(rpc::Connect(options.learner))) {}

  SessionEnd Run(const std::atomic<bool>& stop) {
    absl::Notification ended;
    const std::jthread canceller([&] {
      while (!ended.WaitForNotificationWithTimeout(absl::Milliseconds(50))) {
        if (stop) context_.TryCancel();
      }
    });
    stream_ = stub_->Work(&context_);
    if (stream_->Write(MakeHello(options_))) Serve();
    const grpc::Status status = stream_->Finish();
    ended.Notify();
    metrics_.connected.Set(0);
    return {welcomed_,
            {static_cast<absl::StatusCode>(status.error_code()), status.error_message()}};
  }

 private:
  void Serve() {
    ThreadPool writer(1);
    ThreadPool pool(options_.threads);
    for (proto::LearnerMessage message; stream_->Read(&message);) {
      if (message.has_welcome()) {
        welcomed_ = true;
        metrics_.connected.Set(1);
        LOG(INFO) << "working for " << options_.learner.ToString() << " with " << options_.threads
                  << " threads";
      } else if (message.has_open_job()) {
        proto::OpenJob& open = *message.mutable_open_job();
        jobs_[open.job()] = std::make_shared<Job>(std::move(*open.mutable_bundle()));
      } else if (message.has_job_version()) {
        if (const auto job = Find(message.job_version().job()))
          job->AddVersion(message.job_version());
      } else if (message.has_close_job()) {
        jobs_.erase(message.close_job().job());
      } else if (message.has_assignment()) {
        std::shared_ptr<Job> job = Find(message.assignment().job());
        pool.Schedule([this, &writer, job, assignment = std::move(*message.mutable_assignment())] {
          writer.Schedule(
              [this, reply = Complete(job.get(), assignment)] { stream_->Write(reply); });
        });
      }
    }
  }

  [[nodiscard]] std::shared_ptr<Job> Find(int64_t id) const {
    const auto found = jobs_.find(id);
    return found == jobs_.end() ? nullptr : found->second;
  }

  proto::WorkerMessage Complete(Job* job, const proto::Assignment& assignment) {
    proto::WorkerMessage reply;
    proto::Completion& completion = *reply.mutable_completion();
    completion.set_assignment(assignment.id());
    const absl::Time start = absl::Now();
    absl::StatusOr<proto::TrainingResult> result =
        job != nullptr ? job->Run(assignment.unit()) : absl::NotFoundError("the job is not open");
    metrics_.busy_seconds.Increment(absl::ToDoubleSeconds(absl::Now() - start));
    if (!result.ok()) {
      completion.set_error(result.status().message());
      return reply;
    }
    metrics_.units.Increment();
    metrics_.samples.Increment(static_cast<double>(result->trajectory().outcomes().size()));
    *completion.mutable_result() = *std::move(result);
    return reply;
  }

  const Options& options_;
  WorkerMetrics& metrics_;
  std::unique_ptr<proto::Fleet::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<proto::WorkerMessage, proto::LearnerMessage>> stream_;
  std::map<int64_t, std::shared_ptr<Job>> jobs_;
  bool welcomed_ = false;
};

}  // namespace

SessionEnd RunSession(const Options& options, WorkerMetrics& metrics,
                      const std::atomic<bool>& stop) {
  return Session(options, metrics).Run(stop);
}

}  // namespace landfall::worker
