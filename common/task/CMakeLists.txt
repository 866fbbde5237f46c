landfall_library(landfall_task
  SOURCES binder.cc environment.cc parameters.cc reference.cc stages.cc task.cc
          terms/commands.cc terms/events.cc terms/gait.cc terms/measures.cc terms/observations.cc
          terms/randomizers.cc terms/rewards.cc terms/sensors.cc terms/terminations.cc
  PUBLIC landfall_sim)
