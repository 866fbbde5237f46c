// Runs the built programs as a user would.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <string>

#include "absl/time/time.h"
#include "common/base/child_process.h"
#include "proto/report.pb.h"
#include "tests/support/fixtures.h"

namespace landfall {

// Waits are long, since only a failing test sits them out. A sanitized program is over ten times as
// slow.
inline constexpr absl::Duration kPatience =
    absl::Seconds(__has_feature(address_sanitizer) ? 1200 : 200);

// Polls until `condition` holds, and tells whether it did in time.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition,
                              absl::Duration timeout = kPatience);

void ParseJson(const std::string& json, google::protobuf::Message& message);

// A running program whose output is kept. It is killed when this goes.
class Program {
 public:
  // The first word is a program in the build's bin folder, or an absolute path.
  explicit Program(Words command);

  [[nodiscard]] std::string output() const { return Contents(folder_ / "output"); }
  [[nodiscard]] std::string errors() const { return Contents(folder_ / "errors"); }
  ChildProcess& process() { return process_; }

  // Its exit status, or -1 if it does not end.
  int Wait(absl::Duration timeout = kPatience) { return process_.Wait(timeout).value_or(-1); }

  // The word that follows `prefix` in what it prints, once it has.
  [[nodiscard]] std::string WordAfter(const std::string& prefix) const;

  // Waits for it, expects `status`, and parses what it printed with --json.
  template <typename Report>
  Report Result(int status = 0) {
    EXPECT_EQ(Wait(), status) << errors();
    Report report;
    ParseJson(output(), report);
    return report;
  }

 private:
  TempFolder folder_;
  ChildProcess process_;
};

// The process id of a program's child with this name, or 0 if it has none.
pid_t ChildOf(Program& program, const std::string& name);

Words operator+(Words first, const Words& second);

// "--set" before each.
Words Set(const Words& overrides);

// The body of /metrics at a loopback address.
std::string Scrape(const std::string& address);

// The sum over the series of `metrics` that start with `series`, or NaN if there are none.
double MetricValue(const std::string& metrics, const std::string& series);

}  // namespace landfall
