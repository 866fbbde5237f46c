landfall_library(landfall_base
  SOURCES address.cc child_process.cc cpu_count.cc files.cc isolate.cc sha256.cc
          stop_signal.cc text.cc thread_pool.cc version.cc
  PUBLIC absl::check absl::log absl::status absl::status_builder absl::status_macros absl::statusor
         absl::str_format absl::strings absl::synchronization absl::time
  PRIVATE OpenSSL::Crypto)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS LANDFALL_VERSION="${PROJECT_VERSION}")
