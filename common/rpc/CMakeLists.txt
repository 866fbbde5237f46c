landfall_library(landfall_rpc
  SOURCES channel.cc server.cc
  PUBLIC landfall_base landfall_proto_grpc)
