landfall_library(landfall_rpc COLD
  SOURCES channel.cc control_client.cc credentials.cc make_credentials.cc server.cc
  PUBLIC landfall_base landfall_proto_grpc
  PRIVATE gRPC::grpc++_reflection OpenSSL::Crypto)
