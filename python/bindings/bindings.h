// The module landfall._core. It is private to the package, which gives it a documented surface.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::python {

namespace nb = nanobind;

// For a function that touches no Python object.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Each is defined in the file that has its name.
void BindClient(nb::module_& module);
void BindRuntime(nb::module_& module);
void BindVectorEnvironment(nb::module_& module);
void BindView(nb::module_& module);

// Becomes a ValueError for bad input, a ConnectionError for an unreachable learner, and otherwise a
// RuntimeError.
struct StatusError : std::runtime_error {
  explicit StatusError(const absl::Status& status)
      : std::runtime_error(std::string(status.message())), code(status.code()) {}

  absl::StatusCode code;
};

inline void Check(const absl::Status& status) {
  if (!status.ok()) throw StatusError(status);
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// A NumPy array that C++ reads or writes in place.
template <typename T>
using Buffer = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

template <typename T>
std::span<T> SpanOf(const Buffer<T>& array, size_t size) {
  if (array.size() != size) throw std::invalid_argument("an array has the wrong size");
  return {array.data(), size};
}

// A new NumPy array of `rows` by `columns` values.
template <typename T>
nb::object CopyOf(const T* values, size_t rows, size_t columns) {
  if (rows == 0) return nb::module_::import_("numpy").attr("zeros")(nb::make_tuple(0, columns));
  return nb::ndarray<nb::numpy, T>(const_cast<T*>(values), {rows, columns})
      .cast(nb::rv_policy::copy);
}

}  // namespace landfall::python
