// Reads the files that numpy.savez and numpy.savez_compressed write.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::npz {

// The limits on an archive's arrays, and on their size in all once they are unpacked.
inline constexpr int kMostArrays = 4096;
inline constexpr size_t kMostBytes = size_t{512} << 20;

struct Array {
  // Empty for a scalar.
  std::vector<size_t> shape;
  // The elements in row-major order. An array has either numbers or texts.
  std::vector<double> numbers;
  std::vector<std::string> texts;
};

class Archive {
 public:
  // Whether `bytes` start as a zip file does.
  static bool Recognizes(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }
  static absl::StatusOr<Archive> Open(std::string_view bytes);

  [[nodiscard]] std::vector<std::string> Names() const;
  [[nodiscard]] bool Has(const std::string& name) const { return files_.contains(name); }
  // Reads an array of little-endian floats or integers, or of Unicode strings. Pickled objects are
  // refused. The error names the array.
  [[nodiscard]] absl::StatusOr<Array> Read(const std::string& name) const;

 private:
  // The bytes of each array's .npy file.
  std::map<std::string, std::string> files_;
};

}  // namespace landfall::npz
