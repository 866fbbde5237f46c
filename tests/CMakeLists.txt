find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Test code compiles in half the time unoptimised, and what it times is in the libraries.
add_compile_options(-O0)

landfall_library(landfall_test_support
  SOURCES support/cluster.cc support/fixtures.cc support/programs.cc support/proxy.cc
          support/rig.cc support/small_disk.cc
  PUBLIC GTest::gmock landfall_common_rpc landfall_common_store landfall_task_rollout)

add_library(physics_shim MODULE)
landfall_configure_target(physics_shim SOURCES support/physics_shim.cc PRIVATE mujoco::mujoco)
set_target_properties(physics_shim PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(name faulty miswired)
  add_library(${name}_driver MODULE)
  landfall_configure_target(${name}_driver SOURCES support/${name}_driver.cc PRIVATE landfall_runtime)
  target_compile_definitions(${name}_driver PRIVATE SIM_DRIVER="$<TARGET_FILE:landfall_sim_driver>")
  set_target_properties(${name}_driver PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/landfall/drivers)
endforeach()

set(drivers landfall_runtime_drivers_ros2 landfall_runtime_drivers_serial landfall_runtime_drivers_unitree)
if(TARGET landfall_dds_types)
  list(APPEND drivers landfall_dds_types)
endif()

find_package(ZLIB REQUIRED)
# The rest of sim/scan needs CoACD, which cannot share a program with Bullet.
landfall_library(landfall_fuzz_targets
  SOURCES fuzz/dds_targets.cc fuzz/driver_targets.cc fuzz/measured_targets.cc fuzz/mesh_targets.cc
          fuzz/operator_targets.cc fuzz/stored_targets.cc fuzz/stream_targets.cc fuzz/written_targets.cc
          ../learner/replicas/replica_job.cc ../sim/scan/ground.cc ../sim/scan/repair.cc ../sim/scan/scan_file.cc
  PRIVATE ${drivers} ${LODEPNG_LIBRARY} Eigen3::Eigen landfall_common_png landfall_learner landfall_transfer_export
          landfall_transfer_identify landfall_transfer_import landfall_test_support meshoptimizer::meshoptimizer
          ONNX::onnx_proto ZLIB::ZLIB)
# A replica's job is compiled again under another name, with sums that need no process or network.
set_source_files_properties(fuzz/stream_targets.cc ../learner/replicas/replica_job.cc PROPERTIES
  COMPILE_DEFINITIONS "ReplicaJob=LoneReplicaJob;SumProcess=LoneSums" SKIP_UNITY_BUILD_INCLUSION ON)
# These drivers are compiled again for a DDS without a network. Their entries need different names.
if(TARGET landfall_dds_types)
  target_sources(landfall_fuzz_targets PRIVATE fuzz/fake_dds.cc
    ../runtime/drivers/ros2/dds/link.cc ../runtime/drivers/unitree/dds/link.cc)
  set_source_files_properties(../runtime/drivers/ros2/dds/link.cc PROPERTIES
    COMPILE_DEFINITIONS DriverProtocol=Ros2Protocol SKIP_UNITY_BUILD_INCLUSION ON)
  set_source_files_properties(../runtime/drivers/unitree/dds/link.cc PROPERTIES
    COMPILE_DEFINITIONS DriverProtocol=UnitreeProtocol SKIP_UNITY_BUILD_INCLUSION ON)
endif()
add_library(landfall_fuzz_main OBJECT)
landfall_configure_target(landfall_fuzz_main SOURCES fuzz/main.cc)
if(LANDFALL_SANITIZE)
  landfall_program(landfall-fuzz PRIVATE landfall_fuzz_main landfall_fuzz_targets)
  target_link_options(landfall-fuzz PRIVATE -fsanitize=fuzzer)
endif()

set(test_timeout_s 300)
if(LANDFALL_SANITIZE)
  # The physics is over ten times as slow.
  set(test_timeout_s 1800)
endif()

# Every *_test.cc under FOLDERS goes into one program, which runs in the root of the checkout.
function(landfall_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM ARG_FOLDERS APPEND /*_test.cc)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  landfall_program(${name} SOURCES ${sources}
    PRIVATE GTest::gmock_main landfall_test_support ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX MATCH "^[a-z_]+" folder ${path})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT ${test_timeout_s})
endfunction()

landfall_library(landfall_differential SOURCES models/differential.cc models/fields.cc models/lanes_comparison.cc
  PUBLIC landfall_cli_check)
target_compile_options(landfall_differential PRIVATE -O1)
landfall_program(landfall-models SOURCES models/main.cc PRIVATE landfall_differential)

landfall_tests(unit_tests FOLDERS cli common models policy runtime sim task transfer worker
  LIBRARIES ${drivers} hwy::hwy landfall_cli_init landfall_differential landfall_runtime_safety
            landfall_transfer_compare landfall_transfer_export landfall_transfer_video landfall_worker)
add_dependencies(unit_tests landfall-scan)
landfall_tests(learner_tests FOLDERS fuzz learner LIBRARIES landfall_fuzz_targets landfall_learner)
landfall_tests(end_to_end_tests FOLDERS end_to_end LIBRARIES landfall_runtime landfall_transfer_eval)
add_dependencies(end_to_end_tests faulty_driver landfall_example_driver miswired_driver physics_shim programs)

landfall_program(landfall-replay SOURCES outside/replay.cc PRIVATE landfall_task_rollout)
landfall_program(landfall-rounds SOURCES outside/rounds.cc PRIVATE landfall_test_support)
landfall_program(landfall-record SOURCES outside/record.cc PRIVATE landfall_test_support)
landfall_program(landfall-bench-lanes SOURCES bench/lanes.cc PRIVATE landfall_common_store landfall_differential)
target_compile_options(landfall-bench-lanes PRIVATE -O2)
landfall_program(landfall-bench SOURCES bench/speed.cc PRIVATE landfall_learner)
target_compile_options(landfall-bench PRIVATE -O2)
foreach(name fleet scale soak)
  landfall_program(landfall-${name} SOURCES bench/${name}.cc
    PRIVATE GTest::gmock_main landfall_test_support)
  add_dependencies(landfall-${name} physics_shim programs)
endforeach()

# The learner and the worker on simulated cores, for bench/machines.py.
set(loop _ZN8landfall10ThreadPool11ParallelForEiRKSt8functionIFviEE)
set(unit _ZN8landfall7rollout14TrainingRunner3RunERKNS0_5ActorERKNS_5proto4UnitERKSt6atomicIbESt4spanIKSt4byteLm18446744073709551615EE)
add_library(landfall_simulated_cores OBJECT)
landfall_configure_target(landfall_simulated_cores SOURCES bench/simulated_cores.cc PUBLIC landfall_task_rollout)
target_compile_options(landfall_simulated_cores PRIVATE -O3)
target_compile_definitions(landfall_simulated_cores PRIVATE LOOP_SYMBOL="${loop}" UNIT_SYMBOL="${unit}")
target_link_options(landfall_simulated_cores INTERFACE LINKER:--wrap=${loop},--wrap=${unit},--wrap=poll,--wrap=send)
foreach(name learner worker)
  add_executable(simulated-${name} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:landfall-${name}>)
  target_link_libraries(simulated-${name} PRIVATE landfall_simulated_cores landfall_common_program landfall_${name})
endforeach()
add_custom_target(simulated_programs DEPENDS simulated-learner simulated-worker)
