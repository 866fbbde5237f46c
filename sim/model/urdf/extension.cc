// MuJoCo's own parser reads the values in <mujoco>, so they mean the same here as in MuJoCo.
#include "sim/model/urdf/extension.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "sim/model/handles.h"

namespace landfall::sim::urdf {
namespace {

constexpr auto kApplied = std::to_array<std::string_view>(
    {"meshdir", "assetdir", "strippath", "discardvisual", "fusestatic", "balanceinertia",
     "boundmass", "boundinertia", "settotalmass", "inertiafromgeom"});
// These have no effect on the conversion. In MuJoCo too, a URDF's angles are roll, pitch and yaw in
// radians, whatever `angle` and `eulerseq` say.
constexpr auto kWithoutEffect = std::to_array<std::string_view>(
    {"angle", "eulerseq", "coordinate", "texturedir", "usethread", "saveinertial"});

absl::StatusOr<SpecPtr> ParseWithMujoco(const Element* mjcf) {
  RouteMujocoErrors();
  std::array<char, 500> report{};
  try {
    SpecPtr spec(mj_parseXMLString(DocumentText(*mjcf->GetDocument()).c_str(), nullptr,
                                   report.data(), report.size()));
    if (spec != nullptr) return spec;
  } catch (const MujocoError& error) {
    return absl::InvalidArgumentError(error.what());
  }
  // Only the report's first line is kept. The others locate the error in a generated document that
  // the user never sees.
  const std::string_view text = absl::StripPrefix(report.data(), "XML Error: ");
  return absl::InvalidArgumentError(text.substr(0, text.find('\n')));
}

class ExtensionReader {
 public:
  ExtensionReader(const std::string& file_name, Element* mjcf, Repairs& repairs)
      : file_name_(file_name), mjcf_(mjcf), repairs_(repairs) {}

  absl::StatusOr<CompilerOptions> Read(const Element* extension) {
    for (const Element* section : Children(extension)) {
      const std::string_view name = section->Name();
      const bool is_read = name == "compiler" || name == "option" || name == "size";
      if (is_read && section == Child(extension, section->Name())) {
        ABSL_RETURN_IF_ERROR(Copy(section, mjcf_));
      } else {
        Ignore(absl::StrCat("<", name, ">"), section);
      }
    }
    ABSL_ASSIGN_OR_RETURN(const SpecPtr spec, ParseWithMujoco(mjcf_));
    if (Element* copy = mjcf_->FirstChildElement("compiler")) mjcf_->DeleteChild(copy);
    NoteOverruled(extension, *spec);

    const mjsCompiler& compiler = spec->compiler;
    for (const double value : {compiler.boundmass, compiler.boundinertia, compiler.settotalmass}) {
      if (std::isfinite(value)) continue;
      return ErrorAt(file_name_, Child(extension, "compiler")->GetLineNum(),
                     absl::StrCat("<compiler> takes finite numbers, not ", value));
    }
    using enum CompilerOptions::FromShapes;
    return CompilerOptions{
        .mesh_folder = mjs_getString(compiler.meshdir),
        .strips_paths = spec->strippath,
        .discards_visuals = compiler.discardvisual,
        .balances_inertia = compiler.balanceinertia,
        .least_mass = compiler.boundmass,
        .least_inertia = compiler.boundinertia,
        .total_mass = compiler.settotalmass,
        .from_shapes = compiler.inertiafromgeom == mjINERTIAFROMGEOM_AUTO   ? kIfNotStated
                       : compiler.inertiafromgeom == mjINERTIAFROMGEOM_TRUE ? kAll
                                                                            : kNone};
  }

 private:
  void Ignore(std::string_view what, const Element* at) {
    repairs_.Note("a part of <mujoco> that Landfall does not read is ignored",
                  absl::StrCat(what, " (line ", at->GetLineNum(), ")"));
  }

  // Copies one attribute at a time, so that an error can name it. MuJoCo ignores an unknown
  // attribute in a URDF but refuses it in MJCF, so such an attribute is dropped. Only the text of
  // the error tells it from a bad value.
  absl::Status Copy(const Element* section, Element* parent) {
    const std::string_view kind = section->Name();
    Element* copy = Add(parent, section->Name());
    for (const auto* attribute = section->FirstAttribute(); attribute != nullptr;
         attribute = attribute->Next()) {
      const std::string what = absl::StrCat(attribute->Name(), " of <", kind, ">");
      if (kind == "compiler" && std::ranges::count(kApplied, attribute->Name()) == 0) {
        if (std::ranges::count(kWithoutEffect, attribute->Name()) == 0) Ignore(what, section);
        continue;
      }
      copy->SetAttribute(attribute->Name(), attribute->Value());
      const absl::Status status = ParseWithMujoco(mjcf_).status();
      if (status.ok()) continue;
      if (!absl::StrContains(status.message(), "unrecognized attribute")) {
        return ErrorAt(file_name_, section->GetLineNum(),
                       absl::StrCat(what, " is ", Quoted(attribute->Value()),
                                    ", which is not valid in MJCF. MuJoCo says: ",
                                    PrintableText(status.message())));
      }
      copy->DeleteAttribute(attribute->Name());
      Ignore(what, section);
    }
    for (const Element* child : Children(section)) {
      if (kind == "option" && child == Child(section, "flag")) {
        ABSL_RETURN_IF_ERROR(Copy(child, copy));
      } else {
        Ignore(absl::StrCat("<", child->Name(), "> in <", kind, ">"), child);
      }
    }
    return absl::OkStatus();
  }

  void NoteOverruled(const Element* extension, const mjSpec& spec) {
    const auto overrule = [this](std::string_view what) {
      repairs_.Note("a setting of <mujoco> is overruled", what);
    };
    if (spec.compiler.fusestatic) overrule("fusestatic (each link stays a body, and moves alike)");
    if (!AttributeOf(Child(extension, "option"), "timestep").empty())
      overrule("timestep (physics.timestep_ms sets it)");
    if ((spec.option.enableflags & mjENBL_SLEEP) != 0) overrule("sleep (no body sleeps)");
  }

  const std::string& file_name_;
  Element* mjcf_;
  Repairs& repairs_;
};

}  // namespace

absl::StatusOr<CompilerOptions> ReadExtension(const Element* extension,
                                              const std::string& file_name, Element* mjcf,
                                              Repairs& repairs) {
  if (extension == nullptr) return CompilerOptions{};
  return ExtensionReader(file_name, mjcf, repairs).Read(extension);
}

}  // namespace landfall::sim::urdf
