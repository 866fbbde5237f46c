#include <sched.h>

#include <cmath>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Refusal(const Words& command) {
  return Program(command).Result<proto::ErrorReport>(2).error();
}

Words StatesOf(const Cluster& cluster) {
  Words states;
  const auto list = Program(cluster.Command({"list"})).Result<proto::ExperimentList>();
  for (const proto::Summary& summary : list.experiments()) states.push_back(summary.state());
  return states;
}

TEST(Service, AWarmStartGivesTheWeightsThatItDoesLocally) {
  const Cluster cluster;
  const TempFolder temp;
  const auto worker = cluster.StartWorker();
  const Words first = Words{kCartpole, "--json"} + Set({"budget.samples=1"});
  const Words second = first + Words{"--warm-start", temp / "first"};
  ASSERT_EQ(Program(Words{"landfall", "train", "--out", temp / "first"} + first).Wait(), 0);
  EXPECT_EQ(Program(Words{"landfall", "submit", "--wait", "--learner", cluster.address()} + second)
                .Result<proto::Summary>()
                .weights_sha256(),
            Program(Words{"landfall", "train", "--out", temp / "second"} + second)
                .Result<proto::Summary>()
                .weights_sha256());
}

TEST(Service, FromSubmitToAFetchedRunThatWorksLocally) {
  const Cluster cluster;
  const TempFolder temp;
  const auto worker = cluster.StartWorker(0, {"--name", "a \"b\"\n"});
  const auto done =
      Program(cluster.Command({"submit", kCartpole, "--set", "budget.samples=8192", "--wait"}))
          .Result<proto::Summary>();
  EXPECT_EQ(done.id(), "1");
  EXPECT_EQ(done.state(), "succeeded");
  const auto workers = Program(cluster.Command({"workers"})).Result<proto::WorkerList>();
  ASSERT_EQ(workers.workers_size(), 1);
  EXPECT_EQ(workers.workers(0).samples(), 8192);
  EXPECT_EQ(cluster.Metric(R"(landfall_fleet_worker_samples_total{stream="1",worker="a \"b\"?"})"),
            8192);

  EXPECT_THAT(Refusal(cluster.Command({"resume", "1", "--set", "budget.samples=100"})),
              HasSubstr("from 8,192"));
  EXPECT_THAT(Refusal(cluster.Command({"resume", "1", "--set", "seed=2"})),
              HasSubstr("only budget.samples"));
  EXPECT_EQ(Program(cluster.Command({"resume", "1", "--set", "budget.samples=12_288"})).Wait(), 0);
  EXPECT_EQ(Program(cluster.Command({"watch", "1"})).Result<proto::Summary>().samples(), 12'288);

  const std::string run = temp / "run";
  const auto fetched =
      Program(cluster.Command({"fetch", "1", "--out", run})).Result<proto::Summary>();
  EXPECT_EQ(Program({"landfall", "eval", run, "--checkpoint", "latest", "--json"})
                .Result<proto::EvalReport>()
                .weights_sha256(),
            fetched.weights_sha256());
  EXPECT_EQ(Program({"landfall", "eval", run, "--checkpoint", "best"}).Wait(), 0);
  EXPECT_EQ(Program({"landfall", "train", run + "/experiment.yaml", "--out", run, "--resume",
                     "--set", "budget.samples=16384", "--json"})
                .Result<proto::Summary>()
                .weights_sha256(),
            UndisturbedHash(kCartpole, {"budget.samples=16384"}));
  EXPECT_THAT(Refusal(cluster.Command({"fetch", "1", "--out", run})), HasSubstr("new or empty"));
  EXPECT_THAT(Refusal(cluster.Command({"status", "7"})), HasSubstr("no experiment '7'"));
}

TEST(Service, TheQueueSurvivesAKillAndRunsInTurn) {
  Cluster cluster({"--max-running", "1"});
  const Words sweep = cluster.Command({"submit", kCartpole, "--set", "budget.samples=2048",
                                       "--sweep", "seed=1,2,3", "--request-id", "night"});
  EXPECT_THAT(Program(sweep).Result<proto::SubmitReport>().ids(), ElementsAre("1", "2", "3"));
  EXPECT_EQ(Program(cluster.Command({"stop", "2"})).Result<proto::Summary>().state(), "stopped");
  EXPECT_THAT(Refusal({"landfall-learner", "--data-dir", cluster.data_dir(), "--listen",
                       "127.0.0.1:0", "--json"}),
              HasSubstr("in use"));

  cluster.learner().process().Signal(SIGKILL);
  cluster.learner().Wait();
  const auto early = cluster.StartWorker();
  ASSERT_EQ(early->WordAfter("waiting for a learner at "), cluster.address());
  early->process().Signal(SIGSTOP);
  cluster.StartLearner();
  EXPECT_THAT(Program(sweep).Result<proto::SubmitReport>().ids(), ElementsAre("1", "2", "3"))
      << "a retry";
  EXPECT_THAT(Refusal(sweep + Words{"--set", "ppo.epochs=1"}),
              HasSubstr("belongs to experiment 1"));
  EXPECT_THAT(StatesOf(cluster), ElementsAre("running", "stopped", "queued"));
  EXPECT_EQ(cluster.Metric(R"(landfall_queue_experiments{state="queued"})"), 1);
  Program status({"landfall", "status", "1", "--learner", cluster.address()});
  status.Wait();
  EXPECT_THAT(status.output(), HasSubstr("running, waiting for workers"));

  early->process().Signal(SIGCONT);
  EXPECT_EQ(cluster.AwaitEnd("3").seed(), 3);
  EXPECT_THAT(StatesOf(cluster), ElementsAre("succeeded", "stopped", "succeeded"));
  EXPECT_EQ(Program(cluster.Command({"watch", "2"})).Wait(), 1);
}

TEST(Service, ADeletedExperimentsIdIsNotGivenAgain) {
  Cluster cluster;
  ASSERT_EQ(cluster.Submit(kCartpole), "1");
  cluster.learner().process().Signal(SIGKILL);
  cluster.learner().Wait();
  std::filesystem::remove_all(cluster.data_dir() + "/experiments/1");
  cluster.StartLearner();
  EXPECT_EQ(cluster.Submit(kCartpole), "2");
}

TEST(Service, RefusesAnExperimentThatWouldOutgrowItsMemory) {
  const Cluster cluster({"--experiment-mib", "10"});
  EXPECT_THAT(Refusal(cluster.Command({"submit", kGo2Walk, "--set", "rollout.envs=4096"})),
              HasSubstr("the limit is 10 MiB (--experiment-mib)"));
  EXPECT_EQ(cluster.Submit(kCartpole), "1");
}

TEST(Service, ARunWithoutWorkersMeasuresNothingAndItsClockStands) {
  const Cluster cluster({"--checkpoint-interval-s", "1"});
  const std::string id = cluster.Submit(kCartpole, {"budget.samples=1e9"});
  const auto has = [&cluster](const std::string& name) {
    return !std::isnan(cluster.Metric("landfall_run_" + name + "{"));
  };
  ASSERT_TRUE(Eventually([&] { return has("stage"); }));
  const Words measured = {"success_ratio",      "value_loss",         "learning_rate",
                          "action_std",         "samples_per_second", "update_duration_seconds",
                          "learner_wait_ratio", "learners",           "learner_threads"};
  for (const std::string& name : measured) EXPECT_FALSE(has(name)) << name;
  absl::SleepFor(absl::Seconds(2));

  const absl::Time begun = absl::Now();
  auto worker = cluster.StartWorker();
  for (const std::string& name : measured)
    EXPECT_TRUE(Eventually([&] { return has(name); })) << name;
  const double trained_s = cluster.Status(id).wall_seconds();
  EXPECT_LT(trained_s, absl::ToDoubleSeconds(absl::Now() - begun) + 1);

  worker.reset();
  EXPECT_TRUE(Eventually([&] { return !has("samples_per_second") && !has("value_loss"); }));
  EXPECT_TRUE(has("stage"));
  const store::RunFolder run(cluster.data_dir() + "/experiments/1/run");
  EXPECT_TRUE(Eventually([&] { return run.Checkpoints().back() == cluster.Status(id).samples(); }))
      << "the last update is saved although the clock stands";
}

TEST(Service, FetchFollowsNoLink) {
  const Cluster cluster;
  const TempFolder temp;
  const std::string id = cluster.Submit(kCartpole);
  std::filesystem::create_symlink(temp.Write("private/note", "secret"),
                                  cluster.data_dir() + "/experiments/1/run/file");
  std::filesystem::create_directory_symlink(temp / "private",
                                            cluster.data_dir() + "/experiments/1/run/folder");
  ASSERT_THAT(cluster.client().Fetch(id, temp / "run"), IsOk());
  EXPECT_TRUE(std::filesystem::exists(temp / "run/policy.bin"));
  EXPECT_FALSE(std::filesystem::exists(temp / "run/file"));
  EXPECT_FALSE(std::filesystem::exists(temp / "run/folder"));
}

class BundlesTest : public testing::Test {
 protected:
  absl::Status Submit(const std::function<void(proto::Bundle&)>& change) {
    proto::SubmitRequest request;
    *request.mutable_bundle() = TaskOf(kCartpole)->bundle;
    change(*request.mutable_bundle());
    return cluster_.client().Submit(request).status();
  }

  absl::Status SubmitWithXml(const std::string& xml) {
    return Submit([&xml](proto::Bundle& bundle) {
      absl::StrReplaceAll({{"<worldbody>", xml + "<worldbody>"}},
                          bundle.mutable_files(0)->mutable_contents());
    });
  }

  void TearDown() override { EXPECT_EQ(cluster_.client().List().value().experiments_size(), 0); }

  Cluster cluster_{{"--compile-mib", "512", "--compile-timeout-s", "20"}};
  TempFolder temp_;
};

TEST_F(BundlesTest, NoneReadsOrWritesOutsideItself) {
  const std::string xml = temp_.Write("outside.xml", "<mujoco/>");
  const std::string mesh = temp_.Write(
      "outside.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
  for (const std::string& way : {absl::StrCat("<include file='", xml, "'/>"),
                                 absl::StrCat("<include file='../..", xml, "'/>"),
                                 absl::StrCat("<asset><model file='/", xml, "'/></asset>"),
                                 absl::StrCat("<asset><mesh file='", mesh, "'/></asset>"),
                                 absl::StrCat("<compiler meshdir='", temp_ / "",
                                              "'/><asset><mesh file='outside.obj'/></asset>")}) {
    EXPECT_THAT(SubmitWithXml(way), FailsWith("outside.")) << way;
  }
  for (const std::string& path :
       Words{"../escape", temp_ / "escape", "a/../../escape", "a:/b", "", "cartpole.xml"}) {
    EXPECT_THAT(Submit([&path](proto::Bundle& bundle) { bundle.add_files()->set_path(path); }),
                FailsWith("relative path"))
        << path;
  }
  EXPECT_THAT(Submit([](proto::Bundle& bundle) { bundle.add_files()->set_path("cartpole.xml/a"); }),
              FailsWith("both a file and a folder"));
  EXPECT_THAT(Submit([&xml](proto::Bundle& bundle) {
                bundle.mutable_experiment()->mutable_robot()->set_model(xml);
              }),
              FailsWith("not among the bundle's files"));
  EXPECT_THAT(SubmitWithXml("<extension><plugin plugin='mujoco.elasticity.cable'/></extension>"),
              FailsWith("plugin"));
}

TEST_F(BundlesTest, EachLimitHoldsForAMessageAsForAFile) {
  const auto with_experiment = [this](const std::function<void(proto::Experiment&)>& change) {
    return Submit([&change](proto::Bundle& bundle) { change(*bundle.mutable_experiment()); });
  };
  EXPECT_THAT(with_experiment([](auto& e) { e.mutable_rollout()->set_envs(262'145); }),
              FailsWith("from 1 to 262144"));
  EXPECT_THAT(with_experiment([](auto& e) { e.mutable_rollout()->set_shard_envs(0); }),
              FailsWith("from 1 to 1024"));
  EXPECT_THAT(with_experiment([](auto& e) { e.mutable_ppo()->set_gamma(std::nan("")); }),
              FailsWith("ppo.gamma"));
  EXPECT_THAT(with_experiment([](auto& e) { e.set_name(std::string(1 << 20, 'x')); }),
              FailsWith("over the limit"));
  EXPECT_THAT(with_experiment([](auto& e) {
                for (int layer = 0; layer < 2; ++layer) e.mutable_network()->set_actor(layer, 2048);
              }),
              FailsWith("parameters; the limit is 4,000,000"));
  EXPECT_THAT(with_experiment([](auto& e) {
                proto::Value* value = e.mutable_robot()->mutable_feet();
                for (int depth = 0; depth < 35; ++depth) value = value->mutable_list()->add_items();
              }),
              FailsWith("more than 32 deep"));
  EXPECT_THAT(Submit([](proto::Bundle& bundle) {
                for (int i = 0; i < 4096; ++i) bundle.add_files()->set_path(absl::StrCat(i));
              }),
              FailsWith("4096 files and 128 MiB"));
  EXPECT_THAT(Submit([](proto::Bundle& bundle) {
                bundle.mutable_files(0)->mutable_contents()->resize((128 << 20) + 1);
              }),
              FailsWith("4096 files and 128 MiB"));
}

TEST_F(BundlesTest, AModelThatIsTooCostlyToCompileIsRefused) {
#if !__has_feature(address_sanitizer)  // Under it, a child's memory cannot be capped.
  EXPECT_THAT(
      SubmitWithXml("<asset><hfield name='h' nrow='20000' ncol='20000' size='1 1 1 1'/></asset>"),
      FailsWith("memory"));
#endif
  const Cluster hurried({"--compile-timeout-s", "1"});
  proto::SubmitRequest request;
  *request.mutable_bundle() = TaskOf(kCartpole)->bundle;
  absl::StrReplaceAll({{"<worldbody>",
                        "<worldbody><replicate count='300'><replicate count='300'><body><geom "
                        "size='1'/></body></replicate></replicate>"}},
                      request.mutable_bundle()->mutable_files(0)->mutable_contents());
  EXPECT_THAT(hurried.client().Submit(request).status(), FailsWith("took more than 1s"));
}

TEST(Service, AWorkerTakesNoMoreThreadsThanItHasCores) {
  const Cluster cluster;
  const Program worker({"/usr/bin/taskset", "--cpu-list", std::to_string(sched_getcpu()),
                        SiblingProgram("landfall-worker"), "--learner", cluster.address()});
  cluster.AwaitWorkers(1);
  EXPECT_EQ(cluster.client().ListWorkers().value().workers(0).threads(), 1);
}

}  // namespace
}  // namespace landfall
