# Run while installing: copies what PROGRAM needs from the environment's LIBRARIES folder into
# lib/landfall, so that it outlives the environment. They find one another through $ORIGIN.

# LibTorch and MKL open these by name while running, MKL's according to the processor.
set(opened)
if(NOT PROGRAM MATCHES "worker$")
  file(GLOB opened ${LIBRARIES}/libmkl_def.so.* ${LIBRARIES}/libmkl_mc3.so.*
    ${LIBRARIES}/libmkl_avx*.so.* ${LIBRARIES}/libmkl_vml_*.so.* ${LIBRARIES}/libcaffe2_nvrtc.so)
endif()

# The C library is the system's, and the CUDA driver comes with the GPU.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAM} MODULES ${opened} DIRECTORIES ${LIBRARIES}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv|util|cuda|nvidia-ml)\\.so"
  RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX conflicting)
foreach(name IN LISTS conflicting_FILENAMES)
  list(APPEND needed ${LIBRARIES}/${name})
endforeach()
file(INSTALL ${needed} ${opened} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/landfall
  FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
