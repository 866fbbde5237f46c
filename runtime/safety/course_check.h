#pragma once

#include <optional>
#include <vector>

#include "policy/file/deployment.h"
#include "policy/graph/chain.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Looks ahead along an arm's motion, as far as the arm would travel if it were stopped one step
// later. It allocates only in its constructor.
class CourseCheck {
 public:
  // `controller` and `spec` must outlive this object.
  CourseCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset() {
    start_.reset();
    was_clear_ = false;
  }

  // Whether the arm has to stop now to stay out of contact. An arm that is in contact from the
  // start may move clear, but not deeper.
  bool IsAboutToCollide(const Measured& measured);

 private:
  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  std::vector<float> ahead_;
  std::optional<policy::Chain> start_;
  bool was_clear_ = false;
};

}  // namespace landfall::runtime
