#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/rpc/channel.h"
#include "proto/control.pb.h"

namespace landfall::rpc {

// A client for the calls of control.proto. While the learner is unreachable, each call is retried
// for up to `patience`. The API makes it safe to repeat a call.
class ControlClient {
 public:
  ControlClient(Target learner, absl::Duration patience)
      : learner_(std::move(learner)), patience_(patience) {}

  absl::StatusOr<proto::Summary> Submit(const proto::SubmitRequest& request) const;
  absl::StatusOr<proto::ExperimentList> SubmitSweep(const proto::SweepRequest& request) const;
  absl::StatusOr<proto::ExperimentList> List() const;
  absl::StatusOr<proto::Summary> GetStatus(const std::string& id) const;
  absl::StatusOr<proto::Summary> Stop(const std::string& id) const;
  absl::StatusOr<proto::ExperimentList> StopExperiments(const std::vector<std::string>& ids) const;
  absl::StatusOr<proto::DeleteReport> DeleteExperiments(const std::vector<std::string>& ids) const;
  absl::StatusOr<proto::Summary> Resume(const proto::ResumeRequest& request) const;
  absl::StatusOr<proto::WorkerList> ListWorkers() const;

  // Follows an experiment to its end, and returns the last summary. After the first reply, it waits
  // up to 10 minutes for a learner that restarts.
  absl::StatusOr<proto::Summary> Watch(
      const std::string& id, const std::function<void(const proto::Summary&)>& show) const;

  // Downloads the run into a new or empty folder, as download.h describes.
  absl::Status Fetch(const std::string& id, const std::filesystem::path& folder) const;

  // `show` gets every reply. If the learner restarts, the episodes are run again.
  absl::StatusOr<proto::EvaluateReply> Evaluate(
      const proto::EvaluateRequest& request,
      const std::function<void(const proto::EvaluateReply&)>& show) const;

 private:
  // `is_repeat` is true if an earlier attempt was cut off, and so may have reached the learner.
  using Attempt =
      std::function<absl::Status(const std::shared_ptr<grpc::Channel>&, bool is_repeat)>;

  // Repeats `attempt` with a new channel until the learner answers or `deadline` passes. `attempt`
  // may move the deadline. `transfer_bytes` is passed to Connect.
  absl::Status Retry(const absl::Time& deadline, size_t transfer_bytes,
                     const Attempt& attempt) const;

  // Makes a unary call with retries. Its deadline grows with `reply_bytes`, the expected size of a
  // large reply, and with `tasks`, the number of experiments that the learner compiles for it.
  template <typename Reply, typename Request, typename Method>
  absl::StatusOr<Reply> Call(Method method, const Request& request, size_t reply_bytes = 0,
                             int tasks = 1) const;

  Target learner_;
  absl::Duration patience_;
};

}  // namespace landfall::rpc
