# Run while installing: copies what PROGRAM needs from the environment's LIBRARIES folder and from
# MUJOCO into lib/landfall, so that it outlives them. They find one another through $ORIGIN.
# file(GET_RUNTIME_DEPENDENCIES) would prefer the system's older libstdc++ and OpenSSL.

# LibTorch and MKL open these by name while running, MKL's according to the processor.
set(needed)
if(NOT PROGRAM MATCHES "worker$")
  file(GLOB needed ${LIBRARIES}/libmkl_def.so.* ${LIBRARIES}/libmkl_mc3.so.*
    ${LIBRARIES}/libmkl_avx*.so.* ${LIBRARIES}/libmkl_vml_*.so.* ${LIBRARIES}/libcaffe2_nvrtc.so)
endif()

set(unread ${PROGRAM} ${needed})
while(unread)
  execute_process(COMMAND ${OBJDUMP} --private-headers ${unread}
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "NEEDED +[^\n]+" libraries "${headers}")
  list(TRANSFORM libraries REPLACE "NEEDED +libmujoco" ${MUJOCO}/libmujoco)
  list(TRANSFORM libraries REPLACE "NEEDED +" ${LIBRARIES}/)
  set(unread)
  foreach(library IN LISTS libraries)
    # The environment lacks only the C library and the GPU's driver.
    if(EXISTS ${library} AND NOT library IN_LIST needed)
      list(APPEND needed ${library})
      list(APPEND unread ${library})
    endif()
  endforeach()
endwhile()

# Under the names that are asked for, since CUDA's are links into another folder.
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/landfall)
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  # Renamed into place, as a running program may have the old one mapped.
  file(COPY_FILE ${library} ${folder}/${name}.new)
  file(RENAME ${folder}/${name}.new ${folder}/${name})
endforeach()
