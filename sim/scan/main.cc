// landfall-scan: turns a scan into what a bundle carries. sim/model/scans.cc runs it, and describes
// its output.
#include <coacd.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/scan/ground.h"
#include "sim/scan/object.h"

namespace landfall::sim::scan {
namespace {

absl::StatusOr<Result> TakeIn(std::string_view kind, const std::string& request) {
  using google::protobuf::TextFormat;
  try {
    if (proto::SceneObject object;
        kind == "object" && TextFormat::ParseFromString(request, &object) && !object.mesh().empty())
      return TakeInObject(object);
    if (proto::Terrain terrain; kind == "terrain" && TextFormat::ParseFromString(request, &terrain))
      return TakeInTerrain(terrain);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat("could not be taken in: ", error.what()));
  }
  return absl::InvalidArgumentError("was sent to a landfall-scan of another release");
}

}  // namespace
}  // namespace landfall::sim::scan

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "error: landfall-scan is a part of landfall, which starts it\n";
    return 2;
  }
  // The libraries' own printing must not end up in the result.
  std::FILE* output = fdopen(dup(STDOUT_FILENO), "w");
  if (output == nullptr || std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  coacd::set_log_level("off");
  const auto result = landfall::sim::scan::TakeIn(argv[1], argv[2]);
  const std::string text =
      result.ok() ? absl::StrCat(absl::StrJoin(result->notes, "; "), "\n\n", result->file)
                  : std::string(result.status().message());
  const bool is_written = std::fwrite(text.data(), 1, text.size(), output) == text.size();
  if (std::fclose(output) != 0 || !is_written) return 1;
  return result.ok() ? 0 : 2;
}
