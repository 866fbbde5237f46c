#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/npz/archive.h"
#include "task/motion/table.h"

namespace landfall::task {
namespace {

class NpzTableReader {
 public:
  NpzTableReader(const TableFile& file, const PoseColumns& known, npz::Archive archive)
      : file_(file), known_(known), archive_(std::move(archive)), table_{.name = file.name} {}

  absl::StatusOr<Table> Read(const std::vector<std::string>& stated) && {
    ABSL_RETURN_IF_ERROR(stated.empty() ? BindByName() : BindInOrder(stated));
    ABSL_RETURN_IF_ERROR(CheckTableSize(file_, rows_, table_.columns.size()));
    if (archive_.Has("fps")) {
      ABSL_ASSIGN_OR_RETURN(const npz::Array fps, Array("fps"));
      if (fps.numbers.size() != 1 || !(fps.numbers[0] >= 0.1 && fps.numbers[0] <= 1e5))
        return Error("has an array 'fps' that is not one number from 0.1 to 100,000");
      table_.rate_hz = fps.numbers[0];
    }
    return std::move(table_);
  }

 private:
  [[nodiscard]] absl::Status Error(std::string_view message) const {
    return file_.Error(absl::StrCat(file_.name, " ", message));
  }

  [[nodiscard]] absl::StatusOr<npz::Array> Array(const std::string& name) const {
    absl::StatusOr<npz::Array> array = archive_.Read(name);
    return array.ok() ? std::move(array) : Error(array.status().message());
  }

  // Reads an array with a row for each time. Of one that has several bodies, as [rows, bodies, 3]
  // does, the first body counts, which is the base.
  absl::StatusOr<npz::Array> Rows(const std::string& name) {
    ABSL_ASSIGN_OR_RETURN(npz::Array array, Array(name));
    if (array.numbers.empty() || array.shape.empty() || array.shape.size() > 3)
      return Error(absl::StrCat("has the array ", Quoted(name), ", which is not rows of numbers"));
    if (!table_.columns.empty() && array.shape[0] != rows_) {
      return Error(absl::StrCat("has ", array.shape[0], " rows in ", Quoted(name), ", and ", rows_,
                                " in other arrays"));
    }
    return array;
  }

  static size_t WidthOf(const npz::Array& array) {
    return array.shape.size() > 1 ? array.shape.back() : 1;
  }

  absl::Status Add(const npz::Array& array, std::span<const std::string> names) {
    const size_t rows = array.shape[0];
    rows_ = rows;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::optional<int> column = known_.Find(names[i]);
      if (!column && names[i] != "skip") table_.unknown.push_back(names[i]);
      if (!column) continue;
      table_.columns.push_back(*column);
      if (!IsWithinTableLimits(rows, table_.columns.size())) continue;
      std::vector<double>& values = table_.values.emplace_back(rows);
      for (size_t row = 0; row < rows; ++row) {
        values[row] = array.numbers[row * (array.numbers.size() / rows) + i];
        if (std::isfinite(values[row])) continue;
        return file_.Error(absl::StrCat(table_.Where(row), ": ", Quoted(names[i]), " is ",
                                        values[row], ", not a finite number"));
      }
    }
    return absl::OkStatus();
  }

  [[nodiscard]] absl::Status CheckJointNames(std::span<const std::string> stated) const {
    if (!archive_.Has("joint_names")) return absl::OkStatus();
    const std::vector<std::string> own = archive_.Read("joint_names").value_or(npz::Array()).texts;
    for (size_t i = 0; own.size() == stated.size() && i < own.size(); ++i) {
      if (!known_.Find(own[i]) || stated[i] == "skip" ||
          known_.Find(own[i]) == known_.Find(stated[i]))
        continue;
      return Error(absl::StrCat("has ", Quoted(own[i]), " in 'joint_names' where ", file_.section,
                                ".columns has ", Quoted(stated[i]),
                                "; to bind the joints by name, remove that key and ", file_.section,
                                ".arrays"));
    }
    return absl::OkStatus();
  }

  absl::Status BindInOrder(std::span<const std::string> stated) {
    const std::vector<std::string> arrays = file_.arrays.empty() ? archive_.Names() : file_.arrays;
    if (file_.arrays.empty() && arrays.size() > 1) {
      return Error(absl::StrCat("has the arrays ", PrintableText(absl::StrJoin(arrays, ", ")),
                                "; list those that hold the columns in ", file_.section,
                                ".arrays"));
    }
    size_t count = 0;
    for (const std::string& name : arrays) {
      ABSL_ASSIGN_OR_RETURN(const npz::Array array, Rows(name));
      count += WidthOf(array);
      if (count <= stated.size()) {
        const std::span<const std::string> own = stated.first(count).last(WidthOf(array));
        ABSL_RETURN_IF_ERROR(name == "joint_pos" ? CheckJointNames(own) : absl::OkStatus());
        ABSL_RETURN_IF_ERROR(Add(array, own));
      }
    }
    if (count == stated.size()) return absl::OkStatus();
    return Error(absl::StrCat("has ", count, " columns in those arrays, and ", file_.section,
                              ".columns stands for ", stated.size()));
  }

  // The columns that an array holds by its name, or none.
  absl::StatusOr<std::vector<std::string>> ColumnsOf(const std::string& array) const {
    if (known_.Find(array)) return std::vector{array};
    // BeyondMimic and mjlab write these two, with the base as the first body.
    if (array == "body_pos_w") return known_.Group("base_pos");
    if (array == "body_quat_w") return known_.Group("base_quat_wxyz");
    if (array != "joint_pos") return known_.Group(array);
    // Simulators order a robot's joints differently, so the order is never guessed.
    if (!archive_.Has("joint_names")) {
      return Error(absl::StrCat("has 'joint_pos' but no array 'joint_names'; state the order in ",
                                file_.section, ".arrays and ", file_.section, ".columns"));
    }
    ABSL_ASSIGN_OR_RETURN(const npz::Array names, Array("joint_names"));
    return names.texts;
  }

  absl::Status BindByName() {
    if (!file_.arrays.empty()) {
      return config::KeyPath{file_.section, "arrays"}.Error(
          absl::StrCat("needs ", file_.section, ".columns, to say what the arrays hold"));
    }
    for (const std::string& name : archive_.Names()) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> columns, ColumnsOf(name));
      if (columns.empty()) continue;
      ABSL_ASSIGN_OR_RETURN(const npz::Array array, Rows(name));
      if (WidthOf(array) != columns.size()) {
        return Error(absl::StrCat("has ", WidthOf(array), " columns in ", Quoted(name), ", not ",
                                  columns.size()));
      }
      ABSL_RETURN_IF_ERROR(Add(array, columns));
    }
    if (!table_.columns.empty()) return absl::OkStatus();
    return Error(absl::StrCat(
        "has the arrays ", PrintableText(absl::StrJoin(archive_.Names(), ", ")),
        "; say what they hold in ", file_.section, ".arrays and ", file_.section, ".columns"));
  }

  const TableFile& file_;
  const PoseColumns& known_;
  npz::Archive archive_;
  Table table_;
  // The rows of each bound array, which `table_` does not hold if they are too many.
  size_t rows_ = 0;
};

}  // namespace

absl::StatusOr<Table> ReadNpzTable(const TableFile& file, const std::vector<std::string>& stated,
                                   const PoseColumns& known) {
  absl::StatusOr<npz::Archive> archive = npz::Archive::Open(file.contents);
  if (!archive.ok()) return file.Error(absl::StrCat(file.name, " ", archive.status().message()));
  return NpzTableReader(file, known, *std::move(archive)).Read(stated);
}

}  // namespace landfall::task
