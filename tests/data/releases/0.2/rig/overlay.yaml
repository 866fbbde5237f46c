# Written by `landfall identify` from log.csv. landfall-identify-sha256:18e163727002ae4594065694259f8e0449a931935c994bfb190aa68784e4daa7
# List it last in an experiment's `extends`.
randomizers:
  fitted_joint_damping: {type: joint_damping, range: [0.7334, 0.8964], distribution: normal, nominal: 0.8149, replaces: joint_damping}
