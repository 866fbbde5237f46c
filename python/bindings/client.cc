#include "cli/submission/request.h"
#include "common/program/learner_flags.h"
#include "common/rpc/control_client.h"
#include "common/rpc/make_credentials.h"
#include "common/store/json.h"
#include "python/bindings/bindings.h"
#include "transfer/report/training_page.h"

namespace landfall::python {
namespace {

using rpc::ControlClient;

ControlClient ConnectTo(const std::string& learner, const std::string& credentials, bool insecure,
                        double timeout_s) {
  const Address address = Check(Address::Parse(learner));
  return {Check(program::ResolveLearner(address, credentials, insecure, rpc::Role::kUser)),
          absl::Seconds(timeout_s)};
}

std::string SubmitExperiment(const ControlClient& client, const std::string& experiment,
                             const std::vector<std::string>& overrides,
                             const std::string& warm_start, const std::string& request_id) {
  proto::SubmitRequest request = Check(cli::MakeSubmitRequest(experiment, overrides, warm_start));
  request.set_request_id(request_id.empty() ? rpc::RandomToken() : request_id);
  return Check(client.Submit(request)).id();
}

}  // namespace

// Summaries are returned as JSON, in the form that the commands print.
void BindClient(nb::module_& module) {
  nb::class_<ControlClient>(module, "Client")
      .def_static("open", ConnectTo)
      .def("submit", SubmitExperiment, WithoutGil())
      .def(
          "list", [](const ControlClient& self) { return store::ToJson(Check(self.List())); },
          WithoutGil())
      .def(
          "status",
          [](const ControlClient& self, const std::string& id) {
            return store::ToJson(Check(self.GetStatus(id)));
          },
          WithoutGil())
      .def(
          "stop",
          [](const ControlClient& self, const std::string& id) {
            return store::ToJson(Check(self.Stop(id)));
          },
          WithoutGil())
      .def(
          "fetch",
          [](const ControlClient& self, const std::string& id, const std::string& folder) {
            Check(self.Fetch(id, folder));
            Check(transfer::WriteTrainingPage(store::RunFolder(folder)));
          },
          WithoutGil());
}

}  // namespace landfall::python
