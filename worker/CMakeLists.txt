landfall_folder(. COLD PUBLIC landfall_common_rpc landfall_common_telemetry landfall_task_rollout)

landfall_program(landfall-worker COLD SOURCES main.cc PRIVATE landfall_common_program landfall_worker)
