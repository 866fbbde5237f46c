landfall_program(landfall COLD
  SOURCES check.cc completion.cc credentials.cc eval.cc init.cc main.cc manage.cc remote.cc
          submit.cc
          summary_text.cc table.cc train.cc
  PRIVATE landfall_learner landfall_program landfall_starter landfall_transfer)
