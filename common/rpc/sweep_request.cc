#include "common/rpc/sweep_request.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/rpc/settings.h"

namespace landfall::rpc {
namespace {

using Files = google::protobuf::RepeatedPtrField<proto::BundleFile>;

bool AreSame(const Files& some, const Files& others) {
  return !some.empty() && std::ranges::equal(some, others, [](const auto& a, const auto& b) {
    return a.path() == b.path() && a.contents() == b.contents();
  });
}

bool HaveSameWarmStart(const proto::SubmitRequest& a, const proto::SubmitRequest& b) {
  return a.has_warm_start() && b.has_warm_start() &&
         a.warm_start().weights_sha256() == b.warm_start().weights_sha256() &&
         a.warm_start().SerializeAsString() == b.warm_start().SerializeAsString();
}

}  // namespace

absl::Status AddToSweep(proto::SubmitRequest request, proto::SweepRequest& sweep) {
  proto::SweepMember member;
  proto::Bundle& bundle = *request.mutable_bundle();
  for (int i = 0; i < sweep.members_size(); ++i) {
    const proto::SubmitRequest& earlier = sweep.members(i).request();
    // Clearing a field would keep its memory, and swapping frees it.
    if (AreSame(bundle.files(), earlier.bundle().files())) {
      Files().Swap(bundle.mutable_files());
      member.set_files_from(i);
    }
    if (AreSame(bundle.demonstrations(), earlier.bundle().demonstrations())) {
      Files().Swap(bundle.mutable_demonstrations());
      member.set_demonstrations_from(i);
    }
    if (HaveSameWarmStart(request, earlier)) {
      proto::Checkpoint().Swap(request.mutable_warm_start());
      request.clear_warm_start();
      member.set_warm_start_from(i);
    }
  }
  *member.mutable_request() = std::move(request);
  *sweep.add_members() = std::move(member);
  const size_t bytes = sweep.ByteSizeLong();
  if (bytes <= kMaxMessageBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("--sweep: its first ", sweep.members_size(), " experiments have ", bytes >> 20,
                   " MiB of different models, demonstrations and warm starts; the limit is ",
                   kMaxMessageBytes >> 20, " MiB, so submit it as several sweeps"));
}

absl::StatusOr<proto::SubmitRequest> MemberOfSweep(const proto::SweepRequest& sweep, int index) {
  const proto::SweepMember& member = sweep.members(index);
  const auto carrier = [&](const char* field,
                           int from) -> absl::StatusOr<const proto::SubmitRequest*> {
    if (from >= 0 && from < index) return &sweep.members(from).request();
    return absl::InvalidArgumentError(absl::StrCat("members[", index, "].", field, " is ", from,
                                                   "; it must be an earlier member's index"));
  };
  proto::SubmitRequest request = member.request();
  if (member.has_files_from()) {
    ABSL_ASSIGN_OR_RETURN(const auto* from, carrier("files_from", member.files_from()));
    *request.mutable_bundle()->mutable_files() = from->bundle().files();
  }
  if (member.has_demonstrations_from()) {
    ABSL_ASSIGN_OR_RETURN(const auto* from,
                          carrier("demonstrations_from", member.demonstrations_from()));
    *request.mutable_bundle()->mutable_demonstrations() = from->bundle().demonstrations();
  }
  if (member.has_warm_start_from()) {
    ABSL_ASSIGN_OR_RETURN(const auto* from, carrier("warm_start_from", member.warm_start_from()));
    *request.mutable_warm_start() = from->warm_start();
  }
  return request;
}

}  // namespace landfall::rpc
