<?xml version="1.0"?>
<robot name="gripper">
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>
  <link name="world"/>
  <link name="arm">
    <inertial><origin xyz="0.1 0 0" rpy="0 0 1.57"/><mass value="2"/><inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://parts/skin.dae" scale="1 1 1"/></geometry></visual>
    <collision><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.05" length="0.2"/></geometry></collision>
  </link>
  <link name="left">
    <inertial><mass value="0.5"/><inertia ixx="0" iyy="0" izz="0"/></inertial>
    <collision><geometry><box size="0.01 0.02 0.03"/></geometry></collision>
  </link>
  <link name="right"><collision><geometry><sphere radius="0.01"/></geometry></collision></link>
  <link name="tip"/>
  <joint name="shoulder" type="revolute">
    <parent link="world"/><child link="arm"/><origin xyz="0 0 1"/><axis xyz="0 2 0"/>
    <limit lower="-1" upper="2" effort="30" velocity="1.5"/><dynamics damping="0.25" friction="0.125"/>
  </joint>
  <joint name="grip" type="prismatic"><parent link="arm"/><child link="left"/><origin xyz="0.3 0 0"/><limit upper="0.1" effort="0" velocity="0"/></joint>
  <joint name="twin" type="prismatic"><parent link="arm"/><child link="right"/><limit lower="-1" upper="1"/><mimic joint="grip" multiplier="-2" offset="0.01"/></joint>
  <joint name="mount" type="fixed"><parent link="left"/><child link="tip"/></joint>
</robot>
