landfall_folder(motion COLD PUBLIC landfall_sim_model PRIVATE landfall_common_csv landfall_common_npz)

# The kinds of term, and what a term may read. The subfolders build on this one.
landfall_folder(. PUBLIC landfall_policy_file landfall_sim landfall_task_motion)

landfall_folder(quantities PUBLIC landfall_task)
landfall_folder(expression PUBLIC landfall_task_quantities PRIVATE muparser::muparser)
landfall_folder(terms PUBLIC landfall_task_expression)
landfall_folder(curriculum COLD PUBLIC landfall_task)
landfall_folder(compile COLD PUBLIC landfall_task_curriculum landfall_task_terms PRIVATE landfall_common_csv)
landfall_folder(environment PUBLIC landfall_task_compile)
landfall_folder(rollout PUBLIC landfall_task_environment PRIVATE landfall_runtime_safety)
