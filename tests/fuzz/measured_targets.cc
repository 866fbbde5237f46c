#include <lodepng.h>

#include <cmath>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/model/terrain.h"
#include "sim/scan/ground.h"
#include "sim/scan/repair.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fixtures.h"
#include "tests/support/meshes.h"
#include "transfer/identify/depth_noise.h"
#include "transfer/identify/gel_frame.h"

namespace landfall::fuzz {
namespace {

constexpr unsigned kImageSide = 64;

const TempFolder& ScratchFolder() {
  static const TempFolder folder;
  return folder;
}

std::string GreyPng(const std::vector<unsigned char>& levels) {
  std::vector<unsigned char> file;
  CHECK_EQ(lodepng::encode(file, levels, kImageSide, kImageSide, LCT_GREY), 0U);
  return {file.begin(), file.end()};
}

// A dark spot of 3 by 3 pixels in each square of 16.
std::vector<unsigned char> Spots() {
  std::vector<unsigned char> levels(size_t{kImageSide} * kImageSide);
  for (size_t i = 0; i < levels.size(); ++i)
    levels[i] = (i % 16) / 3 == 2 && (i / kImageSide % 16) / 3 == 2 ? 20 : 200;
  return levels;
}

// The first line is the file's extension.
std::vector<std::string> GroundSeeds() {
  const std::string corners = "0 0 0\n1 0 0.1\n0 1 0\n1 1 0.1\n";
  const std::string ply =
      "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
      "property float z\nend_header\n";
  return {"xyz\n" + corners, "csv\nSurvey\r\nZ;X;Y\r\n0;0;0\r\n0,1;1;0\r\n0;0;1\r\n0,1;1;1\r\n",
          absl::StrCat("ply\n", ply, corners),
          "obj\nv 0 0 0\nv 1 0 0\nv 0 1 0.1\nv 1 1 0\nf 1 2 3\nf 2 4 3\n",
          "png\n" + GreyPng(Spots())};
}

bool AcceptsGround(std::string_view input) {
  const std::pair<std::string, std::string_view> parts =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  constexpr std::array kExtensions = {"xyz", "csv", "ply", "obj", "png"};
  if (std::ranges::count(kExtensions, parts.first) == 0) return false;
  proto::Terrain terrain;
  terrain.set_file(ScratchFolder().Write("ground." + parts.first, parts.second));
  terrain.set_cell_m(0.25);
  if (parts.first == "png") terrain.set_height_m(0.1);
  const absl::StatusOr<sim::scan::Result> taken = sim::scan::TakeInTerrain(terrain);
  if (taken.ok()) CHECK_OK(sim::DecodeGrid(taken->file));
  return taken.ok();
}

// The pixels themselves, since a PNG's checksums would stop nearly every change.
std::vector<std::string> GelSeeds() {
  const std::vector<unsigned char> levels = Spots();
  return {{levels.begin(), levels.end()}};
}

bool AcceptsGel(std::string_view input) {
  if (input.size() != size_t{kImageSide} * kImageSide) return false;
  const std::string file = GreyPng({input.begin(), input.end()});
  return transfer::MeasureGelFrame(ScratchFolder().Write("gel.png", file)).ok();
}

constexpr size_t kDepthFrames = 10;
constexpr unsigned kDepthSide = 4;
constexpr size_t kDepthFrameBytes = size_t{2} * kDepthSide * kDepthSide;

// The pixels of every frame, each with its high byte first. They show a noisy step.
std::vector<std::string> DepthSeeds() {
  std::string pixels;
  for (size_t i = 0; i < kDepthFrames * kDepthSide * kDepthSide; ++i)
    pixels += {static_cast<char>(i % kDepthSide < 2 ? 4 : 8), static_cast<char>(i % 3)};
  return {pixels};
}

bool AcceptsDepth(std::string_view input) {
  if (input.size() != kDepthFrames * kDepthFrameBytes) return false;
  for (size_t frame = 0; frame < kDepthFrames; ++frame) {
    const std::string_view pixels = input.substr(frame * kDepthFrameBytes, kDepthFrameBytes);
    std::vector<unsigned char> file;
    CHECK_EQ(lodepng::encode(file, std::vector<unsigned char>(pixels.begin(), pixels.end()),
                             kDepthSide, kDepthSide, LCT_GREY, 16),
             0U);
    ScratchFolder().Write(absl::StrCat("depth/", frame, ".png"),
                          std::string(file.begin(), file.end()));
  }
  const auto report =
      transfer::FitDepthNoise({.folder = ScratchFolder() / "depth", .width = kDepthSide});
  if (!report.ok()) return false;
  CHECK(std::isfinite(report->gaussian_m() + report->correlation_px() +
                      report->disparity_step_per_m()));
  for (const double share : {report->flicker(), report->edge_dropout(), report->edge_bleeding()})
    CHECK(share >= 0 && share <= 1) << share;
  return true;
}

std::vector<std::string> ObjectSeeds() {
  return {SquareBox(0.1, 0.1), SquareBox(0.1, 0.1, /*underside=*/false),
          Revolved({{0, 0}, {0.04, 0}, {0.05, 0.05}, {0.05, 0.1}}, 8,
                   {.noise_m = 1e-3, .lost_share = 0.1})};
}

// The steps of TakeInObject before the cut, for an object that is scaled to 0.1 m.
bool AcceptsObject(std::string_view input) {
  namespace scan = sim::scan;
  constexpr float kSizeM = 0.1;
  constexpr float kDetailM = 0.002;
  const auto read = scan::ReadScan(ScratchFolder().Write("object.obj", input), "");
  if (!read.ok() || read->surface.empty()) return false;
  scan::IndexedMesh mesh = scan::Weld(read->surface);
  scan::DropSpecks(mesh);
  if (mesh.vertices.empty()) return false;
  const scan::Bounds bounds = scan::BoundsOf(mesh.vertices);
  // TakeInObject refuses a mesh that is flat, or too coarse for its size.
  if (std::min({bounds.Side(0), bounds.Side(1), bounds.Side(2)}) <= 1e-5 * bounds.Longest() ||
      read->resolution() > 1e-3 * bounds.Longest())
    return false;
  for (scan::Point& vertex : mesh.vertices) {
    for (float& value : vertex) value = value / bounds.Longest() * kSizeM;
  }
  scan::CloseHoles(kDetailM, mesh);
  scan::Smooth(kDetailM, mesh);
  scan::Simplify(kDetailM / 3, mesh);
  if (mesh.indices.empty()) return false;
  scan::Thicken(kDetailM / 2, mesh);
  CHECK_EQ(mesh.indices.size() % 3, 0U);
  for (const unsigned index : mesh.indices) {
    CHECK_LT(index, mesh.vertices.size());
    for (const float value : mesh.vertices[index]) CHECK(std::isfinite(value));
  }
  return true;
}

}  // namespace

std::vector<Target> MeasuredTargets() {
  return {{"depth_frames", DepthSeeds, AcceptsDepth},
          {"gel_frame", GelSeeds, AcceptsGel},
          {"ground", GroundSeeds, AcceptsGround},
          {"object", ObjectSeeds, AcceptsObject}};
}

}  // namespace landfall::fuzz
