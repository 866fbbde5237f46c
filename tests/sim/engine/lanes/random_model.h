// Seeded MJCF models that mix all that the lanes engine supports.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/random.h"

namespace landfall {

// A robot of a few links and one or two loose objects, which tumble onto a floor and onto one
// another. Its first joint is called "spin".
class RandomModel {
 public:
  // The model stands at `x_m` along the world's x axis. With `has_searches`, it also has pairs of
  // shapes whose contact MuJoCo finds by an iterative search.
  RandomModel(uint64_t seed, bool has_searches, double x_m = 0)
      : random_(seed), has_searches_(has_searches), x_m_(x_m) {}

  std::string Xml() {
    const std::string integrator = OneOf({"Euler", "Euler", "implicitfast", "implicitfast", "RK4"});
    std::string xml = absl::StrCat(
        "<mujoco><compiler angle='radian'/><option integrator='", integrator, "' cone='",
        OneOf({"pyramidal", "elliptic"}), "' impratio='", OneOf({"1", "1", "10"}), "'",
        integrator != "implicitfast" && Chance(0.3) ? " density='30' viscosity='.2' wind='1 2 0'"
                                                    : "",
        "/><asset><mesh name='gem' vertex='", Numbers(36, -0.09, 0.09), "'/></asset>",
        "<worldbody><frame pos='", x_m_,
        " 0 0'><geom name='floor' type='plane' size='1 1 1' euler='", Numbers(2, -0.1, 0.1),
        " 0' conaffinity='3'", Surface(), "/>");
    absl::StrAppend(&xml, Body("robot", "0 0 .3", 0));
    for (int object = 0, objects = 1 + static_cast<int>(random_.Below(2)); object < objects;
         ++object) {
      absl::StrAppend(&xml, "<body name='object", object, "' pos='", Numbers(2, -0.1, 0.1), " ",
                      0.6 + 0.2 * object, "'><freejoint/>", Geom(absl::StrCat("object", object)),
                      "</body>");
    }
    return absl::StrCat(xml, "</frame></worldbody>", Couplings(), "</mujoco>");
  }

 private:
  bool Chance(double share) { return random_.Uniform() < share; }
  std::string OneOf(std::initializer_list<const char*> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  std::string Numbers(int count, double low, double high) {
    std::string text;
    while (count-- > 0)
      absl::StrAppendFormat(&text, "%.4f%s", random_.Uniform(low, high), count > 0 ? " " : "");
    return text;
  }
  std::string Maybe(double share, const char* name, int count, double low, double high) {
    return Chance(share) ? absl::StrCat(" ", name, "='", Numbers(count, low, high), "'") : "";
  }

  std::string Surface() {
    std::string text = absl::StrCat(" condim='", OneOf({"1", "3", "3", "4", "6"}), "'");
    absl::StrAppend(&text, " friction='", Numbers(1, 0.3, 1.2), " .02 .01'",
                    Chance(0.2) ? " priority='1'" : "");
    absl::StrAppend(&text, Maybe(0.3, "solmix", 1, 0.2, 3), Maybe(0.2, "margin", 1, 0.001, 0.01));
    absl::StrAppend(&text, Chance(0.1) ? " gap='.005'" : "",
                    Chance(0.2) ? " solimp='.8 .98 .01 .3 3'" : "");
    return text + OneOf({"", "", " solref='.03 .7'", " solref='-3000 -80'", " solref='.03 0'"});
  }

  std::string Geom(const std::string& name) {
    const std::string type = OneOf({"sphere", "capsule", "box", "cylinder", "ellipsoid", "mesh"});
    const bool needs_search = type != "sphere" && type != "capsule" && type != "box";
    std::string text = absl::StrCat("<geom name='", name, "' type='", type, "' ");
    absl::StrAppend(
        &text, type == "mesh" ? "mesh='gem'" : absl::StrCat("size='", Numbers(3, 0.04, 0.08), "'"));
    absl::StrAppend(&text, Maybe(0.5, "pos", 3, -0.03, 0.03), Maybe(0.7, "euler", 3, -2, 2),
                    Surface());
    return text + (needs_search && !has_searches_ ? " contype='2' conaffinity='0'/>" : "/>");
  }

  std::string Joint() {
    const bool is_slide = Chance(0.25);
    const std::string name = joints_.empty() ? "spin" : absl::StrCat("joint", joints_.size());
    joints_.push_back(name);
    std::string text =
        absl::StrCat("<joint name='", name, "' type='", is_slide ? "slide" : "hinge", "'");
    absl::StrAppend(&text, " axis='", Numbers(3, -1, 1), "' armature='", Numbers(1, 0.005, 0.05),
                    "'");
    absl::StrAppend(&text, Maybe(0.5, "pos", 3, -0.05, 0.05), Maybe(0.7, "damping", 1, 0.01, 1));
    absl::StrAppend(&text, Maybe(0.3, "frictionloss", 1, 0.01, 0.5),
                    Maybe(0.3, "stiffness", 1, 1, 10));
    absl::StrAppend(&text, Maybe(0.3, "ref", 1, -0.04, 0.04), Maybe(0.2, "margin", 1, 0, 0.02));
    if (is_slide || Chance(0.6))
      absl::StrAppend(&text, is_slide ? " range='-.05 .05'" : " range='-.5 .5'");
    return text + "/>";
  }

  std::string Body(const std::string& name, const std::string& position, int depth) {
    bodies_.push_back(name);
    std::string text =
        absl::StrCat("<body name='", name, "' pos='", position, "'", Maybe(0.6, "euler", 3, -2, 2));
    absl::StrAppend(&text, Maybe(0.2, "gravcomp", 1, 0.2, 1), ">");
    if (depth == 0 && Chance(0.7)) {
      text += "<freejoint/>";
    } else if (!joints_.empty() && Chance(0.1)) {
      text += "<joint type='ball' damping='.1' armature='.01'/>";
    } else if (joints_.empty() || Chance(0.9)) {
      text += Joint();
      if (Chance(0.3)) text += Joint();
    }
    text += Geom(name);
    const int children = depth == 0 ? 2 : (depth < 3 ? static_cast<int>(random_.Below(3)) : 0);
    for (int child = 0; child < children; ++child) {
      const std::string offset = absl::StrCat(child == 0 ? ".17 " : "-.17 ", Numbers(2, -0.1, 0.1));
      text += Body(absl::StrCat(name, child), offset, depth + 1);
    }
    return text + "</body>";
  }

  std::string Couplings() {
    std::string text;
    if (Chance(0.4))
      text +=
          "<contact><pair geom1='floor' geom2='object0' condim='4' friction='.9 .5 .03 .01 "
          ".01'/></contact>";
    if (Chance(0.3)) text += "<contact><exclude body1='robot0' body2='robot1'/></contact>";
    if (Chance(0.3))
      absl::StrAppend(&text, "<equality><connect body1='", bodies_.back(), "' body2='",
                      OneOf({"robot0", "object0"}), "' anchor='.05 0 0'/></equality>");
    if (joints_.size() < 3) return text;
    if (Chance(0.4))
      absl::StrAppend(&text, "<equality><joint joint1='", joints_.back(),
                      "' joint2='joint1' polycoef='0 .5 .3 .1 .2'/></equality>");
    if (Chance(0.5)) {
      absl::StrAppend(&text,
                      "<tendon><fixed range='-.2 .2' frictionloss='.1' damping='.3' stiffness='4' "
                      "springlength='-.05 .1'>",
                      "<joint joint='", joints_.back(),
                      "' coef='.7'/><joint joint='joint1' coef='-.4'/></fixed></tendon>");
    }
    return text;
  }

  Random random_;
  bool has_searches_;
  double x_m_;
  std::vector<std::string> joints_;
  std::vector<std::string> bodies_;
};

}  // namespace landfall
