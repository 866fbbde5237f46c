find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

landfall_library(landfall_test_support
  SOURCES support/fixtures.cc support/programs.cc
  PUBLIC GTest::gmock landfall_rollout landfall_store)

# Every *_test.cc under FOLDERS goes into one program, which runs in the root of the checkout.
function(landfall_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM ARG_FOLDERS APPEND /*_test.cc)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  landfall_program(${name} SOURCES ${sources}
    PRIVATE GTest::gmock_main landfall_test_support ${ARG_LIBRARIES})
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

landfall_tests(common_tests FOLDERS common transfer LIBRARIES landfall_telemetry landfall_transfer)
landfall_tests(learner_tests FOLDERS learner LIBRARIES landfall_learner torch)
landfall_tests(end_to_end_tests FOLDERS end_to_end LIBRARIES landfall_rpc)
add_dependencies(end_to_end_tests programs)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME CreateEnv COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/scripts/create_env_test.py)

landfall_program(landfall-bench SOURCES bench/speed.cc PRIVATE landfall_learner)
