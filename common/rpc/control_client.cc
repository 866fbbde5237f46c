#include "common/rpc/control_client.h"

#include <grpcpp/channel.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/rpc/status.h"
#include "proto/control.grpc.pb.h"

namespace landfall::rpc {
namespace {

namespace fs = std::filesystem;
using Stub = proto::Control::Stub;

// Long enough to send a large model and wait for others to be compiled.
constexpr absl::Duration kCallDeadline = absl::Minutes(10);
constexpr absl::Duration kRestartPatience = absl::Minutes(10);

proto::ExperimentRequest About(const std::string& id) {
  proto::ExperimentRequest request;
  request.set_id(id);
  return request;
}

// A server that shuts down cancels its calls.
bool IsUnreachable(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status);
}

absl::Status Download(Stub& stub, const std::string& id, const fs::path& folder) {
  grpc::ClientContext context;
  const auto stream = stub.Fetch(&context, About(id));
  absl::Status status;
  proto::FileChunk file;
  const auto store = [&] {
    if (file.path().empty()) return;
    status.Update(IsPlainRelativePath(file.path())
                      ? WriteFileAtomically(folder / file.path(), file.data())
                      : absl::DataLossError("the learner sent a file outside the run: " +
                                            Quoted(file.path())));
  };
  for (proto::FileChunk chunk; status.ok() && stream->Read(&chunk);) {
    if (chunk.path() == file.path()) {
      file.mutable_data()->append(chunk.data());
    } else {
      store();
      file = chunk;
    }
  }
  if (!status.ok()) context.TryCancel();
  status.Update(FromGrpc(stream->Finish()));
  if (status.ok()) store();
  return status;
}

}  // namespace

absl::Status ControlClient::Retry(
    const absl::Time& deadline,
    const std::function<absl::Status(const std::shared_ptr<grpc::Channel>&)>& attempt) const {
  bool has_warned = false;
  for (absl::Duration pause = absl::Milliseconds(50);;
       pause = std::min(2 * pause, absl::Seconds(1))) {
    absl::Status status = attempt(Connect(learner_));
    if (!IsUnreachable(status)) return status;
    if (absl::Now() + pause > deadline) {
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
absl::StatusOr<Reply> ControlClient::Call(Method method, const Request& request) const {
  Reply reply;
  ABSL_RETURN_IF_ERROR(Retry(absl::Now() + patience_, [&](const auto& channel) {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(absl::Now() + kCallDeadline));
    return FromGrpc((Stub(channel).*method)(&context, request, &reply));
  }));
  return reply;
}

absl::StatusOr<proto::Summary> ControlClient::Submit(const proto::SubmitRequest& request) const {
  return Call<proto::Summary>(&Stub::Submit, request);
}

absl::StatusOr<proto::ExperimentList> ControlClient::List() const {
  return Call<proto::ExperimentList>(&Stub::ListExperiments, proto::ListExperimentsRequest());
}

absl::StatusOr<proto::Summary> ControlClient::GetStatus(const std::string& id) const {
  return Call<proto::Summary>(&Stub::GetStatus, About(id));
}

absl::StatusOr<proto::Summary> ControlClient::Stop(const std::string& id) const {
  return Call<proto::Summary>(&Stub::Stop, About(id));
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
  ABSL_RETURN_IF_ERROR(Retry(deadline, [&](const auto& channel) {
    grpc::ClientContext context;
    Stub stub(channel);
    const auto stream = stub.Watch(&context, About(id));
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
  ABSL_RETURN_IF_ERROR(Retry(deadline, [&](const auto& channel) {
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
  return absl::DataLossError("the learner sent another number of episodes");
}

absl::Status ControlClient::Fetch(const std::string& id, const fs::path& folder) const {
  ABSL_RETURN_IF_ERROR(CheckNewOrEmpty(folder));
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(folder, error), error);
  if (!target.has_filename()) target = target.parent_path();
  const fs::path partial = absl::StrCat(target.string(), ".partial-", getpid());
  const absl::Cleanup remover = [&] { fs::remove_all(partial, error); };
  ABSL_RETURN_IF_ERROR(Retry(absl::Now() + patience_, [&](const auto& channel) {
    fs::remove_all(partial, error);
    Stub stub(channel);
    return Download(stub, id, partial);
  }));
  fs::rename(partial, target, error);
  return absl::ErrnoToStatus(error.value(), "cannot write " + folder.string());
}

}  // namespace landfall::rpc
