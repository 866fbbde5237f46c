landfall_library(landfall_worker
  SOURCES job.cc session.cc worker.cc
  PUBLIC landfall_rollout landfall_telemetry
  PRIVATE landfall_rpc)

landfall_program(landfall-worker SOURCES main.cc PRIVATE landfall_program landfall_worker)
