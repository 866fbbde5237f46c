<!--
  A double pendulum in a vertical plane, with a motor at each joint, hanging at 0. The link lengths
  and the torque limit are those published for the DFKI Underactuated Lab's design C.0. The masses are
  deliberately 30% above the published fit, as a first guess might be, and there is no friction.
-->
<mujoco model="double_pendulum">
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" actuatorfrcrange="-10 10"/>
    <geom type="capsule" size="0.01" contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <body name="mount" pos="0 0 1">
      <body name="link1">
        <joint name="shoulder"/>
        <inertial mass="0.834" pos="0 0 -0.2" diaginertia="0.001 0.001 0.001"/>
        <geom fromto="0 0 0 0 0 -0.2"/>
        <body name="link2" pos="0 0.03 -0.2">
          <joint name="elbow"/>
          <inertial mass="0.733" pos="0 0 -0.321" diaginertia="0.001 0.001 0.001"/>
          <geom fromto="0 0 0 0 0 -0.3"/>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
