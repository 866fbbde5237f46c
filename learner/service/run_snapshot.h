#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/control.pb.h"

namespace landfall::learner {

// The files of a run as they were at one moment, without summary.json. Those that training changes
// are held open, because it prunes checkpoints faster than a slow link sends them.
class RunSnapshot {
 public:
  // Returns DataLoss if the run lacks its experiment.yaml, its model or a checkpoint.
  static absl::StatusOr<RunSnapshot> Take(const store::RunFolder& run);

  // Sends the files in chunks. Returns Cancelled once `send` returns false, and DataLoss for a file
  // that cannot be read.
  absl::Status Send(const std::function<bool(const proto::FileChunk&)>& send);

 private:
  struct File {
    // The path relative to the run's folder.
    std::filesystem::path path;
    std::ifstream stream;
  };

  explicit RunSnapshot(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path folder_;
  std::vector<File> files_;
};

}  // namespace landfall::learner
