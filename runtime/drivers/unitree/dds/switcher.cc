#include "runtime/drivers/unitree/dds/switcher.h"

#include <cstdint>
#include <optional>
#include <string>

#include "common/csv/reader.h"
#include "generated/unitree.h"
#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"
#include "runtime/drivers/unitree/wire.h"

namespace landfall::drivers::unitree {
namespace {

using drive::BadInput;
using drive::Now;

constexpr int kCheckMode = 1001;
constexpr int kReleaseMode = 1003;
constexpr double kDiscoveryS = 3;
// A call may take the robot 10 s. Both readers are best-effort, so a request is repeated.
constexpr double kCallS = 12;
constexpr double kRepeatS = 2;
constexpr double kReleaseS = 30;

class Switcher {
 public:
  explicit Switcher(Participant& participant)
      : replies_(participant.Reader(unitree_api_msg_dds__Response__desc,
                                    "rt/api/motion_switcher/response", 32)),
        requests_(participant.Writer(unitree_api_msg_dds__Request__desc,
                                     "rt/api/motion_switcher/request")) {
    if (!Await(kDiscoveryS, [this] { return HasReader(requests_); }))
      throw BadInput(
          "the robot has no motion switcher, so its own controller may be running. For a "
          "simulator, "
          "or a robot whose controller you have stopped, give --option controller=absent");
  }

  // A call that fails must not pass for "no controller".
  std::string RunningController() {
    const std::string reply = Call(kCheckMode);
    const std::optional<std::string> name = ControllerIn(reply);
    if (!name)
      throw BadInput("the motion switcher's reply names no controller: " + csv::Shown(reply));
    return *name;
  }

  std::string Call(int api_id) {
    std::string parameter = "{}";
    // All clients share the topic of the replies, so the id has to be unique.
    const unitree_api_msg_dds__Request_ request{.header = {.identity = {dds_time(), api_id}},
                                                .parameter = parameter.data()};
    std::optional<std::string> reply;
    int code = 0;
    const auto has_reply = [&] {
      TakeEach<unitree_api_msg_dds__Response_>(replies_, [&](const auto& response) {
        if (response.header.identity.id != request.header.identity.id) return;
        code = response.header.status.code;
        reply = response.data;
      });
      return reply.has_value();
    };
    for (const double end_s = Now() + kCallS; !reply && Now() < end_s; Await(kRepeatS, has_reply))
      dds_write(requests_, &request);
    if (reply && code == 0) return *reply;
    throw BadInput("the robot's own controller may be running: the motion switcher " +
                   (reply ? "answered with the error " + std::to_string(code) : "did not answer"));
  }

 private:
  dds_entity_t replies_;
  dds_entity_t requests_;
};

}  // namespace

void EnsureNoController(Participant& participant,
                        const std::function<void(const std::string&)>& check_release) {
  Switcher switcher(participant);
  const double end_s = Now() + kReleaseS;
  for (std::string name; !(name = switcher.RunningController()).empty();
       drive::SleepUntil(Now() + kRepeatS)) {
    check_release(name);
    if (Now() > end_s)
      throw BadInput("the robot's own controller " + csv::Shown(name) + " does not stop");
    switcher.Call(kReleaseMode);
  }
}

}  // namespace landfall::drivers::unitree
