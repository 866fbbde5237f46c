#include "learner/fleet/fleet_service.h"

#include <deque>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_replace.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/fleet.grpc.pb.h"

namespace landfall::learner {
namespace {

// One worker's stream. gRPC allows one read and one write in flight, and one Finish; the object
// lives until OnDone.
class WorkerStream final
    : public grpc::ServerBidiReactor<proto::WorkerMessage, proto::LearnerMessage>,
      public WorkerLink {
 public:
  WorkerStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), context_(context) {
    StartRead(&incoming_);
  }

  void Send(SharedMessage message) override {
    const absl::MutexLock lock(mutex_);
    if (ending_) return;
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) StartWrite(outgoing_.front().get());
  }

  void OnReadDone(bool ok) override {
    const absl::StatusOr<Dispatcher::Stream> next = ok ? Handle() : Dispatcher::Stream::kEnds;
    if (next.ok() && *next == Dispatcher::Stream::kGoesOn && !IsBackedUp()) {
      StartRead(&incoming_);
      return;
    }
    if (worker_) dispatcher_.Leave(*worker_);
    if (IsBackedUp()) context_.TryCancel();
    const absl::MutexLock lock(mutex_);
    ending_ = rpc::ToGrpc(next.status());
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
  absl::StatusOr<Dispatcher::Stream> Handle() {
    if (worker_ && incoming_.has_completion()) {
      return dispatcher_.Complete(*worker_, std::move(*incoming_.mutable_completion()));
    }
    if (worker_ && incoming_.has_drain()) return dispatcher_.Drain(*worker_);
    if (worker_ || !incoming_.has_hello()) return absl::AbortedError("a message out of order");
    // The peer is "ipv4:HOST:PORT", or "ipv6:" and the same with its brackets escaped.
    const std::string peer = absl::StrReplaceAll(
        context_.peer(), {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
    ABSL_ASSIGN_OR_RETURN(worker_, dispatcher_.Join(incoming_.hello(), peer, *this));
    return Dispatcher::Stream::kGoesOn;
  }

  // An assignment brings at most a model, a job and a version. Only a worker that answers without
  // reading can make more pile up.
  bool IsBackedUp() {
    constexpr size_t kRoomForClosings = 1000;
    const absl::MutexLock lock(mutex_);
    return outgoing_.size() > size_t{4} * rpc::kMostCapacity + kRoomForClosings;
  }

  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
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

  WorkerStream* Work(grpc::CallbackServerContext* context) override {
    return new WorkerStream(dispatcher_, *context);
  }

 private:
  Dispatcher& dispatcher_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeFleetService(Dispatcher& dispatcher) {
  return std::make_shared<FleetService>(dispatcher);
}

}  // namespace landfall::learner
