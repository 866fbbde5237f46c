#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <utility>

#include "proto/fleet.pb.h"

namespace landfall::rpc {

// The last few models that a worker was sent, by the hash of their files. It outlives the stream,
// so a sweep or a reconnection sends no meshes twice. The learner keeps a copy without the files,
// and since both evict in the same order it knows what the worker has. Not thread-safe.
class ModelCache {
 public:
  static constexpr size_t kCapacity = 4;

  void Add(proto::ModelFiles model) {
    models_.push_back(std::move(model));
    if (models_.size() > kCapacity) models_.pop_front();
  }

  // Returns null if the model is not in the cache.
  [[nodiscard]] const proto::ModelFiles* Find(const std::string& sha256) const {
    const auto found = std::ranges::find(models_, sha256, &proto::ModelFiles::sha256);
    return found == models_.end() ? nullptr : &*found;
  }

  // The cached models, oldest first.
  [[nodiscard]] const std::deque<proto::ModelFiles>& models() const { return models_; }

 private:
  std::deque<proto::ModelFiles> models_;
};

}  // namespace landfall::rpc
