landfall_program(landfall COLD
  SOURCES check.cc completion.cc credentials.cc diagnose.cc eval.cc eval_text.cc init.cc logs.cc
          main.cc manage.cc release.cc remote.cc submit.cc summary_text.cc table.cc train.cc trial_flags.cc
  PRIVATE landfall_identify landfall_learner landfall_program landfall_starter landfall_transfer)
