# The shipped drivers. Each is built if its libraries are found, and none without nlohmann/json.
find_package(nlohmann_json CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  message(STATUS "No robot's driver is built, because nlohmann/json was not found")
  return()
endif()

set(folder ${CMAKE_BINARY_DIR}/lib/landfall)
landfall_folder(base PUBLIC landfall_common_csv landfall_runtime_drive Threads::Threads
  PRIVATE ${CMAKE_DL_LIBS})
landfall_folder(serial PUBLIC landfall_runtime_drivers_base PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(unitree PUBLIC landfall_runtime_drivers_base PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(ros2 PUBLIC landfall_runtime_drivers_base)
add_library(landfall_driver_entry OBJECT)
landfall_configure_target(landfall_driver_entry SOURCES entry.cc PUBLIC landfall_runtime_drivers_base)

landfall_program(landfall-guard SOURCES base/main.cc PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(landfall-guard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
landfall_library_path(landfall-guard $ORIGIN)
install(TARGETS landfall-guard DESTINATION lib/landfall COMPONENT runtime)
add_dependencies(landfall-drive landfall-guard)

function(landfall_driver name)
  add_library(landfall_${name}_driver MODULE)
  landfall_configure_target(landfall_${name}_driver ${ARGN} landfall_driver_entry)
  set_target_properties(landfall_${name}_driver PROPERTIES OUTPUT_NAME ${name} PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${folder}/drivers)
  landfall_library_path(landfall_${name}_driver $ORIGIN/../.. $ORIGIN/..)
  install(TARGETS landfall_${name}_driver DESTINATION lib/landfall/drivers COMPONENT runtime)
  add_dependencies(landfall-drive landfall_${name}_driver)
endfunction()

landfall_driver(feetech SOURCES feetech/link.cc PRIVATE landfall_runtime_drivers_serial)
landfall_driver(dynamixel SOURCES dynamixel/link.cc PRIVATE landfall_runtime_drivers_serial)

# Cyclone DDS comes from the system, even where the compiler has a sysroot of its own. So only its
# own headers are put on the include path, and not the system's others.
find_program(LANDFALL_IDLC idlc)
find_path(LANDFALL_DDS_HEADERS dds/dds.h)
find_path(LANDFALL_DDS_FEATURES dds/features.h PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
find_library(LANDFALL_DDS ddsc PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
if(NOT (LANDFALL_IDLC AND LANDFALL_DDS_HEADERS AND LANDFALL_DDS_FEATURES AND LANDFALL_DDS))
  message(STATUS "The drivers unitree and ros2 are not built, because Cyclone DDS was not found")
  return()
endif()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/include/generated)
file(MAKE_DIRECTORY ${generated})
file(COPY ${LANDFALL_DDS_HEADERS}/dds ${LANDFALL_DDS_FEATURES}/dds DESTINATION ${generated}/..)

# -t leaves out the XTypes information, so that endpoints match by their names alone. With it,
# Cyclone 0.10 ignores a peer whose types differ in a byte's sign, and crashes on a newer one.
foreach(name unitree ros2)
  set(idl ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${name}.idl)
  add_custom_command(OUTPUT ${generated}/${name}.c ${generated}/${name}.h DEPENDS ${idl}
    COMMAND ${LANDFALL_IDLC} -t ${idl} WORKING_DIRECTORY ${generated})
endforeach()
add_library(landfall_dds_types STATIC ${generated}/unitree.c ${generated}/ros2.c)
set_target_properties(landfall_dds_types PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS "")
target_include_directories(landfall_dds_types SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)

landfall_folder(dds PUBLIC landfall_dds_types landfall_runtime_drivers_base ${LANDFALL_DDS})
landfall_driver(unitree SOURCES unitree/dds/link.cc unitree/dds/switcher.cc
  PRIVATE landfall_runtime_drivers_dds landfall_runtime_drivers_unitree)
landfall_driver(ros2 SOURCES ros2/dds/link.cc
  PRIVATE landfall_runtime_drivers_dds landfall_runtime_drivers_ros2)
