landfall_library(landfall_sim
  SOURCES contact_audit.cc geometry.cc handles.cc link.cc model.cc model_files.cc model_patch.cc
          motor.cc names.cc robot.cc servo.cc simulator.cc stepper.cc
  PUBLIC landfall_config landfall_policy mujoco::mujoco)
