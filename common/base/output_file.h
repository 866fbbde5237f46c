// The rule for outputs: a command replaces a file only if it wrote that file itself, nobody has
// changed it since, and the command does not also read it. Anything else in the way is the user's,
// and the command refuses with InvalidArgument. OutputFolder applies the rule to a set of files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/output_checksum.h"

namespace landfall {

// A file that a command will write. Claim it before the long work, so that a refusal costs nothing.
class OutputFile {
 public:
  struct Options {
    // The subcommand that writes it, such as "identify".
    std::string command;
    OutputFormat format = OutputFormat::kCommentedText;
    // The files that the command reads.
    std::vector<std::string> inputs;
    // Release 0.1 wrote no checksums, so its outputs may have been edited and are refused. For a
    // file that a stored run needs, set this to the text that release 0.1 started the file with.
    // Such a file is then replaced, and a copy is kept as NAME.old.EXTENSION.
    std::string start_in_release_0_1;
  };

  // Checks that the file may be written. Changes nothing on disk.
  static absl::StatusOr<OutputFile> Claim(std::filesystem::path path, Options options);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Applies the rule again, since the user may have edited the file meanwhile. Then writes it
  // atomically, with a checksum.
  absl::Status Write(std::string contents) const;

 private:
  OutputFile(std::filesystem::path path, Options options)
      : path_(std::move(path)), options_(std::move(options)) {}

  // Fails if the rule forbids replacing the file. If release 0.1 wrote the file, returns its
  // contents, of which the caller must keep a copy.
  [[nodiscard]] absl::StatusOr<std::optional<std::string>> CheckReplaceable() const;

  std::filesystem::path path_;
  Options options_;
};

// The error for a file that may not be replaced. `reason` follows the file's name, as in "is a
// symbolic link".
absl::Status RefuseToReplace(const std::filesystem::path& path, std::string_view reason);

// The contents that writing to `path` would replace, or nullopt if nothing is there. Fails if
// `path` is anything other than a readable, regular file.
absl::StatusOr<std::optional<std::string>> ReadReplacedFile(const std::filesystem::path& path);

// Where `folder` leads once its missing parts are made. "new/../old" leads nowhere before that, and
// would pass for a new folder.
std::filesystem::path ResolveNewFolders(const std::filesystem::path& folder);

// Returns InvalidArgument unless this process can make `folder`, or add files to it.
absl::Status CheckWritableFolder(const std::filesystem::path& folder);

}  // namespace landfall
