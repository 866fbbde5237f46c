<!--
  A differential-drive rover of 4.6 kg and 34 cm in diameter, with a ball caster at the back and at the
  front, and a planar lidar on top. It is our own design, and stands for no product.
-->
<mujoco model="rover">
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>
  <size memory="1M"/>

  <default>
    <geom contype="1" conaffinity="0" priority="1" solref="0.02 1" rgba="0.15 0.15 0.15 1"/>
    <default class="wheel">
      <joint axis="0 1 0" damping="0.002" armature="0.002" actuatorfrcrange="-1 1"/>
      <geom type="sphere" size="0.05" mass="0.25" friction="0.9"/>
    </default>
    <default class="caster">
      <geom type="sphere" size="0.015" mass="0" condim="1"/>
    </default>
  </default>

  <worldbody>
    <body name="base" pos="0 0 0.05">
      <freejoint name="root"/>
      <inertial mass="4.1" pos="-0.02 0 0.02" diaginertia="0.03 0.03 0.055"/>
      <geom name="chassis" type="cylinder" size="0.17 0.04" pos="0 0 0.02" rgba="0.72 0.74 0.78 1"/>
      <geom name="rear_caster" class="caster" pos="-0.14 0 -0.035"/>
      <!-- It clears the ground by 1 mm, so that the wheels always carry the load. -->
      <geom name="front_caster" class="caster" pos="0.14 0 -0.034"/>
      <geom name="lidar_housing" type="cylinder" size="0.035 0.02" pos="0.06 0 0.08" contype="0"/>
      <site name="lidar" pos="0.06 0 0.09"/>
      <body name="left_wheel" pos="0 0.118 0">
        <joint name="left_wheel_joint" class="wheel"/>
        <geom name="left_wheel" class="wheel"/>
      </body>
      <body name="right_wheel" pos="0 -0.118 0">
        <joint name="right_wheel_joint" class="wheel"/>
        <geom name="right_wheel" class="wheel"/>
      </body>
    </body>
  </worldbody>
</mujoco>
