#include "learner/training/curve_log.h"

#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

TEST(CurveLog, EarlierRowsStayUnderTheirOwnHeadingsWhenCurvesAreAdded) {
  const TempFolder temp;
  const std::string file = temp.Write("run/metrics.csv", "samples,b,a\n8,1,2\n16,,4\n24,5,6\n3");
  ASSERT_THAT(CurveLog::Open(store::RunFolder(temp / "run"), {{"samples"}, {"a"}, {"new"}, {"b"}},
                             /*samples=*/16),
              IsOk());
  EXPECT_EQ(Contents(file), "samples,a,new,b\n8,2,,1\n16,4,,\n");
}

}  // namespace
}  // namespace landfall::learner
