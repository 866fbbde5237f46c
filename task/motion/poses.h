// Turns the files that `motion` and `starts` name into poses of the model.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "sim/model/robot.h"
#include "task/motion/table.h"

namespace landfall::task {

// Rows of MuJoCo's qpos or qvel.
struct Rows {
  [[nodiscard]] size_t size() const { return width == 0 ? 0 : values.size() / width; }
  std::span<const double> operator[](size_t row) const {
    return std::span(values).subspan(row * width, width);
  }
  // Appends a copy of `row`, and returns it.
  std::span<double> Add(std::span<const double> row) {
    width = row.size();
    values.insert(values.end(), row.begin(), row.end());
    return std::span(values).last(width);
  }

  size_t width = 0;
  std::vector<double> values;
};

// Adds the files of `motion` and `starts` to the bundle, and points their keys into it.
absl::StatusOr<proto::Bundle> WithPoseFiles(proto::Bundle bundle);

// The bundle's file that `path` names, as the key SECTION.file does.
absl::StatusOr<TableFile> BundledTable(
    const proto::Bundle& bundle, const std::string& section, const std::string& path,
    const google::protobuf::RepeatedPtrField<std::string>& columns,
    const google::protobuf::RepeatedPtrField<std::string>& arrays);

// One qpos for each of the table's rows. What it has no column for is as in the default pose.
// Joints are kept within their ranges, and values that can only be mistakes, such as degrees, are
// refused.
absl::StatusOr<Rows> PosesOf(const TableFile& file, const Table& table, const PoseColumns& known,
                             const mjModel& model, const sim::Robot& robot);

// The states in which episodes may start: the keyframes and the rows that `starts` names.
absl::StatusOr<Rows> ReadStarts(const proto::Bundle& bundle, const mjModel& model,
                                const sim::Robot& robot, std::vector<std::string>& warnings);

}  // namespace landfall::task
