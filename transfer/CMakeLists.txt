landfall_library(landfall_transfer
  SOURCES conditions.cc evaluate.cc evaluation_report.cc
  PUBLIC landfall_rollout landfall_store)
