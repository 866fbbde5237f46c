landfall_library(landfall_task
  SOURCES action_finder.cc binder.cc demonstrations.cc depth_faults.cc draw.cc encoding.cc
          environment.cc observation_group.cc parameters.cc reference.cc replacements.cc
          resolve_syllabus.cc schema.cc sensing.cc syllabus.cc task.cc
          expression/compile.cc expression/evaluator.cc expression/formula.cc
          expression/functions.cc expression/sources.cc
          terms/audit.cc terms/body_randomizers.cc terms/camera_randomizers.cc terms/cameras.cc
          terms/commands.cc terms/contact_randomizers.cc
          terms/disturbance_randomizers.cc terms/events.cc terms/expressions.cc terms/gait.cc
          terms/joint_randomizers.cc terms/link_randomizers.cc terms/measures.cc
          terms/observations.cc terms/place_observations.cc terms/randomizers.cc terms/rewards.cc
          terms/sensors.cc terms/signals.cc terms/terminations.cc terms/transmission_randomizers.cc
  PUBLIC landfall_sim
  PRIVATE landfall_csv muparser::muparser nlohmann_json::nlohmann_json)
