#include "common/rpc/make_credentials.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using testing::HasSubstr;
using testing::Not;

class SecurityTest : public testing::Test {
 protected:
  static std::string MakeCredentials(const std::string& folder) {
    EXPECT_EQ(
        Program({"landfall", "credentials", "--out", folder, "--host", "learner.example.invalid"})
            .Wait(),
        0);
    return folder;
  }

  absl::Status SubmitWithToken(const std::string& token) {
    rpc::Target target{Address::Parse(cluster_.address()).value(),
                       {{Contents(secrets_ + "/ca.crt"), token}}};
    proto::SubmitRequest request;
    *request.mutable_bundle() = TaskOf(kCartpole)->bundle;
    return rpc::ControlClient(target, absl::ZeroDuration()).Submit(request).status();
  }

  std::string Token(const std::string& role) {
    return Contents(secrets_ + "/" + role + ".token").substr(0, 64);
  }

  TempFolder temp_;
  std::string secrets_ = MakeCredentials(temp_ / "secrets");
  Cluster cluster_{{"--credentials", secrets_}};
};

TEST_F(SecurityTest, EachSideWorksWithItsOwnFilesAndNoSecretIsLogged) {
  temp_.Write("worker/ca.crt", Contents(secrets_ + "/ca.crt"));
  temp_.Write("worker/worker.token", Token("worker") + "\r\n");
  temp_.Write("user/ca.crt", Contents(secrets_ + "/ca.crt"));
  const auto worker = cluster_.StartWorker(0, {"--credentials", temp_ / "worker"});
  Program submit({"/usr/bin/env", "LANDFALL_USER_TOKEN=" + Token("user"),
                  "LANDFALL_CREDENTIALS=" + temp_ / "user",
                  "LANDFALL_LEARNER=" + cluster_.address(), SiblingProgram("landfall"), "submit",
                  kCartpole, "--set", "budget.samples=2048", "--wait", "--json"});
  EXPECT_EQ(submit.Result<proto::Summary>().state(), "succeeded");
  EXPECT_THAT(cluster_.learner().errors() + worker->errors() + submit.errors(),
              testing::AllOf(Not(HasSubstr(Token("user"))), Not(HasSubstr(Token("worker"))),
                             Not(HasSubstr("PRIVATE KEY"))));
  EXPECT_EQ(std::filesystem::status(secrets_).permissions(), std::filesystem::perms::owner_all);
  EXPECT_THAT(rpc::MakeCredentials(secrets_, {}, 1), FailsWith("new or empty"));
}

TEST_F(SecurityTest, SubmittingNeedsTheUserToken) {
  EXPECT_TRUE(absl::IsUnauthenticated(SubmitWithToken("")));
  EXPECT_TRUE(absl::IsUnauthenticated(SubmitWithToken(rpc::RandomToken())));
  EXPECT_THAT(SubmitWithToken(Token("worker")), FailsWith("needs the user token"));
  EXPECT_THAT(SubmitWithToken(Token("user")), IsOk());
  EXPECT_EQ(Program(cluster_.Command({"list", "--credentials", secrets_}))
                .Result<proto::ExperimentList>()
                .experiments_size(),
            1);
  EXPECT_THAT(rpc::Authorize(rpc::ReadServerCredentials(secrets_).value(),
                             "/landfall.proto.Control/ListExperiments", ""),
              FailsWith("no token"));
}

TEST_F(SecurityTest, WorkingNeedsTheWorkerToken) {
  temp_.Write("wrong/ca.crt", Contents(secrets_ + "/ca.crt"));
  for (const std::string& token : {Token("user"), rpc::RandomToken()}) {
    temp_.Write("wrong/worker.token", token);
    const auto worker = cluster_.StartWorker(0, {"--credentials", temp_ / "wrong"});
    EXPECT_EQ(worker->Wait(), 1);
    EXPECT_THAT(worker->errors(), HasSubstr("turned this worker away"));
  }
  EXPECT_EQ(cluster_.Metric(R"(landfall_refused_calls_total{reason="token",role="worker"})"), 2);
  EXPECT_EQ(cluster_.Metric(R"(landfall_refused_calls_total{reason="token",role="user"})"), 0);
  EXPECT_THAT(cluster_.learner().errors(),
              testing::AllOf(HasSubstr("turned away a worker: this needs the worker token"),
                             Not(HasSubstr(Token("user")))));
}

TEST_F(SecurityTest, AClientWithoutTlsOrWithAnotherAuthorityIsToldSo) {
  const auto error = [this](const Words& flags) {
    return Program(cluster_.Command(Words{"list", "--timeout-s", "0"} + flags))
        .Result<proto::ErrorReport>(1)
        .error();
  };
  EXPECT_THAT(error({}), HasSubstr("give --credentials"));
  EXPECT_THAT(error({"--credentials", MakeCredentials(temp_ / "other")}),
              HasSubstr("not signed by this ca.crt"));
}

TEST(Security, ALearnerRefusesATokenThatItWouldNotCheck) {
  const TempFolder temp;
  EXPECT_THAT(
      Program({"/usr/bin/env", "LANDFALL_USER_TOKEN=secret", SiblingProgram("landfall-learner"),
               "--listen", "127.0.0.1:0", "--data-dir", temp / "data", "--json"})
          .Result<proto::ErrorReport>(2)
          .error(),
      HasSubstr("give --credentials"));
}

// The address is this machine's, and is refused before any socket is opened.
TEST(Security, BeyondLoopbackNeedsCredentialsOrInsecure) {
  const TempFolder temp;
  for (const Words& command : std::vector<Words>{
           {"landfall-learner", "--listen", "0.0.0.0:0", "--data-dir", temp / "data"},
           {"landfall-worker", "--learner", "0.0.0.0:0"},
           {"landfall", "list", "--learner", "0.0.0.0:0"}}) {
    EXPECT_THAT(Program(command + Words{"--json"}).Result<proto::ErrorReport>(2).error(),
                HasSubstr("--insecure"));
  }
}

}  // namespace
}  // namespace landfall
