#include <cstdlib>

#include "tests/sim/model/urdf/converted.h"

namespace landfall::sim::urdf {
namespace {

using testing::IsEmpty;

constexpr const char* kCase = "tests/data/models/mesh_lookup/";

class UrdfPackages : public testing::Test {
 protected:
  UrdfPackages() { ForgetWorkspaces(); }
  ~UrdfPackages() override { ForgetWorkspaces(); }

  static void ForgetWorkspaces() {
    unsetenv("ROS_PACKAGE_PATH");
    unsetenv("AMENT_PREFIX_PATH");
  }

  // A tetrahedron, whose size tells which file was read.
  void WriteMesh(const std::string& path, int size) {
    temp_.Write(path, absl::StrCat("v 0 0 0\nv ", size, " 0 0\nv 0 1 0\nv 0 0 1\n",
                                   "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"));
  }

  void WritePackage(const std::string& folder, const std::string& name, int size) {
    temp_.Write(folder + "/package.xml", "<package><name> " + name + " </name></package>");
    WriteMesh(folder + "/meshes/m.obj", size);
  }

  absl::StatusOr<Converted> Of(const std::string& urdf, const std::string& address,
                               const std::string& more = "") {
    return Load(temp_.Write(urdf, Arm{.link = MeshOf(address), .more = more}.Text()));
  }

  // That of the mesh that was found, or 0.
  int Size(const std::string& urdf, const std::string& address, const std::string& more = "") {
    const absl::StatusOr<Converted> arm = Of(urdf, address, more);
    return arm.ok() ? static_cast<int>(std::lround(FarCorner(*arm->model)[0])) : 0;
  }

  TempFolder temp_;
};

TEST_F(UrdfPackages, FindsAPackageNestedInAWorkspace) {
  setenv("ROS_PACKAGE_PATH", absl::StrCat(kCase, "ws/src").c_str(), 1);
  const std::string urdf = Contents(absl::StrCat(kCase, "elsewhere/r.urdf"));
  EXPECT_THAT(Load(temp_.Write("r.urdf", urdf)), IsOk());
}

TEST_F(UrdfPackages, NeverTakesAnotherPackagesFile) {
  EXPECT_THAT(Load(absl::StrCat(kCase, "arm_description/urdf/r.urdf")),
              FailsWith("r.urdf:4", "'gripper_description'", "ROS_PACKAGE_PATH"));
  WritePackage("arm", "arm", 1);
  WritePackage("hand", "old_hand", 2);
  EXPECT_EQ(Size("arm/urdf/r.urdf", "package://hand/meshes/m.obj"), 0);
  WritePackage("new_hand", "hand", 3);
  EXPECT_EQ(Size("arm/urdf/r.urdf", "package://hand/meshes/m.obj"), 3);
  WriteMesh("arm/meshes/other.obj", 4);
  EXPECT_THAT(Of("arm/urdf/r.urdf", "package://hand/meshes/other.obj"), FailsWith("new_hand"));
}

TEST_F(UrdfPackages, FollowsTheOrderOfTheSearchPaths) {
  const std::string address = "package://hand/meshes/m.obj";
  WritePackage("src/vendor/deep/hand-main", "hand", 1);
  WritePackage("src/attic/hand", "hand", 9);
  temp_.Write("src/attic/COLCON_IGNORE", "");
  EXPECT_EQ(Size("src/mine/urdf/r.urdf", address), 1);
  WritePackage("install/share/hand", "hand", 2);
  setenv("AMENT_PREFIX_PATH", (temp_ / "none:" + temp_ / "install").c_str(), 1);
  EXPECT_EQ(Size("src/mine/urdf/r.urdf", address), 2);
  WritePackage("overlay", "hand", 3);
  setenv("ROS_PACKAGE_PATH", (temp_ / "overlay").c_str(), 1);
  EXPECT_EQ(Size("src/mine/urdf/r.urdf", address), 3);
  EXPECT_EQ(Size("src/vendor/deep/hand-main/urdf/r.urdf", address), 1);
}

TEST_F(UrdfPackages, TakesTheAddressesThatCollectionsUse) {
  WritePackage("robot-data", "robot_descriptions", 1);
  WriteMesh("robot-data/robots/b1_description/meshes/m.obj", 2);
  for (const char* address : {"package://robot-data/robots/b1_description/meshes/m.obj",
                              "package:///robot-data/robots/b1_description/meshes/m.obj",
                              "package://b1_description/meshes/m.obj", "package://../meshes/m.obj",
                              "file://$(find b1_description)/meshes/m.obj", "..\\meshes\\m.obj",
                              "file:///nowhere/share/b1_description/meshes/m.obj"})
    EXPECT_EQ(Size("robot-data/robots/b1_description/urdf/r.urdf", address), 2) << address;
}

TEST_F(UrdfPackages, SaysWhenItTakesAFolderForAPackage) {
  WriteMesh("a1/meshes/m.obj", 1);
  const std::string address = "package://a1_description/meshes/m.obj";
  EXPECT_THAT(Of("a1/urdf/r.urdf", address).value().repairs,
              HasLine("taken for a package", "a1_description"));
  const std::string two = MeshOf(address) + MeshOf("package://hand/meshes/m.obj", "visual");
  EXPECT_THAT(Load(temp_.Write("a1/urdf/r.urdf", Arm{.link = two}.Text())),
              FailsWith("'a1_description'"));
}

TEST_F(UrdfPackages, HonoursMeshdirAndStrippath) {
  WriteMesh("parts/m.obj", 1);
  WriteMesh("assets/parts/m.obj", 2);
  WriteMesh("assets/m.obj", 3);
  const std::string compiler = "<mujoco><compiler meshdir='assets' ";
  EXPECT_EQ(Size("r.urdf", "parts/m.obj", compiler + "/></mujoco>"), 2);
  EXPECT_EQ(Size("r.urdf", "parts/m.obj", compiler + "strippath='true'/></mujoco>"), 3);
  EXPECT_THAT(Of("r.urdf", "parts/m.obj", compiler + "/></mujoco>").value().repairs, IsEmpty());
  EXPECT_THAT(Of("r.urdf", "package://gone/m.obj", compiler + "/></mujoco>").value().repairs,
              HasLine("bare names", "assets"));
}

}  // namespace
}  // namespace landfall::sim::urdf
