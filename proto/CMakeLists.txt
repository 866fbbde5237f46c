set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB all_protos CONFIGURE_DEPENDS *.proto)

# Generates NAME.pb.cc, or with `grpc` NAME.grpc.pb.cc, into the target.
function(landfall_generate target language)
  if(language STREQUAL "grpc")
    set(suffix grpc.pb)
    set(plugin --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  else()
    set(suffix pb)
  endif()
  foreach(name IN LISTS ARGN)
    set(outputs ${generated}/proto/${name}.${suffix}.cc ${generated}/proto/${name}.${suffix}.h)
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND protobuf::protoc ${plugin} --${language}_out=${generated} -I${PROJECT_SOURCE_DIR}
              ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
      DEPENDS ${all_protos})
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
endfunction()

# The generated files reuse the names of their static tables.
set(CMAKE_UNITY_BUILD OFF)
add_compile_options(${LANDFALL_COLD})
add_library(landfall_proto STATIC)
landfall_generate(landfall_proto cpp
  checkpoint control device experiment fleet health identify isolation options replica report tensorboard transfer unit)
target_link_libraries(landfall_proto PUBLIC protobuf::libprotobuf)

add_library(landfall_proto_grpc STATIC)
landfall_generate(landfall_proto_grpc grpc control fleet replica)
target_link_libraries(landfall_proto_grpc PUBLIC landfall_proto gRPC::grpc++)
