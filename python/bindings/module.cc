#include "common/base/version.h"
#include "common/config/shipped.h"
#include "common/telemetry/console.h"
#include "python/bindings/bindings.h"

namespace landfall::python {
namespace {

PyObject* ExceptionFor(absl::StatusCode code) {
  using enum absl::StatusCode;
  if (code == kInvalidArgument || code == kFailedPrecondition || code == kNotFound)
    return PyExc_ValueError;
  if (code == kUnauthenticated || code == kPermissionDenied) return PyExc_PermissionError;
  return code == kUnavailable || code == kDeadlineExceeded ? PyExc_ConnectionError
                                                           : PyExc_RuntimeError;
}

void BindAll(nb::module_& module) {
  telemetry::StartLogging(telemetry::LogStyle::kQuiet);
  // Objects that a script still holds at its exit are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const StatusError& error) {
      PyErr_Format(ExceptionFor(error.code), "%s", error.what());
    }
  });
  module.def("software_version", [] { return std::string(SoftwareVersion()); });
  module.def("set_shipped_folder",
             [](const std::string& folder) { config::SetShippedFolder(folder); });
  module.def("shipped_experiments", config::ShippedExperiments);
  BindClient(module);
  BindRuntime(module);
  BindVectorEnvironment(module);
  BindView(module);
}

}  // namespace
}  // namespace landfall::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares the parameter.
NB_MODULE(_core, module) { landfall::python::BindAll(module); }
