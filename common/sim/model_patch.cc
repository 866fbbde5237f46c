#include "common/sim/model_patch.h"

#include <algorithm>
#include <cstring>

namespace landfall::sim {
namespace {

// The solver scales its tolerance by stat.meaninertia.
constexpr size_t kStatisticValues = sizeof(mjStatistic) / sizeof(double);

}  // namespace

void ModelPatch::Add(Field field, ptrdiff_t count) {
  if (count > 0 && std::ranges::find(arrays_, field, &Array::field) == arrays_.end()) {
    arrays_.push_back({field, count});
  }
}

void ModelPatch::AddInertial(const mjModel& model) {
  Add(&mjModel::body_mass, model.nbody);
  Add(&mjModel::body_inertia, 3 * model.nbody);
  Add(&mjModel::body_subtreemass, model.nbody);
  Add(&mjModel::body_invweight0, 2 * model.nbody);
  Add(&mjModel::dof_invweight0, model.nv);
  Add(&mjModel::dof_M0, model.nv);
  Add(&mjModel::tendon_invweight0, model.ntendon);
  Add(&mjModel::flexedge_invweight0, model.nflexedge);
  has_derived_values_ = true;
}

void ModelPatch::AddInertialFrames(const mjModel& model) {
  AddInertial(model);
  Add(&mjModel::body_ipos, 3 * model.nbody);
  Add(&mjModel::body_iquat, 4 * model.nbody);
  // mj_setConst notes in these which frames coincide with the inertial one.
  flags_ = {{&mjModel::body_sameframe, model.nbody},
            {&mjModel::geom_sameframe, model.ngeom},
            {&mjModel::site_sameframe, model.nsite}};
}

size_t ModelPatch::size() const {
  size_t values = has_derived_values_ ? kStatisticValues : 0;
  for (const Array& array : arrays_) values += array.count;
  for (const auto& [field, count] : flags_) values += count;
  return values;
}

void ModelPatch::Save(const mjModel& model, std::span<double> values) const {
  double* next = values.data();
  for (const Array& array : arrays_) next = std::copy_n(model.*array.field, array.count, next);
  for (const auto& [field, count] : flags_) next = std::copy_n(model.*field, count, next);
  if (has_derived_values_) std::memcpy(next, &model.stat, sizeof(model.stat));
}

void ModelPatch::Load(std::span<const double> values, mjModel& model) const {
  const double* next = values.data();
  for (const Array& array : arrays_) {
    std::copy_n(next, array.count, model.*array.field);
    next += array.count;
  }
  for (const auto& [field, count] : flags_) {
    for (ptrdiff_t i = 0; i < count; ++i) (model.*field)[i] = static_cast<mjtByte>(*next++);
  }
  if (has_derived_values_) std::memcpy(&model.stat, next, sizeof(model.stat));
}

}  // namespace landfall::sim
