landfall_library(landfall_program
  SOURCES command_line.cc output.cc
  PUBLIC landfall_store landfall_telemetry
  PRIVATE CLI11::CLI11)
