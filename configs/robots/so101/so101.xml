<!--
  The SO-101 follower arm with six Feetech STS3215 servos, 0.632 kg, in boxes. Dimensions, masses,
  inertias, limits and the servos' figures are those published in TheRobotStudio's SO-ARM100
  (Simulation/SO101, commit fda892c). The shapes and the contact stiffness are modelling choices.

  The joints have LeRobot's names and the maker's signs and zeros. At zero, the upper arm stands
  upright and the forearm points along x. The gripper is the exception: its zero is the middle of its
  range, which is 0.7854 rad in the maker's model, and a positive angle opens it. The tool is the tip
  of the fixed jaw.

  The wrist and the jaws collide with the base, the shoulder and the upper arm; neighbouring links do
  not collide.
-->
<mujoco model="so101">
  <compiler angle="radian"/>
  <size memory="1M"/>

  <default>
    <joint axis="0 1 0" armature="0.028" damping="0.6" frictionloss="0.052" actuatorfrcrange="-3.35 3.35"/>
    <geom type="box" contype="4" conaffinity="0" solref="0.01 1" rgba="0.95 0.75 0.15 1"/>
    <default class="lower"><geom conaffinity="2"/></default>
    <default class="hand"><geom contype="2"/></default>
  </default>

  <worldbody>
    <body name="base_link">
      <inertial mass="0.147" pos="0.013718 -0.000052 0.033484"
                fullinertia="1.1469e-4 1.3612e-4 1.3036e-4 -4.6e-7 4.97e-6 1e-7"/>
      <geom name="foot" class="lower" size="0.043 0.055 0.008" pos="0.021 0 0.008"/>
      <geom name="base" class="lower" size="0.042 0.025 0.026" pos="0.011 0 0.042"/>
      <body name="shoulder_link" pos="0.038835 0 0.0624">
        <joint name="shoulder_pan" axis="0 0 -1" range="-1.91986 1.91986"/>
        <inertial mass="0.100006" pos="0.03076 -0.000017 0.025271"
                  fullinertia="8.376e-5 8.104e-5 2.398e-5 -8e-8 -1.16e-6 -1.5e-7"/>
        <geom name="shoulder" class="lower" size="0.031 0.025 0.042" pos="0.019 0 -0.004"/>
        <geom name="lift_servo" class="lower" size="0.0125 0.02 0.013" pos="0.0304 0 0.051" rgba="0.15 0.15 0.15 1"/>
        <body name="upper_arm_link" pos="0.030399 0 0.0542">
          <joint name="shoulder_lift" range="-1.74533 1.74533"/>
          <inertial mass="0.103" pos="0.008382 0.000131 0.089847"
                    fullinertia="1.4732e-4 1.4249e-4 4.08e-5 -1e-8 -1.978e-5 4e-8"/>
          <geom name="upper_arm" class="lower" size="0.012 0.033 0.071" pos="0 0.001 0.059"/>
          <geom name="elbow_servo" class="lower" size="0.013 0.02 0.0125" pos="0.025 0 0.1126" rgba="0.15 0.15 0.15 1"/>
          <body name="forearm_link" pos="0.028 0 0.11257">
            <joint name="elbow_flex" range="-1.69 1.69"/>
            <inertial mass="0.104" pos="0.09807 0.000005 0.003244"
                      fullinertia="2.874e-5 1.4529e-4 1.5984e-4 -1.26e-6 -7.41e-6 -5e-8"/>
            <geom name="forearm" size="0.0655 0.032 0.012" pos="0.0535 0.001 0"/>
            <geom name="flex_servo" size="0.0225 0.02 0.0125" pos="0.1224 0 0.0052" rgba="0.15 0.15 0.15 1"/>
            <body name="wrist_link" pos="0.1349 0 0.0052" childclass="hand">
              <joint name="wrist_flex" range="-1.65806 1.65806"/>
              <inertial mass="0.079" pos="0.038614 0.009838 0.000103"
                        fullinertia="2.539e-5 2.1e-5 3.683e-5 -3.64e-6 2e-8 5e-8"/>
              <geom name="wrist" size="0.037 0.031 0.017" pos="0.025 0.004 0.001"/>
              <!-- At the maker's zero, the hand is rolled by 0.0487 rad from upright. -->
              <body name="hand_link" pos="0.0611 -0.000178 0" euler="0.04868 0 0">
                <joint name="wrist_roll" axis="-1 0 0" range="-2.74385 2.84121"/>
                <inertial mass="0.087" pos="0.025187 0.000245 0.000214"
                          fullinertia="3.451e-5 4.337e-5 2.751e-5 5e-8 5.74e-6 -3.4e-7"/>
                <geom name="hand" size="0.019 0.025 0.0325" pos="0.019 -0.001 -0.0025" rgba="0.15 0.15 0.15 1"/>
                <geom name="fixed_jaw" size="0.035 0.01 0.007" pos="0.07 0 -0.02" euler="0 -0.2 0"/>
                <site name="tool" pos="0.098127 -0.000218 -0.0079"/>
                <body name="jaw_link" pos="0.0234 0 0.0202" euler="0 -0.785398 0">
                  <joint name="gripper" axis="0 -1 0" range="-0.95993 0.95993"/>
                  <inertial mass="0.012" pos="0.030024 -0.000475 -0.001575"
                            fullinertia="1.89e-6 5.287e-6 6.614e-6 -1.1e-7 3.2e-7 6e-9"/>
                  <geom name="moving_jaw" size="0.046 0.01 0.008" pos="0.036 0 -0.003"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
