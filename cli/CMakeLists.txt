landfall_folder(check COLD PUBLIC landfall_task_rollout PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(init COLD PUBLIC landfall_cli_check PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(submission COLD PUBLIC landfall_common_store landfall_task_rollout)
landfall_folder(. COLD
  PUBLIC landfall_cli_init landfall_cli_submission landfall_common_program landfall_learner landfall_transfer_compare
         landfall_transfer_export landfall_transfer_import landfall_transfer_video)

landfall_program(landfall COLD SOURCES main.cc PRIVATE landfall_cli)
