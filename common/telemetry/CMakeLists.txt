landfall_library(landfall_telemetry COLD
  SOURCES console.cc metrics.cc progress.cc
  PUBLIC landfall_base prometheus-cpp::core
  PRIVATE absl::log_globals absl::log_initialize prometheus-cpp::pull)
