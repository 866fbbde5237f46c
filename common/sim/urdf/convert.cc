// MuJoCo's own URDF reader ignores mimic joints and speed limits, fuses links away, and stops at
// the first bad mesh or inertia. So this writes MJCF, which a run then keeps.
#include "common/sim/urdf/convert.h"

#include <tinyxml2.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/sim/model_files.h"
#include "common/sim/servo_specs.h"
#include "common/sim/urdf/inertia.h"
#include "common/sim/urdf/meshes.h"
#include "common/sim/urdf/parse.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;
using Element = tinyxml2::XMLElement;
using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

std::string Text(std::span<const double> numbers) {
  return absl::StrJoin(numbers, " ",
                       [](std::string* out, double number) { out->append(NumberText(number)); });
}

Element* Add(Element* parent, const char* name, Attributes attributes = {}) {
  Element* element = parent->InsertNewChildElement(name);
  for (const auto& [key, value] : attributes) element->SetAttribute(key, value.c_str());
  return element;
}

Element* Placed(Element* element, const Origin& origin) {
  element->SetAttribute("pos", Text(origin.position).c_str());
  element->SetAttribute("quat", Text(origin.quaternion).c_str());
  return element;
}

bool IsSingle(const Joint& joint) {
  return joint.type == "revolute" || joint.type == "continuous" || joint.type == "prismatic";
}

class Converter {
 public:
  Converter(fs::path path, Description robot)
      : path_(std::move(path)), robot_(std::move(robot)), children_(robot_.links.size()) {
    for (const Joint& joint : robot_.joints) children_[joint.parent].push_back(&joint);
    Element* top = document_.InsertEndChild(document_.NewElement("mujoco"))->ToElement();
    top->SetAttribute("model", robot_.name.c_str());
    Add(top, "compiler", {{"angle", "radian"}, {"inertiafromgeom", "false"}});
    assets_ = Add(top, "asset");
    world_ = Add(top, "worldbody");
    contacts_ = Add(top, "contact");
    equalities_ = Add(top, "equality");
    numbers_ = Add(top, "custom");
  }

  absl::StatusOr<Conversion> Run() {
    // By convention, a root of this name is the world itself.
    const bool is_world = robot_.links[robot_.root].name == "world";
    AddContents(robot_.root,
                is_world ? world_ : Add(world_, "body", {{"name", robot_.links[robot_.root].name}}),
                {});
    ABSL_RETURN_IF_ERROR(status_);
    tinyxml2::XMLPrinter printer;
    document_.Print(&printer);
    out_.model = "robot.xml";
    out_.files[out_.model] = printer.CStr();
    for (const auto& [what, names] : notes_)
      out_.repairs.push_back(absl::StrCat(what, ": ", absl::StrJoin(names, ", ")));
    return std::move(out_);
  }

 private:
  void Note(const std::string& what, const std::string& name) {
    std::vector<std::string>& names = notes_[what];
    const std::string shown = PrintableText(name, 100);
    if (names.empty() || names.back() != shown) names.push_back(shown);
  }

  void Fail(std::string_view message) {
    status_.Update(
        absl::InvalidArgumentError(absl::StrCat(path_.filename().string(), ": ", message)));
  }

  [[nodiscard]] double RigidMass(int link) const {
    double mass = robot_.links[link].inertial.mass;
    for (const Joint* joint : children_[link])
      mass += joint->type == "fixed" ? RigidMass(joint->child) : 0;
    return mass;
  }

  // The asset's name.
  absl::StatusOr<std::string> MeshOf(const Shape& shape) {
    const auto [known, is_new] = mesh_files_.emplace(shape.mesh, absl::StatusOr<std::string>());
    if (is_new) {
      absl::StatusOr<MeshFile> file = LoadMesh(shape.mesh, path_);
      bytes_ += file.ok() ? file->contents.size() : 0;
      if (bytes_ > kMaxModelBytes) Fail(ModelLimitsText());
      known->second = file.ok() ? absl::StatusOr<std::string>(
                                      absl::StrCat("meshes/", out_.files.size(), file->extension))
                                : file.status();
      if (file.ok() && status_.ok()) out_.files[*known->second] = std::move(file->contents);
    }
    ABSL_RETURN_IF_ERROR(known->second.status());
    std::string name = absl::StrCat(*known->second, " x ", Text(shape.scale));
    if (mesh_assets_.insert(name).second)
      Add(assets_, "mesh",
          {{"name", name},
           {"file", *known->second},
           {"scale", Text(shape.scale)},
           {"inertia", "shell"}});
    return name;
  }

  // Fails only for a mesh.
  absl::Status AddShape(const Link& link, const Shape& shape, bool collides, Element* body) {
    std::string mesh;
    if (shape.type == "mesh") {
      ABSL_ASSIGN_OR_RETURN(mesh, MeshOf(shape));
    } else if (const size_t used = shape.type == "box" ? 3 : 2 - (shape.type == "sphere" ? 1 : 0);
               std::ranges::min(std::span(shape.size).first(used)) <= 0) {
      Note("a shape with no size was left out", link.name);
      return absl::OkStatus();
    }
    Element* geom = Placed(Add(body, "geom", {{"type", shape.type}}), shape.origin);
    geom->SetAttribute(mesh.empty() ? "size" : "mesh",
                       (mesh.empty() ? Text(shape.size) : mesh).c_str());
    if (shape.colour) geom->SetAttribute("rgba", Text(*shape.colour).c_str());
    geom->SetAttribute("group", collides ? 3 : 2);
    for (const char* mask : {"contype", "conaffinity"}) geom->SetAttribute(mask, collides ? 1 : 0);
    return absl::OkStatus();
  }

  void AddShapes(const Link& link, const std::optional<PrincipalInertia>& inertia, Element* body) {
    bool lacks_collision = false;
    for (const Shape& shape : link.collisions) {
      const absl::Status status = AddShape(link, shape, /*collides=*/true, body);
      if (status.ok()) continue;
      if (!absl::IsUnimplemented(status)) {
        Fail(absl::StrCat("the collision mesh ", PrintableText(shape.mesh, 300), " of the link ",
                          Quoted(link.name), " ", status.message(),
                          "; put its package in a folder above the URDF, or in ROS_PACKAGE_PATH"));
      }
      Note(absl::StrCat("a collision mesh that ", status.message(),
                        inertia ? " became a box of the link's inertia" : " was left out"),
           link.name);
      lacks_collision = true;
    }
    if (lacks_collision && inertia)
      status_.Update(AddShape(
          link, {inertia->axes, "box", EquivalentBox(*inertia, link.inertial.mass)}, true, body));
    for (const Shape& shape : link.visuals) {
      if (const absl::Status status = AddShape(link, shape, /*collides=*/false, body); !status.ok())
        Note(absl::StrCat("a visual mesh that ", status.message(), " was left out"), link.name);
    }
  }

  void AddMimic(const Joint& joint, const Joint::Mimic& mimic) {
    const auto leader = std::ranges::find(robot_.joints, mimic.joint, &Joint::name);
    if (leader == robot_.joints.end() || !IsSingle(*leader) || &*leader == &joint)
      return Note("a mimic of a joint that is absent or fixed was left out", joint.name);
    Add(equalities_, "joint",
        {{"joint1", joint.name},
         {"joint2", mimic.joint},
         {"polycoef", Text(std::array{mimic.offset, mimic.multiplier, 0.0, 0.0, 0.0})},
         {"solref", "0.005 1"},
         {"solimp", "0.99 0.999 0.001"}});
  }

  void AddJoint(const Joint& joint, Element* body) {
    if (joint.type == "floating" && body->Parent() == world_) {
      Add(body, "freejoint", {{"name", joint.name}});
      return;
    }
    if (!IsSingle(joint)) {
      return Fail(absl::StrCat(
          "the joint ", Quoted(joint.name), " is ", joint.type,
          "; write it as prismatic and revolute joints, or for a free base use robot.floating"));
    }
    Element* element = Add(body, "joint",
                           {{"name", joint.name},
                            {"type", joint.type == "prismatic" ? "slide" : "hinge"},
                            {"axis", Text(joint.axis)},
                            {"damping", NumberText(std::max(0.0, joint.damping))},
                            {"frictionloss", NumberText(std::max(0.0, joint.friction))}});
    if (joint.type != "continuous" && joint.lower < joint.upper) {
      element->SetAttribute("range", Text(std::array{joint.lower, joint.upper}).c_str());
    } else if (joint.type != "continuous") {
      Note("a joint whose range is empty has no limits", joint.name);
    }
    if (joint.effort > 0)
      element->SetAttribute("actuatorfrcrange",
                            Text(std::array{-joint.effort, joint.effort}).c_str());
    if (joint.velocity > 0)
      Add(numbers_, "numeric",
          {{"name", absl::StrCat(kSpeedLimitPrefix, joint.name)},
           {"data", NumberText(joint.velocity)}});
    if (joint.mimic) AddMimic(joint, *joint.mimic);
  }

  struct Depth {
    // That move, between the link and the root.
    int joints = 0;
    // Whether its own joint moves.
    bool moves = false;
  };

  // MuJoCo lets a link collide with its parent if that is fixed to the world, though they overlap.
  void ExcludeNeighbours(const Link& link, int joints) {
    if (joints > 1 || link.collisions.empty() || link.name == "world") return;
    for (const std::string& other : near_root_[1 - joints])
      Add(contacts_, "exclude", {{"body1", other}, {"body2", link.name}});
    near_root_[joints].push_back(link.name);
  }

  void AddContents(int index, Element* body, Depth depth) {
    const Link& link = robot_.links[index];
    std::optional<PrincipalInertia> inertia;
    if (link.inertial.mass > 0 && body != world_) {
      inertia = Diagonalize(link.inertial);
      if (!inertia->repair.empty()) Note(inertia->repair, link.name);
      Placed(
          Add(body, "inertial",
              {{"mass", NumberText(link.inertial.mass)}, {"diaginertia", Text(inertia->moments)}}),
          inertia->axes);
    } else if (depth.moves && RigidMass(index) == 0) {
      Add(body, "inertial",
          {{"pos", "0 0 0"}, {"mass", "0.001"}, {"diaginertia", "1e-7 1e-7 1e-7"}});
      Note("a moving link with no mass was given 1 g", link.name);
    }
    AddShapes(link, inertia, body);
    ExcludeNeighbours(link, depth.joints);
    for (const Joint* joint : children_[index]) {
      Element* child =
          Placed(Add(body, "body", {{"name", robot_.links[joint->child].name}}), joint->origin);
      const bool moves = joint->type != "fixed";
      if (moves) AddJoint(*joint, child);
      AddContents(joint->child, child, {depth.joints + (moves ? 1 : 0), moves});
    }
  }

  fs::path path_;
  Description robot_;
  // By link.
  std::vector<std::vector<const Joint*>> children_;
  tinyxml2::XMLDocument document_;
  Element* assets_;
  Element* world_;
  Element* contacts_;
  Element* equalities_;
  Element* numbers_;
  // By the URDF's address: the path among the files.
  std::map<std::string, absl::StatusOr<std::string>> mesh_files_;
  std::set<std::string> mesh_assets_;
  size_t bytes_ = 0;
  // Links with shapes that are 0 and 1 joints from the root.
  std::array<std::vector<std::string>, 2> near_root_;
  std::map<std::string, std::vector<std::string>> notes_;
  Conversion out_;
  absl::Status status_;
};

bool IsXacro(const fs::path& path, std::string_view text) {
  tinyxml2::XMLDocument document;
  document.Parse(text.data(), text.size());
  // Expanded files often keep macros in their comments.
  struct Finder : tinyxml2::XMLVisitor {
    bool VisitEnter(const Element& element, const tinyxml2::XMLAttribute* attribute) override {
      found = found || absl::StartsWith(element.Name(), "xacro:");
      for (; attribute != nullptr; attribute = attribute->Next())
        found = found || absl::StrContains(attribute->Value(), "${");
      // The rest is for other programs.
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
  if (IsXacro(path, text)) {
    return absl::InvalidArgumentError(absl::StrCat(name,
                                                   " has xacro macros. Expand them with `xacro ",
                                                   name, " > robot.urdf`, and name that file"));
  }
  ABSL_ASSIGN_OR_RETURN(Description robot, Parse(text, name));
  return Converter(path, std::move(robot)).Run();
}

}  // namespace landfall::sim::urdf
