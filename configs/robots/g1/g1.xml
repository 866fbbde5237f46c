<!--
  Unitree G1 with 29 joints, 33.341 kg, in capsules and spheres. Dimensions, masses, inertias and limits
  are the figures published in Unitree's model (unitree_rl_gym). The armatures and the capsules' sizes
  are the figures of mjlab. Damping and contact stiffness are modelling choices.

  The real ankles and waist are parallel linkages, which this model treats as serial joints.

  Every shape collides with the scene. The legs collide with each other (bit 2), and the hands with the
  trunk and the thighs (bit 4).
-->
<mujoco model="g1">
  <compiler angle="radian" eulerseq="XYZ"/>
  <size memory="2M"/>

  <default>
    <!-- MuJoCo's default limits would let the light ankles yield by 0.2 rad under the robot's weight. -->
    <joint damping="0.05" solreflimit="0.01 1" solimplimit="0.98 0.995 0.001"/>
    <geom type="capsule" contype="1" conaffinity="0" priority="1" friction="0.8" solref="0.015 1" solimp="0.95 0.997 0.003" rgba="0.72 0.74 0.78 1"/>
    <default class="7520_14"><joint armature="0.010178" actuatorfrcrange="-88 88"/></default>
    <default class="7520_22"><joint armature="0.025102" actuatorfrcrange="-139 139"/></default>
    <default class="5020"><joint armature="0.00361" actuatorfrcrange="-25 25"/></default>
    <default class="5020_pair"><joint armature="0.007219" actuatorfrcrange="-50 50"/></default>
    <default class="4010"><joint armature="0.00425" actuatorfrcrange="-5 5"/></default>
    <default class="drawn"><geom contype="0" rgba="0.25 0.26 0.3 1"/></default>
    <default class="trunk"><geom conaffinity="4"/></default>
    <default class="hand"><geom contype="4" rgba="0.25 0.26 0.3 1"/></default>
    <default class="left_leg">
      <geom contype="2"/>
      <default class="left_thigh"><geom conaffinity="4"/></default>
      <default class="left_foot"><geom rgba="0.15 0.15 0.15 1"/></default>
    </default>
    <default class="right_leg">
      <geom conaffinity="2"/>
      <default class="right_thigh"><geom conaffinity="6"/></default>
      <default class="right_foot"><geom rgba="0.15 0.15 0.15 1"/></default>
    </default>
  </default>

  <worldbody>
    <body name="pelvis" pos="0 0 0.793">
      <freejoint name="root"/>
      <inertial mass="3.813" pos="0 0 -0.07605"
                fullinertia="0.010549 0.0093089 0.0079184 0 2.1e-06 0"/>
      <geom name="pelvis" class="trunk" type="sphere" size="0.07" pos="0 0 -0.08"/>
      <site name="imu" pos="0.04525 0 -0.08339"/>
      <body name="left_hip_pitch_link" pos="0 0.064452 -0.1027">
        <joint name="left_hip_pitch_joint" class="7520_14" axis="0 1 0" range="-2.5307 2.8798"/>
        <inertial mass="1.35" pos="0.002741 0.047791 -0.02606"
                  fullinertia="0.001811 0.0014193 0.0012812 3.68e-05 -3.44e-05 0.000171"/>
        <body name="left_hip_roll_link" pos="0 0.052 -0.030465" euler="0 -0.174882 0">
          <joint name="left_hip_roll_joint" class="7520_22" axis="1 0 0" range="-0.5236 2.9671"/>
          <inertial mass="1.52" pos="0.029812 -0.001045 -0.087934"
                    fullinertia="0.0023773 0.0024123 0.0016595 -3.8e-06 -0.0003908 1.84e-05"/>
          <geom name="left_hip" size="0.06" fromto="0.02 0 0 0.02 0 -0.08"/>
          <body name="left_hip_yaw_link" pos="0.025001 0 -0.12412">
            <joint name="left_hip_yaw_joint" class="7520_14" axis="0 0 1" range="-2.7576 2.7576"/>
            <inertial mass="1.702" pos="-0.057709 -0.010981 -0.15078"
                      fullinertia="0.0057774 0.0076124 0.003149 -0.0005411 -0.0023948 -0.0007072"/>
            <geom name="left_thigh" class="left_thigh" size="0.055" fromto="0 0 -0.03 -0.06 0 -0.17"/>
            <body name="left_knee_link" pos="-0.078273 0.002149 -0.17734" euler="0 0.174882 0">
              <joint name="left_knee_joint" class="7520_22" axis="0 1 0" range="-0.0873 2.8798"/>
              <inertial mass="1.932" pos="0.005457 0.003964 -0.12074"
                        fullinertia="0.011329 0.011277 0.0015168 4.82e-05 -4.49e-05 -0.0007146"/>
              <geom name="left_shin" class="left_leg" size="0.045" fromto="0.01 0 0 0.01 0 -0.15"/>
              <geom name="left_ankle" class="left_leg" size="0.03" fromto="0.01 0 -0.2 0.01 0 -0.28"/>
              <body name="left_ankle_pitch_link" pos="0 -9.4e-05 -0.30001">
                <joint name="left_ankle_pitch_joint" class="5020_pair" axis="0 1 0" range="-0.8727 0.5236"/>
                <inertial mass="0.074" pos="-0.007269 0 0.011137"
                          fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <body name="left_ankle_roll_link" pos="0 0 -0.017558">
                  <joint name="left_ankle_roll_joint" class="5020_pair" axis="1 0 0" range="-0.2618 0.2618"/>
                  <inertial mass="0.608" pos="0.026505 0 -0.016425"
                            fullinertia="0.0002231 0.0016161 0.0016667 2e-07 8.91e-05 -1e-07"/>
                  <geom name="left_foot_outer" class="left_foot" size="0.01" fromto="-0.05 0.025 -0.025 0.12 0.03 -0.025"/>
                  <geom name="left_foot_inner" class="left_foot" size="0.01" fromto="-0.05 -0.025 -0.025 0.12 -0.03 -0.025"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip_pitch_link" pos="0 -0.064452 -0.1027">
        <joint name="right_hip_pitch_joint" class="7520_14" axis="0 1 0" range="-2.5307 2.8798"/>
        <inertial mass="1.35" pos="0.002741 -0.047791 -0.02606"
                  fullinertia="0.001811 0.0014193 0.0012812 -3.68e-05 -3.44e-05 -0.000171"/>
        <body name="right_hip_roll_link" pos="0 -0.052 -0.030465" euler="0 -0.174882 0">
          <joint name="right_hip_roll_joint" class="7520_22" axis="1 0 0" range="-2.9671 0.5236"/>
          <inertial mass="1.52" pos="0.029812 0.001045 -0.087934"
                    fullinertia="0.0023773 0.0024123 0.0016595 3.8e-06 -0.0003908 -1.84e-05"/>
          <geom name="right_hip" size="0.06" fromto="0.02 0 0 0.02 0 -0.08"/>
          <body name="right_hip_yaw_link" pos="0.025001 0 -0.12412">
            <joint name="right_hip_yaw_joint" class="7520_14" axis="0 0 1" range="-2.7576 2.7576"/>
            <inertial mass="1.702" pos="-0.057709 0.010981 -0.15078"
                      fullinertia="0.0057774 0.0076124 0.003149 0.0005411 -0.0023948 0.0007072"/>
            <geom name="right_thigh" class="right_thigh" size="0.055" fromto="0 0 -0.03 -0.06 0 -0.17"/>
            <body name="right_knee_link" pos="-0.078273 -0.002149 -0.17734" euler="0 0.174882 0">
              <joint name="right_knee_joint" class="7520_22" axis="0 1 0" range="-0.0873 2.8798"/>
              <inertial mass="1.932" pos="0.005457 -0.003964 -0.12074"
                        fullinertia="0.011329 0.011277 0.0015168 -4.82e-05 -4.49e-05 0.0007146"/>
              <geom name="right_shin" class="right_leg" size="0.045" fromto="0.01 0 0 0.01 0 -0.15"/>
              <geom name="right_ankle" class="right_leg" size="0.03" fromto="0.01 0 -0.2 0.01 0 -0.28"/>
              <body name="right_ankle_pitch_link" pos="0 9.4e-05 -0.30001">
                <joint name="right_ankle_pitch_joint" class="5020_pair" axis="0 1 0" range="-0.8727 0.5236"/>
                <inertial mass="0.074" pos="-0.007269 0 0.011137"
                          fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <body name="right_ankle_roll_link" pos="0 0 -0.017558">
                  <joint name="right_ankle_roll_joint" class="5020_pair" axis="1 0 0" range="-0.2618 0.2618"/>
                  <inertial mass="0.608" pos="0.026505 0 -0.016425"
                            fullinertia="0.0002231 0.0016161 0.0016667 -2e-07 8.91e-05 1e-07"/>
                  <geom name="right_foot_outer" class="right_foot" size="0.01" fromto="-0.05 -0.025 -0.025 0.12 -0.03 -0.025"/>
                  <geom name="right_foot_inner" class="right_foot" size="0.01" fromto="-0.05 0.025 -0.025 0.12 0.03 -0.025"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="waist_yaw_link" pos="0 0 0">
        <joint name="waist_yaw_joint" class="7520_14" axis="0 0 1" range="-2.618 2.618"/>
        <inertial mass="0.214" pos="0.003494 0.000233 0.018034"
                  fullinertia="0.0001067 0.0001042 0.0001625 2.7e-06 -7.6e-06 -2e-07"/>
        <body name="waist_roll_link" pos="-0.003964 0 0.044">
          <joint name="waist_roll_joint" class="5020_pair" axis="1 0 0" range="-0.52 0.52"/>
          <inertial mass="0.086" pos="0 2.3e-05 0"
                    fullinertia="7.08e-06 6.34e-06 8.25e-06 0 0 0"/>
          <body name="torso_link" pos="0 0 0">
            <joint name="waist_pitch_joint" class="5020_pair" axis="0 1 0" range="-0.52 0.52"/>
            <inertial mass="7.818" pos="0.002032 0.00034 0.184568"
                      fullinertia="0.1216984 0.1098251 0.027522 3.11e-05 -0.0037423 -1.55e-05"/>
            <geom name="torso" class="trunk" size="0.09" fromto="0.01 0 0.08 0.01 0 0.2"/>
            <geom name="head" class="trunk" type="sphere" size="0.06" pos="0 0 0.43"/>
            <geom name="shoulders" class="drawn" size="0.045" fromto="0 -0.11 0.248 0 0.11 0.248"/>
            <geom name="spine" class="drawn" size="0.035" fromto="0 0 -0.08 0 0 0.38"/>
            <body name="left_shoulder_pitch_link" pos="0.003956 0.10022 0.24778" euler="0.279253 0 -0.000175">
              <joint name="left_shoulder_pitch_joint" class="5020" axis="0 1 0" range="-3.0892 2.6704"/>
              <inertial mass="0.718" pos="0 0.035892 -0.011628"
                        fullinertia="0.0004291 0.000453 0.000423 -9.2e-06 6.4e-06 2.26e-05"/>
              <body name="left_shoulder_roll_link" pos="0 0.038 -0.013831" euler="-0.279253 0 0">
                <joint name="left_shoulder_roll_joint" class="5020" axis="1 0 0" range="-1.5882 2.2515"/>
                <inertial mass="0.643" pos="-0.000227 0.00727 -0.063243"
                          fullinertia="0.0006177 0.0006912 0.0003894 -1e-06 8.7e-06 -5.3e-06"/>
                <body name="left_shoulder_yaw_link" pos="0 0.00624 -0.1032">
                  <joint name="left_shoulder_yaw_joint" class="5020" axis="0 0 1" range="-2.618 2.618"/>
                  <inertial mass="0.734" pos="0.010773 -0.002949 -0.072009"
                            fullinertia="0.0009988 0.0010605 0.0004354 7.9e-06 0.0001412 -2.86e-05"/>
                  <geom name="left_upper_arm" size="0.035" fromto="0 0 -0.08 0 0 0.05"/>
                  <body name="left_elbow_link" pos="0.015783 0 -0.080518">
                    <joint name="left_elbow_joint" class="5020" axis="0 1 0" range="-1.0472 2.0944"/>
                    <inertial mass="0.6" pos="0.064956 0.004454 -0.010062"
                              fullinertia="0.0002891 0.0004152 0.0004197 6.53e-05 1.72e-05 -5.6e-06"/>
                    <geom name="left_forearm" size="0.035" fromto="-0.01 0 -0.01 0.08 0 -0.01"/>
                    <body name="left_wrist_roll_link" pos="0.1 0.001888 -0.01">
                      <joint name="left_wrist_roll_joint" class="5020" axis="1 0 0" range="-1.9722 1.9722"/>
                      <inertial mass="0.085445" pos="0.017139 0.000538 0"
                                fullinertia="4.82e-05 3.72e-05 5.48e-05 -4.2e-06 0 0"/>
                      <body name="left_wrist_pitch_link" pos="0.038 0 0">
                        <joint name="left_wrist_pitch_joint" class="4010" axis="0 1 0" range="-1.6144 1.6144"/>
                        <inertial mass="0.48405" pos="0.023 -0.001117 -0.001117"
                                  fullinertia="0.0001658 0.0004295 0.0004295 -1.23e-05 1.23e-05 8e-07"/>
                        <geom name="left_wrist" size="0.035" fromto="-0.01 0 0 0.06 0 0"/>
                        <body name="left_wrist_yaw_link" pos="0.046 0 0">
                          <joint name="left_wrist_yaw_joint" class="4010" axis="0 0 1" range="-1.6144 1.6144"/>
                          <inertial mass="0.254576" pos="0.070824 0.000192 0.001617"
                                    fullinertia="0.0001504 0.0006431 0.0005601 3.76e-05 -3e-06 3.8e-06"/>
                          <geom name="left_hand" class="hand" size="0.035" fromto="0.07 0 0 0.15 -0.02 0"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_shoulder_pitch_link" pos="0.003956 -0.10022 0.24778" euler="-0.279253 0 0.000175">
              <joint name="right_shoulder_pitch_joint" class="5020" axis="0 1 0" range="-3.0892 2.6704"/>
              <inertial mass="0.718" pos="0 -0.035892 -0.011628"
                        fullinertia="0.0004291 0.000453 0.000423 9.2e-06 6.4e-06 -2.26e-05"/>
              <body name="right_shoulder_roll_link" pos="0 -0.038 -0.013831" euler="0.279253 0 0">
                <joint name="right_shoulder_roll_joint" class="5020" axis="1 0 0" range="-2.2515 1.5882"/>
                <inertial mass="0.643" pos="-0.000227 -0.00727 -0.063243"
                          fullinertia="0.0006177 0.0006912 0.0003894 1e-06 8.7e-06 5.3e-06"/>
                <body name="right_shoulder_yaw_link" pos="0 -0.00624 -0.1032">
                  <joint name="right_shoulder_yaw_joint" class="5020" axis="0 0 1" range="-2.618 2.618"/>
                  <inertial mass="0.734" pos="0.010773 0.002949 -0.072009"
                            fullinertia="0.0009988 0.0010605 0.0004354 -7.9e-06 0.0001412 2.86e-05"/>
                  <geom name="right_upper_arm" size="0.035" fromto="0 0 -0.08 0 0 0.05"/>
                  <body name="right_elbow_link" pos="0.015783 0 -0.080518">
                    <joint name="right_elbow_joint" class="5020" axis="0 1 0" range="-1.0472 2.0944"/>
                    <inertial mass="0.6" pos="0.064956 -0.004454 -0.010062"
                              fullinertia="0.0002891 0.0004152 0.0004197 -6.53e-05 1.72e-05 5.6e-06"/>
                    <geom name="right_forearm" size="0.035" fromto="-0.01 0 -0.01 0.08 0 -0.01"/>
                    <body name="right_wrist_roll_link" pos="0.1 -0.001888 -0.01">
                      <joint name="right_wrist_roll_joint" class="5020" axis="1 0 0" range="-1.9722 1.9722"/>
                      <inertial mass="0.085445" pos="0.017139 -0.000538 0"
                                fullinertia="4.82e-05 3.72e-05 5.48e-05 4.2e-06 0 0"/>
                      <body name="right_wrist_pitch_link" pos="0.038 0 0">
                        <joint name="right_wrist_pitch_joint" class="4010" axis="0 1 0" range="-1.6144 1.6144"/>
                        <inertial mass="0.48405" pos="0.023 0.001117 -0.001117"
                                  fullinertia="0.0001658 0.0004295 0.0004295 1.23e-05 1.23e-05 -8e-07"/>
                        <geom name="right_wrist" size="0.035" fromto="-0.01 0 0 0.06 0 0"/>
                        <body name="right_wrist_yaw_link" pos="0.046 0 0">
                          <joint name="right_wrist_yaw_joint" class="4010" axis="0 0 1" range="-1.6144 1.6144"/>
                          <inertial mass="0.254576" pos="0.070824 -0.000192 0.001617"
                                    fullinertia="0.0001504 0.0006431 0.0005601 -3.76e-05 -3e-06 -3.8e-06"/>
                          <geom name="right_hand" class="hand" size="0.035" fromto="0.07 0 0 0.15 0.02 0"/>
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
    </body>
  </worldbody>
</mujoco>
