#include "learner/service/control_service.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "common/rpc/status.h"
#include "common/store/json.h"
#include "learner/service/evaluations.h"
#include "proto/control.grpc.pb.h"

namespace landfall::learner {
namespace {

namespace fs = std::filesystem;
using grpc::ServerContext;
using proto::ExperimentRequest;
using proto::Summary;

constexpr absl::Duration kWatchInterval = absl::Milliseconds(500);
constexpr size_t kChunkBytes = size_t{1} << 20;

grpc::Status Answer(absl::StatusOr<Summary> result, Summary& reply) {
  if (!result.ok()) return rpc::ToGrpc(result.status());
  reply = *std::move(result);
  return grpc::Status::OK;
}

// Regular files only: a link would lead out of the run. Newest checkpoints come first, because a
// running experiment removes the oldest meanwhile.
std::vector<fs::path> FilesOf(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path file = entry->path().lexically_relative(folder);
    const bool half_written = file.extension() == ".tmp" && *file.begin() != "model";
    std::error_code gone;
    if (fs::is_regular_file(entry->symlink_status(gone)) && !half_written && file != "summary.json")
      files.push_back(file);
  }
  std::ranges::sort(files, std::greater());
  return files;
}

bool SendFile(const fs::path& folder, const fs::path& file,
              grpc::ServerWriter<proto::FileChunk>& writer) {
  proto::FileChunk chunk;
  chunk.set_path(file.string());
  for (std::ifstream stream(folder / file, std::ios::binary); stream;) {
    std::string& data = *chunk.mutable_data();
    data.resize(kChunkBytes);
    data.resize(stream.read(data.data(), kChunkBytes).gcount());
    if (!writer.Write(chunk)) return false;
  }
  return true;
}

class ControlService final : public proto::Control::Service {
 public:
  ControlService(Queue& queue, Dispatcher& dispatcher, const IsolationLimits& compile_limits)
      : queue_(queue), dispatcher_(dispatcher), evaluations_(dispatcher, compile_limits) {}

  grpc::Status Submit(ServerContext* /*context*/, const proto::SubmitRequest* request,
                      Summary* reply) override {
    return Answer(queue_.Submit(*request), *reply);
  }

  grpc::Status ListExperiments(ServerContext* /*context*/,
                               const proto::ListExperimentsRequest* /*request*/,
                               proto::ExperimentList* reply) override {
    *reply = queue_.List();
    return grpc::Status::OK;
  }

  grpc::Status GetStatus(ServerContext* /*context*/, const ExperimentRequest* request,
                         Summary* reply) override {
    return Answer(queue_.GetStatus(request->id()), *reply);
  }

  grpc::Status Watch(ServerContext* context, const ExperimentRequest* request,
                     grpc::ServerWriter<Summary>* writer) override {
    for (; !context->IsCancelled(); absl::SleepFor(kWatchInterval)) {
      const absl::StatusOr<Summary> summary = queue_.GetStatus(request->id());
      if (!summary.ok()) return rpc::ToGrpc(summary.status());
      if (!writer->Write(*summary)) break;
      if (summary->state() != "queued" && summary->state() != "running") return grpc::Status::OK;
    }
    return grpc::Status::CANCELLED;
  }

  grpc::Status Stop(ServerContext* /*context*/, const ExperimentRequest* request,
                    Summary* reply) override {
    return Answer(queue_.Stop(request->id()), *reply);
  }

  grpc::Status Resume(ServerContext* /*context*/, const proto::ResumeRequest* request,
                      Summary* reply) override {
    return Answer(queue_.Resume(*request), *reply);
  }

  grpc::Status ListWorkers(ServerContext* /*context*/, const proto::ListWorkersRequest* /*request*/,
                           proto::WorkerList* reply) override {
    *reply = dispatcher_.Workers();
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
  absl::Status SendRun(const std::string& id, grpc::ServerWriter<proto::FileChunk>& writer) {
    ABSL_ASSIGN_OR_RETURN(const store::RunFolder run, queue_.RunOf(id));
    ABSL_ASSIGN_OR_RETURN(const Summary status, queue_.GetStatus(id));
    // The stored summary matches the last checkpoint, but only the queue knows the state.
    Summary summary = run.ReadSummary().value_or(status);
    summary.set_id(status.id());
    summary.set_state(status.state());
    summary.set_error(status.error());
    proto::FileChunk chunk;
    chunk.set_path("summary.json");
    chunk.set_data(store::ToJson(summary));
    const auto send = [&](const fs::path& file) { return SendFile(run.path(), file, writer); };
    return writer.Write(chunk) && std::ranges::all_of(FilesOf(run.path()), send)
               ? absl::OkStatus()
               : absl::CancelledError();
  }

  Queue& queue_;
  Dispatcher& dispatcher_;
  Evaluations evaluations_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeControlService(Queue& queue, Dispatcher& dispatcher,
                                                  const IsolationLimits& compile_limits) {
  return std::make_shared<ControlService>(queue, dispatcher, compile_limits);
}

}  // namespace landfall::learner
