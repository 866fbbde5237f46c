#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace landfall::sim {

// The arrays of mjModel in which environments differ. Each environment keeps its own values in its
// state, and they are written into the thread's model before it steps.
class ModelPatch {
 public:
  using Field = mjtNum* mjModel::*;

  // Adds an array that MuJoCo reads directly, such as geom_friction. Adding one twice is harmless.
  void Add(Field field, ptrdiff_t count);

  // Adds the masses and inertias.
  void AddInertial(const mjModel& model);

  // Adds the masses, the inertias, the centres of mass and the principal axes.
  void AddInertialFrames(const mjModel& model);

  // Adds the arrays that mj_setConst derives from those added so far, so call it last. It finds
  // them by perturbing a copy of the model.
  void AddDerived(const mjModel& model);

  // Adds a step that brings other arrays in line with the added ones. It must depend on those
  // alone.
  void AddFollower(std::function<void(mjModel&)> follower) {
    followers_.push_back(std::move(follower));
  }
  // Runs those steps. Load does so itself.
  void Follow(mjModel& model) const {
    for (const auto& follower : followers_) follower(model);
  }

  // Whether a draw must be followed by mj_setConst.
  [[nodiscard]] bool has_derived_values() const { return has_derived_values_; }

  // Where among the values an array ends, or nothing if it is not one of those that were added.
  [[nodiscard]] std::optional<ptrdiff_t> EndOf(Field field) const;

  // Where among the values an array of `model` starts, or nothing if environments share it. The
  // array may be one that was added or one that is derived.
  [[nodiscard]] std::optional<ptrdiff_t> StartOf(const mjModel& model, Field field) const;

  // The arrays that were added.
  [[nodiscard]] std::vector<Field> Fields() const;

  // The number of values.
  [[nodiscard]] size_t size() const;

  void Save(const mjModel& model, std::span<double> values) const;
  void Load(std::span<const double> values, mjModel& model) const;

 private:
  struct Array {
    Field field;
    ptrdiff_t count;
  };
  // An array of any type, by its place in the buffer that every copy of the model lays out alike.
  struct Bytes {
    ptrdiff_t offset;
    size_t count;
  };

  void Perturb(mjModel& model) const;

  std::vector<Array> arrays_;
  std::vector<Bytes> derived_;
  std::vector<std::function<void(mjModel&)>> followers_;
  bool has_derived_values_ = false;
};

}  // namespace landfall::sim
