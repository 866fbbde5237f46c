# MuJoCo is the environment's, unless LANDFALL_MUJOCO names another build of it.

set(LANDFALL_MUJOCO "" CACHE PATH
  "Another MuJoCo: an installation's prefix, or the mujoco folder of its Python package")

if(NOT LANDFALL_MUJOCO)
  find_package(mujoco CONFIG REQUIRED)
  return()
endif()

file(GLOB libraries ${LANDFALL_MUJOCO}/libmujoco.so.* ${LANDFALL_MUJOCO}/lib*/libmujoco.so.*)
if(NOT libraries OR NOT EXISTS ${LANDFALL_MUJOCO}/include/mujoco/mujoco.h)
  message(FATAL_ERROR "LANDFALL_MUJOCO: ${LANDFALL_MUJOCO} needs include/mujoco/mujoco.h, and "
    "libmujoco.so.VERSION in itself or in lib")
endif()
list(GET libraries 0 library)

# First, since the environment's has the same name.
cmake_path(GET library PARENT_PATH CMAKE_BUILD_RPATH)
add_library(mujoco::mujoco SHARED IMPORTED)
set_target_properties(mujoco::mujoco PROPERTIES
  IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${LANDFALL_MUJOCO}/include)
