#pragma once

#include <memory>
#include <string>

#include "common/rpc/control_client.h"
#include "tests/support/programs.h"

namespace landfall {

// A real learner process on loopback, with a data folder of its own unless it is given one.
class Cluster {
 public:
  explicit Cluster(Words flags = {}, std::string data_dir = "");

  // On the same port and folder as before. One that is still running is killed first.
  void StartLearner();
  Program& learner() { return *learner_; }
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] int port() const;
  [[nodiscard]] const std::string& data_dir() const { return data_dir_; }
  [[nodiscard]] double Metric(const std::string& series) const {
    return MetricValue(Scrape(metrics_), series);
  }

  // One thread, with physics_shim.cc adding `sample_us` to each control step of an environment.
  [[nodiscard]] std::unique_ptr<Program> StartWorker(int sample_us = 0,
                                                     const Words& flags = {}) const;
  void AwaitWorkers(int count) const;

  // With one thread.
  [[nodiscard]] std::unique_ptr<Program> StartReplica(const Words& flags = {}) const;

  // `landfall WORDS --learner ADDRESS --json`
  [[nodiscard]] Words Command(const Words& words) const;

  [[nodiscard]] rpc::ControlClient client() const;
  [[nodiscard]] std::string Submit(const std::string& file, const Words& overrides = {}) const;
  [[nodiscard]] proto::Summary Status(const std::string& id) const {
    return client().GetStatus(id).value();
  }
  // Of all experiments, in order.
  [[nodiscard]] Words Ids() const;
  [[nodiscard]] Words States() const;
  void AwaitSamples(const std::string& id, int64_t samples) const;
  [[nodiscard]] proto::Summary AwaitEnd(const std::string& id) const;

 private:
  TempFolder temp_;
  Words flags_;
  std::string data_dir_;
  std::string address_ = "127.0.0.1:0";
  std::string metrics_;
  std::unique_ptr<Program> learner_;
};

// The weights_sha256 that `landfall train` gives.
std::string UndisturbedHash(const std::string& file, const Words& overrides);

// The override that gives kCartpole a model of about `bytes`, which is written into `folder`.
std::string PaddedCartpole(const TempFolder& folder, size_t bytes);

// A field of /proc/PID/status, such as "VmRSS", in bytes.
double MemoryBytes(Program& program, const std::string& field);

}  // namespace landfall
