# The runtime and landfall-drive. They need only a C++20 compiler, and also build alone:
#   cmake -S runtime -B build-runtime && cmake --build build-runtime
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(landfall-runtime VERSION 0.2.0 LANGUAGES C CXX)
  set(LANDFALL_WERROR OFF CACHE BOOL "Treat warnings as errors")
  include(../cmake/settings.cmake)
  add_compile_options(-Wno-psabi)  # notes on ARM about an ABI change in GCC 10
  landfall_folder(../common/csv)
  add_subdirectory(../policy policy)
endif()
find_package(Threads REQUIRED)

# Apart, since workers run the gate's episodes through it.
landfall_folder(safety PUBLIC landfall_policy_file)
target_include_directories(landfall_runtime_safety PUBLIC include)

# Apart, since the viewer writes the same logs.
landfall_library(landfall_runtime_log SOURCES log.cc
  PUBLIC landfall_policy_file PRIVATE landfall_common_csv Threads::Threads)

add_library(landfall_runtime SHARED)
landfall_configure_target(landfall_runtime
  SOURCES api.cc declaration.cc runtime.cc
  PRIVATE landfall_runtime_log landfall_runtime_safety)
set_target_properties(landfall_runtime PROPERTIES
  OUTPUT_NAME landfall
  EXPORT_NAME runtime
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
  INTERFACE_INCLUDE_DIRECTORIES "")
target_include_directories(landfall_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

landfall_folder(drive PUBLIC landfall_runtime PRIVATE landfall_common_csv Threads::Threads ${CMAKE_DL_LIBS})
landfall_program(landfall-drive SOURCES drive/main.cc PRIVATE landfall_runtime_drive)
target_compile_definitions(landfall-drive PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
landfall_library_path(landfall-drive $ORIGIN/../lib)

add_subdirectory(drivers)

landfall_program(landfall-example SOURCES examples/stand.cc PRIVATE landfall_runtime)
add_library(landfall_example_driver MODULE)
landfall_configure_target(landfall_example_driver SOURCES examples/driver.cc PRIVATE landfall_runtime)
set_target_properties(landfall_example_driver PROPERTIES
  OUTPUT_NAME example PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/landfall/drivers)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(landfall-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(landfall.pc.in landfall.pc @ONLY)
install(TARGETS landfall_runtime EXPORT landfall LIBRARY DESTINATION lib COMPONENT runtime)
install(TARGETS landfall-drive COMPONENT runtime)
install(DIRECTORY include/ DESTINATION include COMPONENT runtime)
install(EXPORT landfall NAMESPACE landfall:: FILE landfall-config.cmake
        DESTINATION lib/cmake/landfall COMPONENT runtime)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/landfall-config-version.cmake
        DESTINATION lib/cmake/landfall COMPONENT runtime)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/landfall.pc DESTINATION lib/pkgconfig COMPONENT runtime)
