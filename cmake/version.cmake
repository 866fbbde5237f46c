# Run as a script with VERSION, COMMIT and ROOT: writes version.cc into the working folder.
if(NOT COMMIT)
  execute_process(COMMAND ${ROOT}/scripts/commit.sh
    OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
configure_file(${ROOT}/common/base/version.cc.in version.cc @ONLY)
