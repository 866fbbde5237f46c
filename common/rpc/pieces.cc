#include "common/rpc/pieces.h"

#include "absl/strings/str_cat.h"
#include "common/rpc/settings.h"

namespace landfall::rpc {

absl::StatusOr<bool> Joiner::Add(const proto::Piece& piece, google::protobuf::MessageLite& whole) {
  if (bytes_.size() + piece.data().size() > kMaxMessageBytes) {
    return absl::AbortedError(
        absl::StrCat("a message is over the limit of ", kMaxMessageBytes >> 20, " MiB"));
  }
  bytes_ += piece.data();
  if (!piece.last()) return false;
  if (whole.ParseFromString(std::exchange(bytes_, {}))) return true;
  return absl::AbortedError("a message that arrived in pieces cannot be parsed");
}

}  // namespace landfall::rpc
