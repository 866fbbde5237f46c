<!--
  The right LEAP hand with 16 joints, 0.746 kg, in boxes. It is mounted palm up, sloping by 20 degrees
  towards the fingers. Dimensions, masses, inertias and the servos' figures are those published in
  MuJoCo Playground. The joints have MuJoCo Menagerie's names, since the makers only number them, and
  their ranges lie within both Playground's and the makers'.

  Every shape collides with the scene. The outer two links of each finger collide with those of its
  neighbours and of the thumb (bits 2 and 4), and the fingertips with the palm (bit 16).
-->
<mujoco model="leap">
  <compiler angle="radian" eulerseq="XYZ"/>
  <option integrator="implicitfast"/>
  <size memory="4M"/>

  <default>
    <joint axis="0 0 -1" damping="0.1" armature="0.001494" frictionloss="0.02" actuatorfrcrange="-0.2196 0.2196"/>
    <geom type="box" contype="1" conaffinity="0" priority="3" friction="0.3" solref="0.02 1" solimp="0.95 0.99 0.001" rgba="0.25 0.26 0.3 1"/>
    <default class="palm"><geom conaffinity="16" rgba="0.72 0.74 0.78 1"/></default>
    <default class="if">
      <geom contype="6"/>
      <default class="if_tip"><geom contype="22" friction="0.7" rgba="0.9 0.9 0.9 1"/></default>
    </default>
    <default class="mf">
      <geom contype="4" conaffinity="2"/>
      <default class="mf_tip"><geom contype="20" friction="0.7" rgba="0.9 0.9 0.9 1"/></default>
    </default>
    <default class="rf">
      <geom contype="6"/>
      <default class="rf_tip"><geom contype="22" friction="0.7" rgba="0.9 0.9 0.9 1"/></default>
    </default>
    <default class="th">
      <geom conaffinity="4"/>
      <default class="th_tip"><geom contype="16" friction="0.7" rgba="0.9 0.9 0.9 1"/></default>
    </default>
  </default>

  <worldbody>
    <geom name="bracket_0" class="palm" size="0.002 0.025 0.005" pos="0.0405 0.02 0.009" euler="0 1.920211 0"/>
    <geom name="bracket_1" class="palm" size="0.005 0.005 0.005" pos="0.05 0.053 0.002" euler="1.832596 -1.221381 0"/>
    <body name="palm" pos="0.124 -0.0305 -0.06045" euler="3.141593 0.346448 0">
      <inertial mass="0.237" pos="-0.049542 -0.042914 -0.010227"
                fullinertia="0.00029351 0.00019217 0.00040716 -3.5625e-05 -4.39e-07 -6.247e-06"/>
      <geom name="palm_0" class="palm" size="0.011 0.013 0.017" pos="-0.009 0.008 -0.011"/>
      <geom name="palm_1" class="palm" size="0.011 0.013 0.017" pos="-0.009 -0.037 -0.011"/>
      <geom name="palm_2" class="palm" size="0.011 0.013 0.017" pos="-0.009 -0.082 -0.011"/>
      <geom name="palm_3" class="palm" size="0.029 0.01 0.023" pos="-0.066 -0.078 -0.0115" euler="0 0 -0.296706"/>
      <geom name="palm_4" class="palm" size="0.01 0.06 0.015" pos="-0.03 -0.035 -0.003"/>
      <geom name="palm_5" class="palm" size="0.005 0.06 0.01" pos="-0.032 -0.035 -0.024" euler="0 0.785049 0"/>
      <geom name="palm_6" class="palm" size="0.012 0.058 0.023" pos="-0.048 -0.033 -0.0115"/>
      <geom name="palm_7" class="palm" size="0.022 0.026 0.023" pos="-0.078 -0.053 -0.0115"/>
      <geom name="palm_8" class="palm" size="0.002 0.018 0.017" pos="-0.098 -0.009 -0.006"/>
      <geom name="palm_9" class="palm" size="0.022 0.028 0.002" pos="-0.078 -0.003 0.01"/>
      <body name="if_base" pos="-0.007 0.023 -0.0187" euler="1.570796 1.570796 0">
        <joint name="if_mcp" range="-0.314 2.23"/>
        <inertial mass="0.044" pos="-0.022516 0.033882 0.016359"
                  fullinertia="1.316e-05 1.0301e-05 1.74e-05 4.266e-06 5.07e-07 -1.62e-07"/>
        <geom name="if_base_0" size="0.01 0.003 0.017" pos="0 0.018 0.0147"/>
        <body name="if_proximal" pos="-0.0122 0.0381 0.0145" euler="-1.570796 0 1.570796">
          <joint name="if_rot" range="-1.047 1.047"/>
          <inertial mass="0.032" pos="0.0075 -0.0002 -0.011"
                    fullinertia="3.093e-06 4.373e-06 4.885e-06 0 0 0"/>
          <geom name="if_proximal_0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011"/>
          <body name="if_medial" pos="0.015 0.0143 -0.013" euler="1.570796 -1.570796 0">
            <joint name="if_pip" range="-0.506 1.885"/>
            <inertial mass="0.037" pos="0.005422 -0.029148 0.015"
                      fullinertia="7.676e-06 5.999e-06 8.16e-06 1.174e-06 0 0"/>
            <geom name="if_medial_0" class="if" size="0.008 0.003 0.013" pos="0 -0.02 0.015"/>
            <geom name="if_medial_1" class="if" size="0.017 0.011 0.013" pos="0.0075 -0.035 0.015"/>
            <body name="if_distal" pos="0 -0.0361 0.0002">
              <joint name="if_dip" range="-0.366 2.042"/>
              <inertial mass="0.016" pos="-0.000879 -0.027019 0.014594"
                        fullinertia="3.711e-06 1.659e-06 3.024e-06 -1.25e-07 -1e-09 -1.5e-08"/>
              <geom name="if_distal_0" class="if" size="0.01 0.003 0.015" pos="0 -0.017 0.015"/>
              <geom name="if_tip" class="if_tip" size="0.01 0.012 0.016" pos="-0.001297 -0.033552 0.014521" euler="1.579523 -0.005236 -0.076969"/>
              <site name="if_point" pos="0 -0.05 0.015"/>
            </body>
          </body>
        </body>
      </body>
      <body name="mf_base" pos="-0.0071 -0.0224 -0.0187" euler="1.570796 1.570796 0">
        <joint name="mf_mcp" range="-0.314 2.23"/>
        <inertial mass="0.044" pos="-0.022516 0.033882 0.016359"
                  fullinertia="1.316e-05 1.0301e-05 1.74e-05 4.266e-06 5.07e-07 -1.62e-07"/>
        <geom name="mf_base_0" size="0.01 0.003 0.017" pos="0 0.018 0.0147"/>
        <body name="mf_proximal" pos="-0.0122 0.0381 0.0145" euler="-1.570796 0 1.570796">
          <joint name="mf_rot" range="-1.047 1.047"/>
          <inertial mass="0.032" pos="0.0075 -0.0002 -0.011"
                    fullinertia="3.093e-06 4.373e-06 4.885e-06 0 0 0"/>
          <geom name="mf_proximal_0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011"/>
          <body name="mf_medial" pos="0.015 0.0143 -0.013" euler="1.570796 -1.570796 0">
            <joint name="mf_pip" range="-0.506 1.885"/>
            <inertial mass="0.037" pos="0.005422 -0.029148 0.015"
                      fullinertia="7.676e-06 5.999e-06 8.16e-06 1.174e-06 0 0"/>
            <geom name="mf_medial_0" class="mf" size="0.008 0.003 0.013" pos="0 -0.02 0.015"/>
            <geom name="mf_medial_1" class="mf" size="0.017 0.011 0.013" pos="0.0075 -0.035 0.015"/>
            <body name="mf_distal" pos="0 -0.0361 0.0002">
              <joint name="mf_dip" range="-0.366 2.042"/>
              <inertial mass="0.016" pos="-0.000879 -0.027019 0.014594"
                        fullinertia="3.711e-06 1.659e-06 3.024e-06 -1.25e-07 -1e-09 -1.5e-08"/>
              <geom name="mf_distal_0" class="mf" size="0.01 0.003 0.015" pos="0 -0.017 0.015"/>
              <geom name="mf_tip" class="mf_tip" size="0.01 0.012 0.016" pos="-0.001297 -0.033552 0.014521" euler="1.579523 -0.005236 -0.076969"/>
              <site name="mf_point" pos="0 -0.05 0.015"/>
            </body>
          </body>
        </body>
      </body>
      <body name="rf_base" pos="-0.00709 -0.0678 -0.0187" euler="1.570796 1.570796 0">
        <joint name="rf_mcp" range="-0.314 2.23"/>
        <inertial mass="0.044" pos="-0.022516 0.033882 0.016359"
                  fullinertia="1.316e-05 1.0301e-05 1.74e-05 4.266e-06 5.07e-07 -1.62e-07"/>
        <geom name="rf_base_0" size="0.01 0.003 0.017" pos="0 0.018 0.0147"/>
        <body name="rf_proximal" pos="-0.0122 0.0381 0.0145" euler="-1.570796 0 1.570796">
          <joint name="rf_rot" range="-1.047 1.047"/>
          <inertial mass="0.032" pos="0.0075 -0.0002 -0.011"
                    fullinertia="3.093e-06 4.373e-06 4.885e-06 0 0 0"/>
          <geom name="rf_proximal_0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011"/>
          <body name="rf_medial" pos="0.015 0.0143 -0.013" euler="1.570796 -1.570796 0">
            <joint name="rf_pip" range="-0.506 1.885"/>
            <inertial mass="0.037" pos="0.005422 -0.029148 0.015"
                      fullinertia="7.676e-06 5.999e-06 8.16e-06 1.174e-06 0 0"/>
            <geom name="rf_medial_0" class="rf" size="0.008 0.003 0.013" pos="0 -0.02 0.015"/>
            <geom name="rf_medial_1" class="rf" size="0.017 0.011 0.013" pos="0.0075 -0.035 0.015"/>
            <body name="rf_distal" pos="0 -0.0361 0.0002">
              <joint name="rf_dip" range="-0.366 2.042"/>
              <inertial mass="0.016" pos="-0.000879 -0.027019 0.014594"
                        fullinertia="3.711e-06 1.659e-06 3.024e-06 -1.25e-07 -1e-09 -1.5e-08"/>
              <geom name="rf_distal_0" class="rf" size="0.01 0.003 0.015" pos="0 -0.017 0.015"/>
              <geom name="rf_tip" class="rf_tip" size="0.01 0.012 0.016" pos="-0.001297 -0.033552 0.014521" euler="1.579523 -0.005236 -0.076969"/>
              <site name="rf_point" pos="0 -0.05 0.015"/>
            </body>
          </body>
        </body>
      </body>
      <body name="th_link1" pos="-0.0693 -0.0012 -0.0216" euler="0 1.570796 0">
        <joint name="th_cmc" range="-0.349 2.094"/>
        <inertial mass="0.032" pos="0.0075 -0.0002 -0.011"
                  fullinertia="3.093e-06 4.373e-06 4.885e-06 0 0 0"/>
        <geom name="th_link1_0" size="0.017 0.013 0.011" pos="-0.0075 -0.0002 -0.011"/>
        <body name="th_link2" pos="0 0.0143 -0.013" euler="1.570796 -1.570796 0">
          <joint name="th_axl" range="-0.349 2.094"/>
          <inertial mass="0.003" pos="0 0 -0.007081"
                    fullinertia="6.19e-07 2.15e-07 5.35e-07 0 0 0"/>
          <body name="th_link3" pos="0 0.0145 -0.017" euler="-1.570796 0 0">
            <joint name="th_mcp" range="-0.47 1.9"/>
            <inertial mass="0.038" pos="-0.002059 0.015912 -0.013733"
                      fullinertia="9.814e-06 4.365e-06 9.381e-06 1.24e-07 1.63e-07 3e-08"/>
            <geom name="th_link3_0" class="th" size="0.01 0.02 0.012" pos="0 0.0105 -0.014"/>
            <body name="th_link4" pos="0 0.0466 0.0002" euler="0 0 3.141593">
              <joint name="th_ipl" range="-1.34 1.88"/>
              <inertial mass="0.049" pos="0.000962 -0.024203 -0.014419"
                        fullinertia="2.048e-05 4.778e-06 2.0716e-05 -1.009e-06 -2.06e-07 9.7e-08"/>
              <geom name="th_link4_0" class="th" size="0.01 0.018 0.012" pos="0 -0.0085 -0.015"/>
              <geom name="th_tip" class="th_tip" size="0.01 0.012 0.016" pos="-0.001277 -0.045562 -0.014477" euler="1.566782 -0.00733 -0.076271"/>
              <site name="th_point" pos="0 -0.06 -0.015"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
