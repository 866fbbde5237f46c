add_subdirectory(ppo)

landfall_folder(fleet PUBLIC landfall_common_rpc landfall_common_telemetry landfall_task_rollout)
landfall_folder(imitation PUBLIC landfall_learner_ppo landfall_task_rollout)
landfall_folder(training
  PUBLIC landfall_common_store landfall_learner_fleet landfall_learner_imitation
  PRIVATE absl::crc32c)
landfall_folder(sum)
target_compile_options(landfall_learner_sum PRIVATE $<$<CONFIG:Release>:-O3>)
landfall_folder(replicas COLD PUBLIC landfall_learner_sum landfall_learner_training PRIVATE absl::cleanup)
landfall_folder(service COLD PUBLIC landfall_learner_training)
landfall_folder(. COLD PUBLIC landfall_learner_replicas landfall_learner_service)

landfall_program(landfall-sum COLD SOURCES sum/main.cc PRIVATE landfall_learner_sum ucc::ucc)
add_dependencies(landfall_learner_replicas landfall-sum)

landfall_program(landfall-learner COLD SOURCES main.cc PRIVATE landfall_common_program landfall_learner)
landfall_program(landfall-device-check COLD SOURCES device_check/main.cc PRIVATE landfall_common_program landfall_learner_ppo)
