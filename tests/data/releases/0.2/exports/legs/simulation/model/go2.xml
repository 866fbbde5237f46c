<!--
  Unitree Go2, 15.206 kg, in primitive shapes. Dimensions, masses, inertias and limits are the figures
  published in Unitree's URDF (unitree_rl_gym) and in MuJoCo Menagerie. Armature, damping and contact
  stiffness are modelling choices.

  Every shape collides with the scene; the links do not collide with one another.
-->
<mujoco model="go2">
  <compiler angle="radian"/>
  <size memory="1M"/>

  <default>
    <joint damping="0.1" armature="0.01" axis="0 1 0" actuatorfrcrange="-23.7 23.7"/>
    <geom contype="1" conaffinity="0" priority="1" friction="0.8" solref="0.01 1" rgba="0.72 0.74 0.78 1"/>
    <default class="hip">
      <joint axis="1 0 0" range="-1.0472 1.0472"/>
      <geom type="cylinder" size="0.046 0.02" zaxis="0 1 0"/>
    </default>
    <default class="thigh">
      <geom type="box" size="0.017 0.01225 0.1065" pos="0 0 -0.1065"/>
      <default class="front_thigh"><joint range="-1.5708 3.4907"/></default>
      <default class="rear_thigh"><joint range="-0.5236 4.5379"/></default>
    </default>
    <default class="knee">
      <joint range="-2.7227 -0.83776" actuatorfrcrange="-45.43 45.43"/>
    </default>
    <default class="calf">
      <geom type="cylinder" size="0.013 0.06" pos="0.01 0 -0.06" euler="0 -0.2 0"/>
    </default>
    <default class="shin">
      <geom type="cylinder" size="0.011 0.0325" pos="0.02 0 -0.148" euler="0 0.05 0"/>
    </default>
    <default class="foot">
      <geom type="sphere" size="0.022" pos="-0.002 0 -0.213" rgba="0.15 0.15 0.15 1"/>
    </default>
  </default>

  <worldbody>
    <body name="base" pos="0 0 0.34">
      <freejoint name="root"/>
      <inertial mass="6.921" pos="0.021112 0 -0.005366"
                fullinertia="0.02448 0.098077 0.107 1.2166e-4 1.4849e-3 -3.12e-5"/>
      <geom name="trunk" type="box" size="0.1881 0.04675 0.057"/>
      <geom name="head" type="cylinder" size="0.05 0.045" pos="0.285 0 0.01"/>
      <geom name="chin" type="sphere" size="0.047" pos="0.293 0 -0.06"/>
      <site name="imu" pos="-0.02557 0 0.04232"/>

      <body name="FL_hip" pos="0.1934 0.0465 0">
        <joint name="FL_hip_joint" class="hip"/>
        <inertial mass="0.678" pos="-0.0054 0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 -3.01e-6 1.11e-6 -1.42e-6"/>
        <geom name="FL_hip" class="hip" pos="0 0.08 0"/>
        <body name="FL_thigh" pos="0 0.0955 0">
          <joint name="FL_thigh_joint" class="front_thigh"/>
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 8.72e-5 -0.000289 0.000808"/>
          <geom name="FL_thigh" class="thigh"/>
          <body name="FL_calf" pos="0 0 -0.213">
            <joint name="FL_calf_joint" class="knee"/>
            <inertial mass="0.241352" pos="0.00629595 -0.000622121 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-5 2.175e-7 5.967e-6 1.225e-5"/>
            <geom name="FL_calf" class="calf"/>
            <geom name="FL_shin" class="shin"/>
            <geom name="FL_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="FR_hip" pos="0.1934 -0.0465 0">
        <joint name="FR_hip_joint" class="hip"/>
        <inertial mass="0.678" pos="-0.0054 -0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 3.01e-6 1.11e-6 1.42e-6"/>
        <geom name="FR_hip" class="hip" pos="0 -0.08 0"/>
        <body name="FR_thigh" pos="0 -0.0955 0">
          <joint name="FR_thigh_joint" class="front_thigh"/>
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 -8.72e-5 -0.000289 -0.000808"/>
          <geom name="FR_thigh" class="thigh"/>
          <body name="FR_calf" pos="0 0 -0.213">
            <joint name="FR_calf_joint" class="knee"/>
            <inertial mass="0.241352" pos="0.00629595 0.000622121 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-5 -2.175e-7 5.967e-6 -1.225e-5"/>
            <geom name="FR_calf" class="calf"/>
            <geom name="FR_shin" class="shin"/>
            <geom name="FR_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="RL_hip" pos="-0.1934 0.0465 0">
        <joint name="RL_hip_joint" class="hip"/>
        <inertial mass="0.678" pos="0.0054 0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 3.01e-6 -1.11e-6 -1.42e-6"/>
        <geom name="RL_hip" class="hip" pos="0 0.08 0"/>
        <body name="RL_thigh" pos="0 0.0955 0">
          <joint name="RL_thigh_joint" class="rear_thigh"/>
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 8.72e-5 -0.000289 0.000808"/>
          <geom name="RL_thigh" class="thigh"/>
          <body name="RL_calf" pos="0 0 -0.213">
            <joint name="RL_calf_joint" class="knee"/>
            <inertial mass="0.241352" pos="0.00629595 -0.000622121 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-5 2.175e-7 5.967e-6 1.225e-5"/>
            <geom name="RL_calf" class="calf"/>
            <geom name="RL_shin" class="shin"/>
            <geom name="RL_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="RR_hip" pos="-0.1934 -0.0465 0">
        <joint name="RR_hip_joint" class="hip"/>
        <inertial mass="0.678" pos="0.0054 -0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 -3.01e-6 -1.11e-6 1.42e-6"/>
        <geom name="RR_hip" class="hip" pos="0 -0.08 0"/>
        <body name="RR_thigh" pos="0 -0.0955 0">
          <joint name="RR_thigh_joint" class="rear_thigh"/>
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 -8.72e-5 -0.000289 -0.000808"/>
          <geom name="RR_thigh" class="thigh"/>
          <body name="RR_calf" pos="0 0 -0.213">
            <joint name="RR_calf_joint" class="knee"/>
            <inertial mass="0.241352" pos="0.00629595 0.000622121 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-5 -2.175e-7 5.967e-6 -1.225e-5"/>
            <geom name="RR_calf" class="calf"/>
            <geom name="RR_shin" class="shin"/>
            <geom name="RR_foot" class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
