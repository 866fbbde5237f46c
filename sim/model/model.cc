#include "sim/model/model.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "sim/model/drives.h"
#include "sim/model/keyframes.h"
#include "sim/model/model_files.h"
#include "sim/model/scene.h"
#include "sim/model/settle.h"
#include "sim/model/urdf/convert.h"

namespace landfall::sim {
namespace {

namespace fs = std::filesystem;

// The folder in which MuJoCo sees a bundle's files. It is not on the disk.
constexpr std::string_view kBundleRoot = "/landfall-bundle";

absl::Status ModelError(const fs::path& path, const ModelFiles& files, std::string_view report) {
  const config::KeyPath key{"robot", "model"};
  if (const absl::Status limit = files.limit_error(); !limit.ok())
    return key.Error(limit.message());
  // A failed read need not be the cause, because MuJoCo tries several paths for some files. MuJoCo
  // has no error codes, so only its text says whether it gave up on a file. If that text changes,
  // the user gets MuJoCo's report below in place of our more exact one.
  if (const absl::Status read = files.last_read_error();
      !read.ok() && absl::StrContainsIgnoreCase(report, "opening file")) {
    return key.Error(read.message());
  }
  const std::string line = absl::StrReplaceAll(absl::StripAsciiWhitespace(report),
                                               {{"\n\n", "; "}, {"\n", "; "}, {"Error: ", ""}});
  return key.Error(absl::StrCat(path.filename().string(), ": ", line));
}

// Refuses a joint that IsPlayJoint would take for a play joint. `spec` must not have been edited
// yet, since the edits add the real ones.
absl::Status CheckJointNames(mjSpec& spec) {
  for (mjsElement* joint = mjs_firstElement(&spec, mjOBJ_JOINT); joint != nullptr;
       joint = mjs_nextElement(&spec, joint)) {
    const std::string_view name = mjs_getString(mjs_getName(joint));
    if (!IsPlayJointName(name)) continue;
    return config::KeyPath{"robot", "model"}.Error(absl::StrCat(
        "the joint ", Quoted(name), " must be renamed; names that start with ", Quoted(kPlayPrefix),
        " are reserved for the joints that Landfall adds for backlash and cables"));
  }
  return absl::OkStatus();
}

absl::StatusOr<ModelPtr> Compile(const fs::path& path, const ModelFiles& files,
                                 std::span<const ModelEdit> edits) {
  RouteMujocoErrors();
  std::array<char, 1024> report{};
  try {
    const SpecPtr spec(mj_parseXML(path.c_str(), files.vfs(), report.data(), report.size()));
    if (spec == nullptr) return ModelError(path, files, report.data());

    if (mjs_firstElement(spec.get(), mjOBJ_PLUGIN) != nullptr)
      return ModelError(path, files, "the model uses a MuJoCo plugin, and plugins are not allowed");
    ABSL_RETURN_IF_ERROR(CheckJointNames(*spec));
    for (const ModelEdit& edit : edits) edit(*spec);
    ModelPtr model(mj_compile(spec.get(), files.vfs()));
    if (model == nullptr) return ModelError(path, files, mjs_getError(spec.get()));
    return model;
  } catch (const MujocoError& error) {
    return ModelError(path, files, error.what());
  }
}

absl::StatusOr<std::optional<urdf::Conversion>> ConvertIfUrdf(const fs::path& path) {
  const config::KeyPath key{"robot", "model"};
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxModelBytes);
  if (!text.ok()) return key.Error(text.status().message());
  if (!urdf::IsUrdf(path, *text)) return std::nullopt;
  absl::StatusOr<urdf::Conversion> converted = urdf::Convert(path, *text);
  if (!converted.ok()) return key.Error(converted.status().message());
  return *std::move(converted);
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return *path.lexically_relative(folder).begin() != "..";
}

// Checks a bundle's size and paths. A bundle may come from anyone, and its files are written into
// the run's folder.
absl::Status CheckFiles(const proto::Bundle& bundle) {
  const config::KeyPath key{"robot", "model"};
  std::set<fs::path> paths;
  size_t bytes = 0;
  for (const proto::BundleFile& file : bundle.files()) {
    bytes += file.contents().size();
    if (bytes > kMaxModelBytes || paths.size() >= kMaxModelFiles)
      return key.Error(ModelLimitsText());
    if (!IsPlainRelativePath(file.path())) {
      return key.Error(absl::StrCat("the file ", Quoted(file.path()),
                                    " must have a relative path with no '..', ':' or '\\'"));
    }
    if (!paths.insert(file.path()).second)
      return key.Error("two of the bundle's files have the relative path " + Quoted(file.path()));
  }
  for (const fs::path& path : paths) {
    const auto next = paths.upper_bound(path);
    if (next != paths.end() && IsWithin(*next, path))
      return key.Error(Quoted(path.string()) + " is both a file and a folder");
  }
  const std::string& model = bundle.experiment().robot().model();
  if (IsPlainRelativePath(model) && paths.contains(model)) return absl::OkStatus();
  return key.Error(Quoted(model) + " is not among the bundle's files");
}

absl::StatusOr<ModelPtr> CompileBundle(const proto::Bundle& bundle,
                                       std::span<const ModelEdit> edits) {
  ABSL_RETURN_IF_ERROR(CheckFiles(bundle));
  const fs::path path = kBundleRoot / fs::path(bundle.experiment().robot().model());
  const ModelFiles files(path, [&bundle](const fs::path& file) -> absl::StatusOr<std::string> {
    const auto found = std::ranges::find(
        bundle.files(), file.lexically_relative(kBundleRoot).string(), &proto::BundleFile::path);
    if (found != bundle.files().end()) return found->contents();
    return absl::NotFoundError(absl::StrCat(
        file.string(),
        " is not in the model's bundle; in the model, refer to it by a relative path"));
  });
  return Compile(path, files, edits);
}

// The factor by which `settotalmass` scales the model's own masses. Adding the scene's objects must
// not change that factor.
absl::StatusOr<double> MassScaleForObjects(const proto::Bundle& bundle) {
  if (bundle.experiment().scene().objects().empty()) return 1;
  double total_kg = 0;
  const ModelEdit leave_unscaled = [&total_kg](mjSpec& spec) {
    total_kg = std::exchange(spec.compiler.settotalmass, -1);
  };
  ABSL_ASSIGN_OR_RETURN(const ModelPtr unscaled, CompileBundle(bundle, {&leave_unscaled, 1}));
  return total_kg > 0 ? total_kg / mj_getTotalmass(unscaled.get()) : 1;
}

// Adds the assembly keyframe if the model may have closed loops. Other models are spared the second
// compilation that filling it in takes.
void AddAssemblyKey(mjSpec& spec) {
  for (mjsElement* equality = mjs_firstElement(&spec, mjOBJ_EQUALITY); equality != nullptr;
       equality = mjs_nextElement(&spec, equality)) {
    if (mjs_asEquality(equality)->type == mjEQ_JOINT) continue;
    mjs_setName(mjs_addKey(&spec)->element, kAssemblyKey);
    return;
  }
}

void ApplyOptions(const proto::Physics& physics, mjOption& options) {
  static const auto& flags = *new std::map<std::string, int>{{"island", mjDSBL_ISLAND},
                                                             {"midphase", mjDSBL_MIDPHASE},
                                                             {"eulerdamp", mjDSBL_EULERDAMP},
                                                             {"multiccd", mjDSBL_MULTICCD}};
  if (physics.has_solver_tolerance()) options.tolerance = physics.solver_tolerance();
  for (const std::string& name : physics.disable()) {
    if (const auto flag = flags.find(name); flag != flags.end())
      options.disableflags |= flag->second;
  }

  // Sleep is always off, because the state that is swapped between environments does not record
  // which bodies sleep.
  options.enableflags &= ~mjENBL_SLEEP;
}

}  // namespace

absl::StatusOr<proto::Bundle> BundleWithModel(proto::Experiment experiment) {
  std::error_code unknown;
  const fs::path named = fs::absolute(experiment.robot().model(), unknown);
  fs::path path = fs::weakly_canonical(named.parent_path(), unknown) / named.filename();
  if (!path.is_absolute() || !path.has_filename()) {
    return config::KeyPath{"robot", "model"}.Error(absl::StrCat("cannot read ", named.string()));
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<urdf::Conversion> converted, ConvertIfUrdf(path));
  if (converted) path = kBundleRoot / fs::path(converted->model);
  ModelFiles files(path, [&converted](const fs::path& file) -> absl::StatusOr<std::string> {
    if (!converted) return ReadFile(file, kMaxModelBytes);
    const auto found = converted->files.find(file.lexically_relative(kBundleRoot).string());
    if (found == converted->files.end()) return absl::NotFoundError(file.string());
    return found->second;
  });
  ABSL_ASSIGN_OR_RETURN(const ModelPtr alone, Compile(path, files, {{NameGeoms}}));
  SettleDefaults(*alone, experiment);

  auto contents_by_path = files.TakeFiles();
  fs::path root = path.parent_path();
  for (const auto& [file, contents] : contents_by_path) {
    while (!IsWithin(file, root)) root = root.parent_path();
  }
  proto::Bundle bundle;
  for (auto& [file, contents] : contents_by_path) {
    proto::BundleFile& packed = *bundle.add_files();
    packed.set_path(file.lexically_relative(root).string());
    packed.set_contents(std::move(contents));
  }
  if (converted)
    bundle.mutable_repairs()->Assign(converted->repairs.begin(), converted->repairs.end());
  experiment.mutable_robot()->set_model(path.lexically_relative(root).string());
  *bundle.mutable_experiment() = std::move(experiment);
  return bundle;
}

absl::StatusOr<ModelPtr> CompileAlone(const proto::Bundle& bundle) {
  return CompileBundle(bundle, {{NameGeoms}});
}

absl::StatusOr<ModelPtr> CompileModel(const proto::Bundle& bundle,
                                      std::span<const ModelEdit> edits) {
  ABSL_ASSIGN_OR_RETURN(const double mass_scale, MassScaleForObjects(bundle));
  ABSL_ASSIGN_OR_RETURN(std::vector<ModelEdit> all, SceneEdits(bundle, mass_scale));
  all.insert(all.end(), edits.begin(), edits.end());
  all.emplace_back(AddAssemblyKey);
  ABSL_ASSIGN_OR_RETURN(ModelPtr model, CompileBundle(bundle, all));
  if (const ptrdiff_t key = mj_name2id(model.get(), mjOBJ_KEY, kAssemblyKey); key >= 0) {
    ABSL_ASSIGN_OR_RETURN(const ModelPtr alone, CompileAlone(bundle));
    std::ranges::copy(StartingPositions(*alone, *model), &model->key_qpos[key * model->nq]);
  }
  ApplyOptions(bundle.experiment().physics(), model->opt);
  return model;
}

}  // namespace landfall::sim
