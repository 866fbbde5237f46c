# The module needs LibTorch alone, so this folder also builds by itself, for another LibTorch than
# the environment's: see docs/gpu.md.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(landfall_libtorch LANGUAGES CXX)
  include(../../../cmake/settings.cmake)
endif()

# LibTorch's own CMake files would want a CUDA compiler, although nothing here is compiled by it.
find_library(TORCH_CPU torch_cpu REQUIRED)
cmake_path(GET TORCH_CPU PARENT_PATH torch_libraries)
find_library(TORCH_C10 c10 PATHS ${torch_libraries} NO_DEFAULT_PATH REQUIRED)
find_library(TORCH_CUDA torch_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(landfall_libtorch MODULE)
landfall_configure_target(landfall_libtorch COLD SOURCES ${sources} PRIVATE ${TORCH_CPU} ${TORCH_C10})
target_include_directories(landfall_libtorch SYSTEM PRIVATE ${torch_libraries}/../include)
# A sanitizer's runtime is in the program that loads the module.
if(NOT LANDFALL_SANITIZE)
  target_link_options(landfall_libtorch PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(landfall_libtorch PROPERTIES
  OUTPUT_NAME module PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/landfall/libtorch)

if(TORCH_CUDA)
  find_library(TORCH_C10_CUDA c10_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH REQUIRED)
  find_path(CUDA_HEADERS cuda_runtime.h PATHS /usr/local/cuda
    PATH_SUFFIXES include targets/x86_64-linux/include REQUIRED)
  target_compile_definitions(landfall_libtorch PRIVATE LANDFALL_CUDA)
  target_include_directories(landfall_libtorch SYSTEM PRIVATE ${CUDA_HEADERS})
  target_link_libraries(landfall_libtorch PRIVATE ${TORCH_CUDA} ${TORCH_C10_CUDA})
  # CUDA's runtime comes with LibTorch's own libraries, whichever way those were installed.
  target_link_options(landfall_libtorch PRIVATE LINKER:-z,undefs)
endif()

install(TARGETS landfall_libtorch DESTINATION lib/landfall/libtorch COMPONENT libtorch)
if(LANDFALL_BUNDLE)
  # MKL opens its kernels according to the processor, and cuDNN and NVRTC their parts when first used.
  landfall_bundle(landfall_libtorch COMPONENT libtorch FOLDER lib/landfall/libtorch
    LIBRARIES ${torch_libraries} MUJOCO ${torch_libraries}
    OPENED libmkl_def.so.* libmkl_mc3.so.* libmkl_avx*.so.* libmkl_vml_*.so.*
           libcaffe2_nvrtc.so libcudnn*.so.9 libnvrtc-builtins.so.??.?)
  landfall_library_path(landfall_libtorch $ORIGIN)
endif()
