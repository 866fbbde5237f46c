# This runs on the robot too, so it depends on nothing but the C++ standard library.
landfall_folder(kernel)
landfall_folder(graph PUBLIC landfall_policy_kernel)
landfall_folder(controller PUBLIC landfall_policy_graph)
landfall_folder(network PUBLIC landfall_policy_graph)
landfall_folder(file PUBLIC landfall_policy_controller landfall_policy_network)

# These options let the compiler vectorise the plain loops.
set_source_files_properties(graph/interpreter.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(kernel/product_avx2.cc PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
  set_source_files_properties(kernel/product_avx512.cc PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mfma;-ffp-contract=fast")
else()
  set_source_files_properties(kernel/product_avx2.cc kernel/product_avx512.cc PROPERTIES HEADER_FILE_ONLY ON)
endif()
