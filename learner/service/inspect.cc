#include "learner/service/inspect.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/machine.h"
#include "common/base/packed.h"
#include "common/base/text.h"
#include "policy/file/policy_file.h"
#include "proto/isolation.pb.h"
#include "task/rollout/load.h"

namespace landfall::learner {
namespace {

absl::StatusOr<rollout::TaskSpec> Compile(std::string_view question) {
  try {
    proto::Bundle bundle;
    if (!bundle.ParseFromString(question))
      return absl::InvalidArgumentError("the bundle is unreadable");
    ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadSubmittedTask(std::move(bundle)));
    return rollout::TaskSpec::Of(task);
  } catch (const std::bad_alloc&) {
    return absl::InvalidArgumentError("compiling the experiment ran out of memory");
  } catch (const sim::MujocoError& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

void Store(const Mirror& mirror, proto::MirrorMap& map) {
  map.mutable_twins()->Assign(mirror.partners.begin(), mirror.partners.end());
  map.mutable_signs()->Assign(mirror.signs.begin(), mirror.signs.end());
}

Mirror MirrorOf(const proto::MirrorMap& map) {
  return {{map.twins().begin(), map.twins().end()}, {map.signs().begin(), map.signs().end()}};
}

}  // namespace

IsolationLimits CompileLimits::For(const proto::Bundle& bundle) const {
  constexpr size_t kBaseMib = 2048;
  constexpr size_t kBaseSeconds = 60;
  // Meshes in MuJoCo's MSH format, the most compact, take 44 MiB and 0.2 s of CPU for each MiB.
  constexpr size_t kMibPerMib = 64;
  constexpr size_t kSecondsPerMib = 5;
  const size_t mib = bundle.ByteSizeLong() >> 20;
  // A child that exceeded the machine's memory could take the learner down with it.
  const size_t most_mib = std::max(kBaseMib, (UsableMemoryBytes() >> 20) * 3 / 4);
  return {(memory_mib ? *memory_mib : std::min(kBaseMib + kMibPerMib * mib, most_mib)) << 20,
          absl::Seconds(time_s ? *time_s : kBaseSeconds + kSecondsPerMib * mib)};
}

std::string AnswerInspection(std::string_view question) {
  const absl::StatusOr<rollout::TaskSpec> task_spec = Compile(question);
  proto::Inspection answer;
  if (!task_spec.ok()) {
    answer.set_error(PrintableText(task_spec.status().message()));
    return answer.SerializeAsString();
  }
  *answer.mutable_experiment() = task_spec->experiment();
  answer.set_controller(policy::EncodeController(task_spec->controller));
  *answer.mutable_syllabus() = task_spec->curriculum_spec;
  answer.set_observation_size(task_spec->observation_size);
  answer.mutable_measure_channels()->Assign(task_spec->measure_channels.begin(),
                                            task_spec->measure_channels.end());
  answer.set_state_bytes(static_cast<int64_t>(task_spec->state_bytes));
  answer.set_state_layout(task_spec->state_layout);
  answer.mutable_draws_ends()->Assign(task_spec->draws_ends.begin(), task_spec->draws_ends.end());
  Store(task_spec->observation_mirror, *answer.mutable_observation_mirror());
  Store(task_spec->action_mirror, *answer.mutable_action_mirror());
  answer.set_shown_observations(Packed(task_spec->demonstrations.observations));
  answer.set_shown_actions(Packed(task_spec->demonstrations.actions));
  return answer.SerializeAsString();
}

absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Inspect(proto::Bundle bundle,
                                                                 const CompileLimits& limits,
                                                                 const std::atomic<bool>& cancel) {
  const IsolationLimits allowed = limits.For(bundle);
  const absl::StatusOr<std::string> bytes =
      RunIsolated(bundle.SerializeAsString(), allowed, cancel);
  if (absl::IsAborted(bytes.status()) || absl::IsDeadlineExceeded(bytes.status())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the experiment could not be compiled within ", allowed.memory_bytes >> 20, " MiB and ",
        absl::FormatDuration(allowed.time), ": ", bytes.status().message()));
  }
  ABSL_RETURN_IF_ERROR(bytes.status());
  proto::Inspection answer;
  if (!answer.ParseFromString(*bytes))
    return absl::InternalError(
        "the process that compiled the experiment returned an unreadable result");
  if (!answer.error().empty()) return absl::InvalidArgumentError(answer.error());
  std::optional<policy::ControllerSpec> controller = policy::DecodeController(answer.controller());
  if (!controller)
    return absl::InvalidArgumentError("the controller has more than 1,024 joints or inputs");
  *bundle.mutable_experiment() = answer.experiment();
  return std::make_shared<const rollout::TaskSpec>(rollout::TaskSpec{
      .bundle = std::move(bundle),
      .controller = *std::move(controller),
      .curriculum_spec = answer.syllabus(),
      .observation_size = answer.observation_size(),
      .measure_channels = {answer.measure_channels().begin(), answer.measure_channels().end()},
      .state_bytes = static_cast<size_t>(answer.state_bytes()),
      .state_layout = answer.state_layout(),
      .draws_ends = {answer.draws_ends().begin(), answer.draws_ends().end()},
      .observation_mirror = MirrorOf(answer.observation_mirror()),
      .action_mirror = MirrorOf(answer.action_mirror()),
      .demonstrations = {Unpacked<float>(answer.shown_observations()),
                         Unpacked<float>(answer.shown_actions())}});
}

}  // namespace landfall::learner
