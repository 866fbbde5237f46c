#include "sim/model/urdf/parse.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace landfall::sim::urdf {
namespace {

constexpr int kDeepestChain = 200;

// Reads a URDF. It keeps the first error and reads on, so that its methods need no error handling.
class Reader {
 public:
  Reader(std::string file_name, Repairs& repairs)
      : file_name_(std::move(file_name)), repairs_(repairs) {}

  absl::StatusOr<Description> Read(const Element* robot) {
    const std::vector<const Element*> links = Children(robot, "link");
    if (links.empty() || links.size() > kMostLinks)
      Fail(robot, absl::StrCat("<robot> has ", links.size(),
                               " links; the number must be from 1 to ", kMostLinks));
    if (!status_.ok()) return status_;
    out_.name = robot->Attribute("name") != nullptr ? robot->Attribute("name") : "robot";
    for (const Element* material : Children(robot, "material")) ColourOf(material);
    for (const Element* link : links) ReadLink(link);
    parents_.assign(links.size(), -1);
    for (const Element* joint : Children(robot, "joint")) ReadJoint(joint);
    if (status_.ok()) FindRoot(links);
    if (!status_.ok()) return status_;
    return std::move(out_);
  }

 private:
  void Fail(const Element* at, std::string_view message) {
    status_.Update(ErrorAt(file_name_, at->GetLineNum(), message));
  }

  std::string Text(const Element* element, const char* name) {
    const char* text = element->Attribute(name);
    if (text != nullptr && *text != 0) return text;
    Fail(element, absl::StrCat("<", element->Name(), "> needs the attribute `", name, "`"));
    return "";
  }

  // `values` stay as they are if the element or the attribute is absent.
  template <size_t kCount>
  std::array<double, kCount> Numbers(const Element* element, const char* name,
                                     std::array<double, kCount> values = {}) {
    const char* text = element == nullptr ? nullptr : element->Attribute(name);
    if (text == nullptr) return values;
    const std::vector<std::string_view> words =
        absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
    bool fits = words.size() == kCount;
    for (size_t i = 0; fits && i < kCount; ++i)
      fits = absl::SimpleAtod(words[i], &values[i]) && std::isfinite(values[i]);
    if (!fits) {
      Fail(element, absl::StrCat("<", element->Name(), "> ", name, " must be ",
                                 kCount == 1 ? "a number"
                                             : absl::StrCat(kCount, " numbers with spaces between"),
                                 ", not ", Quoted(text)));
    }
    return values;
  }

  double Number(const Element* element, const char* name, double otherwise = 0) {
    return Numbers<1>(element, name, {otherwise})[0];
  }

  std::optional<double> Limit(const Element* element, const char* name) {
    if (element == nullptr || element->Attribute(name) == nullptr) return std::nullopt;
    if (double value = 0; absl::SimpleAtod(element->Attribute(name), &value) && std::isinf(value))
      return value;
    return Number(element, name);
  }

  Origin OriginOf(const Element* parent) {
    const Element* element = Child(parent, "origin");
    Origin origin{.position = Numbers<3>(element, "xyz")};
    mju_euler2Quat(origin.quaternion.data(), Numbers<3>(element, "rpy").data(), "XYZ");
    if (element == nullptr || element->Attribute("quat_xyzw") == nullptr) return origin;
    const auto [x, y, z, w] = Numbers<4>(element, "quat_xyzw");
    std::array turn = {w, x, y, z};
    const std::string stated = Quoted(element->Attribute("quat_xyzw"));
    if (const double length = mju_normalize4(turn.data()); length < 1e-9 || std::isinf(length))
      Fail(element, absl::StrCat("<origin> quat_xyzw is ", stated, "; its length must be 1"));
    if (element->Attribute("rpy") != nullptr &&
        std::abs(mju_dot(turn.data(), origin.quaternion.data(), 4)) < 1 - 1e-6) {
      Fail(element, absl::StrCat("<origin> has rpy ", Quoted(element->Attribute("rpy")),
                                 " and quat_xyzw ", stated, ", which differ; keep one of them"));
    }
    origin.quaternion = turn;
    repairs_.Note("an origin is turned by its quat_xyzw, which MuJoCo's own reader ignores",
                  absl::StrCat("line ", element->GetLineNum()));
    return origin;
  }

  std::optional<std::array<double, 4>> ColourOf(const Element* material) {
    if (material == nullptr) return std::nullopt;
    const std::string name =
        material->Attribute("name") != nullptr ? material->Attribute("name") : "";
    if (const Element* colour = Child(material, "color"))
      colours_[name] = Numbers<4>(colour, "rgba", {0.7, 0.7, 0.7, 1});
    const auto found = colours_.find(name);
    return found == colours_.end() ? std::nullopt : std::optional(found->second);
  }

  static bool HasSize(const Shape& shape) {
    if (shape.type == "mesh") return std::ranges::count(shape.scale, 0) == 0;
    const size_t used = shape.type == "box" ? 3 : shape.type == "sphere" ? 1 : 2;
    return std::ranges::min(std::span(shape.size).first(used)) > 0;
  }

  void ReadShape(const Element* element, const Link& link, std::vector<Shape>& shapes) {
    const std::string no_size = "a shape with no size was left out";
    const Element* geometry = Child(Child(element, "geometry"));
    if (geometry == nullptr) return repairs_.Note(no_size, link.name);
    Shape shape{.origin = OriginOf(element),
                .type = geometry->Name(),
                .colour = ColourOf(Child(element, "material")),
                .line = geometry->GetLineNum()};
    if (shape.type == "box") {
      mju_scl3(shape.size.data(), Numbers<3>(geometry, "size").data(), 0.5);
    } else if (shape.type == "sphere" || shape.type == "cylinder" || shape.type == "capsule") {
      shape.size = {Number(geometry, "radius"), Number(geometry, "length") / 2};
    } else if (shape.type == "mesh") {
      shape.mesh = Text(geometry, "filename");
      shape.scale = Numbers<3>(geometry, "scale", shape.scale);
    } else {
      Fail(geometry, "a shape must be a box, a sphere, a cylinder, a capsule or a mesh, not " +
                         Quoted(shape.type));
    }
    if (!HasSize(shape)) return repairs_.Note(no_size, link.name);
    shapes.push_back(std::move(shape));
  }

  void ReadLink(const Element* element) {
    Link& link = out_.links.emplace_back(Text(element, "name"));
    if (!link_ids_.emplace(link.name, out_.links.size() - 1).second)
      Fail(element, "there is a second link named " + Quoted(link.name));
    const Element* inertial = Child(element, "inertial");
    const auto moment = [&](const char* name) { return Number(Child(inertial, "inertia"), name); };
    const Inertial stated = {
        OriginOf(inertial),
        Number(Child(inertial, "mass"), "value"),
        {moment("ixx"), moment("ixy"), moment("ixz"), moment("ixy"), moment("iyy"), moment("iyz"),
         moment("ixz"), moment("iyz"), moment("izz")}};
    if (inertial != nullptr) link.inertial = stated;
    if (stated.mass < 0)
      Fail(inertial, absl::StrCat("the mass of ", Quoted(link.name), " is ", stated.mass,
                                  "; it must be at least 0"));
    for (const Element* shape : Children(element, "collision"))
      ReadShape(shape, link, link.collisions);
    for (const Element* shape : Children(element, "visual")) ReadShape(shape, link, link.visuals);
  }

  int LinkOf(const Element* joint, const char* role) {
    const Element* element = Child(joint, role);
    if (element == nullptr) {
      Fail(joint, absl::StrCat("<joint> needs a <", role, ">"));
      return 0;
    }
    const std::string name = Text(element, "link");
    if (const auto found = link_ids_.find(name); found != link_ids_.end()) return found->second;
    std::vector<std::string> known(status_.ok() ? out_.links.size() : 0);
    for (size_t i = 0; i < known.size(); ++i) known[i] = out_.links[i].name;
    Fail(element, absl::StrCat("there is no link ", Quoted(name), "; ", Suggest(name, known)));
    return 0;
  }

  void ReadJoint(const Element* element) {
    const Element* limit = Child(element, "limit");
    const Element* dynamics = Child(element, "dynamics");
    const Element* safety = Child(element, "safety_controller");
    Joint joint{.name = Text(element, "name"),
                .type = absl::AsciiStrToLower(Text(element, "type")),
                .parent = LinkOf(element, "parent"),
                .child = LinkOf(element, "child"),
                .origin = OriginOf(element),
                .lower = Limit(limit, "lower"),
                .upper = Limit(limit, "upper"),
                .soft_lower = Limit(safety, "soft_lower_limit"),
                .soft_upper = Limit(safety, "soft_upper_limit"),
                .effort = Limit(limit, "effort").value_or(0),
                .velocity = Limit(limit, "velocity").value_or(0),
                .acceleration = Limit(limit, "acceleration").value_or(0),
                .deceleration = Limit(limit, "deceleration").value_or(0),
                .jerk = Limit(limit, "jerk").value_or(0),
                .damping = Number(dynamics, "damping"),
                .friction = Number(dynamics, "friction"),
                .line = element->GetLineNum()};
    const std::vector<std::string> types = {"revolute", "continuous", "prismatic", "fixed",
                                            "floating", "planar",     "spherical"};
    if (std::ranges::count(types, joint.type) == 0)
      Fail(element, absl::StrCat("a joint's type cannot be ", Quoted(joint.type), "; ",
                                 Suggest(joint.type, types)));
    if (joint.type != "fixed" && joint.type != "floating" && joint.type != "spherical") {
      joint.axis = Numbers<3>(Child(element, "axis"), "xyz", joint.axis);
      if (mju_normalize3(joint.axis.data()) < 1e-9)
        Fail(element, absl::StrCat("the axis of ", Quoted(joint.name),
                                   " is 0 0 0; it must have a direction"));
    }
    if (const Element* mimic = Child(element, "mimic"))
      joint.mimic = {Text(mimic, "joint"), Number(mimic, "multiplier", 1), Number(mimic, "offset")};
    if (!joint_names_.insert(joint.name).second)
      Fail(element, "there is a second joint named " + Quoted(joint.name));
    if (std::exchange(parents_[joint.child], joint.parent) >= 0)
      Fail(element, absl::StrCat("the link ", Quoted(out_.links[joint.child].name),
                                 " has a second parent; a URDF is a tree"));
    out_.joints.push_back(std::move(joint));
  }

  void FindRoot(const std::vector<const Element*>& links) {
    out_.root = static_cast<int>(std::ranges::find(parents_, -1) - parents_.begin());
    for (int link = 0; link < std::ssize(links) && status_.ok(); ++link) {
      int top = link;
      for (int depth = 0; depth < kDeepestChain && parents_[top] >= 0; ++depth) top = parents_[top];
      const std::string name = Quoted(out_.links[link].name);
      if (parents_[top] >= 0) {
        Fail(
            links[link],
            absl::StrCat("the link ", name, " does not reach a root within ", kDeepestChain,
                         " joints; the joints must form a tree, with no loop and no longer chain"));
      } else if (top != out_.root) {
        Fail(links[link], absl::StrCat("no joints connect the links ", name, " and ",
                                       Quoted(out_.links[out_.root].name)));
      }
    }
  }

  std::string file_name_;
  Repairs& repairs_;
  absl::Status status_;
  Description out_;
  std::map<std::string, int> link_ids_;
  std::set<std::string> joint_names_;
  std::map<std::string, std::array<double, 4>> colours_;
  std::vector<int> parents_;
};

}  // namespace

absl::StatusOr<Description> Parse(const Element* robot, const std::string& file_name,
                                  Repairs& repairs) {
  return Reader(file_name, repairs).Read(robot);
}

Element* Placed(Element* element, const Origin& origin) {
  element->SetAttribute("pos", NumbersText(origin.position).c_str());
  element->SetAttribute("quat", NumbersText(origin.quaternion).c_str());
  return element;
}

}  // namespace landfall::sim::urdf
