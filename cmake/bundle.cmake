# Run while installing: copies what BINARY needs from the environment's LIBRARIES folder and from
# MUJOCO into FOLDER of the prefix, so that it outlives them. They find one another through $ORIGIN.
# OPENED has patterns in LIBRARIES for those that are opened by name while running.
# file(GET_RUNTIME_DEPENDENCIES) would prefer the system's older libstdc++ and OpenSSL.

set(needed)
foreach(pattern IN LISTS OPENED)
  file(GLOB found ${LIBRARIES}/${pattern})
  list(APPEND needed ${found})
endforeach()

set(unread ${BINARY} ${needed})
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
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${FOLDER})
foreach(library IN LISTS needed)
  string(REPLACE ${MUJOCO}/ "" name ${library})
  string(REPLACE ${LIBRARIES}/ "" name ${name})
  cmake_path(GET name PARENT_PATH subfolder)
  file(MAKE_DIRECTORY ${folder}/${subfolder})
  # Renamed into place, as a running program may have the old one mapped.
  file(COPY_FILE ${library} ${folder}/${name}.new)
  file(RENAME ${folder}/${name}.new ${folder}/${name})
endforeach()
