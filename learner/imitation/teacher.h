#pragma once

#include "learner/ppo/batch.h"
#include "learner/ppo/options.h"
#include "policy/file/policy.h"
#include "proto/checkpoint.pb.h"

namespace landfall::learner {

// A teacher that has finished learning. Immutable.
class Teacher {
 public:
  // `stored` and `policy` are both from the end of the teacher's training.
  Teacher(proto::LearnerState stored, const policy::Policy& policy);

  [[nodiscard]] const proto::LearnerState& stored() const { return stored_; }

  // Sets the batch's labels to the teacher's action for each sample, followed by its latent if the
  // student estimates one.
  void Label(const ppo::Shapes& student, ppo::Batch& batch) const;

 private:
  proto::LearnerState stored_;
  policy::Network network_;
  float action_clip_;
};

}  // namespace landfall::learner
