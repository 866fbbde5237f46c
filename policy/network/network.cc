#include "policy/network/network.h"

#include <algorithm>
#include <array>

#include "policy/graph/builder.h"

namespace landfall::policy {

graph::Graph WithNormalizer(const graph::Graph& network, std::span<const float> mean,
                            std::span<const float> scale, float clip) {
  graph::Builder builder;
  std::array<graph::Value, kNetworkPorts> ports;
  const graph::Value raw = builder.Read(kNetworkInput, 0, static_cast<int>(mean.size()));
  const graph::Value centred = raw - builder.Constant(mean);
  ports[kNetworkInput] = Within(centred * builder.Constant(scale), clip);
  if (const int memory = network.PortWidth(kNetworkMemory); memory > 0)
    ports[kNetworkMemory] = builder.Read(kNetworkMemory, 0, memory);
  builder.Inline(network, ports);
  for (const int port : {kNetworkOutput, kNetworkMemory, kNetworkLatent}) {
    if (ports[port].builder != nullptr) builder.Write(port, 0, ports[port]);
  }
  return builder.Finish();
}

bool Connects(const graph::Graph& network, int inputs, int outputs) {
  const auto reads_well = [](const graph::Node& node) {
    return node.op != graph::Op::kInput || node.port == kNetworkInput ||
           node.port == kNetworkMemory;
  };
  const auto writes_well = [](const graph::Output& output) {
    return output.port != kNetworkInput && output.port < kNetworkPorts && output.start == 0;
  };
  return graph::CanRun(network) && std::ranges::all_of(network.nodes, reads_well) &&
         std::ranges::all_of(network.outputs, writes_well) &&
         network.PortWidth(kNetworkInput) == inputs && network.PortWidth(kNetworkOutput) == outputs;
}

Network::Network(const graph::Graph& graph, ProductKernel kernel)
    : interpreter_(graph, kernel),
      input_size_(graph.PortWidth(kNetworkInput)),
      output_size_(graph.PortWidth(kNetworkOutput)),
      memory_size_(graph.PortWidth(kNetworkMemory)),
      latent_size_(graph.PortWidth(kNetworkLatent)) {}

void Network::Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
                      std::span<float> outputs, std::span<float> memory,
                      std::span<float> latents) const {
  using graph::Port;
  interpreter_.Run({Port::In(inputs, stride), Port::Out(outputs, output_size_),
                    Port::Out(memory, memory_size_), Port::Out(latents, latent_size_)},
                   rows, scratch);
}

}  // namespace landfall::policy
