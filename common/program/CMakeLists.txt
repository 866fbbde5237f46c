landfall_library(landfall_program COLD
  SOURCES command_line.cc learner_flags.cc output.cc
  PUBLIC landfall_rpc landfall_store landfall_telemetry
  PRIVATE CLI11::CLI11 OpenSSL::Crypto)
