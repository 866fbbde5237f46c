#pragma once

#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Looks ahead along an arm's motion, as far as the arm would travel if it were stopped one step
// later. It allocates only in its constructor.
class CourseCheck {
 public:
  // `controller` and `spec` must outlive this object.
  CourseCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset() { was_clear_ = false; }

  // Whether the arm has to stop now to stay out of contact. An arm that is in contact from the
  // start may first move clear.
  bool IsAboutToCollide(const Measured& measured);

 private:
  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  std::vector<float> ahead_;
  bool was_clear_ = false;
};

}  // namespace landfall::runtime
