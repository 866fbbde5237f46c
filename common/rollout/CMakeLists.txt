landfall_library(landfall_rollout
  SOURCES actor.cc blueprint.cc describe.cc diagnose.cc evaluation_runner.cc exploits.cc load.cc
          plan.cc preflight.cc settings_check.cc stability.cc training_runner.cc
  PUBLIC landfall_task)
