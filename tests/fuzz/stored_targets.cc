// Messages are fuzzed as text, in which a change of length breaks nothing around it.
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>
#include <zlib.h>

#include "absl/log/check.h"
#include "common/store/record_file.h"
#include "learner/fleet/result_check.h"
#include "learner/training/open_run.h"
#include "learner/training/trainer.h"
#include "policy/file/policy_file.h"
#include "task/rollout/training_runner.h"
#include "tests/fuzz/targets.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"
#include "transfer/export/export.h"
#include "transfer/import/onnx_mlp.h"

namespace landfall::fuzz {
namespace {

using google::protobuf::Message;
using google::protobuf::TextFormat;

std::string TextOf(const Message& message) {
  std::string text;
  static_cast<void>(TextFormat::PrintToString(message, &text));
  return text;
}

bool Parse(std::string_view text, Message& message) {
  struct : google::protobuf::io::ErrorCollector {
    void RecordError(int /*line*/, int /*column*/, std::string_view /*error*/) override {}
  } silence;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  return parser.ParseFromString(text, &message);
}

// A policy's file without its checksum.
std::vector<std::string> PolicySeeds() {
  std::vector<std::string> seeds;
  for (const auto& task :
       {TaskOf(kCartpole,
               {"observations.actor={clock: {frequency_hz: 2}, last_action: {frames: 2}}"}),
        TaskOf(kCartpole,
               {"network={recurrent: gru, recurrent_width: 2}",
                "signals.eye={type: depth_camera, looks: [1, 0, 0], width: 12, height: 12}",
                "observations.actor.eye={}"}),
        TaskOf("configs/ur5e_reach.yaml")}) {
    seeds.push_back(policy::EncodePolicy(RandomPolicy(*task)));
    seeds.back().resize(seeds.back().size() - sizeof(uint32_t));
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
  std::vector<std::string> seeds;
  for (const char* file : {kCartpole, "configs/ur5e_reach.yaml"}) {
    const TempFolder temp;
    WriteRandomRun(*TaskOf(file), temp / "run");
    transfer::Export({.run = temp / "run"}, temp / "export").IgnoreError();
    seeds.push_back(Contents(temp / "export/policy.landfall"));
    seeds.back().resize(seeds.back().size() - sizeof(uint32_t));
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

// A run of one small shard, after its first round.
struct SmallRun {
  static const SmallRun& Get() {
    static const SmallRun run;
    return run;
  }

  // The first update, with what else the learner does with a result.
  [[nodiscard]] proto::Checkpoint After(const proto::UnitResult& round) const {
    proto::Checkpoint checkpoint = first;
    task::Curriculum curriculum(task->curriculum_spec, task->experiment().curriculum().adr(), 2,
                                {});
    for (const proto::EpisodeRecord& episode : round.episodes()) curriculum.Add(episode);
    curriculum.Advance();
    learner::Agent agent(*task_spec);
    agent.Learn(std::vector{Shared(round.trajectory())}, 0).IgnoreError();
    *checkpoint.mutable_learner() = agent.Save();
    *checkpoint.mutable_curriculum() = curriculum.Save();
    checkpoint.mutable_totals()->set_updates(1);
    checkpoint.add_shard_states(round.states());
    return checkpoint;
  }

  [[nodiscard]] absl::StatusOr<proto::UnitResult> Round(const proto::PolicyVersion& version,
                                                        const std::string& states) const {
    const auto actor = rollout::Actor::Create(*task, version);
    if (!actor.ok()) return actor.status();
    proto::Unit unit;
    unit.set_round(states.empty() ? 0 : 1);
    unit.set_states(states);
    return rollout::TrainingRunner(task).Run(*actor, unit);
  }

  std::shared_ptr<const task::Task> task =
      TaskOf(kCartpole, {"rollout={envs: 2, steps: 6}", "network={actor: [2], critic: [2]}",
                         "episode.length_s=0.08", "randomizers.kp_scale.range=1",
                         "curriculum.window_episodes=2",
                         "curriculum.adr={pinned_share: 0.5, window_episodes: 1}",
                         "curriculum.adr.limits.kp_scale=[0.5, 2]"});
  std::shared_ptr<const rollout::TaskSpec> task_spec =
      std::make_shared<const rollout::TaskSpec>(rollout::TaskSpec::Of(task));
  proto::Checkpoint first = learner::FirstCheckpoint(*task_spec).value();
  proto::UnitResult result = Round(first.versions(0), "").value();
  TempFolder folder;
};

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

}  // namespace

std::vector<Target> StoredTargets() {
  return {{"onnx", OnnxSeeds, AcceptsOnnx},
          {"policy", PolicySeeds, AcceptsPolicy},
          {"export", ExportSeeds, AcceptsExport},
          {"checkpoint", CheckpointSeeds, AcceptsCheckpoint},
          {"result", ResultSeeds, AcceptsResult}};
}

}  // namespace landfall::fuzz
