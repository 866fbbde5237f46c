#include "tests/models/fields.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "sim/model/handles.h"
#include "sim/model/model_fields.h"

namespace landfall {
namespace {

struct Field {
  // The member of mjModel that counts its rows.
  std::string rows;
  std::vector<double> values;
};

bool IsNameOrKeyframe(std::string_view name) {
  return name.starts_with("name") || absl::StrContains(name, "path") || name.starts_with("key_");
}

std::map<std::string, Field> FieldsOf(const mjModel& model) {
  std::map<std::string, Field> fields;
  sim::ForEachArray(model, [&fields](const char* name, const char* rows, auto values) {
    // A texture's pixels would take eight times their memory here, and bear on no physics.
    if (!IsNameOrKeyframe(name) && std::string_view(name) != "tex_data")
      fields[name] = {rows, std::vector<double>(values.begin(), values.end())};
  });
#define X(type, name, size) fields["opt." #name] = {"", {static_cast<double>(model.opt.name)}};
#define XVEC(type, name, size) \
  fields["opt." #name] = {"", std::vector<double>(model.opt.name, model.opt.name + (size))};
  MJOPTION_FIELDS
#undef XVEC
#undef X
  fields["nkey"] = {"", {static_cast<double>(model.nkey)}};
  return fields;
}

bool AreClose(std::span<const double> a, std::span<const double> b, double tolerance) {
  double scale = 0;
  for (const double value : a) scale = std::max(scale, std::isfinite(value) ? std::abs(value) : 0);
  return std::ranges::equal(a, b, [&](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= tolerance * scale;
  });
}

// Whether a field holds only places in other arrays, or depends on what else is in the scene.
bool IsBookkeeping(std::string_view name) {
  constexpr std::array kEnds = {"id", "adr", "ind", "signature", "geom1", "geom2", "poscom0"};
  return name.starts_with("bvh_") || name.starts_with("map") || name.starts_with("B_") ||
         std::ranges::any_of(kEnds, [name](const char* end) { return name.ends_with(end); });
}

// Of `ours`, without the rows that the scene added.
void CutToOwnRows(const mjModel& plain, const mjModel& ours, size_t size, Field& field) {
  if (field.rows == "ngeom") {
    const auto width = std::ssize(field.values) / ours.ngeom;
    field.values.erase(field.values.begin() + width * plain.body_geomnum[0],
                       field.values.begin() + width * ours.body_geomnum[0]);
  }
  if (field.values.size() > size) field.values.resize(size);
}

class Reconciler {
 public:
  Reconciler(mjModel& plain, const mjModel& ours,
             const std::function<void(const std::string&, const std::string&)>& differs)
      : plain_(plain), ours_(ours), differs_(differs) {}

  void Run() {
    for (int id = 1; id < plain_.nbody; ++id) {
      if (Select(mjOBJ_BODY, id)) Body();
    }
    for (int id = 0; id < plain_.njnt; ++id) {
      if (Select(mjOBJ_JOINT, id)) Joint();
    }
    mj_setConst(&plain_, sim::DataPtr(mj_makeData(&plain_)).get());
  }

 private:
  // Landfall writes a URDF's numbers out as text, and diagonalises its inertias itself.
  static constexpr double kTolerance = 1e-6;

  bool Select(mjtObj type, int id) {
    name_ = mj_id2name(&plain_, type, id);
    theirs_ = id;
    mine_ = mj_name2id(&ours_, type, name_.c_str());
    if (mine_ < 0) differs_("missing", name_);
    return mine_ >= 0;
  }

  template <typename T>
  void Take(const char* field, T* mjModel::* array, ptrdiff_t width, bool is_compared = true) {
    const std::span<T> theirs(plain_.*array + width * theirs_, width);
    const std::span<const T> mine(ours_.*array + width * mine_, width);
    const auto is_near = [](double a, double b) {
      return std::abs(a - b) <= 1e-12 + kTolerance * std::max(1e-3, std::abs(a));
    };
    if (is_compared && !std::ranges::equal(theirs, mine, is_near)) differs_(field, name_);
    std::ranges::copy(mine, theirs.begin());
  }

  // In the body's frame, since principal axes are not unique.
  static std::array<double, 9> InertiaOf(const mjModel& model, ptrdiff_t body) {
    std::array<double, 9> axes{};
    mju_quat2Mat(axes.data(), &model.body_iquat[4 * body]);
    std::array<double, 9> tensor{};
    for (size_t i = 0; i < tensor.size(); ++i) {
      for (size_t k = 0; k < 3; ++k)
        tensor[i] += axes[i / 3 * 3 + k] * (&model.body_inertia[3 * body])[k] * axes[i % 3 * 3 + k];
    }
    return tensor;
  }

  void Body() {
    const bool has_mass = plain_.body_mass[theirs_] + ours_.body_mass[mine_] > 0;
    // MuJoCo's own diagonalisation stops at about this precision.
    if (!AreClose(InertiaOf(plain_, theirs_), InertiaOf(ours_, mine_), 1e-4))
      differs_("body_inertia", name_);
    const double cosine = mju_dot(&plain_.body_quat[4 * theirs_], &ours_.body_quat[4 * mine_], 4);
    if (std::abs(cosine) < 1 - kTolerance * kTolerance) differs_("body_quat", name_);
    Take("body_pos", &mjModel::body_pos, 3);
    Take("body_mass", &mjModel::body_mass, 1);
    Take("body_ipos", &mjModel::body_ipos, 3, has_mass);
    Take("", &mjModel::body_inertia, 3, /*is_compared=*/false);
    Take("", &mjModel::body_iquat, 4, /*is_compared=*/false);
    // These let MuJoCo skip work where the frames of a body and its inertia coincide.
    plain_.body_sameframe[theirs_] = mjSAMEFRAME_NONE;
  }

  void Joint() {
    const bool is_limited = plain_.jnt_limited[theirs_] || ours_.jnt_limited[mine_];
    Take("jnt_type", &mjModel::jnt_type, 1);
    Take("jnt_axis", &mjModel::jnt_axis, 3, plain_.jnt_type[theirs_] != mjJNT_FREE);
    Take("jnt_pos", &mjModel::jnt_pos, 3);
    Take("jnt_limited", &mjModel::jnt_limited, 1);
    Take("jnt_range", &mjModel::jnt_range, 2, is_limited);
    Take("jnt_actfrcrange", &mjModel::jnt_actfrcrange, 2);
    theirs_ = plain_.jnt_dofadr[theirs_];
    mine_ = ours_.jnt_dofadr[mine_];
    Take("dof_damping", &mjModel::dof_damping, 1);
    Take("dof_frictionloss", &mjModel::dof_frictionloss, 1);
    Take("dof_armature", &mjModel::dof_armature, 1);
  }

  mjModel& plain_;
  const mjModel& ours_;
  const std::function<void(const std::string&, const std::string&)>& differs_;
  // The element in hand, and its row in each model.
  std::string name_;
  ptrdiff_t theirs_ = 0;
  ptrdiff_t mine_ = 0;
};

}  // namespace

std::set<std::string> DifferingFields(const mjModel& plain, const mjModel& ours) {
  std::set<std::string> names;
  const std::map<std::string, Field> mine = FieldsOf(ours);
  for (const auto& [name, field] : FieldsOf(plain)) {
    if (!AreClose(field.values, mine.at(name).values, 0)) names.insert(name);
  }
  return names;
}

std::set<std::string> DifferingFieldsInScene(const mjModel& plain, const mjModel& ours) {
  std::set<std::string> names;
  std::map<std::string, Field> all_mine = FieldsOf(ours);
  for (auto& [name, field] : FieldsOf(plain)) {
    if (IsBookkeeping(name)) continue;
    Field& mine = all_mine.at(name);
    CutToOwnRows(plain, ours, field.values.size(), mine);
    // The world's row sums up what was added to it.
    if (field.rows == "nbody") {
      std::copy_n(field.values.begin(), std::ssize(field.values) / plain.nbody,
                  mine.values.begin());
    }
    if (!AreClose(field.values, mine.values, 1e-12)) names.insert(name);
  }
  return names;
}

void ReconcileByName(mjModel& plain, const mjModel& ours,
                     const std::function<void(const std::string&, const std::string&)>& differs) {
  Reconciler(plain, ours, differs).Run();
}

}  // namespace landfall
