// What tests of users' models look at: one episode under zero actions, and what `check` finds.
#pragma once

#include <string>

#include "cli/check/describe.h"
#include "cli/check/preflight.h"
#include "cli/check/trial.h"
#include "tests/support/fixtures.h"

namespace landfall {

inline std::string ModelCase(const std::string& file) { return "tests/data/models/" + file; }

inline proto::CheckReport Checked(const std::shared_ptr<const task::Task>& task) {
  proto::CheckReport report = rollout::Describe(task);
  rollout::RunPreflight(task, absl::Hours(1), report);
  return report;
}

class Still {
 public:
  explicit Still(const std::shared_ptr<const task::Task>& task, int seed = 1)
      : environment_(task), trial_(environment_, task->Stage(0), seed, 0) {}

  const sim::Readings& After(double seconds) {
    const auto steps =
        static_cast<int>(std::lround(seconds / environment_.task().world.period_s()));
    if (steps > 0) {
      EXPECT_EQ(trial_.Run(steps, absl::InfiniteFuture()), StepOutcome::kContinued);
    }
    return environment_.simulator().readings();
  }

  double Position(const char* joint) {
    const sim::MutablePhysics physics = trial_.physics();
    return physics.data
        .qpos[physics.model.jnt_qposadr[mj_name2id(&physics.model, mjOBJ_JOINT, joint)]];
  }

  // Between two sites, in m.
  double Distance(const std::string& one, const std::string& other) {
    const sim::MutablePhysics physics = trial_.physics();
    mj_kinematics(&physics.model, &physics.data);
    const auto place = [&physics](const std::string& site) {
      return &physics.data
                  .site_xpos[ptrdiff_t{3} * mj_name2id(&physics.model, mjOBJ_SITE, site.c_str())];
    };
    return mju_dist3(place(one), place(other));
  }

 private:
  task::Environment environment_;
  rollout::Trial trial_;
};

}  // namespace landfall
