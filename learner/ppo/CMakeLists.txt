# The update needs LibTorch alone, so it can be built and checked on a GPU machine that has nothing
# else: see docs/performance.md.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(landfall_ppo LANGUAGES CXX)
  include(../../cmake/settings.cmake)
  add_subdirectory(../../policy policy)
endif()

find_package(Torch CONFIG REQUIRED GLOBAL)

landfall_library(landfall_learner_ppo
  SOURCES advantages.cc normalizer.cc options.cc ppo.cc state.cc symmetry.cc
          cpu/loss.cc cpu/mlp.cc cpu/model.cc cpu/network.cc
          libtorch/forward.cc libtorch/gru.cc libtorch/loss.cc libtorch/model.cc
  PUBLIC landfall_policy_network
  PRIVATE torch)

# These options let the compiler vectorise the plain loops.
set_source_files_properties(normalizer.cc cpu/model.cc cpu/network.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-math-errno")

# No symbol comes from libtorch.so, but in a CUDA build it is what loads libtorch_cuda.so. With it,
# the same programs use a GPU once that build is put in the CPU build's place.
target_link_options(landfall_learner_ppo INTERFACE
  LINKER:--push-state,--no-as-needed,$<TARGET_FILE:torch>,--pop-state)

landfall_program(landfall-device-check SOURCES device_check.cc PRIVATE landfall_learner_ppo)
