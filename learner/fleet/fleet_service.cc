#include "learner/fleet/fleet_service.h"

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_replace.h"
#include "common/rpc/liveness.h"
#include "common/rpc/pieces.h"
#include "common/rpc/settings.h"
#include "common/rpc/status.h"
#include "proto/fleet.grpc.pb.h"

namespace landfall::learner {
namespace {

// One worker's stream. gRPC allows one read and one write in flight, and one Finish; the object
// lives until OnDone, which calls `forget` first.
class WorkerStream final
    : public grpc::ServerBidiReactor<proto::WorkerMessage, proto::LearnerMessage>,
      public WorkerLink {
 public:
  WorkerStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context,
               std::function<void(WorkerStream*)> forget)
      : dispatcher_(dispatcher), context_(context), forget_(std::move(forget)) {
    StartRead(&incoming_);
  }

  void Send(SharedMessage message) override {
    const absl::MutexLock lock(mutex_);
    Push(std::move(message));
  }

  // One thread calls this after each kSilenceTick.
  void Tick() {
    const absl::Duration silence = ++silent_ticks_ * rpc::kSilenceTick;
    if (silence >= rpc::kLongestSilence) context_.TryCancel();
    if (worker_ == kNotJoined) return;
    const bool silent = silence >= rpc::kBriefSilence;
    if (std::exchange(was_silent_, silent) != silent) dispatcher_.SetSilent(worker_, silent);

    since_heartbeat_ += rpc::kSilenceTick;
    if (since_heartbeat_ < rpc::kHeartbeatInterval) return;
    since_heartbeat_ = absl::ZeroDuration();
    auto heartbeat = std::make_shared<proto::LearnerMessage>();
    heartbeat->mutable_heartbeat();
    const absl::MutexLock lock(mutex_);
    if (outgoing_.empty()) Push(std::move(heartbeat));
  }

  void OnReadDone(bool ok) override {
    silent_ticks_ = 0;
    const absl::StatusOr<Dispatcher::Stream> next = ok ? Handle() : Dispatcher::Stream::kFinish;
    if (next.ok() && *next == Dispatcher::Stream::kContinue && !IsBackedUp()) {
      StartRead(&incoming_);
      return;
    }
    if (worker_ != kNotJoined) dispatcher_.Leave(worker_);
    if (IsBackedUp()) context_.TryCancel();
    const absl::MutexLock lock(mutex_);
    ending_ = rpc::ToGrpc(next.status());
    if (outgoing_.empty()) Finish(*ending_);
  }

  // After a failed write the read fails too, and that ends the stream.
  void OnWriteDone(bool ok) override {
    const absl::MutexLock lock(mutex_);
    if (const proto::LearnerMessage* piece = ok && !ending_ ? splitter_->Next() : nullptr) {
      StartWrite(piece);
      return;
    }
    splitter_.reset();
    outgoing_.pop_front();
    if (ending_) {
      Finish(*ending_);
    } else if (!outgoing_.empty()) {
      WriteFirst();
    }
  }

  void OnDone() override {
    forget_(this);
    delete this;
  }

 private:
  static constexpr int64_t kNotJoined = 0;

  void Push(SharedMessage message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (ending_) return;
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) WriteFirst();
  }

  void WriteFirst() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    splitter_ = std::make_unique<rpc::Splitter<proto::LearnerMessage>>(*outgoing_.front());
    StartWrite(splitter_->Next());
  }

  absl::StatusOr<Dispatcher::Stream> Handle() {
    if (worker_ == kNotJoined) return HandleHello();
    ABSL_ASSIGN_OR_RETURN(const bool is_whole, joiner_.Join(incoming_));
    if (!is_whole) return Dispatcher::Stream::kContinue;
    if (incoming_.has_completion())
      return dispatcher_.Complete(worker_, std::move(*incoming_.mutable_completion()));
    if (incoming_.has_drain()) return dispatcher_.Drain(worker_);
    if (!incoming_.has_heartbeat())
      return absl::AbortedError(
          "after Hello, a worker may send only Completion, Drain or Heartbeat");
    dispatcher_.NoteHeartbeat(worker_, incoming_.heartbeat());
    return Dispatcher::Stream::kContinue;
  }

  absl::StatusOr<Dispatcher::Stream> HandleHello() {
    if (!incoming_.has_hello()) return absl::AbortedError("a worker's first message must be Hello");
    // The peer is "ipv4:HOST:PORT", or "ipv6:" and the same with its brackets escaped. The address
    // is used only for display.
    const std::string peer = absl::StrReplaceAll(
        context_.peer(), {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
    ABSL_ASSIGN_OR_RETURN(worker_, dispatcher_.Join(incoming_.hello(), peer, *this));
    return Dispatcher::Stream::kContinue;
  }

  // Each assignment queues at most four messages: a model, a job, a version and itself. The queue
  // grows beyond that only if a worker sends completions without reading its stream.
  bool IsBackedUp() {
    constexpr size_t kRoomForClosings = 1000;
    const absl::MutexLock lock(mutex_);
    return outgoing_.size() > size_t{4} * rpc::kMostCapacity + kRoomForClosings;
  }

  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
  const std::function<void(WorkerStream*)> forget_;
  std::atomic<int64_t> worker_ = kNotJoined;
  std::atomic<int> silent_ticks_ = 0;
  // Only the reading side touches these.
  proto::WorkerMessage incoming_;
  rpc::Joiner joiner_;
  // Only Tick touches these.
  bool was_silent_ = false;
  absl::Duration since_heartbeat_;

  absl::Mutex mutex_;
  // The messages to send. The first one is being written, through `splitter_`.
  std::deque<SharedMessage> outgoing_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<rpc::Splitter<proto::LearnerMessage>> splitter_ ABSL_GUARDED_BY(mutex_);
  std::optional<grpc::Status> ending_ ABSL_GUARDED_BY(mutex_);
};

class FleetService final : public proto::Fleet::CallbackService {
 public:
  explicit FleetService(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  WorkerStream* Work(grpc::CallbackServerContext* context) override {
    auto* stream = new WorkerStream(dispatcher_, *context, [this](WorkerStream* done) {
      const absl::MutexLock lock(mutex_);
      streams_.erase(done);
    });
    const absl::MutexLock lock(mutex_);
    streams_.insert(stream);
    return stream;
  }

 private:
  Dispatcher& dispatcher_;
  // Lock order: this mutex is taken before the dispatcher's and before any stream's.
  absl::Mutex mutex_;
  std::set<WorkerStream*> streams_ ABSL_GUARDED_BY(mutex_);
  rpc::Ticker ticker_{rpc::kSilenceTick, [this] {
                        const absl::MutexLock lock(mutex_);
                        for (WorkerStream* stream : streams_) stream->Tick();
                      }};
};

}  // namespace

std::shared_ptr<grpc::Service> MakeFleetService(Dispatcher& dispatcher) {
  return std::make_shared<FleetService>(dispatcher);
}

}  // namespace landfall::learner
