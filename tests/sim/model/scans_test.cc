#include "sim/model/scans.h"

#include <lodepng.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "common/store/run_folder.h"
#include "sim/model/convex_parts.h"
#include "sim/model/terrain.h"
#include "task/rollout/load.h"
#include "tests/support/meshes.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

class Scans : public testing::Test {
 protected:
  // Every test cuts its own parts.
  Scans() { setenv("XDG_CACHE_HOME", (temp_ / "cache").c_str(), 1); }
  ~Scans() override { unsetenv("XDG_CACHE_HOME"); }

  std::string Object(const std::string& contents, const std::string& keys,
                     const std::string& name = "scan.obj") {
    return absl::StrCat("{name: thing, mesh: ", temp_.Write(name, contents), ", ", keys, "}");
  }
  static auto Load(const std::string& objects, Words more = {}) {
    more.push_back("scene.objects=[" + objects + "]");
    return Rig::Load(Rig::Wheel(), more);
  }
  auto LoadTerrain(const std::string& name, const std::string& contents, const std::string& keys) {
    return Rig::Load(
        Rig::Wheel(),
        {"scene.ground=rough",
         absl::StrCat("scene.terrain={file: ", temp_.Write(name, contents), ", ", keys, "}")});
  }

  TempFolder temp_;
};

// Half a sphere with a radius of 6 cm inside. With a wall, it is 4 mm thick.
std::vector<std::array<double, 2>> BowlProfile(bool has_wall) {
  constexpr int kRings = 24;
  std::vector<std::array<double, 2>> profile;
  for (int ring = has_wall ? -kRings - 1 : 0; ring <= kRings; ++ring) {
    const double radius = ring < 0 ? 0.064 : 0.06;
    const double angle =
        std::numbers::pi / 2 * (ring < 0 ? kRings + 1 + ring : kRings - ring) / kRings;
    profile.push_back({radius * std::sin(angle), -radius * std::cos(angle)});
  }
  return profile;
}

TEST_F(Scans, ABallRestsOnTheFloorOfANoisyBowlWithHoles) {
  for (const bool has_wall : {true, false}) {
    const std::string bowl =
        Revolved(BowlProfile(has_wall), 64,
                 {.units = 1000, .offset_m = 3, .noise_m = 2e-4, .lost_share = 0.02});
    // The rim is then at the height 0.
    const std::string objects = absl::StrCat(
        "scene.objects=[{name: ball, shape: sphere, size_m: [0.03], mass_kg: 0.05, position_m: "
        "[0.004, 0, -0.02]}, ",
        Object(bowl, absl::StrCat("position_m: [0, 0, ", has_wall ? -0.032 : -0.03, "]")), "]");
    for (const EngineKind engine : {EngineKind::kMujoco, EngineKind::kLanes, EngineKind::kBullet}) {
      Rig rig(Rig::Wheel(), {objects, "physics.timestep_ms=2"}, engine);
      rig.Step(0, 100);
      EXPECT_NEAR(mju_norm3(&rig.data().qpos[1]), 0.06 - 0.015, 0.002)
          << has_wall << NameOf(engine);
      EXPECT_LT(rig.data().qpos[3], -0.04);
    }
  }
}

TEST_F(Scans, ASolidHasTheInertiaOfItsVolumeInAnyUnitAndWithoutItsUnderside) {
  for (const double units : {1, 100, 1000}) {
    const auto task = Load(Object(SquareBox(0.04, 0.1, /*underside=*/units == 1, {.units = units}),
                                  "mass_kg: 0.2"))
                          .value();
    const mjModel& model = *task->world.model;
    std::vector<double> moments(&model.body_inertia[6], &model.body_inertia[9]);
    std::ranges::sort(moments);
    const double across = 0.2 * (0.04 * 0.04 + 0.1 * 0.1) / 12;
    EXPECT_THAT(moments, testing::ElementsAre(DoubleNear(0.2 * 2 * 0.04 * 0.04 / 12, 1e-7),
                                              DoubleNear(across, 1e-7), DoubleNear(across, 1e-7)))
        << units;
    EXPECT_NEAR(mju_norm3(&model.body_ipos[6]), 0, 1e-6);
    EXPECT_EQ(model.body_mass[2], 0.2);
  }
}

TEST_F(Scans, TheSizeAndTheUpAxisCanBeStatedAndSpecksDoNotCount) {
  const std::string speck = "v 90 0 0\nv 90.1 0 0\nv 90 0.1 0\nf -1 -2 -3\n";
  const auto task = Load(Object(SquareBox(3, 12) + speck, "size_m: [0.2], up: y")).value();
  EXPECT_THAT(task->bundle.repairs(0), HasSubstr("0.05 by 0.2 by 0.05 m; specks dropped: 1"));
}

TEST_F(Scans, AThinLegIsNoSpeck) {
  const std::string leg =
      "v 0 0 0.05\nv 0.01 0 0.05\nv 0 0.01 0.05\nv 0 0 0.15\n"
      "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n";
  const auto task = Load(Object(SquareBox(1, 0.05) + leg, "tolerance_m: 0.05")).value();
  EXPECT_THAT(task->bundle.repairs(0), HasSubstr("1 by 1 by 0.15 m"));
}

TEST_F(Scans, AFileThatIsCutShortOrFarAwayIsRefused) {
  const std::string ply =
      "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float "
      "z\nelement face 4\nproperty list uchar int vertex_indices\nend_header\n"
      "0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 2 1\n3 0 1 3\n3 0 3 2\n";
  EXPECT_THAT(Load(Object("\xEF\xBB\xBF" + ply + "3 1 2 3", "unit: m", "a.ply")), IsOk());
  EXPECT_THAT(Load(Object(ply, "unit: m", "a.ply")), FailsWith("shorter than its header"));
  EXPECT_THAT(Load(Object("", "unit: m")), FailsWith("it is empty"));
  EXPECT_THAT(Load(Object(SquareBox(1, 1, /*underside=*/true, {.offset_m = 1e5}), "unit: m")),
              FailsWith("too far from its origin"));
}

TEST_F(Scans, AScanThatCannotBeUsedIsRefusedWithItsCause) {
  const std::string box = SquareBox(10, 20);
  EXPECT_THAT(Load(Object(box, "friction: 1")), FailsWith("scan.obj is 20 units long", "`unit`"));
  EXPECT_THAT(Load(Object(SquareBox(60, 120), "position_m: [0, 0, 0.6]")),
              FailsWith("suggests mm", "unit: cm"));
  EXPECT_THAT(Load(Object(SquareBox(2, 4), "mass_kg: 0.1, position_m: [0, 0, 0.0508]")),
              FailsWith("suggests cm", "unit: in"));
  EXPECT_THAT(Load(Object(box, "mass_kg: 100")), FailsWith("plausible density"));
  EXPECT_THAT(Load(Object(box, "unit: cm, shape: sphere")), FailsWith("shape", "`mesh`"));
  EXPECT_THAT(Load(Object(box, "unit: cm, size_m: [1]")), FailsWith("size_m", "longest side"));
  EXPECT_THAT(Load(Object(box, "unit: m, tolerance_m: 0.001")), FailsWith("at least 0.02"));
  EXPECT_THAT(Load(Object("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n", "unit: m")),
              FailsWith("is flat"));
  EXPECT_THAT(Load(Object("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n", "unit: m")),
              FailsWith("no faces"));
  EXPECT_THAT(Load(Object(box + "f 1 2 99\n", "unit: m")), FailsWith("scan.obj is damaged"));
  const std::string dense = Object("", "unit: m");
  std::filesystem::resize_file(temp_ / "scan.obj", (size_t{128} << 20) + 1);
  EXPECT_THAT(Load(dense), FailsWith("scan.obj has 134,217,729 bytes", "128 MiB", "decimate"));
  EXPECT_THAT(Load(Object(box, "unit: m", "scan.usdz")), FailsWith("is not STL, OBJ"));
  EXPECT_THAT(Load("{name: thing, mesh: nowhere.obj}"), FailsWith("nowhere.obj is not a file"));
  EXPECT_THAT(Load("{name: thing, size_m: [1, 1, 1], unit: mm}"), FailsWith("unit", "only for"));
}

TEST_F(Scans, ARunKeepsItsPartsAndItsTerrainWithoutTheScans) {
  const auto task =
      Load(Object(SquareBox(40, 50), "mass_kg: 0.1, unit: mm, up: y"),
           {"scene.ground=rough",
            "scene.terrain.file=" + temp_.Write("ground.xyz", "0 0 0\n1 0 0\n0 1 0.1\n")})
          .value();
  const store::RunFolder run(temp_ / "run");
  ASSERT_THAT(run.WriteExperiment(task->bundle), IsOk());
  for (const char* name : {"scan.obj", "ground.xyz", "cache"})
    std::filesystem::remove_all(temp_ / name);
  proto::Bundle first = task->bundle;
  first.clear_repairs();
  EXPECT_EQ(TaskOf(run.experiment_file())->bundle.DebugString(), first.DebugString());
  // Another scan is read as the run's own were.
  const std::string other = "scene.objects.0.mesh=" + temp_.Write("other.obj", SquareBox(2, 5));
  EXPECT_THAT(TaskOf(run.experiment_file(), {other})->bundle.repairs(0),
              HasSubstr("0.002 by 0.005 by 0.002 m"));
}

TEST_F(Scans, EachEpisodeHasOneMeshOfASetAtItsDrawnSize) {
  const Words settings = {
      absl::StrCat(
          "scene.objects=[{name: thing, mass_kg: 0.2, position_m: [1, 0, 0.2], mesh: [",
          temp_.Write("low.obj", SquareBox(0.1, 0.04)), ", ",
          temp_.Write("high.obj", SquareBox(0.1, 0.08)), "]},",
          "{name: lid, size_m: [0.05, 0.05, 0.02], mass_kg: 0.1, position_m: [1, 0, 0.3]}]"),
      "scene.ground=plane",
      "physics.timestep_ms=2",
      "randomizers.size_scale={range: 1.5, bodies: thing}",
      std::string("signals.eye={type: depth_camera, position_m: [1.06, 0, 0.9], looks: [0, 0, -1], "
                  "up: [1, 0, "
                  "0], width: 1, height: 1}"),
      "observations.actor.eye={}",
      "network.convolutions=[]"};
  for (const EngineKind engine : {EngineKind::kMujoco, EngineKind::kLanes, EngineKind::kBullet}) {
    Rig rig(Rig::Wheel(), settings, engine);
    std::set<long> heights_mm;
    for (int seed = 0; seed < 6; ++seed) {
      rig.Reset(seed);
      rig.Step(0, 60);
      const double height = rig.data().qpos[3] > 0.045 ? 0.12 : 0.06;
      heights_mm.insert(std::lround(1000 * height));
      EXPECT_NEAR(rig.data().qpos[3], height / 2, 1e-3) << NameOf(engine);
      EXPECT_NEAR(rig.data().qpos[10], height + 0.01, 1.5e-3) << NameOf(engine);
      EXPECT_NEAR(rig.observation()[0], 0.9 - height, 1e-3) << NameOf(engine);
      EXPECT_NEAR(*std::min_element(&rig.model().body_inertia[6], &rig.model().body_inertia[9]),
                  0.2 * (0.15 * 0.15 + height * height) / 12, 1e-7);
    }
    EXPECT_THAT(heights_mm, testing::ElementsAre(60, 120));
  }
}

// The ground of these tests rises by 0.1 along x and by 0.2 along y, over 2 m by 1 m.
void ExpectRamp(const task::Task& task, double tolerance_m) {
  const mjModel& model = *task.world.model;
  EXPECT_NEAR(model.hfield_size[0], 1, 0.01);
  EXPECT_NEAR(model.hfield_size[1], 0.5, 0.01);
  for (const auto& [x, y] : {std::pair(-0.8, -0.3), {0.7, -0.2}, {0.1, 0.4}, {0.0, 0.0}})
    EXPECT_NEAR(FieldHeight(model, 0, x, y), 0.1 * (x + 1) + 0.2 * (y + 0.5), tolerance_m) << x;
}

TEST_F(Scans, AnElevationImageBecomesTerrain) {
  std::vector<unsigned char> pixels;
  for (int row = 0; row <= 20; ++row) {
    for (int column = 0; column <= 40; ++column) pixels.push_back(50 + column + 2 * (20 - row));
  }
  std::vector<unsigned char> png;
  ASSERT_EQ(lodepng::encode(png, pixels, 41, 21, LCT_GREY), 0);
  const std::string file(png.begin(), png.end());
  ExpectRamp(*LoadTerrain("a.PNG", file, "size_m: 2, height_m: 0.4").value(), 1e-5);
  EXPECT_THAT(LoadTerrain("a.png", file, "size_m: 2"), FailsWith("height_m"));
  EXPECT_THAT(LoadTerrain("a.png", file.substr(0, 50), "height_m: 1"), FailsWith("not a PNG"));
}

TEST_F(Scans, AnImageMayHaveAsManyCellsAsTheLimitAndNoMore) {
  const auto load = [this](unsigned width) {
    std::vector<unsigned char> png;
    EXPECT_EQ(
        lodepng::encode(png, std::vector<unsigned char>(size_t{3} * width), width, 3, LCT_GREY), 0);
    return LoadTerrain("a.png", std::string(png.begin(), png.end()),
                       "size_m: 100.2, cell_m: 0.05, height_m: 1");
  };
  EXPECT_EQ(load(2001).value()->world.model->hfield_ncol[0], 2001);
  EXPECT_THAT(load(2002), FailsWith("a.png", "2001 by 2 cells", "1 to 2000", "size_m and cell_m"));
}

TEST_F(Scans, ACloudInMapCoordinatesOrAMeshBecomesTerrain) {
  Random random(1);
  std::string cloud = "\xEF\xBB\xBFX;Y;Z\r\n";
  for (int i = 0; i < 30000; ++i) {
    const double x = random.Uniform(0, 2);
    const double y = random.Uniform(0, 1);
    const double z = 0.1 * x + 0.2 * y + (i % 50 == 0 ? 1 : 0.002 * random.Normal());
    absl::StrAppendFormat(&cloud, "%.4f;%.4f;%.4f\r\n", 500000 + x, 5000000 + y, 300 + z);
  }
  std::ranges::replace(cloud, '.', ',');
  ExpectRamp(*LoadTerrain("a.csv", cloud, "cell_m: 0.05").value(), 0.008);
  EXPECT_THAT(LoadTerrain("a.csv", cloud + "1;2\n", "seed: 1"), FailsWith("a.csv:30002"));
  const std::string mesh = "v 0 0 0\nv 2000 200 0\nv 2000 400 -1000\nv 0 200 -1000\nf 1 2 3 4\n";
  ExpectRamp(*LoadTerrain("a.obj", mesh, "unit: mm, up: y").value(), 1e-5);
  EXPECT_THAT(LoadTerrain("a.obj", mesh, "up: y"),
              FailsWith("a.obj", "40000 by 20000 cells", "1 to 2000", "unit, up and cell_m"));
}

TEST_F(Scans, ACloudsHeaderNamesItsColumnsAndAPointFarOutsideIsDropped) {
  std::string cloud = "A survey\nid,Z (m),X (m),Y (m),class\n0,-5,30,20,bird\n";
  for (int row = 0; row <= 20; ++row) {
    for (int column = 0; column <= 40; ++column)
      absl::StrAppendFormat(&cloud, "7,%g,%g,%g,bare earth\n", 0.005 * column + 0.01 * row,
                            0.05 * column, 0.05 * row);
  }
  ExpectRamp(*LoadTerrain("a.csv", cloud, "cell_m: 0.05").value(), 1e-4);
}

TEST(ConvexParts, AFileCutAnywhereIsRefusedOrHasWholeFaces) {
  const ConvexPart corner = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                             {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};
  const std::string text = EncodeParts(std::vector{corner, corner});
  EXPECT_NEAR(SolidOf(DecodeParts(text).value()).volume_m3, 2.0 / 6, 1e-12);
  for (size_t size = 0; size < text.size(); ++size) {
    const auto parts = DecodeParts(text.substr(0, size));
    for (const ConvexPart& part : parts.value_or(std::vector<ConvexPart>()))
      EXPECT_EQ(part.faces, corner.faces) << size;
  }
}

}  // namespace
}  // namespace landfall::sim
