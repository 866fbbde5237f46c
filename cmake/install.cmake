# Four components: `worker`; `learner`, which has the command and the simulated robot too; and
# `libtorch` and `runtime`, which their own folders install.

# The programs look for the shipped configs beside their own folder, in the build too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/landfall)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/landfall/configs SYMBOLIC)

install(TARGETS landfall-worker COMPONENT worker)
install(TARGETS landfall landfall-device-check landfall-learner landfall-scan landfall-sum COMPONENT learner)
install(TARGETS landfall_sim_driver DESTINATION lib/landfall/drivers COMPONENT learner)
install(DIRECTORY configs DESTINATION share/landfall COMPONENT learner)
foreach(component worker learner)
  install(FILES LICENSE DESTINATION share/doc/landfall COMPONENT ${component})
endforeach()

set(shells bash zsh fish)
set(scripts bash-completion/completions/landfall zsh/site-functions/_landfall
    fish/vendor_completions.d/landfall.fish)
foreach(shell script IN ZIP_LISTS shells scripts)
  cmake_path(GET script PARENT_PATH folder)
  set(file ${PROJECT_BINARY_DIR}/share/${script})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:landfall>\" completion ${shell}
    OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT learner)
  install(FILES ${file} DESTINATION share/${folder} COMPONENT learner)
endforeach()

if(LANDFALL_BUNDLE)
  function(landfall_bundle_program program component)
    landfall_bundle(${program} COMPONENT ${component} FOLDER lib/landfall OPENED ${ARGN}
      LIBRARIES $<TARGET_FILE_DIR:yaml-cpp::yaml-cpp> MUJOCO $<TARGET_FILE_DIR:mujoco::mujoco>)
    landfall_library_path(${program} $ORIGIN/../lib/landfall)
  endfunction()
  landfall_bundle_program(landfall-worker worker)
  foreach(program landfall landfall-device-check landfall-learner landfall-scan)
    landfall_bundle_program(${program} learner)
  endforeach()
  # UCC's parts for sums in the CPU's memory. UCX has TCP built in.
  landfall_bundle_program(landfall-sum learner
    ucc/libucc_cl_basic.so ucc/libucc_ec_cpu.so ucc/libucc_mc_cpu.so ucc/libucc_tl_ucp.so)
  # The command has bundled all that the simulated robot needs, a newer libstdc++ included.
  landfall_library_path(landfall_sim_driver $ORIGIN/..)
  landfall_library_path(landfall-drive $ORIGIN/../lib $ORIGIN/../lib/landfall)
endif()
