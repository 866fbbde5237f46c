#include "common/config/experiment_file.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/config/from_tree.h"
#include "common/config/key_error.h"
#include "common/config/removed_terms.h"
#include "common/config/shipped.h"
#include "common/config/to_yaml.h"
#include "common/config/yaml_reader.h"

namespace landfall::config {
namespace {

namespace fs = std::filesystem;
using Kind = Tree::Kind;

constexpr std::string_view kIdleTask =
    "{rewards: {alive: {weight: 0}}, observations: {actor: {joint_pos: {joints: '*'}, joint_vel: "
    "{}}}}";

absl::Status ErrorAt(const Location& location, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(location.ToString(), ": ", message));
}

// Merges a file and every file that it extends into one tree, base files first.
class Layers {
 public:
  // `named_at` is the location of the `extends` that names the file, or null for a top-level file.
  absl::Status Add(const fs::path& folder, const std::string& name, const Location* named_at) {
    const absl::StatusOr<fs::path> found = FindExperiment(folder, name);
    const absl::StatusOr<std::string> text = found.ok() ? Read(*found) : found.status();
    if (!text.ok()) {
      return named_at != nullptr
                 ? ErrorAt(*named_at, absl::StrCat("extends: ", text.status().message()))
                 : absl::InvalidArgumentError(text.status().message());
    }
    return AddText(*found, *text);
  }

  absl::Status AddText(const fs::path& path, const std::string& text) {
    const auto source = std::make_shared<const Source>(path.string(), path.parent_path());
    ABSL_ASSIGN_OR_RETURN(Tree tree, ParseYaml(text, source));
    if (tree.kind != Kind::kMapping) {
      return ErrorAt({source}, "an experiment is a mapping of keys, not " + tree.Describe());
    }
    chain_.push_back(path);
    ABSL_RETURN_IF_ERROR(AddBases(tree));
    chain_.pop_back();
    // Keys that start with "x-" only hold anchors.
    std::erase_if(tree.children, [](const Tree& child) {
      return child.key == "extends" || child.key.starts_with("x-");
    });
    Merge(std::move(tree), merged_);
    merged_.location = {source};
    terms.Note(merged_);
    return absl::OkStatus();
  }

  Tree Take() { return std::move(merged_); }

  RemovedTerms terms;

 private:
  absl::StatusOr<std::string> Read(const fs::path& path) {
    // The first file is the experiment's own, and does not count against the limit.
    if (files_++ > kMaxExtendedFiles) {
      return absl::InvalidArgumentError(absl::StrCat("an experiment may extend at most ",
                                                     kMaxExtendedFiles,
                                                     " files, directly or through other files"));
    }
    std::error_code missing;
    for (const fs::path& extending : chain_) {
      if (fs::equivalent(extending, path, missing)) {
        return absl::InvalidArgumentError(
            absl::StrCat(path.string(), " extends itself, directly or through other files"));
      }
    }
    return ReadFile(path, kMaxYamlBytes);
  }

  absl::Status AddBases(const Tree& tree) {
    const Tree* extends = tree.Find("extends");
    if (extends == nullptr) return absl::OkStatus();
    const std::span<const Tree> bases =
        extends->kind == Kind::kList ? extends->children : std::span(extends, 1);
    for (const Tree& base : bases) {
      if (base.kind != Kind::kScalar) {
        return ErrorAt(base.location,
                       "extends: must be a file or a list of files, not " + base.Describe());
      }
      ABSL_RETURN_IF_ERROR(Add(base.location.source->folder, base.text, &base.location));
    }
    return absl::OkStatus();
  }

  Tree merged_;
  std::vector<fs::path> chain_;
  int files_ = 0;
};

absl::Status Assign(std::span<const std::string> keys, Tree value, Tree& target) {
  const Location location = value.location;
  const std::string& key = keys.front();
  const bool last = keys.size() == 1;
  if (target.kind == Kind::kList) {
    size_t index = 0;
    if (!absl::SimpleAtoi(key, &index) || index >= target.children.size()) {
      return ErrorAt(location, absl::StrCat(Quoted(key), " is not a valid index: the list has ",
                                            target.children.size(), " items, numbered from 0"));
    }
    if (!last) return Assign(keys.subspan(1), std::move(value), target.children[index]);
    Merge(std::move(value), target.children[index]);
    return absl::OkStatus();
  }
  if (target.kind != Kind::kMapping) {
    target = {.kind = Kind::kMapping, .key = target.key, .location = location};
  }
  if (last) {
    value.key = key;
    Merge({.kind = Kind::kMapping, .children = {std::move(value)}}, target);
    return absl::OkStatus();
  }
  if (target.Find(key) == nullptr) target.children.push_back({.key = key});
  return Assign(keys.subspan(1), std::move(value), *target.Find(key));
}

absl::Status ApplyOverride(const std::string& assignment, Tree& root) {
  const auto source = std::make_shared<const Source>("--set " + Quoted(assignment), fs::path());
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(assignment, absl::MaxSplits('=', 1));
  const std::vector<std::string> keys =
      absl::StrSplit(absl::StripAsciiWhitespace(sides.first), '.');
  if (absl::StripAsciiWhitespace(sides.second).empty() || std::ssize(keys) > kMaxYamlDepth ||
      std::ranges::any_of(keys, &std::string::empty)) {
    return ErrorAt({source}, "expected key=value, as in rollout.envs=512");
  }
  // The value is parsed as a list item, because a document that is only a null counts as no
  // document.
  ABSL_ASSIGN_OR_RETURN(Tree list,
                        ParseYaml(absl::StrCat("- ", sides.second), source, /*numbered=*/false));
  return Assign(keys, std::move(list.children.front()), root);
}

absl::StatusOr<ExperimentFile> Validated(Tree tree, const RemovedTerms& terms) {
  terms.EraseFromCurriculum(tree);
  absl::StatusOr<proto::Experiment> experiment = ExperimentFromTree(tree);
  if (!experiment.ok()) return Locate(experiment.status(), tree);
  return ExperimentFile{*std::move(experiment), std::move(tree)};
}

}  // namespace

absl::StatusOr<ExperimentFile> ReadExperimentFile(const fs::path& path,
                                                  std::span<const std::string> overrides,
                                                  FileKind kind) {
  Layers layers;
  ABSL_RETURN_IF_ERROR(layers.Add({}, path, nullptr));
  Tree tree = layers.Take();
  // A name belongs to its own file: an experiment that extends go2_walk is not go2_walk.
  const Tree* name = tree.Find("name");
  if (name == nullptr || name->location.source != tree.location.source) {
    const Tree own{
        .kind = Kind::kScalar, .key = "name", .text = path.stem(), .location = tree.location};
    Merge({.kind = Kind::kMapping, .children = {own}}, tree);
  }
  for (const std::string& assignment : overrides) {
    ABSL_RETURN_IF_ERROR(ApplyOverride(assignment, tree));
    layers.terms.Note(tree);
  }
  const bool is_rig =
      (kind == FileKind::kRig || tree.Find("rig") != nullptr) && tree.Find("rewards") == nullptr;
  if (is_rig) {
    ABSL_ASSIGN_OR_RETURN(Tree task,
                          ParseYaml(kIdleTask, tree.location.source, /*numbered=*/false));
    Merge(std::move(task), tree);
  }
  ABSL_ASSIGN_OR_RETURN(ExperimentFile file, Validated(std::move(tree), layers.terms));
  file.is_rig = is_rig;
  return file;
}

absl::StatusOr<ExperimentFile> ReadWithOverlay(const fs::path& path, const fs::path& overlay) {
  Layers layers;
  ABSL_RETURN_IF_ERROR(layers.Add({}, path, nullptr));
  ABSL_RETURN_IF_ERROR(layers.Add({}, overlay, nullptr));
  return Validated(layers.Take(), layers.terms);
}

absl::StatusOr<ExperimentFile> ParseExperiment(const std::string& text, const fs::path& path) {
  Layers layers;
  ABSL_RETURN_IF_ERROR(layers.AddText(path, text));
  return Validated(layers.Take(), layers.terms);
}

absl::StatusOr<proto::Experiment> Revalidate(const proto::Experiment& experiment) {
  const auto source = std::make_shared<const Source>("the experiment", fs::path());
  const std::string text = experiment.ByteSizeLong() <= kMaxYamlBytes ? ToYaml(experiment) : "";
  // Leave room for the paths, which are a little longer once the experiment is in a run folder.
  constexpr size_t kRoom = 64;
  if (text.empty() || text.size() + kRoom > kMaxYamlBytes) {
    return ErrorAt({source}, absl::StrCat("written as one YAML file, it is over the limit of ",
                                          kMaxYamlBytes, " bytes"));
  }
  ABSL_ASSIGN_OR_RETURN(const Tree tree, ParseYaml(text, source, /*numbered=*/false));
  return ExperimentFromTree(tree);
}

}  // namespace landfall::config
