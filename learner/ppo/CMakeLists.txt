add_subdirectory(libtorch)

landfall_folder(. PUBLIC landfall_policy_network PRIVATE ${CMAKE_DL_LIBS})
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cc)
target_sources(landfall_learner_ppo PRIVATE ${cpu_sources})
add_dependencies(landfall_learner_ppo landfall_libtorch)

# These options let the compiler vectorise the plain loops.
target_compile_options(landfall_learner_ppo PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno -ffp-contract=off)
set_source_files_properties(cpu/kernels_avx2.cc PROPERTIES
  COMPILE_OPTIONS "-O2;-mavx2;-mfma;-ffp-contract=fast")
set_source_files_properties(cpu/kernels_avx512.cc PROPERTIES
  COMPILE_OPTIONS "-O2;-mavx512f;-mfma;-ffp-contract=fast")
set_source_files_properties(cpu/kernels_bfloat16.cc PROPERTIES
  COMPILE_OPTIONS "-O2;-mavx512f;-mavx512bf16")
