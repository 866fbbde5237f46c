// landfall-sum: one learner's end of the all-reduce. UCC can hang once a member has died, so it
// runs in this process, which the learner kills and replaces. protocol.h says how the two talk.
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <ucc/api/ucc.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "learner/sum/protocol.h"

namespace landfall::sum {
namespace {

using Clock = std::chrono::steady_clock;

void Send(const Message& message) { send(STDIN_FILENO, &message, sizeof(message), MSG_NOSIGNAL); }

// UCC's own clean-up would wait for the other members.
[[noreturn]] void Fail(const std::string& reason) {
  Message message;
  reason.copy(message.reason.data(), message.reason.size() - 1);
  Send(message);
  _exit(1);
}

void Require(ucc_status_t status, const char* what) {
  if (status < 0) Fail(std::string("UCC cannot ") + what + ": " + ucc_status_string(status));
}

Message Receive() {
  Message message;
  if (recv(STDIN_FILENO, &message, sizeof(message), 0) != sizeof(message)) _exit(0);
  return message;
}

// The user's own UCX_* and UCC_* variables win, so that a cluster can use RDMA.
void SetDefaults(const char* interface) {
  for (const auto& [name, value] :
       {std::pair("UCX_TLS", "tcp,self"),
        {"UCX_NET_DEVICES", interface},
        {"UCX_TCP_AF_PRIO", "inet,inet6"},
        {"UCC_TLS", "ucp"},
        {"UCC_CLS", "basic"},
        // Every member is ready for its share, so asking first would only add round trips.
        {"UCX_RNDV_THRESH", "inf"},
        {"UCX_TCP_TX_SEG_SIZE", "256K"},
        {"UCX_TCP_RX_SEG_SIZE", "256K"},
        {"UCX_TCP_MAX_BUFS", "inf"},
        {"UCX_TCP_TX_BUFS_GROW", "4"},
        {"UCX_TCP_RX_BUFS_GROW", "4"},
        {"UCC_TL_UCP_ALLREDUCE_SRA_KN_RADIX", "8"},
        // Failures are reported to the learner, which says what it does about them.
        {"UCX_LOG_LEVEL", "fatal"},
        {"UCC_LOG_LEVEL", "fatal"},
        {"UCX_HANDLE_ERRORS", "none"},
        {"UCX_VFS_ENABLE", "n"},
        {"UCX_WARN_UNUSED_ENV_VARS", "n"}})
    setenv(name, value, /*replace=*/0);
}

class Group {
 public:
  Group(uint32_t rank, uint32_t size, std::byte* shared) : size_(size), shared_(shared) {
    const auto is_done = [](void* /*request*/) { return UCC_OK; };
    const ucc_oob_coll_t rendezvous{Gather, is_done, is_done, this, size, rank};
    ucc_lib_config_h lib_config = nullptr;
    ucc_lib_h lib = nullptr;
    const ucc_lib_params_t lib_params{.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE,
                                      .thread_mode = UCC_THREAD_SINGLE};
    Require(ucc_lib_config_read(nullptr, nullptr, &lib_config), "read its settings");
    Require(ucc_init(&lib_params, lib_config, &lib), "start");
    ucc_context_config_h config = nullptr;
    const ucc_context_params_t context_params{.mask = UCC_CONTEXT_PARAM_FIELD_OOB,
                                              .oob = rendezvous};
    Require(ucc_context_config_read(lib, nullptr, &config), "read its settings");
    Require(ucc_context_create(lib, &context_params, config, &context_), "use the network");
    // UCC reads only the fields of the mask.
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    const ucc_team_params_t team_params{.mask = UCC_TEAM_PARAM_FIELD_OOB, .oob = rendezvous};
    ucc_status_t status = ucc_team_create_post(&context_, 1, &team_params, &team_);
    while (status >= 0 && (status = ucc_team_create_test(team_)) == UCC_INPROGRESS) {
      ucc_context_progress(context_);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    Require(status, "form the group");
  }

  [[noreturn]] void Serve() {
    while (true) {
      if (AwaitMessage()) Start(Receive());
      // One call handles one batch of packets.
      for (int i = 0; i < 8; ++i) ucc_context_progress(context_);
      std::erase_if(sums_, [this](const Sum& sum) { return Finishes(sum); });
    }
  }

 private:
  struct Sum {
    Message message;
    ucc_coll_req_h request;
  };

  static ucc_status_t Gather(void* own, void* all, size_t bytes, void* group, void** request) {
    const auto& self = *static_cast<Group*>(group);
    std::memcpy(self.shared_, own, bytes);
    Send({.kind = Message::Kind::kGather, .size = bytes});
    if (Receive().size != bytes * self.size_) Fail("the members' addresses differ in size");
    std::memcpy(all, self.shared_, bytes * self.size_);
    *request = group;
    return UCC_OK;
  }

  [[nodiscard]] std::span<uint32_t> WordsOf(const Message& message) const {
    return {reinterpret_cast<uint32_t*>(shared_ + message.channel * kRegionBytes),
            message.size + kCheckWords};
  }

  // UCC has to be polled, on cores that the learner needs. Each nap is a small share of the time
  // that the sum has taken so far.
  [[nodiscard]] bool AwaitMessage() const {
    const auto nap = std::clamp<std::chrono::nanoseconds>((Clock::now() - last_start_) / 32,
                                                          std::chrono::microseconds(10),
                                                          std::chrono::milliseconds(1));
    const timespec timeout{0, nap.count()};
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return ppoll(&input, 1, sums_.empty() ? nullptr : &timeout, nullptr) > 0;
  }

  void Start(const Message& message) {
    const std::span<uint32_t> words = WordsOf(message);
    WriteChecks(message.seal, words);
    ucc_coll_args_t arguments{.mask = UCC_COLL_ARGS_FIELD_FLAGS,
                              .coll_type = UCC_COLL_TYPE_ALLREDUCE,
                              .op = UCC_OP_SUM,
                              .flags = UCC_COLL_ARGS_FLAG_IN_PLACE};
    arguments.dst.info = {words.data(), words.size(), UCC_DT_UINT32, UCC_MEMORY_TYPE_HOST};
    ucc_coll_req_h request = nullptr;
    Require(ucc_collective_init(&arguments, &request, team_), "start a sum");
    Require(ucc_collective_post(request), "start a sum");
    sums_.push_back({message, request});
    last_start_ = Clock::now();
  }

  [[nodiscard]] bool Finishes(const Sum& sum) const {
    const ucc_status_t status = ucc_collective_test(sum.request);
    Require(status, "complete a sum");
    if (status != UCC_OK) return false;
    ucc_collective_finalize(sum.request);
    if (!PassesChecks(sum.message.seal, WordsOf(sum.message))) Fail("a sum failed its check");
    Send(sum.message);
    return true;
  }

  uint32_t size_;
  std::byte* shared_;
  ucc_context_h context_ = nullptr;
  ucc_team_h team_ = nullptr;
  std::vector<Sum> sums_;
  Clock::time_point last_start_;
};

}  // namespace
}  // namespace landfall::sum

int main(int argc, char** argv) {
  // UCX reads some of its variables while it is being loaded, so the program starts again with
  // them.
  constexpr const char* kRestarted = "LANDFALL_SUM_HAS_DEFAULTS";
  if (argc == 4 && std::getenv(kRestarted) == nullptr) {
    landfall::sum::SetDefaults(argv[3]);
    setenv(kRestarted, "1", /*replace=*/1);
    execv(argv[0], argv);
  }
  using landfall::sum::kSharedBytes;
  void* shared =
      argc == 4 ? mmap(nullptr, kSharedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, STDOUT_FILENO, 0)
                : MAP_FAILED;
  if (shared == MAP_FAILED) {
    std::cerr << "error: landfall-sum is a part of landfall-learner, which starts it\n";
    return 2;
  }
  // UCC and UCX log to the standard output.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  prctl(PR_SET_TIMERSLACK, 1000);
  landfall::sum::Group group(std::strtoul(argv[1], nullptr, 10), std::strtoul(argv[2], nullptr, 10),
                             static_cast<std::byte*>(shared));
  landfall::sum::Send({.kind = landfall::sum::Message::Kind::kFormed});
  group.Serve();
}
