#include <filesystem>

#include "absl/strings/str_replace.h"
#include "common/base/packed.h"
#include "task/environment/environment.h"
#include "tests/sim/model/urdf/converted.h"

namespace landfall::sim::urdf {
namespace {

using testing::IsEmpty;
using testing::Not;

constexpr const char* kSlab = "tests/data/models/collada_units/slab.dae";
constexpr const char* kTray = "tests/data/models/concave_parts/tray.obj";

// The triangles of a tetrahedron that reaches to 1, 2 and 3 along the axes.
std::vector<float> Wedge() {
  return {0, 0, 0, 0, 2, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3,
          0, 0, 0, 0, 0, 3, 0, 2, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3};
}

// Its header starts as a text STL does, as that of some CAD programs does.
std::string Stl(const std::vector<float>& corners) {
  std::string bytes = "solid part" + std::string(70, ' ');
  bytes += Packed(std::vector{static_cast<uint32_t>(corners.size() / 9)});
  for (size_t at = 0; at < corners.size(); at += 9)
    bytes.append(12, 0).append(Packed(corners).substr(4 * at, 36)).append(2, 0);
  return bytes;
}

// The wedge, moved by 1 along x. `uri` is a member of its buffer, or nothing.
std::string Gltf(const std::string& uri) {
  return absl::StrCat(R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0, "translation": [1, 0, 0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 144}], "buffers": [{)",
                      uri, R"("byteLength": 144}]})");
}

std::string Glb() {
  std::string json = Gltf("");
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const auto length = static_cast<uint32_t>(json.size());
  return absl::StrCat("glTF", Packed(std::vector<uint32_t>{2, 28 + length + 144, length}), "JSON",
                      json, Packed(std::vector<uint32_t>{144, 0x004E4942}), Packed(Wedge()));
}

std::string Ply(const std::string& vertices = "4") {
  return "ply\nformat ascii 1.0\nelement vertex " + vertices +
         "\nproperty float x\nproperty float y\nproperty float z\nelement face 4\n"
         "property list uchar int vertex_indices\nend_header\n"
         "0 0 0\n1 0 0\n0 2 0\n0 0 3\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n";
}

// Where a body of the case is after 2 s with zero actions.
double HeightAtRest(const std::string& experiment, const char* body) {
  task::Environment environment(TaskOf(experiment));
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 500}, environment.task().Stage(0));
  for (int step = 0; step < 100; ++step) environment.Step(state, std::vector{0.0F});
  const MutablePhysics physics = environment.simulator().physics();
  return physics.data.xpos[3 * mj_name2id(&physics.model, mjOBJ_BODY, body) + 2];
}

class UrdfMeshes : public testing::Test {
 protected:
  absl::StatusOr<Converted> Of(const std::string& name, const std::string& contents,
                               const std::string& use = "collision") {
    temp_.Write(name, contents);
    const std::string link = MeshOf(name, use) + (use == "visual" ? kInertial : "");
    return Load(temp_.Write("r.urdf", Arm{.link = link}.Text()));
  }

  TempFolder temp_;
};

TEST_F(UrdfMeshes, ColladaHasItsUnitAndKeepsItsAxes) {
  const Converted slab = Load("tests/data/models/collada_units/robot.urdf").value();
  EXPECT_THAT(FarCorner(*slab.model), Near({0.1, 0.1, 0.06}));
  EXPECT_THAT(slab.repairs, IsEmpty());
  for (const char* up : {"Y_UP", "X_UP"}) {
    const std::string text = absl::StrReplaceAll(
        Contents(kSlab),
        {{"Z_UP", up}, {"<instance_geometry", "<translate>5 0 0</translate><instance_geometry"}});
    EXPECT_THAT(FarCorner(*Of("m.DAE", text).value().model), Near({0.15, 0.1, 0.06})) << up;
  }
}

TEST_F(UrdfMeshes, SaysWhenACopyStandsInForCollada) {
  temp_.Write("m.stl", Stl(Wedge()));
  const Converted arm = Of("m.dae", "<COLLADA/>").value();
  EXPECT_THAT(FarCorner(*arm.model), Near({1, 2, 3}));
  EXPECT_THAT(arm.repairs, HasLine("replaced by the STL", ": arm"));
}

TEST_F(UrdfMeshes, ReadsEachFormat) {
  std::string text = "solid\r\n";
  const std::vector<float> wedge = Wedge();
  for (size_t i = 0; i < wedge.size(); i += 3) {
    absl::StrAppend(&text, i % 9 == 0 ? "facet normal 0 0 0\r\nouter loop\r\n" : "", "vertex ",
                    wedge[i], " ", wedge[i + 1], " ", wedge[i + 2], "\r\n",
                    i % 9 == 6 ? "endloop\r\nendfacet\r\n" : "");
  }
  for (const auto& [name, contents] : std::vector<std::pair<std::string, std::string>>{
           {"binary.STL", Stl(wedge)},
           {"padded.stl", Stl(wedge).replace(0, 5, "model") + "\n"},
           {"text.stl", text + "endsolid"},
           {"marked.stl", "\xEF\xBB\xBF" + text},
           {"m.ply", Ply()},
           {"points.obj", "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n"}}) {
    const Converted arm = Of(name, contents).value();
    EXPECT_THAT(FarCorner(*arm.model), Near({1, 2, 3})) << name;
    EXPECT_THAT(arm.repairs, IsEmpty()) << name;
  }
}

TEST_F(UrdfMeshes, GltfIsTurnedFromYUp) {
  temp_.Write("parts/my data.bin", Packed(Wedge()));
  for (const auto& [name, contents] :
       {std::pair("parts/m.gltf", Gltf(R"("uri": "my%20data.bin",)")), std::pair("m.glb", Glb())}) {
    const Converted arm = Of(name, contents).value();
    EXPECT_THAT(FarCorner(*arm.model), Near({2, 0, 2})) << name;
    EXPECT_THAT(arm.repairs, HasLine("y up to z up")) << name;
  }
}

TEST_F(UrdfMeshes, AMeshCannotNameUnrelatedFiles) {
  temp_.Write("parts/notes.txt", Packed(Wedge()));
  for (const std::string& uri : Words{"../other.bin", "%2E%2E/other.bin", "notes.txt",
                                      temp_.Write("other.bin", Packed(Wedge()))}) {
    const Converted arm = Of("parts/m.gltf", Gltf(R"("uri": ")" + uri + "\",")).value();
    EXPECT_EQ(arm.model->nmesh, 0) << uri;
    EXPECT_THAT(arm.repairs, HasLine("damaged")) << uri;
  }
}

TEST_F(UrdfMeshes, ABallRestsOnTheFloorOfATrayInParts) {
  EXPECT_NEAR(HeightAtRest("tests/data/models/concave_parts/probe.yaml", "ball"), 0.54, 1e-3);
  const Converted tray = Of("m.obj", Contents(kTray)).value();
  EXPECT_EQ(tray.model->ngeom, 3);
  EXPECT_THAT(tray.repairs, Not(HasLine("concave")));
}

TEST_F(UrdfMeshes, SaysWhenAConcaveMeshBecomesItsHull) {
  const Converted tray =
      Of("m.obj", absl::StrReplaceAll(Contents(kTray), {{"o part", "#"}})).value();
  EXPECT_EQ(tray.model->ngeom, 1);
  EXPECT_THAT(tray.repairs, HasLine("concave", "hull", ": arm"));
}

TEST_F(UrdfMeshes, PatchesOfOneSurfaceStayTogether) {
  const Converted arm = Of("m.obj",
                           "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n"
                           "g floor\nf 1 3 2\ng sides\nf 1 2 4\nusemtl red\nf 1 4 3\nf 2 3 4\n")
                            .value();
  EXPECT_EQ(arm.model->ngeom, 1);
  EXPECT_THAT(arm.repairs, IsEmpty());
}

TEST_F(UrdfMeshes, AFlatMeshIsDrawnButCannotCollide) {
  const std::string square = "v 0 0 0\nv 1 0 1\nv 1 1 1\nv 0 1 0\nf 1 2 3 4\n";
  EXPECT_EQ(Of("m.obj", square, "visual").value().model->nmesh, 1);
  EXPECT_THAT(Of("m.obj", square).value().repairs, HasLine("became a box"));
}

TEST_F(UrdfMeshes, AMeshOfManyFacesCollidesAsItsHullAndIsNotDrawn) {
  std::vector<float> corners;
  const std::vector<float> wedge = Wedge();
  for (int copy = 0; copy <= 50'000; ++copy)
    corners.insert(corners.end(), wedge.begin(), wedge.end());
  const Converted arm = Of("m.stl", Stl(corners)).value();
  EXPECT_THAT(FarCorner(*arm.model), Near({1, 2, 3}));
  EXPECT_THAT(arm.repairs, HasLine("200,000 faces", "hull"));
  EXPECT_THAT(Of("m.stl", Stl(corners), "visual").value().repairs,
              HasLine("200,000 faces", "left out"));
}

TEST_F(UrdfMeshes, RefusesWhatIsPastItsLimits) {
  const auto of_size = [this](uint32_t faces) {
    const std::string file =
        temp_.Write("big.stl", absl::StrCat(std::string(80, 0), Packed(std::vector{faces})));
    std::filesystem::resize_file(file, 84 + size_t{50} * faces);
    return Load(temp_.Write("r.urdf", Arm{.link = MeshOf("big.stl")}.Text()));
  };
  EXPECT_THAT(of_size(2'000'001), FailsWith("r.urdf:4", "big.stl", "2,000,001 faces", "2,000,000"));
  EXPECT_THAT(of_size(3'000'000), FailsWith("r.urdf:4", "big.stl", "150,000,084 bytes", "128 MiB"));
  const std::string loop =
      absl::StrReplaceAll(Contents(kSlab), {{"</node>", "<instance_node url='#n'/></node>"}});
  EXPECT_THAT(Of("m.dae", loop), FailsWith("m.dae", "levels of nested parts", "limit is 100)"));
  std::string parts;
  for (int part = 0; part < 10'002; ++part) parts += "o part\n";
  EXPECT_THAT(Of("m.obj", parts), FailsWith("m.obj", "10,002 parts", "limit is 10,000"));
}

TEST_F(UrdfMeshes, AColladaIndexThatIsNoIntegerIsDamage) {
  for (const char* index : {"<p>0.0 ", "<p>0, ", "<p><!-- first -->x "}) {
    EXPECT_THAT(
        Of("m.dae", absl::StrReplaceAll(Contents(kSlab), {{"<p>0 ", index}})).value().repairs,
        HasLine("damaged"));
  }
}

TEST_F(UrdfMeshes, EachPartOfACollisionMeshTakesOneOfTheModelsFiles) {
  std::string parts;
  for (int part = 0; part < 4096; ++part) {
    absl::StrAppend(&parts, "o p", part, "\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 ", 1 + 0.001 * part,
                    "\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n");
  }
  EXPECT_THAT(Of("m.obj", parts), FailsWith("m.obj", "4,096 parts", "4096 files"));
}

TEST_F(UrdfMeshes, CountsThatAFileCannotHoldAreDamage) {
  for (const auto& [name, contents] : std::vector<std::pair<std::string, std::string>>{
           {"m.ply", Ply("2000000000")},
           {"short.ply", absl::StrReplaceAll(Ply(), {{"3 1 2 3", "3 1 2 99"}})},
           {"m.dae", absl::StrReplaceAll(Contents(kSlab), {{"\"24\"", "\"2000000000\""}})},
           {"m.gltf", absl::StrReplaceAll(Gltf(""), {{"\"mesh\": 0", "\"children\": [0, 0]"}})}})
    EXPECT_THAT(Of(name, contents).value().repairs, HasLine("damaged")) << name;
}

}  // namespace
}  // namespace landfall::sim::urdf
