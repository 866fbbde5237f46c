#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>
#include <zlib.h>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "common/base/output_checksum.h"
#include "common/base/output_folder.h"
#include "common/base/sha256.h"
#include "common/store/record_file.h"
#include "learner/fleet/result_check.h"
#include "learner/training/open_run.h"
#include "learner/training/trainer.h"
#include "policy/file/policy_file.h"
#include "task/rollout/checkpoint_migration.h"
#include "task/rollout/state_migration.h"
#include "tests/fuzz/small_run.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/text_messages.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"
#include "transfer/export/export.h"
#include "transfer/gate/verdict.h"
#include "transfer/import/onnx_mlp.h"

namespace landfall::fuzz {
namespace {

std::string WithoutChecksum(std::string bytes) {
  bytes.resize(bytes.size() - sizeof(uint32_t));
  return bytes;
}

// Release 0.1 stored this run in version 1 of the formats, with surplus inputs for `draws`.
constexpr const char* kOldRun = "tests/data/releases/0.1/runs/legs";

std::vector<std::string> OldPolicySeeds() {
  return {WithoutChecksum(store::RunFolder(kOldRun).ReadCheckpoint()->versions(0).policy())};
}

std::vector<std::string> PolicySeeds() {
  std::vector<std::string> seeds = OldPolicySeeds();
  for (const auto& task :
       {TaskOf(kCartpole,
               {"observations.actor={clock: {frequency_hz: 2}, last_action: {frames: 2}}"}),
        TaskOf(kCartpole,
               {"network={recurrent: gru, recurrent_width: 2}",
                "signals.eye={type: depth_camera, looks: [1, 0, 0], width: 12, height: 12}",
                "observations.actor.eye={}"}),
        TaskOf("configs/ur5e_reach.yaml")}) {
    seeds.push_back(WithoutChecksum(policy::EncodePolicy(RandomPolicy(*task))));
  }
  return seeds;
}

std::string WithChecksum(std::string_view input) {
  std::string bytes(input);
  const auto checksum =
      static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  return bytes.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
}

bool AcceptsPolicy(std::string_view input) {
  std::string error;
  const std::optional<policy::Policy> policy = policy::DecodePolicy(WithChecksum(input), error);
  if (!policy) return false;
  if (policy->privileged_inputs > 0) return true;
  const std::vector<float> inputs(policy::Controller(policy->controller).input_size(), 0.5);
  std::vector<float> targets(policy->controller.joints.size());
  policy::PolicyRunner runner(*policy);
  for (int step = 0; step < 2; ++step) runner.Step(inputs, targets);
  return true;
}

std::vector<std::string> ExportSeeds() {
  std::vector<std::string> seeds = {
      WithoutChecksum(Contents("tests/data/releases/0.1/exports/legs/policy.landfall"))};
  for (const char* file : {kCartpole, "configs/ur5e_reach.yaml"}) {
    const TempFolder temp;
    WriteRandomRun(*TaskOf(file), temp / "run");
    transfer::Export({.run = temp / "run"}, temp / "export").IgnoreError();
    seeds.push_back(WithoutChecksum(Contents(temp / "export/policy.landfall")));
  }
  return seeds;
}

bool AcceptsExport(std::string_view input) {
  static const TempFolder folder;
  LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
  options.soft_start_s = 0;
  options.allow_unverified = 1;
  std::array<char, 500> error{};
  LandfallRuntime* runtime =
      landfall_open(folder.Write("policy.landfall", WithChecksum(input)).c_str(), &options,
                    error.data(), error.size());
  if (runtime == nullptr) return false;
  Bench bench(runtime);
  bench.Step(15);
  landfall_finish(runtime);
  bench.Step(3);
  return true;
}

std::vector<std::string> ResultSeeds() { return {TextOf(SmallRun::Get().result)}; }

bool AcceptsResult(std::string_view input) {
  const SmallRun& run = SmallRun::Get();
  proto::UnitResult result;
  if (!Parse(input, result) || !learner::CheckResult(*run.task_spec, {0, 0}, result).ok())
    return false;
  return run.Round(run.After(result).versions(0), result.states()).ok();
}

std::vector<std::string> CheckpointSeeds() {
  const SmallRun& run = SmallRun::Get();
  proto::Checkpoint later = run.After(run.result);
  proto::EpisodeRecord& waiting = *later.mutable_curriculum()->add_waiting();
  waiting.set_start_step(1);
  waiting.set_pinned_bound(1);
  return {TextOf(run.first), TextOf(later)};
}

// As a warm start, and as the run's own: it is opened, and a round is run and counted.
bool AcceptsCheckpoint(std::string_view input) {
  const SmallRun& run = SmallRun::Get();
  proto::Checkpoint written;
  const store::RunFolder folder(run.folder / "run");
  if (!Parse(input, written) || !store::WriteRecord(folder.path() / "checkpoints/000000000000.ckpt",
                                                    {"LFCHKPNT", 1, ""}, written)
                                     .ok())
    return false;
  const auto read = folder.ReadCheckpoint();
  if (!read.ok()) return false;
  learner::FirstCheckpoint(*run.task_spec, &*read).IgnoreError();

  telemetry::Metrics metrics;
  learner::Dispatcher dispatcher(metrics);
  ThreadPool pool(0);
  if (!learner::Trainer::Create(run.task_spec, folder, *read, {dispatcher, pool, metrics}, {}).ok())
    return false;
  const auto next =
      run.Round(read->versions(0), read->shard_states().empty() ? "" : read->shard_states(0));
  if (!next.ok()) return false;
  task::Curriculum curriculum(run.task->curriculum_spec, run.task->experiment().curriculum().adr(),
                              2, read->curriculum());
  for (const proto::EpisodeRecord& episode : run.result.episodes()) curriculum.Add(episode);
  curriculum.Advance();
  static_cast<void>(task::TrainingConditions(run.task->curriculum_spec, curriculum.progress()));
  return true;
}

const rollout::TaskSpec& OldTaskSpec() {
  static const auto& task_spec =
      *new auto(rollout::TaskSpec::Of(TaskOf(store::RunFolder(kOldRun).experiment_file())));
  return task_spec;
}

bool AcceptsOldPolicy(std::string_view input) {
  proto::PolicyVersion version;
  version.set_policy(WithChecksum(input));
  rollout::MigratePolicy(OldTaskSpec(), version);
  return AcceptsPolicy(WithoutChecksum(version.policy()));
}

std::vector<std::string> OldLearnerSeeds() {
  return {TextOf(store::RunFolder(kOldRun).ReadCheckpoint()->learner())};
}

bool AcceptsOldLearner(std::string_view input) {
  proto::Checkpoint checkpoint;
  if (!Parse(input, *checkpoint.mutable_learner())) return false;
  rollout::MigrateCheckpoint(OldTaskSpec(), checkpoint);
  return learner::Agent(OldTaskSpec()).Load(checkpoint.learner()).ok();
}

// This run of release 0.1 recorded a divergence, with the states of its two environments.
constexpr const char* kDivergedRun = "tests/data/releases/0.1/queue/experiments/1/run";

std::vector<std::string> OldStatesSeeds() {
  return {store::RunFolder(kDivergedRun).ReadDivergence()->unit().states()};
}

bool AcceptsOldStates(std::string_view input) {
  static const auto& task = *new auto(TaskOf(store::RunFolder(kDivergedRun).experiment_file()));
  static const auto& task_spec = *new auto(rollout::TaskSpec::Of(task));
  const std::optional<std::string> states = rollout::MigrateStates(task, task_spec, input, 2);
  if (states) CHECK_EQ(states->size(), 2 * task::Environment(task).state_bytes());
  return states.has_value();
}

std::vector<std::string> OnnxSeeds() {
  onnx::ModelProto model;
  CHECK(google::protobuf::TextFormat::ParseFromString(R"(graph {
    input { name: "x" type { tensor_type { shape { dim { dim_value: 2 } } } } }
    initializer { name: "w" data_type: 1 dims: [2, 2] float_data: [1, 2, 3, 4] }
    initializer { name: "b" data_type: 1 dims: 2 raw_data: "abcdefgh" }
    initializer { name: "zero" data_type: 7 dims: 1 int64_data: 0 }
    initializer { name: "one" data_type: 7 dims: 1 int64_data: 1 }
    node { op_type: "Constant" output: "c" attribute { name: "value" t { data_type: 11 double_data: 2 } } }
    node { op_type: "Add" input: ["b", "c"] output: "s" }
    node { op_type: "Div" input: ["x", "s"] output: "n" }
    node { op_type: "Gemm" input: ["n", "w", "b"] output: "h" attribute { name: "transB" i: 1 } }
    node { op_type: "Sigmoid" input: "h" output: "g" }
    node { op_type: "Mul" input: ["h", "g"] output: "a" }
    node { op_type: "MatMul" input: ["a", "w"] output: "m" }
    node { op_type: "Split" input: "m" output: ["p", "q"] attribute { name: "axis" i: -1 } }
    node { op_type: "Slice" input: ["p", "zero", "one", "one"] output: "l" }
    node { op_type: "Tanh" input: "l" output: "y" }
    output { name: "y" }
  })",
                                                      &model));
  return {model.SerializeAsString()};
}

bool AcceptsOnnx(std::string_view input) {
  static const TempFolder folder;
  return transfer::ReadOnnxMlp(folder.Write("fuzzed.onnx", input)).ok();
}

// An output's manifest, without the `#` and the checksum of its first line.
std::vector<std::string> ManifestSeeds() { return {"\n" + Sha256Hex("{}") + "  part/a.json\n"}; }

bool AcceptsManifest(std::string_view input) {
  static const TempFolder folder;
  [[maybe_unused]] static const bool has_file = !folder.Write("part/a.json", "{}").empty();
  static_cast<void>(VerifyChecksum(std::string(input), "export"));
  folder.Write(
      OutputFolder::kManifest,
      landfall::WithChecksum("#" + std::string(input), OutputFormat::kCommentedText, "export"));
  return OutputFolder::Claim(folder / "", "export").ok() && absl::StrContains(input, "part/a.json");
}

std::vector<std::string> VerdictSeeds() {
  return {
      R"({"format": 1, "weights_sha256": "abc", "checks": [{"name": "success"}], "evaluation": {"seed": 1}})",
      R"({"format": 1, "weights_sha256": "abc", "checks": [{"name": "harm", "passed": true}],
              "failures": [{"seed": 2, "checks": ["harm"]}], "safety_limits": {"tilt_rad": 1}})"};
}

bool AcceptsVerdict(std::string_view input) {
  static const TempFolder folder;
  folder.Write("verdicts/abc.json", input);
  const store::RunFolder run(folder / "");
  proto::GateReport next;
  next.set_weights_sha256("abc");
  // Running the gate again is how a user replaces a damaged verdict.
  transfer::KeepFailures(transfer::VerdictToReplace(run, "abc").value(), next);
  return transfer::ReadVerdict(run, "abc", policy::SafetySpec()).ok();
}

}  // namespace

std::vector<Target> StoredTargets() {
  return {{"onnx", OnnxSeeds, AcceptsOnnx},
          {"policy", PolicySeeds, AcceptsPolicy},
          {"export", ExportSeeds, AcceptsExport},
          {"checkpoint", CheckpointSeeds, AcceptsCheckpoint},
          {"old_learner", OldLearnerSeeds, AcceptsOldLearner},
          {"old_policy", OldPolicySeeds, AcceptsOldPolicy},
          {"old_states", OldStatesSeeds, AcceptsOldStates},
          {"manifest", ManifestSeeds, AcceptsManifest},
          {"verdict", VerdictSeeds, AcceptsVerdict},
          {"result", ResultSeeds, AcceptsResult}};
}

}  // namespace landfall::fuzz
