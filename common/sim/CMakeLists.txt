landfall_library(landfall_sim
  SOURCES geometry.cc handles.cc model.cc model_files.cc model_patch.cc names.cc robot.cc servo.cc
          simulator.cc stepper.cc
  PUBLIC landfall_config landfall_policy mujoco::mujoco)
