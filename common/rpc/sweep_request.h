// A sweep travels as one message, in which what its members share appears once.
#pragma once

#include "absl/status/statusor.h"
#include "proto/control.pb.h"

namespace landfall::rpc {

// Appends `request` as a member. If an earlier member has the same model, demonstrations or warm
// start, the new member refers to it and carries no copy. Fails once the sweep is too large to
// send.
absl::Status AddToSweep(proto::SubmitRequest request, proto::SweepRequest& sweep);

// The complete request of the member at `index`, with the shared parts copied back in.
absl::StatusOr<proto::SubmitRequest> MemberOfSweep(const proto::SweepRequest& sweep, int index);

}  // namespace landfall::rpc
