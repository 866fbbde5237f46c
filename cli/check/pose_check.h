#pragma once

#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "proto/report.pb.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// Adds to `report` what is wrong with the robot while its servos hold the default pose. Returns
// false if that makes further trials meaningless. Throws MujocoError if no episode can start.
bool CheckPose(task::Environment& environment, absl::Time deadline, proto::CheckReport& report);

void AddFinding(const char* kind, const std::string& message, bool fatal,
                proto::CheckReport& report);
bool HasFinding(const proto::CheckReport& report, std::string_view kind);

}  // namespace landfall::rollout
