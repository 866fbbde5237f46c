set(LANDFALL_COMMIT "" CACHE STRING "The commit that --version names; by default, git is asked")

# Runs in every build, and touches version.cc only when the commit has changed.
add_custom_target(landfall_version
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DCOMMIT=${LANDFALL_COMMIT}
          -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake
  BYPRODUCTS version.cc)

landfall_folder(base
  PUBLIC absl::check absl::log absl::status absl::status_builder absl::status_macros absl::statusor
         absl::str_format absl::strings absl::synchronization absl::time
  PRIVATE OpenSSL::Crypto)
target_sources(landfall_common_base PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/version.cc)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/version.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

landfall_folder(config COLD
  PUBLIC landfall_common_base landfall_proto
  PRIVATE utf8_range::utf8_validity yaml-cpp::yaml-cpp)
landfall_folder(csv)
landfall_folder(npz COLD PUBLIC landfall_common_base PRIVATE libzip::zip)
landfall_folder(png COLD PUBLIC landfall_common_base PRIVATE ${LODEPNG_LIBRARY})
landfall_folder(program COLD
  PUBLIC landfall_common_rpc landfall_common_store landfall_common_telemetry
  PRIVATE CLI11::CLI11 OpenSSL::Crypto)
landfall_folder(rpc COLD
  PUBLIC landfall_common_telemetry landfall_proto_grpc
  PRIVATE gRPC::grpc++_reflection OpenSSL::Crypto)
landfall_folder(store COLD PUBLIC landfall_common_config PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(telemetry COLD
  PUBLIC landfall_common_base prometheus-cpp::core
  PRIVATE absl::log_globals absl::log_internal_globals prometheus-cpp::pull)
