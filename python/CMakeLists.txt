# The package `landfall`, as the component `python`. `make wheel` and the conda recipe build it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
# From Python 3.12 on, one module serves every later version.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN landfall ${sources})
landfall_configure_target(_core COLD
  PRIVATE landfall_cli_submission landfall_common_program landfall_runtime landfall_transfer_report
          landfall_transfer_view)
# The static libraries' symbols, Protobuf's templates among them, stay within the module.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

set(LANDFALL_PYTHON_FOLDER . CACHE STRING "Where the package goes, relative to the prefix")
set(package ${LANDFALL_PYTHON_FOLDER}/landfall)
install(TARGETS _core DESTINATION ${package} COMPONENT python)
install(DIRECTORY landfall/ ../configs DESTINATION ${package} COMPONENT python PATTERN __pycache__ EXCLUDE)

if(LANDFALL_BUNDLE)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\"
    \"${CMAKE_CURRENT_SOURCE_DIR}/bundle_libraries.py\" \"$<TARGET_FILE:_core>\"
    \"\${CMAKE_INSTALL_PREFIX}/${package}\" \"$<TARGET_FILE_DIR:landfall_runtime>\"
    \"$<TARGET_FILE_DIR:mujoco::mujoco>\" \"$<TARGET_FILE_DIR:yaml-cpp::yaml-cpp>\")" COMPONENT python)
endif()
