<!--
  Franka Emika Panda with its hand, 17.452 kg, in primitive shapes. Dimensions, masses, inertias and
  limits are the figures published in franka_ros's URDF; the capsules there are fatter, as a safety
  margin. Armature, damping, friction and contact stiffness are modelling choices.

  The world frame is panda_link0's. The forearm, the wrist and the hand collide with the base and the
  shoulder; neighbouring links do not collide.
-->
<mujoco model="panda">
  <compiler angle="radian"/>
  <size memory="1M"/>
  <!-- With softer friction, what the gripper holds creeps out of it. -->
  <option impratio="10"/>

  <default>
    <joint armature="0.1" damping="1" frictionloss="0.2"/>
    <geom type="capsule" solref="0.01 1" solimp="0.95 0.99 0.001" rgba="0.92 0.92 0.92 1"/>
    <default class="lower"><geom contype="4" conaffinity="2"/></default>
    <default class="middle"><geom contype="4" conaffinity="0"/></default>
    <default class="upper">
      <geom contype="2" conaffinity="0"/>
      <default class="finger">
        <!-- The real fingers have a slow, geared drive. The armature and damping keep these from snapping shut like springs. -->
        <joint type="slide" range="0 0.04" armature="1" damping="200" frictionloss="0" actuatorfrcrange="-70 70"/>
        <geom type="box" size="0.0085 0.004 0.027" rgba="0.2 0.2 0.2 1"/>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="panda_link0">
      <inertial mass="0.629769" pos="-0.041018 -0.00014 0.049974"
                fullinertia="0.00315 0.00388 0.004285 8.29e-7 0.00015 8.23e-6"/>
      <geom name="link0" class="lower" size="0.06" fromto="-0.06 0 0.06 -0.09 0 0.06"/>
      <body name="panda_link1" pos="0 0 0.333">
        <joint name="panda_joint1" range="-2.8973 2.8973" actuatorfrcrange="-87 87"/>
        <inertial mass="4.970684" pos="0.003875 0.002081 -0.04762"
                  fullinertia="0.70337 0.70661 0.009117 -0.000139 0.006772 0.019169"/>
        <geom name="link1" class="lower" size="0.06" fromto="0 0 -0.05 0 0 -0.2"/>
        <body name="panda_link2" pos="0 0 0" quat="1 -1 0 0">
          <joint name="panda_joint2" range="-1.7628 1.7628" actuatorfrcrange="-87 87"/>
          <inertial mass="0.646926" pos="-0.003141 -0.02872 0.003495"
                    fullinertia="0.007962 0.02811 0.025995 -0.003925 0.010254 0.000704"/>
          <geom name="link2" class="lower" size="0.06" fromto="0 0 0.06 0 0 -0.06"/>
          <body name="panda_link3" pos="0 -0.316 0" quat="1 1 0 0">
            <joint name="panda_joint3" range="-2.8973 2.8973" actuatorfrcrange="-87 87"/>
            <inertial mass="3.228604" pos="0.027518 0.039252 -0.066502"
                      fullinertia="0.037242 0.036155 0.01083 -0.004761 -0.011396 -0.012805"/>
            <geom name="link3" class="middle" size="0.06" fromto="0 0 -0.07 0 0 -0.22"/>
            <body name="panda_link4" pos="0.0825 0 0" quat="1 1 0 0">
              <joint name="panda_joint4" range="-3.0718 -0.0698" actuatorfrcrange="-87 87"/>
              <inertial mass="3.587895" pos="-0.05317 0.104419 0.027454"
                        fullinertia="0.025853 0.019552 0.028323 0.007796 -0.001332 0.008641"/>
              <geom name="link4" class="middle" size="0.06" fromto="0 0 0.06 0 0 -0.06"/>
              <body name="panda_link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
                <joint name="panda_joint5" range="-2.8973 2.8973" actuatorfrcrange="-12 12"/>
                <inertial mass="1.225946" pos="-0.011953 0.041065 -0.038437"
                          fullinertia="0.035549 0.029474 0.008627 -0.002117 -0.004037 0.000229"/>
                <geom name="link5" class="upper" size="0.06" fromto="0 0 -0.21 0 0 -0.31"/>
                <geom name="link5_side" class="upper" size="0.035" fromto="0 0.08 -0.06 0 0.08 -0.2"/>
                <body name="panda_link6" pos="0 0 0" quat="1 1 0 0">
                  <joint name="panda_joint6" range="-0.0175 3.7525" actuatorfrcrange="-12 12"/>
                  <inertial mass="1.666555" pos="0.060149 -0.014117 -0.010517"
                            fullinertia="0.001964 0.004354 0.005433 0.000109 -0.001158 0.000341"/>
                  <geom name="link6" class="upper" size="0.05" fromto="0 0 0.01 0 0 -0.07"/>
                  <body name="panda_link7" pos="0.088 0 0" quat="1 1 0 0">
                    <joint name="panda_joint7" range="-2.8973 2.8973" actuatorfrcrange="-12 12"/>
                    <inertial mass="0.735522" pos="0.010517 -0.004252 0.061597"
                              fullinertia="0.012516 0.010027 0.004815 -0.000428 -0.001196 -0.000741"/>
                    <geom name="link7" class="upper" size="0.04" fromto="0 0 0.08 0 0 -0.06"/>
                    <body name="panda_hand" pos="0 0 0.107" euler="0 0 -0.785398163">
                      <inertial mass="0.73" pos="-0.01 0 0.03" diaginertia="0.001 0.0025 0.0017"/>
                      <geom name="hand" class="upper" size="0.035" fromto="0 -0.07 0.03 0 0.07 0.03"/>
                      <site name="panda_hand_tcp" pos="0 0 0.1034"/>
                      <body name="panda_leftfinger" pos="0 0 0.0584">
                        <joint name="panda_finger_joint1" class="finger" axis="0 1 0"/>
                        <inertial mass="0.015" pos="0 0 0" diaginertia="2.375e-6 2.375e-6 7.5e-7"/>
                        <geom name="left_finger" class="finger" pos="0 0.004 0.026"/>
                      </body>
                      <body name="panda_rightfinger" pos="0 0 0.0584">
                        <joint name="panda_finger_joint2" class="finger" axis="0 -1 0"/>
                        <inertial mass="0.015" pos="0 0 0" diaginertia="2.375e-6 2.375e-6 7.5e-7"/>
                        <geom name="right_finger" class="finger" pos="0 -0.004 0.026"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="panda_finger_joint2" joint2="panda_finger_joint1" solref="0.01 1" solimp="0.99 0.999 0.001"/>
  </equality>
</mujoco>
