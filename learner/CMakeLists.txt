add_subdirectory(ppo)

landfall_folder(fleet PUBLIC landfall_common_rpc landfall_common_telemetry landfall_task_rollout)
landfall_folder(imitation PUBLIC landfall_learner_ppo landfall_task_rollout)
landfall_folder(training
  PUBLIC landfall_common_store landfall_learner_fleet landfall_learner_imitation
  PRIVATE absl::crc32c)
landfall_folder(service COLD PUBLIC landfall_learner_training)
landfall_folder(. COLD PUBLIC landfall_learner_service)

landfall_program(landfall-learner COLD SOURCES main.cc PRIVATE landfall_common_program landfall_learner)
