landfall_folder(model RECURSE
  PUBLIC landfall_common_config landfall_policy_controller mujoco::mujoco
  PRIVATE assimp::assimp bullet nlohmann_json::nlohmann_json tinyxml2::tinyxml2)

landfall_folder(actuation PUBLIC landfall_sim_model)
landfall_folder(sensing PUBLIC landfall_sim_model)
landfall_folder(render PUBLIC landfall_sim_model)
landfall_folder(engine PUBLIC landfall_sim_actuation landfall_sim_render landfall_sim_sensing)
landfall_folder(engine/mujoco PUBLIC landfall_sim_engine)
landfall_folder(engine/bullet PUBLIC landfall_sim_engine_mujoco PRIVATE bullet)
landfall_folder(engine/lanes RECURSE PUBLIC landfall_sim_engine_mujoco PRIVATE hwy::hwy)
landfall_folder(. PUBLIC landfall_sim_engine_bullet landfall_sim_engine_lanes)

# The lanes are built for AVX-512, AVX2 and the compiler's baseline. The compiler must fuse no
# multiply-add of its own accord, since it might fuse different ones for each.
set_source_files_properties(engine/lanes/simd/block.cc PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX3-1)|HWY_ALL_SVE)")

# Under AddressSanitizer, MuJoCo's header calls stack functions that only a sanitized MuJoCo has.
if(LANDFALL_SANITIZE)
  set_source_files_properties(engine/mujoco/stepper.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
endif()
