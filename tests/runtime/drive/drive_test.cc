#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "runtime/drive/error.h"
#include "runtime/drive/json.h"
#include "runtime/drive/timing.h"
#include "runtime/drive/trajectory.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"

namespace landfall::drive {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;

std::vector<float> At(const std::string& text, double time_s) {
  std::array joints = {kKnee, kKnee};
  joints[0].name = "hip";
  joints[0].default_position = 0.3;
  std::vector<float> targets(2);
  Trajectory(TempFolder().Write("moves.csv", text), joints).At(time_s, targets);
  return targets;
}

TEST(Trajectory, ReadsAFileAsPeopleSaveIt) {
  for (const char* text :
       {"time_s,knee\n10,0.5\n12,-0.5\n", "\xEF\xBB\xBFTime_S,KNEE,\r\n10,0.5,\r\n,,\r\n12,-0.5",
        "My moves\r\r\"knee\" ; time_s\r+0,5;10\r# down\r-0,5;12\r",
        "time_s\tknee\n1e1\t.5\n\n12\t-5e-1\n"}) {
    EXPECT_THAT(At(text, 0.5), ElementsAre(FloatEq(0.3), FloatEq(0.25))) << text;
    EXPECT_THAT(At(text, 9), ElementsAre(FloatEq(0.3), FloatEq(-0.5))) << text;
  }
}

TEST(Trajectory, NamesTheLineAndTheValueAtFault) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"time_s,knie\n0,0",
            "moves.csv:1: the column 'knie' is neither time_s nor one of the joints: hip, knee"},
           {"time_s,knee,Knee\n0,0,0", "'Knee' appears twice"},
           {"time_s,knee\n0,0\n1,45", "moves.csv:3: knee is '45', outside its range of -1"},
           {"time_s,knee\n0,0\n0,0", ":3: time_s is '0', and must rise"},
           {"time_s,knee\n0,nan", "'nan', not a finite number"},
           {"time_s,knee\n0,0,5", "has 3 values, and the header has 2"},
           {"time_s,knee\n", "no row"},
           {"time_s,knee\n0,0\n1", "moves.csv:3: the last row is cut short"},
           {"time_s,knee\n0,0\n0.1,0.8", ":3: knee moves at 200% of its speed limit"},
           {"t,knee\n0,0", "a header such as time_s,hip"}}) {
    EXPECT_THAT([&] { At(text, 0); }, testing::ThrowsMessage<BadInput>(HasSubstr(message)));
  }
}

TEST(Trajectory, ADamagedFileIsRefusedOrStaysWithinTheLimits) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string text = "time_s,hip,knee\n0,0.1,0.5\n1,0.25,-0.5\n2,0,0\n";
    constexpr std::string_view kLetters = ",;\n\r\"e-9. #";
    for (int i = 0; i < 2; ++i)
      text[random.Below(text.size())] = kLetters[random.Below(kLetters.size())];
    try {
      EXPECT_THAT(At(text, random.Uniform(0, 3)), testing::Each(testing::FloatNear(0, 1))) << text;
    } catch (const BadInput& error) {
      EXPECT_THAT(error.what(), HasSubstr("moves.csv"));
    }
  }
}

TEST(JsonText, KeepsEveryCharacterAndReplacesOtherBytes) {
  EXPECT_EQ(JsonText("é肩🦾 \"a\\\n"), "\"é肩🦾 \\u0022a\\u005c\\u000a\"");
  EXPECT_EQ(JsonText("\xE9t\xC0\xAF \xED\xA0\x80 \xE8\x82"), "\"?t?? ??? ??\"");
}

TEST(Durations, GivesQuantilesWithinHalfAPercent) {
  Durations durations;
  for (int i = 1000; i > 0; --i) durations.Add(1e-5 * i);
  EXPECT_NEAR(durations.Quantile(0.5), 0.005, 2.5e-5);
  EXPECT_NEAR(durations.Quantile(0.99), 0.0099, 5e-5);
}

}  // namespace
}  // namespace landfall::drive
