landfall_folder(report COLD PUBLIC landfall_common_store)
landfall_folder(eval COLD PUBLIC landfall_common_rpc landfall_common_store landfall_task_rollout)
landfall_folder(gate COLD
  PUBLIC landfall_transfer_eval landfall_transfer_report
  PRIVATE nlohmann_json::nlohmann_json)
landfall_folder(export COLD PUBLIC landfall_transfer_gate PRIVATE nlohmann_json::nlohmann_json ONNX::onnx_proto)
landfall_folder(import COLD
  PUBLIC Eigen3::Eigen landfall_learner_training
  PRIVATE nlohmann_json::nlohmann_json ONNX::onnx_proto)

landfall_folder(logs COLD PUBLIC landfall_common_csv landfall_task_compile PRIVATE Eigen3::Eigen)
landfall_folder(replay COLD PUBLIC landfall_task_rollout landfall_transfer_logs)
landfall_folder(identify COLD
  PUBLIC landfall_transfer_eval landfall_transfer_replay landfall_transfer_report
  PRIVATE Ceres::ceres landfall_common_png)
landfall_folder(compare COLD PUBLIC landfall_transfer_gate landfall_transfer_identify)
landfall_folder(view COLD
  PUBLIC landfall_transfer_eval landfall_transfer_replay
  PRIVATE landfall_runtime_log nlohmann_json::nlohmann_json)
landfall_folder(video PUBLIC landfall_transfer_view PRIVATE embree GIF::GIF ${OPENH264_LIBRARY})
set_source_files_properties(identify/regression.cc logs/log_file.cc PROPERTIES COMPILE_OPTIONS -O2)
if(LANDFALL_SANITIZE)
  # Eigen would align its blocks by hand under AddressSanitizer, and Ceres frees them plainly.
  target_compile_definitions(landfall_transfer_identify PRIVATE EIGEN_MALLOC_ALREADY_ALIGNED=1)
endif()

add_library(landfall_sim_driver MODULE)
landfall_configure_target(landfall_sim_driver COLD
  SOURCES sim_driver.cc
  PRIVATE landfall_runtime landfall_transfer_export)
set_target_properties(landfall_sim_driver PROPERTIES
  OUTPUT_NAME sim PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/landfall/drivers)
