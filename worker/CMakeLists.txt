landfall_library(landfall_worker
  SOURCES isolated_unit.cc job.cc session.cc worker.cc
  PUBLIC landfall_rollout landfall_rpc landfall_telemetry)

landfall_program(landfall-worker SOURCES main.cc PRIVATE landfall_program landfall_worker)
