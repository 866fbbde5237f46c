#include "transfer/import/import.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/output_file.h"
#include "common/base/packed.h"
#include "common/config/key_error.h"
#include "common/store/run_state.h"
#include "learner/training/open_run.h"
#include "learner/training/recipe.h"
#include "learner/training/stored_state.h"
#include "task/rollout/load.h"
#include "task/rollout/training_runner.h"
#include "transfer/import/input_layout.h"
#include "transfer/import/metadata.h"
#include "transfer/import/onnx_mlp.h"

namespace landfall::transfer {
namespace {

using Layers = std::vector<OnnxMlp::Layer>;
using policy::Activation;

constexpr int64_t kSamplesForNormalizer = 20'000;
constexpr int kCriticWarmupUpdates = 40;

const char* WordFor(Activation activation) {
  constexpr std::array kNames = {"linear", "elu", "relu", "silu", "tanh"};
  return kNames.at(static_cast<size_t>(activation));
}

// The overrides that make the experiment's actor the same network.
absl::StatusOr<std::vector<std::string>> NetworkOverrides(const Layers& layers) {
  const Activation hidden = layers.front().activation;
  const Activation last = layers.back().activation;
  if (last != Activation::kNone && last != Activation::kTanh)
    return absl::InvalidArgumentError(
        absl::StrCat("the last layer ends in ", WordFor(last), "; it must be linear or tanh"));
  std::vector<int64_t> widths;
  for (const OnnxMlp::Layer& layer : std::span(layers).first(layers.size() - 1)) {
    if (layer.activation != hidden)
      return absl::InvalidArgumentError(
          absl::StrCat("the hidden layers have both ", WordFor(hidden), " and ",
                       WordFor(layer.activation), "; they must have one activation"));
    widths.push_back(layer.bias.size());
  }
  // The other trainers clip no normalised input.
  return std::vector<std::string>{
      absl::StrCat("network.actor=[", absl::StrJoin(widths, ", "), "]"),
      absl::StrCat("network.activation=", widths.empty() ? "elu" : WordFor(hidden)),
      absl::StrCat("network.output=", WordFor(last)),
      "network={input_clip: 1e9, symmetric: false, recurrent: none, layer_norm: false}",
      "teacher={samples: 0, latent: 0}"};
}

std::string KeyOf(const std::string& change) { return change.substr(0, change.find('=')); }

// Whether one of two overrides sets the other's key, or something inside it.
bool Overlap(const std::string& one, const std::string& other) {
  const std::string first = KeyOf(one) + ".";
  const std::string second = KeyOf(other) + ".";
  return first.starts_with(second) || second.starts_with(first);
}

struct Conversion {
  config::ExperimentFile file;
  std::shared_ptr<const task::Task> task;
};

absl::StatusOr<Conversion> LoadExperimentFor(const OnnxMlp& mlp, const ImportOptions& options,
                                             proto::ImportReport& report) {
  const auto in_policy = [&options](const absl::Status& status) {
    return absl::InvalidArgumentError(absl::StrCat(options.policy, ": ", status.message()));
  };
  const auto network = NetworkOverrides(mlp.layers);
  if (!network.ok()) return in_policy(network.status());
  const auto load = [&](std::vector<std::string> overrides,
                        const std::vector<std::string>& users) -> absl::StatusOr<Conversion> {
    overrides.insert(overrides.end(), users.begin(), users.end());
    overrides.insert(overrides.end(), network->begin(), network->end());
    Conversion loaded;
    ABSL_ASSIGN_OR_RETURN(loaded.file, config::ReadExperimentFile(options.experiment, overrides));
    ABSL_ASSIGN_OR_RETURN(loaded.task, rollout::LoadTask(loaded.file));
    return loaded;
  };
  absl::StatusOr<Conversion> own = load({}, options.overrides);
  // An override of one joint's gain may be valid only on top of the metadata's.
  const absl::StatusOr<Conversion> base = own.ok() ? own : load({}, {});
  auto stated = OverridesOf(mlp.metadata, base.ok() ? &base->task->actor.spec : nullptr);
  if (!stated.ok()) return in_policy(stated.status());
  std::erase_if(*stated, [&options](const std::string& change) {
    return std::ranges::count(options.overrides, KeyOf(change), KeyOf) > 0;
  });
  if (stated->empty()) return own;
  for (const std::string& change : *stated) report.add_from_metadata(KeyOf(change));
  absl::StatusOr<Conversion> changed = load(*stated, options.overrides);
  if (!changed.ok())
    return absl::InvalidArgumentError(
        absl::StrCat("with the metadata of ", options.policy, ": ", changed.status().message()));
  ABSL_ASSIGN_OR_RETURN(*stated, OverridesOf(mlp.metadata, &changed->task->actor.spec));
  std::erase_if(*stated, [&options](const std::string& change) {
    return std::ranges::any_of(options.overrides, std::bind_front(Overlap, change));
  });
  if (stated->empty()) return changed;
  return absl::InvalidArgumentError(
      absl::StrCat(options.experiment, ": ", KeyOf(stated->front()),
                   " cannot take the values in the metadata of ", options.policy,
                   "; if a pattern follows a joint's name there, put the pattern first"));
}

// Makes the first layer read the actor's observation, in place of the file's input.
absl::Status ReadObservation(const Conversion& conversion, const ImportOptions& options,
                             OnnxMlp& mlp, proto::ImportReport& report) {
  const task::Task& task = *conversion.task;
  const auto located = [&](const absl::Status& status) {
    return config::Locate(status, conversion.file.tree);
  };
  const config::KeyPath actor{"observations", "actor"};
  if (task::PixelInputs(task.actor.spec) > 0)
    return located(actor.Error("has a camera, and an imported policy cannot read images"));
  const auto layout = InputLayoutOf(task, mlp.metadata);
  if (!layout.ok()) return located(layout.status());
  Eigen::MatrixXd& weight = mlp.layers.front().weight;
  if (weight.cols() != task.actor.size)
    return located(actor.Error(
        absl::StrCat("has ", task.actor.size, " values, and ", options.policy, " takes ",
                     weight.cols(), "; the terms are ", absl::StrJoin(layout->terms, ", "))));
  if (const int64_t actions = mlp.layers.back().bias.size(); actions != task.action_size())
    return located(config::KeyPath{"robot", "joints"}.Error(absl::StrCat(
        "makes for ", task.action_size(), " actions, and ", options.policy, " gives ", actions)));
  const Eigen::MatrixXd given = weight;
  for (int i = 0; i < task.actor.size; ++i)
    weight.col(layout->sources[i]) = layout->scales[i] * given.col(i);
  report.mutable_observations()->Assign(layout->terms.begin(), layout->terms.end());
  return absl::OkStatus();
}

// Sets the actor's parameters, so that behind the state's normaliser it computes `layers`.
void SetActor(Layers layers, ppo::State& state) {
  OnnxMlp::Layer& first = layers.front();
  const std::vector<float> means = state.normalizer.Means();
  const std::vector<float> scales = state.normalizer.Scales();
  for (int i = 0; i < first.weight.cols(); ++i) {
    first.bias += first.weight.col(i) * means[i];
    first.weight.col(i) /= scales[i];
  }
  auto next = state.parameters.begin();
  const auto narrow = [](double value) { return static_cast<float>(value); };
  for (const OnnxMlp::Layer& layer : layers) {
    const auto by_rows = layer.weight.reshaped<Eigen::RowMajor>();
    next = std::transform(by_rows.begin(), by_rows.end(), next, narrow);
    next = std::transform(layer.bias.begin(), layer.bias.end(), next, narrow);
  }
}

absl::StatusOr<proto::Checkpoint> CheckpointOf(const rollout::TaskSpec& task_spec,
                                               const ppo::State& state) {
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint start, learner::FirstCheckpoint(task_spec));
  proto::LearnerState stored = learner::StoreState(learner::ShapesOf(task_spec), state);
  start.mutable_learner()->mutable_parameters()->Swap(stored.mutable_parameters());
  start.mutable_learner()->mutable_normalizer()->Swap(stored.mutable_normalizer());
  start.mutable_learner()->set_critic_warmup_updates(kCriticWarmupUpdates);
  start.clear_weights_sha256();
  for (const auto& rules : task_spec.curriculum_spec.tracks()) {
    proto::CurriculumState::Track& track = *start.mutable_curriculum()->add_tracks();
    track.set_name(rules.name());
    track.set_stage(rules.stages_size() - 1);
  }
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, learner::FirstCheckpoint(task_spec, &start));
  checkpoint.set_is_imported(true);
  return checkpoint;
}

// Further training needs inputs of about unit size, and so does the new critic. So the normaliser
// is measured on the policy's own rollouts.
absl::Status FitNormalizer(const std::shared_ptr<const task::Task>& task,
                           const proto::PolicyVersion& version, ppo::Normalizer& normalizer) {
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor, rollout::Actor::Create(*task, version));
  const rollout::Plan plan(task->experiment());
  rollout::TrainingRunner runner(task);
  proto::Unit unit;
  for (int64_t samples = 0; samples < kSamplesForNormalizer;
       samples += int64_t{plan.EnvCount(0)} * plan.steps) {
    ABSL_ASSIGN_OR_RETURN(const proto::UnitResult result, runner.Run(actor, unit));
    normalizer.Add(normalizer.MomentsOf(Unpacked<float>(result.trajectory().observations()),
                                        Unpacked<StepOutcome>(result.trajectory().outcomes())));
    unit.set_states(result.states());
    unit.set_round(unit.round() + 1);
  }
  return absl::OkStatus();
}

absl::Status WriteRun(const rollout::TaskSpec& task_spec, const proto::Checkpoint& checkpoint,
                      const store::RunFolder& folder) {
  ABSL_RETURN_IF_ERROR(CreateFolders(folder.path()));
  ABSL_ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Acquire(folder.path()));
  ABSL_RETURN_IF_ERROR(CheckNewOrEmpty(folder.path()));
  ABSL_RETURN_IF_ERROR(folder.WriteExperiment(task_spec.bundle));
  ABSL_RETURN_IF_ERROR(folder.WriteCheckpoint(checkpoint));
  // Resuming the run must not prune the only copy of what was imported.
  ABSL_RETURN_IF_ERROR(folder.KeepCheckpoint(checkpoint));
  proto::Summary summary = learner::FirstSummary(task_spec.experiment());
  summary.set_state(NameOf(store::RunState::kStopped));
  summary.set_stage(checkpoint.versions(0).conditions().stage());
  summary.set_weights_sha256(checkpoint.weights_sha256());
  summary.set_engine(NameOf(task_spec.engine));
  return folder.WriteSummary(summary);
}

}  // namespace

absl::StatusOr<proto::ImportReport> Import(const ImportOptions& options) {
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(options.folder));
  ABSL_RETURN_IF_ERROR(CheckNewOrEmpty(ResolveNewFolders(options.folder)));
  ABSL_ASSIGN_OR_RETURN(OnnxMlp mlp, ReadOnnxMlp(options.policy));
  proto::ImportReport report;
  ABSL_ASSIGN_OR_RETURN(const Conversion conversion, LoadExperimentFor(mlp, options, report));
  ABSL_RETURN_IF_ERROR(ReadObservation(conversion, options, mlp, report));
  for (size_t i = 0; i < mlp.layers.size(); ++i) {
    const OnnxMlp::Layer& layer = mlp.layers[i];
    if (!layer.weight.cast<float>().allFinite() || !layer.bias.cast<float>().allFinite())
      return absl::InvalidArgumentError(
          absl::StrCat(options.policy, ": layer ", i + 1,
                       " has weights that overflow float32 once they are scaled"));
  }

  const rollout::TaskSpec task_spec = rollout::TaskSpec::Of(conversion.task);
  ppo::State state =
      ppo::InitialState(learner::ShapesOf(task_spec), learner::OptionsOf(task_spec.experiment()));
  SetActor(mlp.layers, state);
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, CheckpointOf(task_spec, state));
  ABSL_RETURN_IF_ERROR(FitNormalizer(conversion.task, checkpoint.versions(0), state.normalizer));
  SetActor(mlp.layers, state);
  ABSL_ASSIGN_OR_RETURN(checkpoint, CheckpointOf(task_spec, state));
  ABSL_RETURN_IF_ERROR(WriteRun(task_spec, checkpoint, store::RunFolder(options.folder)));

  report.set_run(options.folder);
  report.set_weights_sha256(checkpoint.weights_sha256());
  report.add_layers(conversion.task->actor.size);
  for (const OnnxMlp::Layer& layer : mlp.layers)
    report.add_layers(static_cast<int>(layer.bias.size()));
  report.set_activation(task_spec.experiment().network().activation());
  report.set_output(task_spec.experiment().network().output());
  return report;
}

}  // namespace landfall::transfer
