#pragma once

#include <mujoco/mujoco.h>

#include <memory>
#include <stdexcept>

namespace landfall::sim {

struct MujocoDeleter {
  void operator()(mjSpec* spec) const { mj_deleteSpec(spec); }
  void operator()(mjModel* model) const { mj_deleteModel(model); }
  void operator()(mjData* data) const { mj_deleteData(data); }
};

using SpecPtr = std::unique_ptr<mjSpec, MujocoDeleter>;
using ModelPtr = std::unique_ptr<mjModel, MujocoDeleter>;
using DataPtr = std::unique_ptr<mjData, MujocoDeleter>;

// One of MuJoCo's fatal errors. The mjData that was in use needs mj_resetData afterwards.
class MujocoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Makes MuJoCo throw MujocoError where it would write a log file and end the process. It also
// silences MuJoCo's warnings, which callers read from mjData instead. Safe to call more than once,
// from any thread.
void RouteMujocoErrors();

}  // namespace landfall::sim
