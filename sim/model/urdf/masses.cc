#include "sim/model/urdf/masses.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "sim/model/handles.h"

namespace landfall::sim::urdf {
namespace {

// Whether the rotation in the inertial's <origin> changes its tensor. It does not if the tensor is
// symmetric about the axis of that rotation.
bool IsChangedByItsOrigin(const Inertial& inertial) {
  std::array<double, 9> turn{};
  std::array<double, 9> half_turned{};
  std::array<double, 9> change{};
  mju_quat2Mat(turn.data(), inertial.origin.quaternion.data());
  mju_mulMatMat(half_turned.data(), turn.data(), inertial.tensor.data(), 3, 3, 3);
  mju_mulMatMatT(change.data(), half_turned.data(), turn.data(), 3, 3, 3);
  mju_subFrom(change.data(), inertial.tensor.data(), 9);
  return mju_norm(change.data(), 9) > 1e-6 * mju_norm(inertial.tensor.data(), 9);
}

using enum CompilerOptions::FromShapes;

// The inertial that MuJoCo derives from `shapes` at the density of water, or nullopt if it cannot,
// as for shapes with no volume.
std::optional<Inertial> InertialOf(const std::vector<Shape>& shapes, const Files& meshes) {
  mjVFS files;
  mj_defaultVFS(&files);
  const absl::Cleanup release = [&files] { mj_deleteVFS(&files); };
  tinyxml2::XMLDocument document;
  Element* mjcf = document.InsertEndChild(document.NewElement("mujoco"))->ToElement();
  Element* assets = Add(mjcf, "asset");
  Element* body = Add(Add(mjcf, "worldbody"), "body");
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    Element* geom = Placed(Add(body, "geom", {{"type", shape.type}}), shape.origin);
    if (shape.type != "mesh") {
      geom->SetAttribute("size", NumbersText(shape.size).c_str());
      continue;
    }
    const std::string& stl = meshes.at(shape.mesh);
    // The file is named by a hash of its contents, because MuJoCo caches meshes by name across
    // models.
    const std::string file = absl::StrCat(std::hash<std::string>()(stl), ".stl");
    mj_addBufferVFS(&files, file.c_str(), stl.data(), static_cast<int>(stl.size()));
    Add(assets, "mesh",
        {{"name", absl::StrCat(i)}, {"file", file}, {"scale", NumbersText(shape.scale)}});
    geom->SetAttribute("mesh", absl::StrCat(i).c_str());
  }
  RouteMujocoErrors();
  try {
    std::array<char, 100> report{};
    const SpecPtr spec(
        mj_parseXMLString(DocumentText(document).c_str(), &files, report.data(), report.size()));
    const ModelPtr model(spec != nullptr ? mj_compile(spec.get(), &files) : nullptr);
    if (model == nullptr || model->body_mass[1] <= 0) return std::nullopt;
    Inertial inertial{.mass = model->body_mass[1]};
    mju_copy3(inertial.origin.position.data(), model->body_ipos + 3);
    mju_copy4(inertial.origin.quaternion.data(), model->body_iquat + 4);
    for (size_t i = 0; i < 3; ++i) inertial.tensor[4 * i] = model->body_inertia[3 + i];
    return inertial;
  } catch (const MujocoError&) {
    return std::nullopt;
  }
}

class MassResolver {
 public:
  MassResolver(const Description& robot, const Files& meshes, const CompilerOptions& options,
               Repairs& repairs)
      : robot_(robot),
        meshes_(meshes),
        options_(options),
        repairs_(repairs),
        masses_(robot.links.size()),
        fixed_children_(robot.links.size()) {
    for (const Joint& joint : robot.joints) {
      if (joint.type == "fixed") fixed_children_[joint.parent].push_back(joint.child);
    }
  }

  Masses Run() {
    const std::vector<int> at_root = RigidWith(robot_.root);
    for (const int link : at_root) {
      if (robot_.links[link].name != "world")
        ResolveLink(link, options_.from_shapes == kIfNotStated);
    }
    for (const Joint& joint : robot_.joints) {
      if (joint.type != "fixed") ResolveMovingLinks(RigidWith(joint.child));
    }
    if (options_.total_mass > 0) ScaleToTotal();
    return std::move(masses_);
  }

 private:
  // Returns `link`, followed by all its descendants that are attached to it by fixed joints alone.
  [[nodiscard]] std::vector<int> RigidWith(int link) const {
    std::vector<int> links = {link};
    for (size_t i = 0; i < links.size(); ++i) {
      const std::vector<int>& children = fixed_children_[links[i]];
      links.insert(links.end(), children.begin(), children.end());
    }
    return links;
  }

  // If `fills` is true, a link with no <inertial> gets the mass of its collision shapes.
  void ResolveLink(int index, bool fills) {
    const Link& link = robot_.links[index];
    Inertial inertial = link.inertial.value_or(Inertial{});
    if (!link.collisions.empty() && (!link.inertial || options_.from_shapes == kAll)) {
      const std::optional<Inertial> filled = fills || options_.from_shapes == kAll
                                                 ? InertialOf(link.collisions, meshes_)
                                                 : std::nullopt;
      if (filled) {
        inertial = *filled;
        repairs_.Note("a link weighs as much as its collision shapes full of water, as in MuJoCo",
                      link.name);
      } else if (options_.from_shapes != kNone) {
        repairs_.Note("a link's collision shapes add no mass, though MuJoCo would weigh them",
                      link.name);
      }
    }
    if (inertial.mass < options_.least_mass) {
      inertial.mass = options_.least_mass;
      repairs_.Note("a mass was raised to the boundmass of <mujoco>", link.name);
    }
    if (inertial.mass <= 0) {
      if (mju_norm(inertial.tensor.data(), 9) > 0)
        repairs_.Note("the inertia of a link with no mass is left out", link.name);
      return;
    }
    if (link.inertial && IsChangedByItsOrigin(*link.inertial)) {
      repairs_.Note("an inertia is turned by its origin as in ROS, which MuJoCo's reader omits",
                    link.name);
    }
    const PrincipalInertia& inertia = masses_[index].emplace(Diagonalize(inertial, options_));
    if (!inertia.repair.empty()) repairs_.Note(inertia.repair, link.name);
  }

  void ResolveMovingLinks(const std::vector<int>& links) {
    const bool is_massless = std::ranges::none_of(links, [this](int link) {
      return robot_.links[link].inertial.value_or(Inertial{}).mass > 0;
    });
    for (const int link : links) {
      ResolveLink(link, options_.from_shapes == kIfNotStated ||
                            (options_.from_shapes == kIfMasslessAndMoving && is_massless));
    }
    if (std::ranges::any_of(links, [this](int link) { return masses_[link].has_value(); })) return;
    masses_[links[0]] = PrincipalInertia{.mass = 0.001, .moments = {1e-7, 1e-7, 1e-7}};
    repairs_.Note("a moving link with no mass was given 1 g", robot_.links[links[0]].name);
  }

  // The total includes the root, which may float here. MuJoCo's own reader leaves the root out if
  // it fuses it with the world.
  void ScaleToTotal() {
    double total = 0;
    for (const auto& inertia : masses_) total += inertia ? inertia->mass : 0;
    for (auto& inertia : masses_) {
      if (!inertia) continue;
      inertia->mass *= options_.total_mass / total;
      for (double& moment : inertia->moments) moment *= options_.total_mass / total;
    }
    repairs_.Note("all links, the root too, were scaled to the settotalmass of <mujoco>",
                  absl::StrCat(total, " kg became ", options_.total_mass, " kg"));
  }

  const Description& robot_;
  const Files& meshes_;
  const CompilerOptions& options_;
  Repairs& repairs_;
  Masses masses_;
  // For each link, its children by fixed joints.
  std::vector<std::vector<int>> fixed_children_;
};

}  // namespace

Masses MassesOf(const Description& robot, const Files& meshes, const CompilerOptions& options,
                Repairs& repairs) {
  return MassResolver(robot, meshes, options, repairs).Run();
}

}  // namespace landfall::sim::urdf
