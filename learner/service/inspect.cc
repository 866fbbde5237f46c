#include "learner/service/inspect.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "task/rollout/load.h"
#include "task/rollout/task_spec_message.h"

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
  if (!task_spec.ok()) {
    proto::Inspection answer;
    answer.set_error(PrintableText(task_spec.status().message()));
    return answer.SerializeAsString();
  }
  return rollout::ToMessage(*task_spec).SerializeAsString();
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
  return rollout::FromMessage(answer, std::move(bundle));
}

}  // namespace landfall::learner
