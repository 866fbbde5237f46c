#include "sim/scan/ground.h"

#include <deque>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/files.h"
#include "common/base/median.h"
#include "common/png/png.h"
#include "sim/model/model_files.h"
#include "sim/model/terrain.h"

namespace landfall::sim::scan {
namespace {

constexpr png::Sides kImageSides{2, 8192};
// A cloud's point is a stray one if it is this many cells above or below the median of its
// neighbourhood, and alone in its cell.
constexpr double kStrayCells = 4;

// The samples that fall nearest to each point of a grid.
class Cells {
 public:
  // `keys` are those under scene.terrain that decide the number of cells for this kind of file.
  static absl::StatusOr<Cells> Over(double width_m, double depth_m, double cell_m,
                                    std::string_view keys) {
    const auto cells = [cell_m](double side_m) {
      return side_m < cell_m ? 0 : std::round(side_m / cell_m);
    };
    const double across = cells(width_m);
    const double along = cells(depth_m);
    if (std::max(across, along) > kMostTerrainCells || std::min(across, along) < 1) {
      return absl::InvalidArgumentError(
          absl::StrFormat("is %g by %g m, which makes %.0f by %.0f cells of %g m; each side must "
                          "have 1 to %d cells, so check scene.terrain.%s",
                          width_m, depth_m, across, along, cell_m, kMostTerrainCells, keys));
    }
    return Cells({1 + static_cast<int>(along), 1 + static_cast<int>(across), width_m, depth_m});
  }

  [[nodiscard]] double ColumnAt(double x) const { return x / grid_.width_m * (grid_.columns - 1); }
  [[nodiscard]] double RowAt(double y) const { return y / grid_.depth_m * (grid_.rows - 1); }

  std::vector<float>& At(double column, double row) {
    return samples_[std::clamp<long>(std::lround(row), 0, grid_.rows - 1) * grid_.columns +
                    std::clamp<long>(std::lround(column), 0, grid_.columns - 1)];
  }

  void DropStrays() {
    std::vector<size_t> strays;
    for (int i = 0; i < std::ssize(samples_); ++i) {
      if (samples_[i].empty() || samples_[i].size() > 2) continue;
      const auto [row, column] = std::div(i, grid_.columns);
      std::vector<float> around;
      for (const int down : {-1, 0, 1}) {
        for (const int across : {-1, 0, 1})
          std::ranges::copy(At(column + across, row + down), std::back_inserter(around));
      }
      if (std::abs(MedianOf(samples_[i]) - MedianOf(around)) > kStrayCells / ColumnAt(1))
        strays.push_back(i);
    }
    for (const size_t i : strays) samples_[i].clear();
  }

  // Takes each point's median. A point without samples gets the height of the nearest with some.
  absl::StatusOr<Result> Finish() && {
    std::vector<float>& heights = grid_.heights;
    heights.assign(samples_.size(), NAN);
    std::deque<int> known;
    for (int i = 0; i < std::ssize(samples_); ++i) {
      if (samples_[i].empty()) continue;
      heights[i] = MedianOf(std::move(samples_[i]));
      known.push_back(i);
    }
    if (known.empty()) return absl::InvalidArgumentError("shows no ground");
    const double unseen =
        1 - static_cast<double>(known.size()) / static_cast<double>(heights.size());
    for (; !known.empty(); known.pop_front()) {
      const int from = known.front();
      const int column = from % grid_.columns;
      for (const int to : {column > 0 ? from - 1 : -1, column + 1 < grid_.columns ? from + 1 : -1,
                           from - grid_.columns, from + grid_.columns}) {
        if (to < 0 || to >= std::ssize(heights) || !std::isnan(heights[to])) continue;
        heights[to] = heights[from];
        known.push_back(to);
      }
    }
    const auto [lowest, highest] = std::ranges::minmax(heights);
    Result result{EncodeGrid(grid_),
                  {absl::StrFormat("a terrain of %.3g by %.3g m, and %.3g m high", grid_.width_m,
                                   grid_.depth_m, highest - lowest)}};
    if (unseen > 0) result.notes.push_back(absl::StrFormat("%.1f%% of it filled in", 100 * unseen));
    return result;
  }

 private:
  explicit Cells(HeightGrid grid)
      : grid_(std::move(grid)), samples_(static_cast<size_t>(grid_.rows) * grid_.columns) {}

  HeightGrid grid_;
  std::vector<std::vector<float>> samples_;
};

// The image's top is the terrain's far side along y. A transparent pixel has no measurement.
absl::StatusOr<Result> FromImage(const proto::Terrain& terrain) {
  if (!terrain.has_height_m())
    return absl::InvalidArgumentError(
        "is an image, so it needs scene.terrain.height_m, and its width as scene.terrain.size_m");
  ABSL_ASSIGN_OR_RETURN(const std::string file, ReadFile(terrain.file(), kMaxModelBytes));
  ABSL_ASSIGN_OR_RETURN(const png::Image image,
                        png::Decode(file, png::Layout::kRgba16, kImageSides));
  const unsigned width = image.width;
  const size_t pixels = size_t{width} * image.height;
  const auto level = [&image](size_t pixel, size_t channel) {
    return image.Level16(4 * pixel + channel);
  };
  int darkest = 1 << 16;
  int brightest = 0;
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    if (level(pixel, 3) == 0) continue;
    if (level(pixel, 0) != level(pixel, 1) || level(pixel, 0) != level(pixel, 2))
      return absl::InvalidArgumentError("has colours; an elevation image must be grey");
    darkest = std::min(darkest, level(pixel, 0));
    brightest = std::max(brightest, level(pixel, 0));
  }
  const double pixel_m = terrain.size_m() / (width - 1);
  const double depth_m = pixel_m * (image.height - 1);
  // A grid finer than the image would make a stair of each pixel.
  const double cell_m = std::max(terrain.cell_m(), pixel_m * (1 - 1e-9));
  ABSL_ASSIGN_OR_RETURN(Cells cells,
                        Cells::Over(terrain.size_m(), depth_m, cell_m, "size_m and cell_m"));
  const double level_m = terrain.height_m() / std::max(1, brightest - darkest);
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    const auto [row, column] = std::div(static_cast<int>(pixel), static_cast<int>(width));
    if (level(pixel, 3) > 0)
      cells.At(cells.ColumnAt(column * pixel_m), cells.RowAt(depth_m - row * pixel_m))
          .push_back(static_cast<float>(level_m * (level(pixel, 0) - darkest)));
  }
  return std::move(cells).Finish();
}

// Raises the grid's points under a triangle to it. Its corners are in columns, rows and m.
void Rasterize(const Triangle& face, Cells& cells) {
  const auto& [a, b, c] = face;
  const double area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
  const Bounds bounds = BoundsOf(face);
  constexpr double kSlack = 1e-4;
  const auto first = [](double low) { return static_cast<int>(std::ceil(low - kSlack)); };
  for (int row = first(bounds.low[1]); area != 0 && row <= bounds.high[1] + kSlack; ++row) {
    for (int column = first(bounds.low[0]); column <= bounds.high[0] + kSlack; ++column) {
      const double x = column - double{a[0]};
      const double y = row - double{a[1]};
      const double of_b = (x * (c[1] - a[1]) - y * (c[0] - a[0])) / area;
      const double of_c = (y * (b[0] - a[0]) - x * (b[1] - a[1])) / area;
      if (std::min({of_b, of_c, 1 - of_b - of_c}) < -kSlack) continue;
      const auto height = static_cast<float>(a[2] + of_b * (b[2] - a[2]) + of_c * (c[2] - a[2]));
      std::vector<float>& samples = cells.At(column, row);
      if (samples.empty() || samples[0] < height) samples = {height};
    }
  }
}

// Drops the points that lie well outside the ground that nearly all of a cloud covers.
size_t DropOutliers(std::vector<Point>& cloud) {
  const auto tail = std::ssize(cloud) / 200;
  size_t dropped = 0;
  for (size_t axis = 0; tail > 0 && axis < 2; ++axis) {
    const auto ranked = [&](std::ptrdiff_t rank) {
      std::ranges::nth_element(cloud, cloud.begin() + rank, {},
                               [axis](const Point& point) { return point[axis]; });
      return cloud[rank][axis];
    };
    const float low = ranked(tail);
    const float high = ranked(std::ssize(cloud) - 1 - tail);
    dropped += std::erase_if(cloud, [&](const Point& point) {
      return std::max(low - point[axis], point[axis] - high) > 0.1F * (high - low);
    });
  }
  return dropped;
}

absl::StatusOr<Result> FromScan(const proto::Terrain& terrain) {
  if (terrain.has_height_m())
    return absl::InvalidArgumentError("has its own heights; remove scene.terrain.height_m");
  ABSL_ASSIGN_OR_RETURN(Scan scan, ReadScan(terrain.file(), terrain.up()));
  const double unit_m = MetresIn(terrain.unit());
  const size_t outliers = DropOutliers(scan.cloud);
  const Bounds bounds = BoundsOf(scan);
  ABSL_ASSIGN_OR_RETURN(Cells cells, Cells::Over(unit_m * bounds.Side(0), unit_m * bounds.Side(1),
                                                 terrain.cell_m(), "unit, up and cell_m"));
  if (unit_m * scan.resolution() > terrain.cell_m() / 10)
    return absl::InvalidArgumentError(
        "lies too far from its origin for float32, as map coordinates do; move it to the origin, "
        "or save it as XYZ text");
  const auto place = [&](Point& point) {
    point = {static_cast<float>(cells.ColumnAt(unit_m * (point[0] - bounds.low[0]))),
             static_cast<float>(cells.RowAt(unit_m * (point[1] - bounds.low[1]))),
             static_cast<float>(unit_m * (point[2] - bounds.low[2]))};
  };
  for (Point& point : scan.cloud) {
    place(point);
    cells.At(point[0], point[1]).push_back(point[2]);
  }
  cells.DropStrays();
  for (Triangle& face : scan.surface) {
    std::ranges::for_each(face, place);
    Rasterize(face, cells);
  }
  ABSL_ASSIGN_OR_RETURN(Result result, std::move(cells).Finish());
  if (outliers > 0) result.notes.push_back(absl::StrCat("points outside it dropped: ", outliers));
  return result;
}

}  // namespace

absl::StatusOr<Result> TakeInTerrain(const proto::Terrain& terrain) {
  return absl::EndsWithIgnoreCase(terrain.file(), ".png") ? FromImage(terrain) : FromScan(terrain);
}

}  // namespace landfall::sim::scan
