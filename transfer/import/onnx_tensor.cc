#include "transfer/import/onnx_tensor.h"

#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace landfall::transfer {
namespace {

// Four times the largest layer that an experiment can have.
constexpr int64_t kMostTensorValues = int64_t{1} << 24;

absl::Status TensorError(const onnx::TensorProto& tensor, std::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("the tensor ", Quoted(tensor.name()), " ", problem));
}

absl::StatusOr<std::string> ExternalBytes(const onnx::TensorProto& tensor,
                                          const std::filesystem::path& folder, size_t size) {
  std::string location;
  int64_t offset = 0;
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset" && !absl::SimpleAtoi(entry.value(), &offset)) offset = -1;
  }
  if (!IsPlainRelativePath(location))
    return TensorError(tensor, "is stored in " + Quoted(location) + ", outside the file's folder");
  std::string bytes(size, '\0');
  std::error_code missing;
  if (!std::filesystem::is_regular_file(folder / location, missing) ||
      !std::ifstream(folder / location, std::ios::binary)
           .seekg(offset)
           .read(bytes.data(), static_cast<std::streamsize>(size)))
    return TensorError(tensor,
                       "is stored in " + Quoted(location) +
                           ", which is missing or too short; keep that file beside this one");
  return bytes;
}

template <typename Number>
absl::StatusOr<std::vector<double>> ValuesOf(const onnx::TensorProto& tensor,
                                             const google::protobuf::RepeatedField<Number>& listed,
                                             const std::filesystem::path& folder, size_t count) {
  if (!listed.empty()) return std::vector<double>(listed.begin(), listed.end());
  std::string bytes = tensor.raw_data();
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    ABSL_ASSIGN_OR_RETURN(bytes, ExternalBytes(tensor, folder, count * sizeof(Number)));
  }
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(Number));
  return std::vector<double>(numbers.begin(), numbers.end());
}

absl::StatusOr<std::vector<double>> ValuesOf(const onnx::TensorProto& tensor,
                                             const std::filesystem::path& folder, size_t count) {
  switch (tensor.data_type()) {
    case onnx::TensorProto::FLOAT:
      return ValuesOf(tensor, tensor.float_data(), folder, count);
    case onnx::TensorProto::DOUBLE:
      return ValuesOf(tensor, tensor.double_data(), folder, count);
    case onnx::TensorProto::INT32:
      return ValuesOf(tensor, tensor.int32_data(), folder, count);
    case onnx::TensorProto::INT64:
      return ValuesOf(tensor, tensor.int64_data(), folder, count);
    default:
      return TensorError(
          tensor, absl::StrCat("has the type ",
                               onnx::TensorProto::DataType_Name(
                                   static_cast<onnx::TensorProto::DataType>(tensor.data_type())),
                               "; export the policy in FLOAT"));
  }
}

}  // namespace

absl::StatusOr<Eigen::MatrixXd> ReadOnnxTensor(const onnx::TensorProto& tensor,
                                               const std::filesystem::path& folder) {
  int64_t count = 1;
  for (const int64_t size : tensor.dims()) {
    if (size < 1 || size > kMostTensorValues / count)
      return TensorError(tensor,
                         "must have from 1 to " + WithCommas(kMostTensorValues) + " values");
    count *= size;
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> values, ValuesOf(tensor, folder, count));
  if (std::ssize(values) != count)
    return TensorError(tensor,
                       absl::StrCat("has ", values.size(), " values, and its shape needs ", count));
  const int64_t columns = tensor.dims().empty() ? 1 : *tensor.dims().rbegin();
  Eigen::MatrixXd matrix =
      Eigen::Map<const Eigen::MatrixXd>(values.data(), columns, count / columns).transpose();
  if (!matrix.allFinite()) return TensorError(tensor, "has a value that is not a finite number");
  return matrix;
}

}  // namespace landfall::transfer
