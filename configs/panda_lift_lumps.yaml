# panda_lift with a lump that each episode draws from ten meshes. The policy does not see which.
# The files lump10.obj to lump14.obj are held out: give them to `landfall eval` as `mesh`.
# This is a study, and not for a robot: its contact forces are too often over the limit of the gate.
extends: panda_lift.yaml

budget:
  samples: 6_000_000

scene:
  objects:
    - name: box
      mesh: [objects/lump00.obj, objects/lump01.obj, objects/lump02.obj, objects/lump03.obj, objects/lump04.obj,
             objects/lump05.obj, objects/lump06.obj, objects/lump07.obj, objects/lump08.obj, objects/lump09.obj]
      tolerance_m: 0.0015
      position_m: [0.5, 0, 0.02]
      mass_kg: 0.1
      colour: [0.85, 0.45, 0.15]

events:
  place: {z_m: -1}  # on the table, however high the lump is

signals:
  opening_m: norm(position(left_finger) - position(right_finger))

rewards:  # a lump is harder to grasp than a cube, so without these the policy may never close its hand, or never lift
  pinch: {type: expression, weight: 1, value: "(reach_m < 0.025) * (1 - max(opening_m, 0.035) / 0.08)"}
  raise: {type: expression, weight: 3, value: "grasped * clip((position(box).z - 0.025) / 0.05, 0, 1)"}

randomizers:
  size_scale: {bodies: box, range: [0.9, 1.1]}

ppo: {anneal_samples: 6_000_000}
