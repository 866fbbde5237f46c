#pragma once

#include "learner/ppo/batch.h"
#include "learner/ppo/executor.h"
#include "learner/ppo/options.h"
#include "policy/file/policy.h"
#include "proto/checkpoint.pb.h"

namespace landfall::learner {

// A teacher that has finished learning. Immutable.
class Teacher {
 public:
  // Both are of the state in which its training ended.
  Teacher(proto::LearnerState stored, const policy::Policy& policy);

  [[nodiscard]] const proto::LearnerState& stored() const { return stored_; }

  // Sets the batch's labels to what it would have done, and to its latent.
  void Label(const ppo::Shapes& student, const ppo::Executor& executor, ppo::Batch& batch) const;

 private:
  proto::LearnerState stored_;
  policy::Network network_;
  float action_clip_;
};

}  // namespace landfall::learner
