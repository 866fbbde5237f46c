#include "learner/service/control_service.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "common/rpc/sweep_request.h"
#include "common/store/json.h"
#include "common/store/run_state.h"
#include "learner/service/call_limit.h"
#include "learner/service/evaluations.h"
#include "learner/service/run_snapshot.h"
#include "proto/control.grpc.pb.h"

namespace landfall::learner {
namespace {

using grpc::ServerContext;
using proto::ExperimentList;
using proto::ExperimentRequest;
using proto::Summary;

constexpr absl::Duration kWatchInterval = absl::Milliseconds(500);

template <typename Reply>
grpc::Status Answer(absl::StatusOr<Reply> result, Reply& reply) {
  // A read-only disk gives this code, which a client would take for a refusal of its token.
  if (absl::IsPermissionDenied(result.status()))
    return rpc::ToGrpc(absl::AbortedError(result.status().message()));
  if (!result.ok()) return rpc::ToGrpc(result.status());
  reply = *std::move(result);
  return grpc::Status::OK;
}

absl::StatusOr<Summary> OnlyOf(const absl::StatusOr<ExperimentList>& list) {
  if (!list.ok()) return list.status();
  return list->experiments(0);
}

// Each watcher holds a connection. Watchers may use half of the file descriptors, which leaves the
// rest for other clients and for the runs' files.
int MostWatchers() {
  rlimit descriptors{.rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return static_cast<int>(std::min<rlim_t>(rpc::kMostWatchers, descriptors.rlim_max / 2));
}

class ControlService final : public proto::Control::Service {
 public:
  ControlService(Queue& queue, Dispatcher& dispatcher, const CompileLimits& compile_limits,
                 AddReplicas add_replicas)
      : queue_(queue),
        dispatcher_(dispatcher),
        add_replicas_(std::move(add_replicas)),
        evaluations_(dispatcher, compile_limits) {}

  grpc::Status Submit(ServerContext* context, const proto::SubmitRequest* request,
                      Summary* reply) override {
    return Answer(OnlyOf(SubmitAll({1, [request](int /*index*/) { return *request; },
                                    [context] { return context->IsCancelled(); }})),
                  *reply);
  }

  grpc::Status SubmitSweep(ServerContext* context, const proto::SweepRequest* request,
                           ExperimentList* reply) override {
    return Answer(SubmitAll({request->members_size(),
                             [request](int index) { return rpc::MemberOfSweep(*request, index); },
                             [context] { return context->IsCancelled(); }}),
                  *reply);
  }

  grpc::Status ListExperiments(ServerContext* /*context*/,
                               const proto::ListExperimentsRequest* /*request*/,
                               ExperimentList* reply) override {
    *reply = queue_.List();
    return grpc::Status::OK;
  }

  grpc::Status GetStatus(ServerContext* /*context*/, const ExperimentRequest* request,
                         Summary* reply) override {
    return Answer(queue_.GetStatus(request->id()), *reply);
  }

  grpc::Status Watch(ServerContext* context, const ExperimentRequest* request,
                     grpc::ServerWriter<Summary>* writer) override {
    const absl::StatusOr<CallLimit::Slot> slot = watchers_.Enter();
    if (!slot.ok()) return rpc::ToGrpc(slot.status());
    for (; !context->IsCancelled(); absl::SleepFor(kWatchInterval)) {
      const absl::StatusOr<Summary> summary = queue_.GetStatus(request->id());
      if (!summary.ok()) return rpc::ToGrpc(summary.status());
      if (!writer->Write(*summary)) break;
      const std::optional<store::RunState> state = store::StateOf(*summary);
      if (state != store::RunState::kQueued && state != store::RunState::kRunning)
        return grpc::Status::OK;
    }
    return grpc::Status::CANCELLED;
  }

  grpc::Status Stop(ServerContext* /*context*/, const ExperimentRequest* request,
                    Summary* reply) override {
    proto::StopExperimentsRequest one;
    one.add_ids(request->id());
    return Answer(OnlyOf(StopAll(one)), *reply);
  }

  grpc::Status StopExperiments(ServerContext* /*context*/,
                               const proto::StopExperimentsRequest* request,
                               ExperimentList* reply) override {
    return Answer(StopAll(*request), *reply);
  }

  grpc::Status DeleteExperiments(ServerContext* /*context*/,
                                 const proto::DeleteExperimentsRequest* request,
                                 proto::DeleteReport* reply) override {
    return Answer(DeleteAll(*request), *reply);
  }

  grpc::Status Resume(ServerContext* /*context*/, const proto::ResumeRequest* request,
                      Summary* reply) override {
    return Answer(queue_.Resume(*request), *reply);
  }

  grpc::Status ListWorkers(ServerContext* /*context*/, const proto::ListWorkersRequest* /*request*/,
                           proto::WorkerList* reply) override {
    *reply = dispatcher_.Workers();
    add_replicas_(*reply);
    return grpc::Status::OK;
  }

  grpc::Status Fetch(ServerContext* /*context*/, const ExperimentRequest* request,
                     grpc::ServerWriter<proto::FileChunk>* writer) override {
    return rpc::ToGrpc(SendRun(request->id(), *writer));
  }

  grpc::Status Evaluate(ServerContext* context, const proto::EvaluateRequest* request,
                        grpc::ServerWriter<proto::EvaluateReply>* writer) override {
    return rpc::ToGrpc(evaluations_.Run(*request, [&](const proto::EvaluateReply& reply) {
      return !context->IsCancelled() && writer->Write(reply);
    }));
  }

 private:
  absl::StatusOr<ExperimentList> SubmitAll(const Submission& submission) {
    ABSL_ASSIGN_OR_RETURN(const CallLimit::Slot slot, submissions_.Enter());
    return queue_.Submit(submission);
  }

  absl::StatusOr<ExperimentList> StopAll(const proto::StopExperimentsRequest& request) {
    ABSL_ASSIGN_OR_RETURN(const CallLimit::Slot slot, stops_.Enter());
    return queue_.Stop(request);
  }

  absl::StatusOr<proto::DeleteReport> DeleteAll(const proto::DeleteExperimentsRequest& request) {
    ABSL_ASSIGN_OR_RETURN(const CallLimit::Slot slot, stops_.Enter());
    return queue_.Delete(request);
  }

  absl::Status SendRun(const std::string& id, grpc::ServerWriter<proto::FileChunk>& writer) {
    ABSL_ASSIGN_OR_RETURN(const CallLimit::Slot slot, fetches_.Enter());
    ABSL_ASSIGN_OR_RETURN(const store::RunFolder run, queue_.RunOf(id));
    ABSL_ASSIGN_OR_RETURN(const Summary status, queue_.GetStatus(id));
    ABSL_ASSIGN_OR_RETURN(RunSnapshot snapshot, RunSnapshot::Take(run));
    // The stored summary matches the last checkpoint, but only the queue knows the state.
    Summary summary = run.ReadSummary().value_or(status);
    summary.set_id(status.id());
    summary.set_state(status.state());
    summary.set_error(status.error());
    proto::FileChunk chunk;
    chunk.set_path("summary.json");
    chunk.set_data(store::ToJson(summary));
    if (!writer.Write(chunk)) return absl::CancelledError();
    return snapshot.Send([&writer](const proto::FileChunk& next) { return writer.Write(next); });
  }

  Queue& queue_;
  Dispatcher& dispatcher_;
  const AddReplicas add_replicas_;
  Evaluations evaluations_;
  CallLimit watchers_{MostWatchers(), "watchers"};
  CallLimit submissions_{rpc::kMostSubmissions, "submissions"};
  CallLimit fetches_{rpc::kMostFetches, "fetches"};
  CallLimit stops_{rpc::kMostStops, "stops and deletions"};
};

}  // namespace

std::shared_ptr<grpc::Service> MakeControlService(Queue& queue, Dispatcher& dispatcher,
                                                  const CompileLimits& compile_limits,
                                                  AddReplicas add_replicas) {
  return std::make_shared<ControlService>(queue, dispatcher, compile_limits,
                                          std::move(add_replicas));
}

}  // namespace landfall::learner
