robot: {model: arm_rig.xml, kp: 10, kd: 0.5, speed_limit: 6, torque_limit: 10}
randomizers: {joint_damping: {range: [0, 1]}}
rig: {starts: 1, excitation: {length_s: 4}}
