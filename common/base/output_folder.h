// The rule of output_file.h, for files that have no room for a checksum of their own.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall {

// A list of files, each as its path within a folder and its contents.
using NamedFiles = std::vector<std::pair<std::string, std::string>>;

// A folder that a command will fill. Its manifest lists the SHA-256 of each file that the command
// wrote. Files that the user has added to it are left alone.
class OutputFolder {
 public:
  static constexpr const char* kManifest = "landfall.sha256";

  // The folder must be new, empty, or an unedited output of `command`. Changes nothing on disk.
  static absl::StatusOr<OutputFolder> Claim(std::filesystem::path path, std::string command);

  // Removes the earlier output, and then writes `files` in order. After an interruption the folder
  // may lack files, but it never mixes two outputs and can be claimed again. A refusal changes
  // nothing.
  absl::Status Write(const NamedFiles& files) const;

 private:
  OutputFolder(std::filesystem::path path, std::string command)
      : path_(std::move(path)), command_(std::move(command)) {}

  std::filesystem::path path_;
  std::string command_;
};

// Returns InvalidArgument unless `folder` can be written, and is new or empty. That is the rule for
// outputs which are never replaced, such as keys.
absl::Status CheckUnusedFolder(const std::filesystem::path& folder);

}  // namespace landfall
