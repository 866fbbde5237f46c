landfall_library(landfall_task
  SOURCES binder.cc draw.cc environment.cc parameters.cc reference.cc resolve_syllabus.cc
          sensing.cc syllabus.cc task.cc
          terms/audit.cc terms/body_randomizers.cc terms/commands.cc terms/contact_randomizers.cc
          terms/disturbance_randomizers.cc terms/events.cc terms/gait.cc terms/joint_randomizers.cc
          terms/link_randomizers.cc terms/measures.cc terms/observations.cc terms/randomizers.cc
          terms/rewards.cc terms/sensors.cc terms/terminations.cc terms/transmission_randomizers.cc
  PUBLIC landfall_sim)
