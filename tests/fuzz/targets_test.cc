#include "tests/fuzz/targets.h"

#include "tests/support/fixtures.h"

namespace landfall::fuzz {
namespace {

namespace fs = std::filesystem;

class FuzzTarget : public testing::TestWithParam<Target> {};

// A fuzzer whose seeds are refused never gets past the first check.
TEST_P(FuzzTarget, AcceptsItsSeeds) {
  for (const std::string& seed : GetParam().seeds())
    EXPECT_TRUE(GetParam().accepts(seed)) << seed.substr(0, 300);
  EXPECT_FALSE(GetParam().accepts("}{"));
}

TEST_P(FuzzTarget, RefusesWhatOnceBrokeIt) {
  std::error_code none;
  for (const auto& file :
       fs::directory_iterator(fs::path("tests/fuzz/cases") / GetParam().name, none))
    EXPECT_FALSE(GetParam().accepts(Contents(file))) << file.path();
}

INSTANTIATE_TEST_SUITE_P(, FuzzTarget, testing::ValuesIn(Targets()),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace landfall::fuzz
