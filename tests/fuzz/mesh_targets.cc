#include <cmath>
#include <cstdint>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/packed.h"
#include "sim/model/urdf/convert.h"
#include "sim/model/urdf/mesh_checks.h"
#include "sim/model/urdf/surface.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fixtures.h"

namespace landfall::fuzz {
namespace {

namespace urdf = sim::urdf;

const TempFolder& MeshFolder() {
  static const TempFolder folder;
  return folder;
}

urdf::Surface Wedge() {
  return urdf::HullOf(std::vector<urdf::Point>{{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}});
}

// Whether a link keeps the mesh at `address`, which it has both for collisions and as a visual.
bool KeepsMesh(std::string_view address) {
  const std::string shape = absl::StrCat("<geometry><mesh filename='", address, "'/></geometry>");
  const auto converted =
      urdf::Convert(MeshFolder() / "src/robot/robot.urdf",
                    absl::StrCat("<robot name='r'><link name='base'/><link name='arm'><collision>",
                                 shape, "</collision><visual>", shape, "</visual></link>",
                                 "<joint name='j' type='continuous'><parent link='base'/><child "
                                 "link='arm'/></joint></robot>"));
  if (!converted.ok()) return false;
  for (const auto& [path, bytes] : converted->files) {
    if (path == converted->model) continue;
    // Whatever its format was, MuJoCo gets a whole binary STL with finite corners.
    CHECK_EQ(bytes.size(), 84 + 50 * urdf::FacesOfBinaryStl(bytes).value_or(0));
    for (size_t face = 84; face < bytes.size(); face += 50) {
      for (const float value : Unpacked<float>(bytes.substr(face + 12, 36)))
        CHECK(std::isfinite(value));
    }
  }
  return converted->files.size() > 1;
}

bool AcceptsMeshAs(const std::string& extension, std::string_view input) {
  MeshFolder().Write("src/robot/mesh." + extension, input);
  return KeepsMesh("mesh." + extension);
}

Words StlSeeds() {
  std::string text = "solid wedge\n";
  for (const urdf::Triangle& face : Wedge()) {
    text += "facet normal 0 0 0\nouter loop\n";
    for (const auto& [x, y, z] : face) absl::StrAppend(&text, "vertex ", x, " ", y, " ", z, "\n");
    text += "endloop\nendfacet\n";
  }
  return {text + "endsolid wedge\n", urdf::BinaryStl(Wedge())};
}

Words ObjSeeds() {
  return {Contents("tests/data/models/concave_parts/tray.obj"),
          "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\ng a\nf 1 3 2\nf 1 2 4\ng b\nf 1 4 3\nf -3 -2 -1\n"};
}

Words PlySeeds() {
  const std::string vertices =
      " 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
  return {absl::StrCat("ply\nformat ascii", vertices,
                       "element face 4\nproperty list uchar int vertex_indices\nend_header\n",
                       "0 0 0\n1 0 0\n0 2 0\n0 0 3\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n"),
          absl::StrCat("ply\nformat binary_little_endian", vertices, "end_header\n",
                       Packed(urdf::CornersOf(Wedge())))};
}

Words ColladaSeeds() {
  const std::string slab = Contents("tests/data/models/collada_units/slab.dae");
  std::string twice = slab;
  twice.insert(twice.find("</visual_scene>"),
               "<node name='m'><translate>30 0 0</translate><instance_node url='#n'/></node>");
  return {slab, twice};
}

// `uri` is a member of the buffer's object, or empty for the buffer inside a GLB.
std::string GltfText(std::string_view uri) {
  return absl::StrCat(R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "nodes": [{"children": [1], "scale": [1, -1, 1]}, {"mesh": 0, "translation": [1, 0, 0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 144}], "buffers": [{)",
                      uri, R"("byteLength": 144}]})");
}

Words GltfSeeds() {
  return {GltfText(R"("uri": "the%20wedge.bin",)"),
          GltfText(absl::StrCat(R"("uri": "data:application/octet-stream;base64,)",
                                absl::Base64Escape(Packed(Wedge())), "\","))};
}

bool AcceptsGltf(std::string_view input) {
  MeshFolder().Write("src/robot/the wedge.bin", Packed(Wedge()));
  return AcceptsMeshAs("gltf", input);
}

Words GlbSeeds() {
  constexpr uint32_t kBinaryChunk = 0x004E4942;
  std::string json = GltfText("");
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const auto length = static_cast<uint32_t>(json.size());
  return {absl::StrCat("glTF", Packed(std::vector<uint32_t>{2, 28 + length + 144, length}), "JSON",
                       json, Packed(std::vector<uint32_t>{144, kBinaryChunk}), Packed(Wedge()))};
}

// The first line is a mesh's address, and the rest is the package.xml of a package beside the
// robot.
Words PackageSeeds() {
  const std::string text =
      "\n<?xml version='1.0'?>\n<package format='3'><name> parts </name></package>\n";
  return {"package://parts/meshes/wedge.stl" + text, "$(find parts)\\meshes\\wedge.stl" + text,
          "file:///opt/ros/share/parts/meshes/wedge.stl" + text,
          "model://renamed/meshes/wedge.stl\n"};
}

bool AcceptsPackage(std::string_view input) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  MeshFolder().Write("src/renamed/meshes/wedge.stl", urdf::BinaryStl(Wedge()));
  MeshFolder().Write("src/renamed/package.xml", parts.second);
  return KeepsMesh(parts.first);
}

}  // namespace

std::vector<Target> MeshTargets() {
  return {
      {"collada", ColladaSeeds, [](std::string_view input) { return AcceptsMeshAs("dae", input); }},
      {"glb", GlbSeeds, [](std::string_view input) { return AcceptsMeshAs("glb", input); }},
      {"gltf", GltfSeeds, AcceptsGltf},
      {"obj", ObjSeeds, [](std::string_view input) { return AcceptsMeshAs("obj", input); }},
      {"package", PackageSeeds, AcceptsPackage},
      {"ply", PlySeeds, [](std::string_view input) { return AcceptsMeshAs("ply", input); }},
      {"stl", StlSeeds, [](std::string_view input) { return AcceptsMeshAs("stl", input); }}};
}

}  // namespace landfall::fuzz
