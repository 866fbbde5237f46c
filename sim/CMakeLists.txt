landfall_folder(model RECURSE
  PUBLIC landfall_common_config landfall_policy_controller mujoco::mujoco
  PRIVATE assimp::assimp bullet nlohmann_json::nlohmann_json tinyxml2::tinyxml2)

landfall_folder(actuation PUBLIC landfall_sim_model)
landfall_folder(sensing PUBLIC landfall_sim_model)
landfall_folder(render PUBLIC landfall_sim_model)
landfall_folder(engine PUBLIC landfall_sim_actuation landfall_sim_render landfall_sim_sensing)
landfall_folder(engine/mujoco PUBLIC landfall_sim_engine)
landfall_folder(engine/bullet PUBLIC landfall_sim_engine_mujoco PRIVATE bullet)
landfall_folder(. PUBLIC landfall_sim_engine_bullet)

# Under AddressSanitizer, MuJoCo's header calls stack functions that only a sanitized MuJoCo has.
if(LANDFALL_SANITIZE)
  set_source_files_properties(engine/mujoco/stepper.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
endif()
