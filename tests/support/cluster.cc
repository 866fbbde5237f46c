#include "tests/support/cluster.h"

#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"

namespace landfall {

Cluster::Cluster(Words flags, std::string data_dir)
    : flags_(std::move(flags)), data_dir_(data_dir.empty() ? temp_ / "data" : std::move(data_dir)) {
  StartLearner();
}

void Cluster::StartLearner() {
  learner_.reset();
  learner_ = std::make_unique<Program>(
      Words{"landfall-learner", "--listen", address_, "--data-dir", data_dir()} + flags_);
  address_ = learner_->WordAfter("listening on ");
  metrics_ = learner_->WordAfter("\nmetrics on ");
}

int Cluster::port() const { return Address::Parse(address_).value().port; }

std::unique_ptr<Program> Cluster::StartWorker(int sample_us, const Words& flags) const {
  return std::make_unique<Program>(
      Words{"/usr/bin/env", "LD_PRELOAD=" + SiblingProgram("libphysics_shim.so").string(),
            absl::StrCat("SHIM_SAMPLE_US=", sample_us), "LANDFALL_LEARNER=" + address_,
            "LANDFALL_THREADS=1", SiblingProgram("landfall-worker")} +
      flags);
}

std::unique_ptr<Program> Cluster::StartReplica(const Words& flags) const {
  return std::make_unique<Program>(Words{"/usr/bin/env", "LANDFALL_JOIN=" + address_,
                                         "LANDFALL_THREADS=1", SiblingProgram("landfall-learner")} +
                                   flags);
}

void Cluster::AwaitWorkers(int count) const {
  ASSERT_TRUE(Eventually([&] { return Metric("landfall_fleet_workers ") == count; }))
      << count << " workers";
}

Words Cluster::Command(const Words& words) const {
  return Words{"landfall"} + words + Words{"--learner", address_, "--json"};
}

rpc::ControlClient Cluster::client() const {
  return {{Address::Parse(address_).value()}, absl::Seconds(30)};
}

std::string Cluster::Submit(const std::string& file, const Words& overrides) const {
  proto::SubmitRequest request;
  *request.mutable_bundle() = TaskOf(file, overrides)->bundle;
  return client().Submit(request).value().id();
}

Words Cluster::Ids() const {
  Words ids;
  const proto::ExperimentList list = client().List().value();
  for (const proto::Summary& summary : list.experiments()) ids.push_back(summary.id());
  return ids;
}

Words Cluster::States() const {
  Words states;
  const proto::ExperimentList list = client().List().value();
  for (const proto::Summary& summary : list.experiments()) states.push_back(summary.state());
  return states;
}

void Cluster::AwaitSamples(const std::string& id, int64_t samples) const {
  proto::Summary summary;
  ASSERT_TRUE(Eventually([&] {
    summary = Status(id);
    return summary.samples() >= samples || summary.state() == "failed";
  })) << learner_->errors();
  ASSERT_EQ(summary.state(), "running") << summary.error();
}

proto::Summary Cluster::AwaitEnd(const std::string& id) const {
  proto::Summary summary;
  EXPECT_TRUE(Eventually([&] {
    summary = Status(id);
    return summary.state() != "queued" && summary.state() != "running";
  })) << learner_->errors();
  return summary;
}

std::string UndisturbedHash(const std::string& file, const Words& overrides) {
  const TempFolder temp;
  Program train(Words{"landfall", "train", file, "--out", temp / "run", "--json"} + Set(overrides));
  train.Wait(absl::Hours(1));
  return train.Result<proto::Summary>().weights_sha256();
}

std::string PaddedCartpole(const TempFolder& folder, size_t bytes) {
  return "robot.model=" +
         folder.Write("padded.xml", absl::StrCat("<!--", std::string(bytes, 'x'), "-->\n",
                                                 Contents("tests/data/cartpole.xml")));
}

double MemoryBytes(Program& program, const std::string& field) {
  std::ifstream status(absl::StrCat("/proc/", program.process().pid(), "/status"));
  for (std::string word; status >> word && word != field + ":";) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

}  // namespace landfall
