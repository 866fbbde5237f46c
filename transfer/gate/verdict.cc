#include "transfer/gate/verdict.h"

#include <google/protobuf/json/json.h>
#include <nlohmann/json.hpp>

#include "absl/status/status_macros.h"
#include "common/base/files.h"
#include "common/store/json.h"

namespace landfall::transfer {

absl::Status WriteVerdict(const store::RunFolder& run, const proto::GateReport& report) {
  return WriteFileAtomically(run.verdict_file(report.weights_sha256()), store::ToJson(report));
}

absl::StatusOr<std::optional<proto::GateReport>> ReadVerdict(const store::RunFolder& run,
                                                             const std::string& weights_sha256) {
  const std::filesystem::path file = run.verdict_file(weights_sha256);
  if (std::error_code missing; !std::filesystem::exists(file, missing)) return std::nullopt;
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(file, size_t{256} << 20));
  // The findings may have nulls in maps, which Protobuf's parser refuses.
  nlohmann::json json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_object()) {
    json.erase("evaluation");
    json.erase("bullet");
  }
  proto::GateReport report;
  if (json.is_object() &&
      google::protobuf::json::JsonStringToMessage(json.dump(), &report,
                                                  {.ignore_unknown_fields = true})
          .ok() &&
      report.format() == kVerdictFormat && report.weights_sha256() == weights_sha256)
    return report;
  return absl::FailedPreconditionError(
      file.string() + " is damaged or of a later release; run `landfall gate` again");
}

}  // namespace landfall::transfer
