landfall_folder(model RECURSE
  PUBLIC landfall_common_config landfall_policy_controller mujoco::mujoco
  PRIVATE absl::cleanup assimp::assimp bullet nlohmann_json::nlohmann_json tinyxml2::tinyxml2)

# Only landfall-scan links these libraries, so no worker needs them.
landfall_folder(scan
  PUBLIC landfall_sim_model
  PRIVATE landfall_common_csv landfall_common_png CoACD::_coacd Eigen3::Eigen meshoptimizer::meshoptimizer)
# CoACD has its own copy of Bullet's convex hull under the same symbols. It must be loaded first, and
# this program cannot use Bullet's.
landfall_program(landfall-scan COLD SOURCES scan/main.cc PRIVATE CoACD::_coacd landfall_sim_scan)

landfall_folder(actuation PUBLIC landfall_sim_model)
landfall_folder(sensing PUBLIC landfall_sim_model)
landfall_folder(render PUBLIC landfall_sim_model)
landfall_folder(engine PUBLIC landfall_sim_actuation landfall_sim_render landfall_sim_sensing)
landfall_folder(engine/mujoco PUBLIC landfall_sim_engine)
if(LANDFALL_SANITIZE)
  # Under AddressSanitizer this header calls stack functions that only a sanitized MuJoCo has.
  foreach(user_of_the_stack landfall_sim_model landfall_sim_engine_mujoco)
    target_compile_definitions(${user_of_the_stack} PRIVATE MUJOCO_INCLUDE_MJSAN_H_)
  endforeach()
endif()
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
