#include "task/motion/poses.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "sim/model/keyframes.h"
#include "sim/model/model.h"

namespace landfall::task {
namespace {

constexpr size_t kLargestFile = size_t{64} << 20;
// Retargeted clips overshoot the joints' ranges a little. These are in rad and in m.
constexpr double kHingeSlack = 0.5;
constexpr double kSlideSlack = 0.05;
constexpr double kFarthest = 1e6;

absl::Status Pack(const std::string& section, std::string& path, proto::Bundle& bundle) {
  absl::StatusOr<std::string> contents = ReadFile(path, kLargestFile);
  if (!contents.ok()) return config::KeyPath{section, "file"}.Error(contents.status().message());
  path = absl::StrCat("landfall/", section, "/",
                      absl::StrReplaceAll(std::filesystem::path(path).filename().string(),
                                          {{":", "-"}, {"\\", "-"}}));
  proto::BundleFile& file = *bundle.add_files();
  file.set_path(path);
  file.set_contents(*std::move(contents));
  return absl::OkStatus();
}

// Brings a joint's values in `qpos` within what it can do, or says what is wrong with them.
std::string Repair(const mjModel& model, ptrdiff_t joint, const PoseColumns& known,
                   std::span<double> qpos) {
  const int first = model.jnt_qposadr[joint];
  if (model.jnt_type[joint] == mjJNT_FREE) {
    const double length = mju_normalize4(&qpos[first + 3]);
    if (std::abs(length - 1) < 0.05) return "";
    return absl::StrCat("the quaternion with ", Quoted(known.NameOf(first + 3)), " has the length ",
                        length, ", not 1; check the order of the columns");
  }
  if (model.jnt_type[joint] == mjJNT_BALL || !model.jnt_limited[joint]) return "";
  const double* range = &model.jnt_range[2 * joint];
  const double given = std::exchange(qpos[first], std::clamp(qpos[first], range[0], range[1]));
  const double slack = model.jnt_type[joint] == mjJNT_HINGE ? kHingeSlack : kSlideSlack;
  if (std::abs(given - qpos[first]) <= slack) return "";
  return absl::StrCat(Quoted(known.NameOf(first)), " is ", given, ", far outside its range of ",
                      range[0], " to ", range[1],
                      "; check the order of the columns, and that they are in radians and metres");
}

// The joints that the table moves. It must have all columns of each.
absl::StatusOr<std::vector<int>> JointsOf(const TableFile& file, const Table& table,
                                          const PoseColumns& known, const mjModel& model) {
  const auto has = [&table](int column) { return std::ranges::count(table.columns, column) > 0; };
  std::vector<int> joints;
  for (int joint = 0; joint < model.njnt; ++joint) {
    const int first = model.jnt_qposadr[joint];
    const auto columns =
        std::views::iota(first, first + (model.jnt_type[joint] == mjJNT_FREE ? 7 : 1));
    if (std::ranges::none_of(columns, has)) continue;
    if (const auto missing = std::ranges::find_if_not(columns, has); missing != columns.end())
      return file.Error(absl::StrCat(file.name, " has no column ", Quoted(known.NameOf(*missing))));
    joints.push_back(joint);
  }
  return joints;
}

absl::Status AddKeyframes(const proto::Bundle& bundle, const mjModel& model,
                          const sim::Robot& robot, Rows& poses) {
  const config::KeyPath key{"starts", "keyframes"};
  ABSL_ASSIGN_OR_RETURN(const sim::ModelPtr alone, sim::CompileAlone(bundle));
  if (alone->nkey == 0) return key.Error("the model has no keyframes");
  std::vector<std::string> names(alone->nkey);
  for (int id = 0; id < alone->nkey; ++id) names[id] = &alone->names[alone->name_keyadr[id]];
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<int> keys,
      sim::NameSet("keyframe", names).Select(bundle.experiment().starts().keyframes(), key));
  for (const int id : keys) sim::ApplyKeyframe(*alone, id, model, poses.Add(robot.default_qpos));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<proto::Bundle> WithPoseFiles(proto::Bundle bundle) {
  proto::Experiment& experiment = *bundle.mutable_experiment();
  if (experiment.motion().has_file()) {
    ABSL_RETURN_IF_ERROR(Pack("motion", *experiment.mutable_motion()->mutable_file(), bundle));
  }
  if (experiment.starts().has_file()) {
    ABSL_RETURN_IF_ERROR(Pack("starts", *experiment.mutable_starts()->mutable_file(), bundle));
  }
  return bundle;
}

absl::StatusOr<TableFile> BundledTable(
    const proto::Bundle& bundle, const std::string& section, const std::string& path,
    const google::protobuf::RepeatedPtrField<std::string>& columns,
    const google::protobuf::RepeatedPtrField<std::string>& arrays) {
  const auto found = std::ranges::find(bundle.files(), path, &proto::BundleFile::path);
  if (found == bundle.files().end())
    return config::KeyPath{section, "file"}.Error("the bundle has no file " + Quoted(path));
  return TableFile{section,
                   PrintableText(std::filesystem::path(path).filename().string()),
                   found->contents(),
                   {columns.begin(), columns.end()},
                   {arrays.begin(), arrays.end()}};
}

absl::StatusOr<Rows> PosesOf(const TableFile& file, const Table& table, const PoseColumns& known,
                             const mjModel& model, const sim::Robot& robot) {
  ABSL_RETURN_IF_ERROR(CheckTableSize(file, table.rows(), model.nq));
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> joints, JointsOf(file, table, known, model));
  Rows poses;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::span<double> qpos = poses.Add(robot.default_qpos);
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (table.columns[i] == known.time()) continue;
      const double value = qpos[table.columns[i]] = table.values[i][row];
      if (std::abs(value) <= kFarthest) continue;
      return file.Error(absl::StrCat(table.Where(row), ": ", Quoted(known.NameOf(table.columns[i])),
                                     " is ", value, "; the limit is 1,000,000"));
    }
    for (const int joint : joints) {
      if (const std::string problem = Repair(model, joint, known, qpos); !problem.empty())
        return file.Error(absl::StrCat(table.Where(row), ": ", problem));
    }
  }
  return poses;
}

absl::StatusOr<Rows> ReadStarts(const proto::Bundle& bundle, const mjModel& model,
                                const sim::Robot& robot, std::vector<std::string>& warnings) {
  const proto::Starts& starts = bundle.experiment().starts();
  Rows poses;
  if (starts.has_file()) {
    const PoseColumns known(model, robot);
    ABSL_ASSIGN_OR_RETURN(const TableFile file, BundledTable(bundle, "starts", starts.file(),
                                                             starts.columns(), starts.arrays()));
    ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(file, known));
    ABSL_ASSIGN_OR_RETURN(poses, PosesOf(file, table, known, model, robot));
    // A state needs no particular column, so nothing else would show a misspelled one.
    if (!table.unknown.empty()) {
      warnings.push_back(
          absl::StrCat(file.name, " has columns that name nothing in the model, and are not used: ",
                       PrintableText(absl::StrJoin(table.unknown, ", "), 300)));
    }
  }
  if (starts.has_keyframes()) {
    ABSL_RETURN_IF_ERROR(AddKeyframes(bundle, model, robot, poses));
  }
  if (poses.size() > 0 && bundle.experiment().motion().has_file())
    return config::KeyPath{"starts"}.Error(
        "cannot be used with `motion`, whose episodes start in the clip");
  return poses;
}

}  // namespace landfall::task
