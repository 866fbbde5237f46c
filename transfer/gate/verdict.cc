#include "transfer/gate/verdict.h"

#include <google/protobuf/json/json.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/store/json.h"

namespace landfall::transfer {
namespace {

using Failure = proto::GateReport::Failure;

constexpr const char* kLimitsKey = "safety_limits";
constexpr int kDeepestValue = 32;

// The result lists no checks if none failed.
Failure FailureOf(const proto::GateReport& report, int64_t seed) {
  Failure failure;
  failure.set_seed(seed);
  for (const proto::GateCheck& check : report.checks()) {
    if (check.passed() || check.skipped()) continue;
    failure.add_checks(check.name());
    failure.add_episodes(check.episodes());
  }
  failure.mutable_changes()->MergeFrom(report.overrides());
  return failure;
}

bool HadMoreEpisodes(const Failure& failure, const proto::GateReport& report) {
  for (int i = 0; i < std::min(failure.checks_size(), failure.episodes_size()); ++i) {
    const auto now = std::ranges::find(report.checks(), failure.checks(i), &proto::GateCheck::name);
    if (now != report.checks().end() && now->episodes() < failure.episodes(i)) return true;
  }
  return false;
}

// Release 0.1 listed no failures, and its gate had fewer checks.
void MigrateFromFirstGate(int64_t seed, proto::GateReport& report) {
  if (std::ranges::count(report.checks(), "harm", &proto::GateCheck::name) > 0) return;
  if (const Failure failure = FailureOf(report, seed); !failure.checks().empty())
    *report.add_failures() = failure;
  report.add_loosened(
      "the gate of release 0.1, with no safety layer and no check of harm; run `landfall gate` "
      "again");
}

}  // namespace

absl::StatusOr<proto::GateReport> VerdictToReplace(const store::RunFolder& run,
                                                   const std::string& weights_sha256) {
  const auto stored = ReadVerdict(run, weights_sha256);
  if (absl::IsFailedPrecondition(stored.status())) return proto::GateReport();
  ABSL_RETURN_IF_ERROR(stored.status());
  return stored.value_or(std::nullopt).value_or(proto::GateReport());
}

void KeepFailures(const proto::GateReport& earlier, proto::GateReport& report) {
  const Failure own = FailureOf(report, report.evaluation().seed());
  std::vector<std::string> standing;
  for (const Failure& failure : earlier.failures()) {
    const bool is_alike = std::ranges::equal(failure.changes(), own.changes());
    const bool had_more = HadMoreEpisodes(failure, report);
    const bool is_repeated = is_alike && failure.seed() == own.seed() && !had_more;
    // Drops a failure whose episodes have just been judged again, unless looser limits made them
    // pass.
    if (is_repeated && (report.loosened().empty() || !own.checks().empty())) continue;
    *report.add_failures() = failure;
    if (is_alike && !is_repeated)
      standing.push_back(absl::StrCat("seed ", failure.seed(), had_more ? " and more episodes" : "",
                                      " (", absl::StrJoin(failure.checks(), ", "), ")"));
  }
  if (!own.checks().empty()) *report.add_failures() = own;
  if (standing.empty()) return;
  proto::GateCheck& check = *report.add_checks();
  check.set_name("other_seeds");
  check.set_value(static_cast<double>(standing.size()));
  check.set_message(absl::StrCat("These weights have failed in the same conditions with ",
                                 absl::StrJoin(standing, ", "),
                                 ". Train for longer. If that failure was chance, run that seed "
                                 "again with at least as many episodes."));
}

bool IsPlainPass(const proto::GateReport& report) {
  return report.passed() && report.loosened().empty() && report.overrides().empty();
}

bool YieldsTo(const proto::GateReport& earlier, const proto::GateReport& report) {
  return IsPlainPass(earlier) && !IsPlainPass(report) && FailureOf(report, 0).checks().empty();
}

absl::Status WriteVerdict(const store::RunFolder& run, const proto::GateReport& report,
                          const policy::SafetySpec& limits) {
  auto json = nlohmann::ordered_json::parse(store::ToJson(report));
  json[kLimitsKey] = NameLimits(limits);
  return WriteFileAtomically(run.verdict_file(report.weights_sha256()), json.dump(2) + "\n");
}

absl::StatusOr<std::optional<proto::GateReport>> ReadVerdict(
    const store::RunFolder& run, const std::string& weights_sha256,
    const std::optional<policy::SafetySpec>& deployed) {
  const std::filesystem::path file = run.verdict_file(weights_sha256);
  if (std::error_code missing; !std::filesystem::exists(file, missing)) return std::nullopt;
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(file, size_t{256} << 20));
  // The evaluations may have nulls in their maps, which Protobuf's parser refuses.
  // Writing JSON is recursive, so what is nested deeper than any verdict is dropped.
  const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    return depth < kDeepestValue;
  };
  nlohmann::json json = nlohmann::json::parse(text, is_shallow, /*allow_exceptions=*/false);
  int64_t seed = 0;
  NamedLimits judged;
  if (json.is_object()) {
    for (const auto& [name, value] : json[kLimitsKey].items()) {
      if (value.is_number()) judged[name] = value;
    }
    if (const auto& stated = json["evaluation"];
        stated.contains("seed") && stated["seed"].is_number_integer())
      seed = stated["seed"];
    json.erase("evaluation");
    json.erase("bullet");
  }
  proto::GateReport report;
  if (json.is_object() &&
      google::protobuf::json::JsonStringToMessage(json.dump(), &report,
                                                  {.ignore_unknown_fields = true})
          .ok() &&
      report.format() == kVerdictFormat && report.weights_sha256() == weights_sha256) {
    MigrateFromFirstGate(seed, report);
    if (deployed) {
      for (const std::string& limit : LoosenedLimits(judged, *deployed)) report.add_loosened(limit);
    }
    return report;
  }
  return absl::FailedPreconditionError(
      file.string() + " is damaged or was written by a later release; run `landfall gate` again");
}

}  // namespace landfall::transfer
