# Run as a script with VERSION, COMMIT and ROOT: writes version.cc into the working folder.
if(NOT COMMIT AND EXISTS ${ROOT}/.git)
  execute_process(COMMAND git -C ${ROOT} describe --always --abbrev=12 --dirty=.modified --exclude=*
    OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT COMMIT)
  set(COMMIT unknown)
endif()
configure_file(${ROOT}/common/base/version.cc.in version.cc @ONLY)
