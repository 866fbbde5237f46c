// Small URDFs, and what Landfall and MuJoCo's own reader make of them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "sim/model/model.h"
#include "tests/support/fixtures.h"

namespace landfall::sim::urdf {

inline constexpr const char* kInertial = R"(<inertial><mass value="2"/>
    <inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>)";

// The link "arm" on the joint "j", which is 1 m above the link "base".
struct Arm {
  std::string link = kInertial;
  std::string joint = R"(<limit lower="-1" upper="1"/>)";
  std::string type = "revolute";
  std::string more;

  // `more` is on line 2, and `joint` on line 3.
  [[nodiscard]] std::string Text() const {
    return absl::StrCat("<robot name='r'>\n", more, "\n<joint name='j' type='", type,
                        "'><parent link='base'/><child link='arm'/>", joint,
                        "<origin xyz='0 0 1'/></joint>\n<link name='base'/><link name='arm'>", link,
                        "</link></robot>");
  }
};

// `use` is "collision" or "visual".
inline std::string MeshOf(const std::string& address, const std::string& use = "collision") {
  return absl::StrCat("<", use, "><geometry><mesh filename='", address, "'/></geometry></", use,
                      ">", use == "collision" ? kInertial : "");
}

struct Converted {
  ModelPtr model;
  std::vector<std::string> repairs;
};

inline absl::StatusOr<Converted> Load(const std::string& file) {
  proto::Experiment experiment;
  experiment.mutable_robot()->set_model(file);
  ABSL_ASSIGN_OR_RETURN(const proto::Bundle bundle, BundleWithModel(experiment));
  ABSL_ASSIGN_OR_RETURN(ModelPtr model, CompileAlone(bundle));
  return Converted{std::move(model), {bundle.repairs().begin(), bundle.repairs().end()}};
}

// The far corner of the box around a mesh geom, in its body's frame.
inline std::array<double, 3> FarCorner(const mjModel& model, ptrdiff_t geom = 0) {
  std::array<double, 3> corner = {-1e9, -1e9, -1e9};
  const int mesh = model.geom_dataid[geom];
  for (ptrdiff_t i = 0; mesh >= 0 && i < model.mesh_vertnum[mesh]; ++i) {
    std::array<double, 3> point{};
    mju_f2n(point.data(), model.mesh_vert + 3 * (model.mesh_vertadr[mesh] + i), 3);
    mju_rotVecQuat(point.data(), point.data(), model.geom_quat + 4 * geom);
    for (int k = 0; k < 3; ++k)
      corner[k] = std::max(corner[k], point[k] + model.geom_pos[3 * geom + k]);
  }
  return corner;
}

inline auto Near(const std::vector<double>& values, double tolerance = 1e-6) {
  return testing::Pointwise(testing::DoubleNear(tolerance), values);
}

template <typename... Parts>
auto HasLine(const Parts&... parts) {
  return testing::Contains(testing::AllOf(testing::_, testing::HasSubstr(parts)...));
}

}  // namespace landfall::sim::urdf
