landfall_program(landfall
  SOURCES check.cc eval.cc main.cc summary_text.cc table.cc train.cc
  PRIVATE landfall_learner landfall_program landfall_transfer)
