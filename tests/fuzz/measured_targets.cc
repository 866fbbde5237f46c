#include <lodepng.h>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/model/terrain.h"
#include "sim/scan/ground.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fixtures.h"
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

}  // namespace

std::vector<Target> MeasuredTargets() {
  return {{"gel_frame", GelSeeds, AcceptsGel}, {"ground", GroundSeeds, AcceptsGround}};
}

}  // namespace landfall::fuzz
