<!--
  Universal Robots UR5e, 20.995 kg, in primitive shapes. Dimensions, masses, inertias and limits are
  the figures published by Universal Robots and in MuJoCo Menagerie. Armature, damping, friction and
  contact stiffness are modelling choices.

  The world frame is ROS's base_link; the teach pendant's base frame is that turned by 180 degrees
  about z. The wrist collides with the shoulder and the upper arm; neighbouring links do not collide.
-->
<mujoco model="ur5e">
  <compiler angle="radian"/>
  <size memory="1M"/>

  <default>
    <joint axis="0 1 0" range="-6.28319 6.28319" armature="0.5" damping="5" frictionloss="2"
           actuatorfrcrange="-150 150"/>
    <geom type="capsule" contype="4" conaffinity="0" solref="0.01 1" rgba="0.75 0.78 0.8 1"/>
    <default class="lower"><geom conaffinity="2"/></default>
    <default class="wrist">
      <joint armature="0.1" damping="1" frictionloss="0.5" actuatorfrcrange="-28 28"/>
      <geom contype="2"/>
    </default>
  </default>

  <worldbody>
    <body name="base_link">
      <inertial mass="4" pos="0 0 0" diaginertia="0.00443333 0.00443333 0.0072"/>
      <geom name="base" class="lower" type="cylinder" size="0.075 0.03" pos="0 0 0.03"/>
      <body name="shoulder_link" pos="0 0 0.163">
        <joint name="shoulder_pan_joint" axis="0 0 1"/>
        <inertial mass="3.7" pos="0 0 0" diaginertia="0.0102675 0.0102675 0.00666"/>
        <geom name="shoulder" class="lower" size="0.06" fromto="0 0 -0.09 0 0 0.02"/>
        <body name="upper_arm_link" pos="0 0.138 0" quat="1 0 1 0">
          <joint name="shoulder_lift_joint"/>
          <inertial mass="8.393" pos="0 0 0.2125" diaginertia="0.133886 0.133886 0.0151074"/>
          <geom name="upper_arm_root" class="lower" size="0.06" fromto="0 -0.1 0 0 0.02 0"/>
          <geom name="upper_arm" class="lower" size="0.05" fromto="0 0 0 0 0 0.4"/>
          <body name="forearm_link" pos="0 -0.131 0.425">
            <joint name="elbow_joint" range="-3.14159 3.14159"/>
            <inertial mass="2.275" pos="0 0 0.196" diaginertia="0.0311796 0.0311796 0.004095"/>
            <geom name="elbow" size="0.055" fromto="0 0.02 0 0 0.14 0"/>
            <geom name="forearm" size="0.038" fromto="0 0 0.01 0 0 0.39"/>
            <body name="wrist_1_link" pos="0 0 0.392" quat="1 0 1 0" childclass="wrist">
              <joint name="wrist_1_joint"/>
              <inertial mass="1.219" pos="0 0.127 0" diaginertia="0.0025599 0.0025599 0.0021942"/>
              <geom name="wrist_1" size="0.04" fromto="0 -0.02 0 0 0.12 0"/>
              <body name="wrist_2_link" pos="0 0.127 0">
                <joint name="wrist_2_joint" axis="0 0 1"/>
                <inertial mass="1.219" pos="0 0 0.1" diaginertia="0.0025599 0.0025599 0.0021942"/>
                <geom name="wrist_2" size="0.04" fromto="0 0 -0.02 0 0 0.1"/>
                <body name="wrist_3_link" pos="0 0 0.1">
                  <joint name="wrist_3_joint"/>
                  <inertial mass="0.1889" pos="0 0.0771683 0" diaginertia="9.90863e-5 1.32134e-4 9.90863e-5"/>
                  <geom name="wrist_3" size="0.04" fromto="0 -0.02 0 0 0.06 0"/>
                  <site name="tool0" pos="0 0.0996 0" quat="1 -1 0 0"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
