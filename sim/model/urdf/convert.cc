// MuJoCo's own URDF reader ignores mimic joints and speed limits, fuses links away, and stops at
// the first bad mesh or inertia. So this writes MJCF, which a run then keeps.
#include "sim/model/urdf/convert.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/ignored.h"
#include "sim/model/urdf/joints.h"
#include "sim/model/urdf/masses.h"
#include "sim/model/urdf/mesh_assets.h"
#include "sim/model/urdf/parse.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

// Writes the tree of links into an MJCF. ResolveMeshes must have run on `robot`.
class BodyWriter {
 public:
  BodyWriter(const std::string& file_name, const Description& robot, const Masses& masses,
             Element* mjcf, Repairs& repairs)
      : file_name_(file_name),
        robot_(robot),
        masses_(masses),
        repairs_(repairs),
        children_(robot.links.size()),
        assets_(Add(mjcf, "asset")),
        world_(Add(mjcf, "worldbody")),
        contacts_(Add(mjcf, "contact")),
        sections_{Add(mjcf, "equality"), Add(mjcf, "custom")} {
    mjcf->SetAttribute("model", robot.name.c_str());
    mjcf->InsertFirstChild(
        Add(mjcf, "compiler", {{"angle", "radian"}, {"inertiafromgeom", "false"}}));
    for (const Joint& joint : robot.joints) children_[joint.parent].push_back(&joint);
  }

  absl::Status Write() {
    const std::string& name = robot_.links[robot_.root].name;
    return AddContents(robot_.root, RootIsWorld() ? world_ : Add(world_, "body", {{"name", name}}),
                       0);
  }

 private:
  // By convention, a root link named "world" is the world itself. So is a root with no mass and no
  // collision shapes that has a floating joint, such as "odom".
  bool RootIsWorld() {
    const Link& root = robot_.links[robot_.root];
    if (root.name == "world") return true;
    if (masses_[robot_.root] || !root.collisions.empty() ||
        std::ranges::count(children_[robot_.root], "floating", &Joint::type) == 0)
      return false;
    repairs_.Note("a root with a floating joint and no mass is the world", root.name);
    return true;
  }

  std::string MeshAsset(const Shape& shape) {
    std::string name = absl::StrCat(shape.mesh, " x ", NumbersText(shape.scale));
    if (mesh_assets_.insert(name).second)
      Add(assets_, "mesh",
          {{"name", name},
           {"file", shape.mesh},
           {"scale", NumbersText(shape.scale)},
           {"inertia", "shell"}});
    return name;
  }

  void AddShape(const Shape& shape, bool collides, Element* body) {
    Element* geom = Placed(Add(body, "geom", {{"type", shape.type}}), shape.origin);
    const bool is_mesh = shape.type == "mesh";
    geom->SetAttribute(is_mesh ? "mesh" : "size",
                       (is_mesh ? MeshAsset(shape) : NumbersText(shape.size)).c_str());
    if (shape.colour) geom->SetAttribute("rgba", NumbersText(*shape.colour).c_str());
    geom->SetAttribute("group", collides ? 3 : 2);
    for (const char* mask : {"contype", "conaffinity"}) geom->SetAttribute(mask, collides ? 1 : 0);
  }

  // Excludes contacts between the root's links and the links one joint from them. They often
  // overlap, and MuJoCo does not filter out a parent that is fixed to the world.
  void ExcludeNeighbours(const Link& link, int joints) {
    if (joints > 1) return;
    for (const std::string& other : near_root_[1 - joints]) {
      Add(contacts_, "exclude", {{"body1", other}, {"body2", link.name}});
      repairs_.Note("a link one joint from the root does not collide with it, even if it is fixed",
                    joints == 1 ? link.name : other);
    }
    near_root_[joints].push_back(link.name);
  }

  // `joints` is the number of moving joints between the link and the root.
  absl::Status AddContents(int index, Element* body, int joints) {
    const Link& link = robot_.links[index];
    const std::optional<PrincipalInertia>& inertia = masses_[index];
    if (inertia) {
      Placed(Add(body, "inertial",
                 {{"mass", NumberText(inertia->mass)},
                  {"diaginertia", NumbersText(inertia->moments)}}),
             inertia->axes);
    }
    for (const Shape& shape : link.collisions) AddShape(shape, /*collides=*/true, body);
    if (link.lacks_collision && inertia) {
      AddShape({inertia->axes, "box", EquivalentBox(*inertia)}, /*collides=*/true, body);
      repairs_.Note("a collision mesh that was left out became a box of the link's inertia",
                    link.name);
    }
    if (body->FirstChildElement("geom") != nullptr && body != world_)
      ExcludeNeighbours(link, joints);
    for (const Shape& shape : link.visuals) AddShape(shape, /*collides=*/false, body);

    for (const Joint* joint : children_[index]) {
      if (joint->type == "floating" && body != world_) {
        return ErrorAt(file_name_, joint->line,
                       absl::StrCat("the joint ", Quoted(joint->name),
                                    " is floating, and its parent is not the world; write it as "
                                    "prismatic and revolute joints, or for a free base use "
                                    "robot.floating"));
      }
      Element* child =
          Placed(Add(body, "body", {{"name", robot_.links[joint->child].name}}), joint->origin);
      AddJoint(robot_, *joint, child, sections_, repairs_);
      ABSL_RETURN_IF_ERROR(
          AddContents(joint->child, child, joints + (joint->type == "fixed" ? 0 : 1)));
    }
    return absl::OkStatus();
  }

  const std::string& file_name_;
  const Description& robot_;
  const Masses& masses_;
  Repairs& repairs_;
  // For each link, the joints that have it as their parent.
  std::vector<std::vector<const Joint*>> children_;
  Element* assets_;
  Element* world_;
  Element* contacts_;
  JointSections sections_;
  std::set<std::string> mesh_assets_;
  // The names of the links with collision shapes that are 0 and 1 moving joints from the root.
  std::array<std::vector<std::string>, 2> near_root_;
};

bool IsXacro(const fs::path& path, const tinyxml2::XMLDocument& document) {
  // This looks at elements, not at the text, because expanded files often keep macros in their
  // comments.
  struct Finder : tinyxml2::XMLVisitor {
    bool VisitEnter(const Element& element, const tinyxml2::XMLAttribute* attribute) override {
      found = found || absl::StartsWith(element.Name(), "xacro:");
      for (; attribute != nullptr; attribute = attribute->Next())
        found = found || absl::StrContains(attribute->Value(), "${");
      // The contents of <gazebo> are for other programs, and are not searched.
      return element.Name() != std::string_view("gazebo");
    }
    bool found = false;
  } finder;
  document.Accept(&finder);
  return finder.found || path.extension() == ".xacro";
}

}  // namespace

bool IsUrdf(const fs::path& path, std::string_view text) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".urdf" || extension == ".xacro") return true;
  tinyxml2::XMLDocument document;
  document.Parse(text.data(), text.size());
  return document.FirstChildElement("robot") != nullptr;
}

absl::StatusOr<Conversion> Convert(const fs::path& path, std::string_view text) {
  const std::string name = path.filename().string();
  tinyxml2::XMLDocument urdf;
  urdf.Parse(text.data(), text.size());
  if (IsXacro(path, urdf)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " has xacro macros. Expand them with `xacro ", name,
                     " > robot.urdf`, and use that file as the model"));
  }
  if (urdf.Error()) {
    return ErrorAt(name, urdf.ErrorLineNum(),
                   absl::StrCat("this is not well-formed XML in UTF-8 (", urdf.ErrorName(), ")"));
  }
  const Element* top = urdf.FirstChildElement("robot");
  if (top == nullptr)
    return absl::InvalidArgumentError(name +
                                      ": there is no <robot>, which must be a URDF's top element");

  Repairs repairs;
  ABSL_ASSIGN_OR_RETURN(Description robot, Parse(top, name, repairs));
  NoteIgnored(top, repairs);
  tinyxml2::XMLDocument document;
  Element* mjcf = document.InsertEndChild(document.NewElement("mujoco"))->ToElement();
  ABSL_ASSIGN_OR_RETURN(const CompilerOptions options,
                        ReadExtension(Child(top, "mujoco"), name, mjcf, repairs));
  if (options.discards_visuals) {
    for (Link& link : robot.links) link.visuals.clear();
  }
  MeshFinder finder(path.parent_path(), robot, options, repairs);
  Conversion out{.model = "robot.xml"};
  ABSL_ASSIGN_OR_RETURN(out.files, ResolveMeshes(name, finder, robot, repairs));
  const Masses masses = MassesOf(robot, out.files, options, repairs);
  ABSL_RETURN_IF_ERROR(BodyWriter(name, robot, masses, mjcf, repairs).Write());
  out.files[out.model] = DocumentText(document);
  out.repairs = repairs.Lines();
  return out;
}

}  // namespace landfall::sim::urdf
