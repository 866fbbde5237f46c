#include "learner/replicas/sum_process.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/random.h"
#include "learner/fleet/dispatcher.h"

namespace landfall::learner {
namespace {

using Kind = sum::Message::Kind;

constexpr int kCheckIntervalMs = 20;

}  // namespace

SumProcess::~SumProcess() {
  process_.reset();
  if (socket_ >= 0) close(socket_);
  if (shared_ != nullptr) munmap(shared_, sum::kSharedBytes);
}

absl::Status SumProcess::Spawn() {
  const auto last_error = [] { return absl::ErrnoToStatus(errno, "cannot start landfall-sum"); };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return last_error();
  socket_ = ends[0];
  const int memory = memfd_create("landfall-sum", MFD_CLOEXEC);
  const absl::Cleanup close_the_childs = [&] {
    close(ends[1]);
    close(memory);
  };
  if (memory < 0 || ftruncate(memory, sum::kSharedBytes) != 0) return last_error();
  void* shared = mmap(nullptr, sum::kSharedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  if (shared == MAP_FAILED) return last_error();
  shared_ = static_cast<std::byte*>(shared);
  ABSL_ASSIGN_OR_RETURN(
      process_,
      ChildProcess::Start({SiblingProgram("landfall-sum"), absl::StrCat(membership_.rank),
                           absl::StrCat(membership_.size), membership_.interface},
                          {.output = memory, .hidden_variables = "LANDFALL_", .input = ends[1]}));
  return absl::OkStatus();
}

absl::Status SumProcess::Form() {
  ABSL_RETURN_IF_ERROR(Spawn());
  const double since = SteadySeconds();
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const sum::Message message, Receive(since));
    if (message.kind == Kind::kFormed) return absl::OkStatus();
    char* bytes = reinterpret_cast<char*>(shared_);
    ABSL_ASSIGN_OR_RETURN(const std::string all, membership_.gather({bytes, message.size}));
    ABSL_RETURN_IF_ERROR(Send({.kind = Kind::kGather, .size = all.copy(bytes, sum::kRegionBytes)}));
  }
}

absl::Status SumProcess::Send(const sum::Message& message) const {
  if (send(socket_, &message, sizeof(message), MSG_NOSIGNAL) == sizeof(message))
    return absl::OkStatus();
  return absl::UnavailableError("landfall-sum has ended");
}

absl::StatusOr<sum::Message> SumProcess::Receive(double since) {
  pollfd input{socket_, POLLIN, 0};
  while (poll(&input, 1, kCheckIntervalMs) <= 0)
    ABSL_RETURN_IF_ERROR(membership_.check(SteadySeconds() - since));
  sum::Message message;
  if (recv(socket_, &message, sizeof(message), 0) != sizeof(message))
    return absl::UnavailableError("landfall-sum has ended");
  if (message.kind == Kind::kFailed) {
    return absl::UnavailableError(absl::StrCat(message.reason.data(), " on ", membership_.interface,
                                               " (UCX_LOG_LEVEL=warn shows more)"));
  }
  return message;
}

void SumProcess::BeginUpdate(int64_t update, std::string_view weights_sha256, int own_partitions,
                             int all_partitions) {
  seal_ = {static_cast<uint32_t>(Random(Random::Label(weights_sha256)).Fork(update).Bits()),
           static_cast<uint32_t>(own_partitions), static_cast<uint32_t>(all_partitions)};
  waited_seconds_ = 0;
}

void SumProcess::ThrowIfFailed(const absl::Status& status) {
  failure_.Update(status);
  if (!failure_.ok()) throw std::runtime_error(std::string(failure_.message()));
}

std::span<uint32_t> SumProcess::Buffer(int channel, size_t words) {
  if ((words + sum::kCheckWords) * sizeof(uint32_t) > sum::kRegionBytes)
    ThrowIfFailed(absl::ResourceExhaustedError("the networks are too large for replicas"));
  words_[channel] = words;
  return {reinterpret_cast<uint32_t*>(shared_ + channel * sum::kRegionBytes), words};
}

void SumProcess::Start(int channel) {
  ++seal_.tag;
  is_open_[channel] = true;
  ThrowIfFailed(
      Send({.kind = Kind::kSum, .channel = channel, .size = words_[channel], .seal = seal_}));
}

void SumProcess::Wait(int channel) {
  const double since = SteadySeconds();
  while (is_open_[channel]) {
    const absl::StatusOr<sum::Message> done = Receive(since);
    ThrowIfFailed(done.status());
    is_open_[done->channel] = false;
  }
  waited_seconds_ += SteadySeconds() - since;
}

}  // namespace landfall::learner
