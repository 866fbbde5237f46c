#include "sim/model/model_patch.h"

#include <algorithm>
#include <cstring>

#include "common/base/random.h"
#include "sim/model/handles.h"
#include "sim/model/model_fields.h"

namespace landfall::sim {
namespace {

size_t ValuesFor(size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

std::byte* BufferOf(const mjModel& model) { return static_cast<std::byte*>(model.buffer); }

}  // namespace

void ModelPatch::Add(Field field, ptrdiff_t count) {
  if (count > 0 && std::ranges::find(arrays_, field, &Array::field) == arrays_.end()) {
    arrays_.push_back({field, count});
  }
}

void ModelPatch::AddInertial(const mjModel& model) {
  Add(&mjModel::body_mass, model.nbody);
  Add(&mjModel::body_inertia, 3 * model.nbody);
  has_derived_values_ = true;
}

void ModelPatch::AddInertialFrames(const mjModel& model) {
  AddInertial(model);
  Add(&mjModel::body_ipos, 3 * model.nbody);
  Add(&mjModel::body_iquat, 4 * model.nbody);
}

// Changes every value that a randomizer could, each by another amount.
void ModelPatch::Perturb(mjModel& model) const {
  Random random(1);
  for (const auto& [field, count] : arrays_) {
    const bool is_frame = field == &mjModel::body_ipos || field == &mjModel::body_iquat;
    for (ptrdiff_t i = 0; i < count; ++i) {
      // MuJoCo refuses to move the inertial frame of the world or of a body that it calls simple.
      const ptrdiff_t body = is_frame ? i / (count / model.nbody) : 0;
      if (is_frame && (body == 0 || model.body_simple[body] != 0)) continue;
      double& value = (model.*field)[i];
      value = value * random.Uniform(1.1, 1.2) + random.Uniform(1e-4, 2e-4);
    }
  }
  for (ptrdiff_t body = 0; body < model.nbody; ++body) mju_normalize4(&model.body_iquat[4 * body]);
}

void ModelPatch::AddDerived(const mjModel& model) {
  if (!has_derived_values_) return;
  const ModelPtr changed(mj_copyModel(nullptr, &model));
  Perturb(*changed);
  const std::vector<std::byte> before(BufferOf(*changed), BufferOf(*changed) + changed->nbuffer);
  mj_setConst(changed.get(), DataPtr(mj_makeData(changed.get())).get());
  ForEachArray(*changed, [&](const char* /*name*/, const char* /*rows*/, auto values) {
    const std::span<const std::byte> after = std::as_bytes(values);
    const auto is_added = [&](const Array& array) {
      return static_cast<const void*>((*changed).*array.field) == after.data();
    };
    if (after.empty() || std::ranges::any_of(arrays_, is_added)) return;
    const ptrdiff_t offset = after.data() - BufferOf(*changed);
    if (std::memcmp(&before[offset], after.data(), after.size()) != 0)
      derived_.push_back({offset, after.size()});
  });
}

std::optional<ptrdiff_t> ModelPatch::EndOf(Field field) const {
  ptrdiff_t end = 0;
  for (const Array& array : arrays_) {
    end += array.count;
    if (array.field == field) return end;
  }
  return std::nullopt;
}

std::optional<ptrdiff_t> ModelPatch::StartOf(const mjModel& model, Field field) const {
  size_t start = 0;
  for (const Array& array : arrays_) {
    if (array.field == field) return start;
    start += array.count;
  }
  for (const auto& [offset, count] : derived_) {
    if (static_cast<void*>(BufferOf(model) + offset) == model.*field) return start;
    start += ValuesFor(count);
  }
  return std::nullopt;
}

std::vector<ModelPatch::Field> ModelPatch::Fields() const {
  std::vector<Field> fields(arrays_.size());
  std::ranges::transform(arrays_, fields.begin(), &Array::field);
  return fields;
}

size_t ModelPatch::size() const {
  // The statistics lie outside the buffer. The solver scales its tolerance by one of them.
  size_t values = has_derived_values_ ? ValuesFor(sizeof(mjStatistic)) : 0;
  for (const Array& array : arrays_) values += array.count;
  for (const Bytes& bytes : derived_) values += ValuesFor(bytes.count);
  return values;
}

void ModelPatch::Save(const mjModel& model, std::span<double> values) const {
  double* next = values.data();
  for (const Array& array : arrays_) next = std::copy_n(model.*array.field, array.count, next);
  for (const auto& [offset, count] : derived_) {
    std::memcpy(next, BufferOf(model) + offset, count);
    next += ValuesFor(count);
  }
  if (has_derived_values_) std::memcpy(next, &model.stat, sizeof(model.stat));
}

void ModelPatch::Load(std::span<const double> values, mjModel& model) const {
  const double* next = values.data();
  for (const Array& array : arrays_) {
    std::copy_n(next, array.count, model.*array.field);
    next += array.count;
  }
  for (const auto& [offset, count] : derived_) {
    std::memcpy(BufferOf(model) + offset, next, count);
    next += ValuesFor(count);
  }
  if (has_derived_values_) std::memcpy(&model.stat, next, sizeof(model.stat));
  Follow(model);
}

}  // namespace landfall::sim
