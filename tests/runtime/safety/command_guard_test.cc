#include "runtime/safety/command_guard.h"

#include "tests/support/fixtures.h"

namespace landfall::runtime {
namespace {

using policy::CommandSpec;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(CommandGuard, KeepsTheLastGoodOrientationAndHeading) {
  const policy::ControllerSpec controller{.period_s = 2};
  const policy::SafetySpec spec{
      .command_low = {0, -1, -1, -0.1, -0.5},
      .command_high = {1, 1, 1, 0.9, 0.5},
      .commands = {{CommandSpec::Kind::kOrientation, 4}, {CommandSpec::Kind::kHeading, 1}}};
  CommandGuard guard(controller, spec);
  const auto warning_of = [&guard](const std::vector<float>& command) {
    Finding warning;
    Finding stop;
    guard.Take(command, warning, stop);
    EXPECT_FALSE(stop.is_raised());
    return std::string(warning.is_raised() ? warning.message() : "");
  };
  EXPECT_EQ(warning_of({0, 1, 0, 0, 0.25}), "");
  EXPECT_THAT(warning_of({0, 0, 0, 0, -0.25}), HasSubstr("length of 0.000"));
  EXPECT_THAT(guard.command(), ElementsAre(0, 1, 0, 0, -0.25));
  EXPECT_THAT(warning_of({0, 0, 1, 0, 45}), HasSubstr("45.000 rad"));
  EXPECT_THAT(guard.command(), ElementsAre(0, 0, 1, 0, -0.25));
  EXPECT_EQ(warning_of({-0.8, 0, 0, -0.6, 0}), "");
  EXPECT_THAT(warning_of({0.8, 0, 0, -0.6, 0}), HasSubstr("its z is -0.600"));
}

}  // namespace
}  // namespace landfall::runtime
