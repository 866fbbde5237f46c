#include "transfer/compare/refine.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "common/config/source_files.h"
#include "common/config/to_yaml.h"
#include "common/store/run_folder.h"
#include "task/rollout/load.h"
#include "transfer/compare/wiring.h"
#include "transfer/identify/estimates.h"
#include "transfer/identify/failure.h"

namespace landfall::transfer {
namespace {

namespace fs = std::filesystem;

constexpr double kFittedS = 12;
// Corrections show where the simulation is wrong, so they have to outweigh its rewards there.
constexpr double kCorrectionWeight = 3;

// The path as a YAML string, relative to `folder`.
std::string PathText(const fs::path& path, const fs::path& folder) {
  std::error_code unknown;
  proto::Value text;
  text.set_text(
      fs::proximate(fs::absolute(path, unknown), fs::absolute(folder / ".", unknown), unknown)
          .string());
  return config::ToYaml(text);
}

// A curriculum of one stage with the conditions that the run reached, so that training does not
// start over.
std::string CurriculumText(const Subject& subject) {
  const task::CurriculumSpec& curriculum_spec = subject.trained->curriculum_spec;
  proto::Value stage;
  stage.mutable_mapping();
  for (int i = 0; i < curriculum_spec.keys_size(); ++i) {
    const proto::Range& now = subject.trained_conditions().ranges(i);
    if (now.low() == curriculum_spec.ranges(i).low() &&
        now.high() == curriculum_spec.ranges(i).high())
      continue;
    const std::vector<std::string> key = absl::StrSplit(curriculum_spec.keys(i), '.');
    const bool is_simple = key[0] == "randomizers" || key[0] == "rewards";
    proto::Value& term = ChildOf(ChildOf(stage, key[0] == "randomizers" ? "ranges"
                                                : is_simple             ? "weights"
                                                                        : key[0]),
                                 key[1]);
    proto::Value& value = is_simple ? term : ChildOf(term, key[2]);
    value = RangeValue({now.low(), now.high()});
    if (now.low() == now.high()) value.set_number(now.low());
  }
  return absl::StrCat("curriculum:  # where the run ended\n  stages: [", config::ToYaml(stage),
                      "]\n  tracks: []\n",
                      curriculum_spec.widenings().empty() ? "" : "  adr: null\n");
}

absl::StatusOr<std::shared_ptr<const task::Task>> WithOverlay(const Subject& subject,
                                                              const fs::path& experiment,
                                                              const std::string& overlay) {
  if (overlay.empty()) return subject.trained;
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                        config::ReadWithOverlay(experiment, overlay));
  return rollout::LoadTask(file);
}

// The overlay and the rig may be, or may extend, an earlier output of refine. A mistake in either
// is reported when it is read for use.
std::vector<std::string> InputsOf(const RefineOptions& options, const store::RunFolder& run) {
  std::vector<std::string> inputs = {options.overlay, options.evidence.rig};
  const auto add = [&inputs](const absl::StatusOr<config::ExperimentFile>& file) {
    if (file.ok()) std::ranges::move(config::SourceFiles(file->tree), std::back_inserter(inputs));
  };
  if (!options.overlay.empty())
    add(config::ReadWithOverlay(run.experiment_file(), options.overlay));
  if (!options.evidence.rig.empty())
    add(config::ReadExperimentFile(options.evidence.rig, {}, config::FileKind::kRig));
  return inputs;
}

// The YAML lines under `randomizers` for each randomizer whose range the fit moves.
std::string MovedRandomizers(const ReplayModel& replay_model, const Fit& fit) {
  std::string moved;
  for (size_t i = 0; i < replay_model.unknowns.size(); ++i) {
    const Unknown& unknown = replay_model.unknowns[i];
    // If one part of a randomizer moves, the others have to be written too.
    const auto moves = [&](size_t k) {
      const proto::Estimate one = EstimateForRun(replay_model, fit, k);
      return replay_model.unknowns[k].source == unknown.source &&
             one.range().SerializeAsString() != one.trained().SerializeAsString();
    };
    if (std::ranges::none_of(fit.free, moves)) continue;
    proto::Estimate estimate = EstimateForRun(replay_model, fit, i);
    if (!std::ranges::binary_search(fit.free, i)) *estimate.mutable_range() = estimate.trained();
    absl::StrAppend(&moved, RandomizerLine(unknown, estimate, "uniform"), "\n");
  }
  return moved;
}

// The earlier run's demonstrations stay, and the logs with corrections join them.
std::string DemonstrationsText(const Subject& subject, const store::RunFolder& run,
                               const proto::RefineReport& report, const fs::path& folder) {
  if (report.corrections().empty()) return "demonstrations: {cloning_samples: 0}\n";
  std::string text =
      absl::StrCat("demonstrations:  # an operator's corrections\n  cloning_samples: 0\n  weight: ",
                   kCorrectionWeight, "\n  logs:\n");
  if (!subject.trained->bundle.demonstrations().empty())
    absl::StrAppend(&text, "    - ", PathText(run.demonstration_folder(), folder), "\n");
  for (const std::string& log : report.corrections())
    absl::StrAppend(&text, "    - ", PathText(log, folder), "\n");
  return text;
}

// Fits the run's randomizers, and returns the lines of those that move. After a failed fit, which
// it puts in the report, there are none.
absl::StatusOr<std::string> FitRanges(const ReplayModel& replay_model,
                                      std::span<const Recording> logs,
                                      const ExecutionOptions& execution,
                                      proto::RefineReport& report) {
  const Evidence evidence = CutWindows(replay_model, logs, {WindowOf(replay_model), kFittedS});
  ABSL_ASSIGN_OR_RETURN(const Fit fit, FitRun(replay_model, evidence, execution));
  for (const size_t i : fit.free) *report.add_parameters() = EstimateForRun(replay_model, fit, i);
  // A replay's contacts are never quite those of the robot, so a walker's errors are larger.
  const std::optional<Failure> failure =
      FailureOf(replay_model, evidence, fit, ResidualsOf(evidence, fit.predicted),
                /*is_strict=*/!replay_model.robot().floats(), execution);
  if (!failure) return MovedRandomizers(replay_model, fit);
  if (report.corrections().empty()) {
    SetFailure(*failure, report);
  } else {
    report.clear_parameters();
    report.add_warnings(failure->message + ", so no range is moved; `landfall compare` says more");
  }
  return "";
}

}  // namespace

absl::StatusOr<proto::RefineReport> Refine(const RefineOptions& options,
                                           const ExecutionOptions& execution) {
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadSubject(options.evidence.subject));
  const store::RunFolder run(options.evidence.subject.run);
  std::error_code missing;
  const fs::path out = options.experiment.empty()
                           ? fs::weakly_canonical(run.path() / "experiment.yaml", missing)
                                 .parent_path()
                                 .filename() += "_refined.yaml"
                           : fs::path(options.experiment);
  ABSL_ASSIGN_OR_RETURN(
      const OutputFile file,
      OutputFile::Claim(out, {.command = "refine", .inputs = InputsOf(options, run)}));
  ABSL_ASSIGN_OR_RETURN(const auto task,
                        WithOverlay(subject, run.experiment_file(), options.overlay));
  execution.show(0, "reading the logs");
  std::vector<std::string> warnings;
  ABSL_ASSIGN_OR_RETURN(const std::vector<Recording> logs,
                        ReadRunLogs(options.evidence, *task, warnings));
  ABSL_ASSIGN_OR_RETURN(const ReplayModel replay_model, ReplayModelOfRun(subject, *task));
  ABSL_ASSIGN_OR_RETURN(const ReplayModel as_trained, ReplayModelOfRun(subject, *subject.trained));
  const Wiring wiring = CheckWiring(subject.Policy(), as_trained, logs, execution);
  for (const proto::Discrepancy& fault : wiring.faults) {
    // Logs of an earlier policy say just as much about the robot, so this is only a warning.
    if (fault.kind() == "other_actions") {
      warnings.push_back(fault.message());
      continue;
    }
    return absl::AbortedError("fix the wiring first, and record again: " + fault.message());
  }
  warnings.insert(warnings.end(), wiring.warnings.begin(), wiring.warnings.end());

  proto::RefineReport report;
  report.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  for (const Recording& log : logs) {
    // A dry run has no driven spans, and nothing moved in it.
    if (std::isfinite(log.FirstCorrection()) && !log.driven.empty())
      report.add_corrections(log.name);
  }
  ABSL_ASSIGN_OR_RETURN(const std::string moved, FitRanges(replay_model, logs, execution, report));
  if (report.failed()) return report;
  if (moved.empty() && options.overlay.empty() && report.corrections().empty())
    report.add_warnings("the logs give no reason to move any range");
  const fs::path folder = out.parent_path().empty() ? "." : out.parent_path();
  ABSL_RETURN_IF_ERROR(file.Write(
      absl::StrCat("# Written by `landfall refine` from ",
                   PrintableText(absl::StrJoin(options.evidence.logs, ", "), 200), ".\nextends: [",
                   PathText(run.experiment_file(), folder),
                   options.overlay.empty() ? "" : ", " + PathText(options.overlay, folder),
                   "]\nwarm_start: ", PathText(run.path(), folder), "\n",
                   subject.checkpoint.teacher_samples() > 0
                       ? "teacher: {samples: 0}\ndistillation: {samples: null}\n"
                       : "",
                   DemonstrationsText(subject, run, report, folder),
                   moved.empty() ? "" : "randomizers:\n", moved, CurriculumText(subject))));
  ABSL_RETURN_IF_ERROR(rollout::LoadTask(out).status());
  report.set_experiment(out.string());
  return report;
}

}  // namespace landfall::transfer
