#include "learner/fleet/fleet_service.h"

#include <deque>
#include <optional>
#include <utility>

#include "proto/fleet.grpc.pb.h"

namespace landfall::learner {
namespace {

// One worker's stream. gRPC allows one read and one write in flight, and one Finish; the object
// lives until OnDone.
class WorkerStream final
    : public grpc::ServerBidiReactor<proto::WorkerMessage, proto::LearnerMessage>,
      public WorkerLink {
 public:
  explicit WorkerStream(Dispatcher& dispatcher) : dispatcher_(dispatcher) { StartRead(&incoming_); }

  void Send(SharedMessage message) override {
    const absl::MutexLock lock(mutex_);
    if (ending_) return;
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) StartWrite(outgoing_.front().get());
  }

  void OnReadDone(bool ok) override {
    const absl::Status status = ok ? Handle() : absl::OkStatus();
    if (ok && status.ok()) {
      StartRead(&incoming_);
      return;
    }
    if (worker_) dispatcher_.Leave(*worker_);
    const absl::MutexLock lock(mutex_);
    ending_.emplace(static_cast<grpc::StatusCode>(status.code()), std::string(status.message()));
    if (outgoing_.empty()) Finish(*ending_);
  }

  // After a failed write the read fails too, and that ends the stream.
  void OnWriteDone(bool /*ok*/) override {
    const absl::MutexLock lock(mutex_);
    outgoing_.pop_front();
    if (ending_) {
      Finish(*ending_);
    } else if (!outgoing_.empty()) {
      StartWrite(outgoing_.front().get());
    }
  }

  void OnDone() override { delete this; }

 private:
  absl::Status Handle() {
    if (worker_ && incoming_.has_completion()) {
      return dispatcher_.Complete(*worker_, std::move(*incoming_.mutable_completion()));
    }
    if (worker_ || !incoming_.has_hello())
      return absl::InvalidArgumentError("a message out of order");
    const absl::StatusOr<int64_t> id = dispatcher_.Join(incoming_.hello(), *this);
    if (id.ok()) worker_ = *id;
    return id.status();
  }

  Dispatcher& dispatcher_;
  // Only the reading side touches these.
  proto::WorkerMessage incoming_;
  std::optional<int64_t> worker_;

  absl::Mutex mutex_;
  // The first is being written.
  std::deque<SharedMessage> outgoing_ ABSL_GUARDED_BY(mutex_);
  std::optional<grpc::Status> ending_ ABSL_GUARDED_BY(mutex_);
};

class FleetService final : public proto::Fleet::CallbackService {
 public:
  explicit FleetService(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  WorkerStream* Work(grpc::CallbackServerContext* /*context*/) override {
    return new WorkerStream(dispatcher_);
  }

 private:
  Dispatcher& dispatcher_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeFleetService(Dispatcher& dispatcher) {
  return std::make_shared<FleetService>(dispatcher);
}

}  // namespace landfall::learner
