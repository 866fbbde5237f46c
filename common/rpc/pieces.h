// Large messages of a worker's or a replica's stream travel in pieces, so that the receiver hears
// from the sender while one is on its way. `Message` has a field `piece`.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "common/rpc/liveness.h"
#include "proto/fleet.pb.h"

namespace landfall::rpc {

// Yields what to write for one message: the message itself if it is small, or else its pieces.
template <typename Message>
class Splitter {
 public:
  // `whole` must outlive this.
  explicit Splitter(const Message& whole) {
    if (whole.ByteSizeLong() <= kPieceBytes) {
      small_ = &whole;
    } else {
      bytes_ = whole.SerializeAsString();
    }
  }

  // Returns the next message to write, or null after the last. It is valid until the next call.
  const Message* Next() {
    if (small_ != nullptr) return std::exchange(small_, nullptr);
    if (offset_ >= bytes_.size()) return nullptr;
    piece_.mutable_piece()->set_data(std::string_view(bytes_).substr(offset_, kPieceBytes));
    offset_ += kPieceBytes;
    piece_.mutable_piece()->set_last(offset_ >= bytes_.size());
    return &piece_;
  }

 private:
  const Message* small_ = nullptr;
  std::string bytes_;
  size_t offset_ = 0;
  Message piece_;
};

// Writes a message to a synchronous gRPC stream, unless that has ended.
template <typename Stream, typename Message>
void WriteInPieces(Stream& stream, const Message& message) {
  Splitter<Message> splitter(message);
  while (const Message* next = splitter.Next()) {
    if (!stream.Write(*next)) return;
  }
}

// Puts the pieces of one direction of a stream together again. Not thread-safe.
class Joiner {
 public:
  // Takes each message as it is read, and tells whether `message` is now a whole one. The last
  // piece is replaced by the reassembled message. Fails if that cannot be parsed or is larger than
  // kMaxMessageBytes.
  template <typename Message>
  absl::StatusOr<bool> Join(Message& message) {
    if (!message.has_piece()) return true;
    return Add(message.piece(), message);
  }

 private:
  // `piece` may be a part of `whole`.
  absl::StatusOr<bool> Add(const proto::Piece& piece, google::protobuf::MessageLite& whole);

  std::string bytes_;
};

}  // namespace landfall::rpc
