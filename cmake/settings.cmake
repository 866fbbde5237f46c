# Compiler settings and target helpers, shared with the folders that also build alone.
include_guard(GLOBAL)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH LANDFALL_ROOT)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O2)

# Most of a file's compile time goes on the libraries' headers, so a folder compiles as one unit.
# Names in the anonymous namespaces of one folder must therefore differ.
option(CMAKE_UNITY_BUILD "Compile the files of a folder together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# conda-forge's Abseil has another ABI without NDEBUG, so debug builds define it too.
add_compile_definitions(NDEBUG)
add_link_options(LINKER:--as-needed)
# The runtime and the simulated robot are shared libraries, which show only their C functions.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A program then holds no copies of the libraries' variables, which LibTorch's module would not see.
add_compile_options(-fPIC)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

option(LANDFALL_WERROR "Treat warnings as errors" ON)
set(LANDFALL_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    # GCC takes a source file in a unity build for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    $<$<BOOL:${LANDFALL_WERROR}>:-Werror>)

option(LANDFALL_SANITIZE "With Clang: AddressSanitizer, UBSan and the coverage that libFuzzer needs" OFF)
if(LANDFALL_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined,fuzzer-no-link)
  # Later Clangs mangle some templates differently from the GCC that built the libraries.
  add_compile_options(-fclang-abi-compat=17)
  # Abseil's tables would have another layout than in its libraries.
  add_compile_definitions(NDEBUG_SANITIZER)
endif()

# Code that runs once a command or once an update compiles a quarter faster like this.
set(LANDFALL_COLD $<$<CONFIG:Release>:-O1>)

function(landfall_configure_target name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "COLD" "" "SOURCES;PUBLIC;PRIVATE")
  target_sources(${name} PRIVATE ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${LANDFALL_ROOT})
  target_compile_options(${name} PRIVATE ${LANDFALL_WARNINGS} $<$<BOOL:${ARG_COLD}>:${LANDFALL_COLD}>)
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# landfall_library(NAME [COLD] SOURCES ... [PUBLIC ...] [PRIVATE ...]), and likewise for a program.
function(landfall_library name)
  add_library(${name} STATIC)
  landfall_configure_target(${name} ${ARGN})
endfunction()

# landfall_folder(FOLDER [COLD] [RECURSE] [PUBLIC ...] [PRIVATE ...]) makes a library of a folder's
# sources, apart from main.cc. The library of sim/engine/bullet is landfall_sim_engine_bullet.
function(landfall_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "RECURSE" "" "")
  get_filename_component(path ${folder} ABSOLUTE)
  file(RELATIVE_PATH name ${LANDFALL_ROOT} ${path})
  string(REPLACE / _ name landfall/${name})
  if(ARG_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.cc)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cc)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main[.]cc$")
  landfall_library(${name} ${ARG_UNPARSED_ARGUMENTS} SOURCES ${sources})
endfunction()

function(landfall_program name)
  add_executable(${name})
  landfall_configure_target(${name} ${ARGN})
endfunction()

option(LANDFALL_BUNDLE "Install the libraries that the programs need in lib/landfall" ON)

# Installs a target's libraries beside it, as bundle.cmake describes.
function(landfall_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "COMPONENT;FOLDER;LIBRARIES;MUJOCO" "OPENED")
  install(CODE "
    set(BINARY \"$<TARGET_FILE:${target}>\")
    set(FOLDER \"${ARG_FOLDER}\")
    set(LIBRARIES \"${ARG_LIBRARIES}\")
    set(MUJOCO \"${ARG_MUJOCO}\")
    set(OPENED \"${ARG_OPENED}\")
    set(OBJDUMP \"${CMAKE_OBJDUMP}\")
    include(\"${LANDFALL_ROOT}/cmake/bundle.cmake\")" COMPONENT ${ARG_COMPONENT})
endfunction()

# Sets where a target looks for libraries, in the build and once installed. A path that CMake
# rewrites at the installation is padded with empty entries, and those mean the current folder.
function(landfall_library_path target)
  set(folders ${ARGN} ${CMAKE_BUILD_RPATH})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON)
endfunction()
