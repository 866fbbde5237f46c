# This runs on the robot too, so it depends on nothing but the C++ standard library.
landfall_folder(controller)
landfall_folder(network)
landfall_folder(file PUBLIC landfall_policy_controller landfall_policy_network)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(network/dense_avx2.cc PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
else()
  set_source_files_properties(network/dense_avx2.cc PROPERTIES HEADER_FILE_ONLY ON)
endif()
