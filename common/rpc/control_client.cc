#include "common/rpc/control_client.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/rpc/download.h"
#include "common/rpc/liveness.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/control.grpc.pb.h"

namespace landfall::rpc {
namespace {

using Stub = proto::Control::Stub;

// A call may have to wait while the learner compiles other models. The transfer time is added to
// this deadline.
constexpr absl::Duration kCallDeadline = absl::Minutes(10);
constexpr absl::Duration kRestartPatience = absl::Minutes(10);
// How many times the retry period starts again for a call that connected and was then cut off.
constexpr int kMostRetryPeriodResets = 3;
// Generous estimates of the size of a Summary, an EpisodeRecord and a long list of experiments.
constexpr size_t kSummaryBytes = 1024;
constexpr size_t kEpisodeBytes = 2048;
constexpr size_t kListBytes = 10'000 * kSummaryBytes;

proto::ExperimentRequest RequestFor(const std::string& id) {
  proto::ExperimentRequest request;
  request.set_id(id);
  return request;
}

// A server that shuts down cancels its calls.
bool IsUnreachable(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status);
}

// Makes one attempt to connect. If it fails, a call on the channel fails at once with the reason.
bool AwaitConnection(grpc::Channel& channel) {
  grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/true);
  while (state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING) {
    channel.WaitForStateChange(state, absl::ToChronoTime(absl::Now() + absl::Seconds(1)));
    state = channel.GetState(/*try_to_connect=*/true);
  }
  return state == GRPC_CHANNEL_READY;
}

absl::Status Receive(Stub& stub, const std::string& id, Download& download) {
  ABSL_RETURN_IF_ERROR(download.Restart());
  grpc::ClientContext context;
  SilenceWatch silence([&context] { context.TryCancel(); });
  const auto stream = stub.Fetch(&context, RequestFor(id));
  absl::Status status;
  for (proto::FileChunk chunk; status.ok() && stream->Read(&chunk);) {
    silence.Reset();
    status = download.Add(chunk);
  }
  if (!status.ok()) context.TryCancel();
  status.Update(silence.Explain(FromGrpc(stream->Finish())));
  return status;
}

}  // namespace

absl::Status ControlClient::Retry(const absl::Time& deadline, size_t transfer_bytes,
                                  const Attempt& attempt) const {
  bool has_warned = false;
  int disconnects = 0;
  absl::Time fresh_deadline = absl::InfinitePast();
  for (absl::Duration pause = absl::Milliseconds(50);;
       pause = std::min(2 * pause, absl::Seconds(1))) {
    const std::shared_ptr<grpc::Channel> channel = Connect(learner_, transfer_bytes);
    const bool connected = AwaitConnection(*channel);
    absl::Status status = attempt(channel, disconnects > 0);
    if (!IsUnreachable(status)) return status;
    // Time spent in a long transfer was not spent waiting for the learner.
    if (connected && ++disconnects <= kMostRetryPeriodResets)
      fresh_deadline = absl::Now() + patience_;
    if (absl::Now() + pause > std::max(deadline, fresh_deadline)) {
      return absl::UnavailableError(absl::StrCat("no learner answers at ",
                                                 learner_.address.ToString(), ": ",
                                                 ExplainUnreachable(learner_, status.message())));
    }
    if (pause >= absl::Seconds(1) && !std::exchange(has_warned, true))
      LOG(INFO) << "waiting for a learner at " << learner_.address.ToString();
    absl::SleepFor(pause);
  }
}

template <typename Reply, typename Request, typename Method>
absl::StatusOr<Reply> ControlClient::Call(Method method, const Request& request, size_t reply_bytes,
                                          int tasks) const {
  Reply reply;
  const size_t bytes = request.ByteSizeLong() + reply_bytes;
  ABSL_RETURN_IF_ERROR(
      Retry(absl::Now() + patience_, bytes, [&](const auto& channel, bool /*is_repeat*/) {
        grpc::ClientContext context;
        context.set_deadline(
            absl::ToChronoTime(absl::Now() + tasks * kCallDeadline + LongestTransfer(bytes)));
        return FromGrpc((Stub(channel).*method)(&context, request, &reply));
      }));
  return reply;
}

absl::StatusOr<proto::Summary> ControlClient::Submit(const proto::SubmitRequest& request) const {
  return Call<proto::Summary>(&Stub::Submit, request);
}

absl::StatusOr<proto::ExperimentList> ControlClient::SubmitSweep(
    const proto::SweepRequest& request) const {
  return Call<proto::ExperimentList>(&Stub::SubmitSweep, request,
                                     request.members_size() * kSummaryBytes,
                                     std::max(1, request.members_size()));
}

absl::StatusOr<proto::ExperimentList> ControlClient::List() const {
  return Call<proto::ExperimentList>(&Stub::ListExperiments, proto::ListExperimentsRequest(),
                                     kListBytes);
}

absl::StatusOr<proto::Summary> ControlClient::GetStatus(const std::string& id) const {
  return Call<proto::Summary>(&Stub::GetStatus, RequestFor(id));
}

absl::StatusOr<proto::Summary> ControlClient::Stop(const std::string& id) const {
  return Call<proto::Summary>(&Stub::Stop, RequestFor(id));
}

absl::StatusOr<proto::ExperimentList> ControlClient::StopExperiments(
    const std::vector<std::string>& ids) const {
  proto::StopExperimentsRequest request;
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  return Call<proto::ExperimentList>(&Stub::StopExperiments, request, ids.size() * kSummaryBytes);
}

absl::StatusOr<proto::DeleteReport> ControlClient::DeleteExperiments(
    const std::vector<std::string>& ids) const {
  proto::DeleteExperimentsRequest request;
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  proto::DeleteReport report;
  ABSL_RETURN_IF_ERROR(Retry(
      absl::Now() + patience_, request.ByteSizeLong(), [&](const auto& channel, bool is_repeat) {
        request.set_allow_missing(is_repeat);
        grpc::ClientContext context;
        context.set_deadline(absl::ToChronoTime(absl::Now() + kCallDeadline));
        return FromGrpc(Stub(channel).DeleteExperiments(&context, request, &report));
      }));
  return report;
}

absl::StatusOr<proto::Summary> ControlClient::Resume(const proto::ResumeRequest& request) const {
  return Call<proto::Summary>(&Stub::Resume, request);
}

absl::StatusOr<proto::WorkerList> ControlClient::ListWorkers() const {
  return Call<proto::WorkerList>(&Stub::ListWorkers, proto::ListWorkersRequest());
}

absl::StatusOr<proto::Summary> ControlClient::Watch(
    const std::string& id, const std::function<void(const proto::Summary&)>& show) const {
  proto::Summary summary;
  absl::Time deadline = absl::Now() + patience_;
  ABSL_RETURN_IF_ERROR(Retry(deadline, kSummaryBytes, [&](const auto& channel, bool /*is_repeat*/) {
    grpc::ClientContext context;
    Stub stub(channel);
    const auto stream = stub.Watch(&context, RequestFor(id));
    while (stream->Read(&summary)) {
      show(summary);
      deadline = absl::Now() + kRestartPatience;
    }
    return FromGrpc(stream->Finish());
  }));
  return summary;
}

absl::StatusOr<proto::EvaluateReply> ControlClient::Evaluate(
    const proto::EvaluateRequest& request,
    const std::function<void(const proto::EvaluateReply&)>& show) const {
  proto::EvaluateReply last;
  absl::Time deadline = absl::Now() + patience_;
  const size_t bytes = request.ByteSizeLong() + request.episodes().episodes() * kEpisodeBytes;
  ABSL_RETURN_IF_ERROR(Retry(deadline, bytes, [&](const auto& channel, bool /*is_repeat*/) {
    grpc::ClientContext context;
    Stub stub(channel);
    const auto stream = stub.Evaluate(&context, request);
    while (stream->Read(&last)) {
      show(last);
      deadline = absl::Now() + kRestartPatience;
    }
    return FromGrpc(stream->Finish());
  }));
  if (last.episodes_size() == request.episodes().episodes()) return last;
  return absl::DataLossError(absl::StrCat("the learner sent ", last.episodes_size(),
                                          " episodes, but ", request.episodes().episodes(),
                                          " were requested"));
}

absl::Status ControlClient::Fetch(const std::string& id,
                                  const std::filesystem::path& folder) const {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Download> download, Download::Begin(folder));
  ABSL_RETURN_IF_ERROR(Retry(absl::Now() + patience_, kMaxMessageBytes,
                             [&](const auto& channel, bool /*is_repeat*/) {
                               Stub stub(channel);
                               return Receive(stub, id, *download);
                             }));
  return download->Finish();
}

}  // namespace landfall::rpc
