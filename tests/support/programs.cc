#include "tests/support/programs.h"

#include <fcntl.h>
#include <google/protobuf/json/json.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <limits>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/address.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

ChildProcess Start(Words command, const TempFolder& folder) {
  command.front() = SiblingProgram(command.front());
  const int output = open((folder / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const int errors = open((folder / "errors").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  ChildProcess process = ChildProcess::Start(command, {output, errors, "LANDFALL_"}).value();
  close(output);
  close(errors);
  return process;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition, absl::Duration timeout) {
  for (const absl::Time deadline = absl::Now() + timeout; absl::Now() < deadline;) {
    if (condition()) return true;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return condition();
}

void ParseJson(const std::string& json, google::protobuf::Message& message) {
  EXPECT_THAT(google::protobuf::json::JsonStringToMessage(json, &message), IsOk()) << json;
}

Program::Program(Words command) : process_(Start(std::move(command), folder_)) {}

std::string Program::WordAfter(const std::string& prefix) const {
  std::string word;
  const bool found = Eventually(
      [&] {
        const std::string all = output() + errors();
        const size_t at = all.find(prefix);
        const size_t end =
            at == std::string::npos ? at : all.find_first_of(" ,)\n", at + prefix.size());
        if (end != std::string::npos)
          word = all.substr(at + prefix.size(), end - at - prefix.size());
        return end != std::string::npos;
      },
      absl::Seconds(60));
  EXPECT_TRUE(found) << "no '" << prefix << "' in:\n" << output() << errors();
  return word;
}

pid_t ChildOf(Program& program, const std::string& name) {
  const std::string expected = absl::StrCat("(", name, ") ", program.process().pid());
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    pid_t pid = 0;
    std::string command;
    std::string state;
    std::string parent;
    std::ifstream(process.path() / "stat") >> pid >> command >> state >> parent;
    if (absl::StrCat(command, " ", parent) == expected) return pid;
  }
  return 0;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words Set(const Words& overrides) {
  Words words;
  for (const std::string& assignment : overrides) words.insert(words.end(), {"--set", assignment});
  return words;
}

std::string Scrape(const std::string& address) {
  const int connection = ConnectToLoopback(Address::Parse(address).value().port);
  if (connection < 0) return "";
  const std::string_view request = "GET /metrics HTTP/1.0\r\n\r\n";
  std::string reply;
  if (send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(connection, buffer.data(), buffer.size())) > 0;) {
      reply.append(buffer.data(), count);
    }
  }
  close(connection);
  return reply;
}

double MetricValue(const std::string& metrics, const std::string& series) {
  double sum = std::numeric_limits<double>::quiet_NaN();
  for (const std::string_view line : absl::StrSplit(metrics, '\n')) {
    if (!line.starts_with(series)) continue;
    sum = (std::isnan(sum) ? 0 : sum) + std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return sum;
}

}  // namespace landfall
