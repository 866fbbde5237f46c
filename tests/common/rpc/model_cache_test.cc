#include "common/rpc/model_cache.h"

#include "tests/support/fixtures.h"

namespace landfall::rpc {
namespace {

// The learner predicts a worker's cache from the order of additions alone, so a look-up must not
// change which model is evicted.
TEST(ModelCache, KeepsTheLastFourModelsWhateverWasLookedUp) {
  ModelCache cache;
  for (const char* hash : {"a", "b", "c", "d", "e"}) {
    proto::ModelFiles model;
    model.set_sha256(hash);
    model.add_files()->set_path(std::string(hash) + ".xml");
    cache.Add(model);
    EXPECT_EQ(cache.Find("a") == nullptr, model.sha256() == "e");
  }
  Words hashes;
  for (const proto::ModelFiles& model : cache.models()) hashes.push_back(model.sha256());
  EXPECT_THAT(hashes, testing::ElementsAre("b", "c", "d", "e"));
  EXPECT_EQ(cache.Find("c")->files(0).path(), "c.xml");
}

}  // namespace
}  // namespace landfall::rpc
