#include "sim/model/urdf/ignored.h"

#include <array>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace landfall::sim::urdf {
namespace {

// What the conversion reads of one kind of element. In each list, every name has a space before and
// after it.
struct Rule {
  std::string_view element;
  // The attributes that are read or harmless.
  std::string_view attributes;
  // The child elements. Of those in `first`, only the first of each name is read. Those in `all`
  // are all read. Those in `skipped` are not checked.
  std::string_view first;
  std::string_view all;
  std::string_view skipped;
};

constexpr auto kRules = std::to_array<Rule>({
    {"robot", " name version ", " mujoco ", " link joint gazebo transmission ",
     " material sensor "},
    {"link", " name type ", " inertial ", " collision ", " visual material "},
    {"inertial", "", " origin mass inertia "},
    {"origin", " xyz rpy quat_xyzw "},
    {"mass", " value "},
    {"inertia", " ixx ixy ixz iyy iyz izz "},
    {"collision", " name ", " origin geometry ", "", " material verbose "},
    {"geometry", " name ", " box sphere cylinder capsule mesh "},
    {"box", " size "},
    {"sphere", " radius "},
    {"cylinder", " radius length "},
    {"capsule", " radius length "},
    {"mesh", " filename scale "},
    {"joint", " name type dont_collapse ",
     " origin parent child axis limit dynamics mimic safety_controller ", "", " calibration "},
    {"parent", " link "},
    {"child", " link "},
    {"axis", " xyz "},
    {"limit", " lower upper effort velocity acceleration deceleration jerk "},
    {"dynamics", " damping friction "},
    {"mimic", " joint multiplier offset "},
    {"safety_controller", " soft_lower_limit soft_upper_limit "},
    {"gazebo", " reference ", "", "",
     " material visual sensor provideFeedback laserRetro preserveFixedJoint"
     " disableFixedJointLumping "},
    // A URDF's limits are those at the joint, so a plain gearbox changes nothing.
    {"transmission", " name type ", " actuator ", "", " type joint mechanicalReduction "},
    {"actuator", " name ", "", "", " mechanicalReduction hardwareInterface role "},
});

bool Has(std::string_view list, std::string_view name) {
  return absl::StrContains(list, absl::StrCat(" ", name, " "));
}

class IgnoredFinder {
 public:
  explicit IgnoredFinder(Repairs& repairs) : repairs_(repairs) {}

  void Visit(const Element* element) {
    const std::string_view name = element->Name();
    if (name == "transmission" && !IsPlainGearbox(element)) {
      return repairs_.Note("a transmission that couples joints or actuators is ignored",
                           AttributeOf(element, "name"));
    }
    for (const Rule& rule : kRules) {
      if (rule.element == name) Apply(rule, element);
    }
  }

 private:
  static bool IsPlainGearbox(const Element* transmission) {
    const Element* child = Child(transmission, "type");
    const char* type = child != nullptr ? child->GetText() : transmission->Attribute("type");
    return type != nullptr ? absl::StrContains(type, "SimpleTransmission")
                           : Children(transmission, "joint").size() < 2;
  }

  void Apply(const Rule& rule, const Element* element) {
    for (const auto* attribute = element->FirstAttribute(); attribute != nullptr;
         attribute = attribute->Next()) {
      const std::string_view name = attribute->Name();
      if (!Has(rule.attributes, name) && !name.starts_with("xmlns") && !name.starts_with("xsi:"))
        Note(absl::StrCat(name, " of <", rule.element, ">"), element);
    }
    std::set<std::string_view> seen;
    for (const Element* child : Children(element)) {
      const std::string_view name = child->Name();
      const bool is_first = seen.insert(rule.element == "geometry" ? "shape" : name).second;
      if (Has(rule.all, name) || (Has(rule.first, name) && is_first)) {
        Visit(child);
      } else if (!Has(rule.skipped, name)) {
        Note(absl::StrCat(Has(rule.first, name) ? "a second <" : "<", name, "> in <", rule.element,
                          ">"),
             child);
      }
    }
  }

  // Lists each ignored setting once, with the line where it first appears.
  void Note(const std::string& what, const Element* at) {
    if (noted_.insert(what).second) {
      repairs_.Note("a setting that Landfall does not read is ignored",
                    absl::StrCat(what, " (line ", at->GetLineNum(), ")"));
    }
  }

  Repairs& repairs_;
  std::set<std::string> noted_;
};

}  // namespace

void NoteIgnored(const Element* robot, Repairs& repairs) { IgnoredFinder(repairs).Visit(robot); }

}  // namespace landfall::sim::urdf
