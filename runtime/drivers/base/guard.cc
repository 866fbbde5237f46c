#include "runtime/drivers/base/guard.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"

namespace landfall::drivers {
namespace {

using drive::BadInput;
using drive::Now;
using State = Shared::State;

// The descriptors as the guard's process has them.
constexpr int kMemoryDescriptor = 100;
constexpr int kSocketDescriptor = 101;
constexpr std::string_view kReady = "ready";
constexpr int kStartTimeoutMs = 30'000;
constexpr int kWatchPeriodMs = 5;
constexpr double kLastStopS = 0.6;

[[noreturn]] void FailToStart(const std::string& reason) {
  throw BadInput("the guard process cannot start: " + reason);
}

Shared* MapShared(int memory) {
  void* address = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  return address == MAP_FAILED ? nullptr : static_cast<Shared*>(address);
}

bool IsReadable(int socket, int timeout_ms) {
  pollfd waited{.fd = socket, .events = POLLIN};
  return poll(&waited, 1, timeout_ms) > 0;
}

// The guard has its own session and blocks every signal, so that whatever ends landfall-drive from
// a terminal or a service manager leaves it running. It ends when its socket closes.
pid_t SpawnGuard(std::vector<std::string> words, int memory, int socket) {
  Dl_info library{};
  dladdr(&kReady, &library);
  const std::filesystem::path driver = std::filesystem::absolute(library.dli_fname);
  words.insert(words.begin(), {driver.parent_path().parent_path() / "landfall-guard", driver});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, memory, kMemoryDescriptor);
  posix_spawn_file_actions_adddup2(&files, socket, kSocketDescriptor);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  errno = posix_spawn(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return pid;
}

// Returns once the guard has to stop the robot, or never will.
bool AwaitTakeover(Shared& shared, double timeout_s) {
  for (;;) {
    const bool is_alone = IsReadable(kSocketDescriptor, kWatchPeriodMs);
    State powered = State::kPowered;
    // The state is read first, because the heartbeat is fresh by the time that it is kPowered.
    if (shared.state == powered && (is_alone || Now() - shared.heartbeat_s > timeout_s))
      return shared.state.compare_exchange_strong(powered, State::kTakenOver);
    if (is_alone) return false;
  }
}

}  // namespace

Guard::Guard(const Connection& connection) {
  try {
    Start(connection);
  } catch (const BadInput&) {
    if (pid_ != 0) kill(pid_, SIGKILL);
    End();
    throw;
  }
}

Guard::~Guard() { End(); }

void Guard::Start(const Connection& connection) {
  const int memory = memfd_create("landfall-guard", MFD_CLOEXEC);
  if (ftruncate(memory, sizeof(Shared)) == 0) shared_ = MapShared(memory);
  std::array<int, 2> ends = {-1, -1};
  if (shared_ != nullptr && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0)
    pid_ = SpawnGuard(connection.words, memory, ends[1]);
  const std::string failure = std::strerror(errno);
  socket_ = ends[0];
  close(ends[1]);
  close(memory);
  if (pid_ == 0) FailToStart("lib/landfall/landfall-guard: " + failure);
  std::array<char, 2048> answer{};
  if (!IsReadable(socket_, kStartTimeoutMs) || read(socket_, answer.data(), answer.size() - 1) <= 0)
    FailToStart("it did not answer");
  if (answer.data() != kReady) FailToStart(answer.data());
}

void Guard::End() {
  close(socket_);
  if (pid_ != 0) waitpid(pid_, nullptr, 0);
  if (shared_ != nullptr) munmap(shared_, sizeof(Shared));
}

bool Guard::is_alive() const { return !IsReadable(socket_, 0); }

int RunGuard(const Protocol& protocol, std::span<const char* const> options) try {
  Shared* const shared = MapShared(kMemoryDescriptor);
  if (shared == nullptr) throw BadInput("only a driver can start landfall-guard");
  const Connection connection(protocol, options, Role::kGuard);
  Servos servos(connection.source, shared->servos, connection.link->period_s());
  mlockall(MCL_CURRENT);
  send(kSocketDescriptor, kReady.data(), kReady.size(), MSG_NOSIGNAL);
  if (!AwaitTakeover(*shared, connection.timeout_s)) return 0;
  SendLastStop(*connection.link, servos, *shared);
  std::fputs("\nerror: landfall-drive died or stalled, and its guard sent the stop\n", stderr);
  return 1;
} catch (const BadInput& error) {
  if (send(kSocketDescriptor, error.what(), std::strlen(error.what()), MSG_NOSIGNAL) < 0)
    std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}

void SendLastStop(Link& link, Servos& servos, Shared& shared) {
  Alarm ignored{};
  const double start_s = Now();
  for (int sent = 0; Now() < start_s + kLastStopS; ++sent) {
    drive::SleepUntil(start_s + sent * link.period_s());
    shared.heartbeat_s = Now();
    link.SendStop(servos.Stop(1));
    link.Receive(ignored);
  }
  link.Leave();
}

}  // namespace landfall::drivers
