// Collisions with a height field. As in MuJoCo, each triangle is the top of an upright prism, and
// each prism that a geom overlaps gives one contact.
#if defined(LANDFALL_LANES_HEIGHT_FIELD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_HEIGHT_FIELD_INL_H
#undef LANDFALL_LANES_HEIGHT_FIELD_INL_H
#else
#define LANDFALL_LANES_HEIGHT_FIELD_INL_H
#endif

#include "sim/engine/lanes/height_bounds.h"
#include "sim/engine/lanes/simd/manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// Its methods take shapes in the field's own frame.
class HeightField {
 public:
  // `size` is the field's hfield_size.
  HeightField(const mjModel& model, int field, const HeightBounds& bounds, const Real* size)
      : heights_(&model.hfield_data[model.hfield_adr[field]]),
        columns_(model.hfield_ncol[field]),
        bounds_(bounds),
        half_(Load3(size)),
        last_{static_cast<float>(columns_ - 1), static_cast<float>(model.hfield_nrow[field] - 1),
              0},
        cell_{2 * half_.x / last_.x, 2 * half_.y / last_.y, 0} {}

  // The lanes in which a geom of this type may be within `reach_m` of the terrain.
  [[nodiscard]] Mask MayTouch(Mask lanes, int type, const Shape& shape, float reach_m) const {
    const Vec3 extent = {Extent(type, shape, {1, 0, 0}) + reach_m,
                         Extent(type, shape, {0, 1, 0}) + reach_m,
                         Extent(type, shape, {0, 0, 1}) + 2 * reach_m};
    const Cells cells = CellsUnder(shape.centre, extent, lanes);
    const Real lowest = shape.centre.z - extent.z;
    lanes &= lowest <= TopOfBlocks(lanes, cells);
    if (!Any(lanes)) return lanes;

    // Two planes may lie between the geom and the points under it: a level one, and one that slopes
    // as the terrain does.
    const Real corner = HeightAt(lanes, cells.low.x, cells.low.y);
    const Vec3 span = Scale(cells.high - cells.low, cell_);
    const Vec3 up = {(corner - HeightAt(lanes, cells.high.x, cells.low.y)) / span.x,
                     (corner - HeightAt(lanes, cells.low.x, cells.high.y)) / span.y, 1};
    const Real sloped_depth = MulAdd(Norm(up), 2 * reach_m, Extent(type, shape, up));
    Mask passes_level{};
    Mask passes_slope{};
    for (Real row = cells.low.y; Any(lanes & (row <= cells.high.y)); row += 1) {
      for (Real column = cells.low.x;; column += 1) {
        const Mask here = lanes & (row <= cells.high.y) & (column <= cells.high.x);
        if (!Any(here)) break;
        const Vec3 point = PointAt(here, column, row);
        passes_level |= here & (lowest <= point.z);
        passes_slope |= here & (Dot(shape.centre - point, up) <= sloped_depth);
      }
    }
    return passes_level & passes_slope;
  }

  // Adds the contacts with a sphere. `frame` has its centre and the field's axes as the pair sees
  // them. Returns the lanes that it leaves to MuJoCo, where the centre is not above the terrain.
  Mask TouchSphere(Mask lanes, const Shape& sphere, const Shape& frame, Manifold& manifold) const {
    const Vec3& centre = sphere.centre;
    const Real radius = sphere.size.x;
    const Cells cells = CellsUnder(centre, {radius, radius, 0}, lanes);
    // The slack keeps this test from deciding a contact whose depth is within rounding of 0.
    lanes &= centre.z - radius - 1e-3F <= TopOfBlocks(lanes, cells);
    if (!Any(lanes)) return lanes;
    const Mask is_buried = lanes & !IsAbove(lanes, centre);
    lanes &= !is_buried;
    for (Real row = cells.low.y; Any(lanes & (row < cells.high.y)); row += 1) {
      const Mask in_row = lanes & (row < cells.high.y);
      Vec3 near = PointAt(in_row, cells.low.x, row) - centre;
      Vec3 far = PointAt(in_row, cells.low.x, row + 1) - centre;
      for (Real column = cells.low.x + 1; Any(in_row & (column <= cells.high.x)); column += 1) {
        const Mask here = in_row & (column <= cells.high.x);
        const Vec3 next_near = PointAt(here, column, row) - centre;
        const Vec3 next_far = PointAt(here, column, row + 1) - centre;
        TouchPrism(here, {near, next_far, far}, radius, frame, manifold);
        TouchPrism(here, {near, next_near, next_far}, radius, frame, manifold);
        near = next_near;
        far = next_far;
      }
    }
    return is_buried;
  }

 private:
  // The points from column and row `low` to `high`, as x and y.
  struct Cells {
    Vec3 low;
    Vec3 high;
  };

  [[nodiscard]] HWY_INLINE Vec3 InCells(const Vec3& point) const {
    return {(point.x + half_.x) / cell_.x, (point.y + half_.y) / cell_.y, 0};
  }

  // Removes the lanes in which there are none.
  [[nodiscard]] HWY_INLINE Cells CellsUnder(const Vec3& centre, const Vec3& extent,
                                            Mask& lanes) const {
    const Vec3 low = InCells(centre - extent);
    const Vec3 high = InCells(centre + extent);
    lanes &= (low.x < last_.x) & (low.y < last_.y) & (high.x > 0) & (high.y > 0) &
             (low.x <= high.x) & (low.y <= high.y);
    return {{Max(Floor(low.x), 0), Max(Floor(low.y), 0), 0},
            {Min(Floor(high.x) + 1, last_.x), Min(Floor(high.y) + 1, last_.y), 0}};
  }

  [[nodiscard]] HWY_INLINE Real HeightAt(Mask lanes, Real column, Real row) const {
    return Gather(lanes, heights_, row, columns_, column) * half_.z;
  }

  [[nodiscard]] HWY_INLINE Vec3 PointAt(Mask lanes, Real column, Real row) const {
    return {MulAdd(column, cell_.x, -half_.x), MulAdd(row, cell_.y, -half_.y),
            HeightAt(lanes, column, row)};
  }

  // A height that no point of the cells exceeds. It depends on the other lanes, so it may only
  // spare a test that would have found nothing.
  [[nodiscard]] Real TopOfBlocks(Mask lanes, const Cells& cells) const {
    const Real widest = Max(cells.high.x - cells.low.x, cells.high.y - cells.low.y);
    size_t level = 0;
    float side = 2;
    for (; level + 1 < bounds_.levels.size() && Any(lanes & (widest > side + 1)); ++level)
      side *= 2;
    const auto& [columns, tops] = bounds_.levels[level];
    Real top = std::numeric_limits<float>::lowest();
    for (const Real& row : {cells.low.y, cells.high.y - 1}) {
      for (const Real& column : {cells.low.x, cells.high.x - 1})
        top = Max(top, Gather(lanes, tops.data(), Floor(row * (1 / side)), columns,
                              Floor(column * (1 / side))));
    }
    return top * half_.z;
  }

  [[nodiscard]] Mask IsAbove(Mask lanes, const Vec3& point) const {
    const Vec3 place = InCells(point);
    lanes &= (place.x >= 0) & (place.y >= 0) & (place.x < last_.x) & (place.y < last_.y);
    const Real column = Floor(place.x);
    const Real row = Floor(place.y);
    const Real across = place.x - column;
    const Real up = place.y - row;
    // The cell's diagonal is the one on which x and y rise together.
    const Mask is_lower = across > up;
    const Real first = HeightAt(lanes, column, row);
    const Real middle = HeightAt(lanes, column + Where(is_lower, 1), row + Where(!is_lower, 1));
    const Real last = HeightAt(lanes, column + 1, row + 1);
    const Real height =
        MulAdd(Min(across, up), last - middle, MulAdd(Max(across, up), middle - first, first));
    return lanes & (point.z > height + 1e-4F);
  }

  // The point nearest to the origin on the upright wall below an edge.
  static HWY_INLINE Vec3 NearestOnWall(const Vec3& from, const Vec3& to) {
    const Vec3 edge = to - from;
    const Real level_square = MulAdd(edge.x, edge.x, edge.y * edge.y);
    const Real level_reach = -MulAdd(from.x, edge.x, from.y * edge.y);
    const Vec3 beside = MulAdd(edge, Clamp(level_reach / level_square, 0, 1), from);
    const Real share =
        NegMulAdd(from.z, edge.z, level_reach) / MulAdd(edge.z, edge.z, level_square);
    return Select(beside.z >= 0, {beside.x, beside.y, 0}, MulAdd(edge, Clamp(share, 0, 1), from));
  }

  // The `corners` are from the sphere's centre, and run anticlockwise as seen from above.
  static HWY_INLINE void TouchPrism(Mask lanes, const std::array<Vec3, 3>& corners, Real radius,
                                    const Shape& frame, Manifold& manifold) {
    const Vec3 up = Normalized(Cross(corners[1] - corners[0], corners[2] - corners[0]));
    const Real height = -Dot(corners[0], up);
    lanes &= height < radius;
    if (!Any(lanes)) return;
    Mask is_over_face = height > 0;
    Vec3 nearest = corners[0];
    for (size_t i = 0; i < 3; ++i) {
      const Vec3& next = corners[(i + 1) % 3];
      is_over_face &= Dot(Cross(corners[i], next), up) >= 0;
      const Vec3 on_wall = NearestOnWall(corners[i], next);
      nearest = Select(Dot(on_wall, on_wall) < Dot(nearest, nearest), on_wall, nearest);
    }
    nearest = Select(is_over_face, up * -height, nearest);
    const Real length = Norm(nearest);
    const Vec3 normal = frame.axes * nearest * (-1 / Max(length, kTiny));
    manifold.Add(lanes, length - radius, NegMulAdd(normal, (length + radius) * 0.5F, frame.centre),
                 normal);
  }

  const float* heights_;
  int columns_;
  const HeightBounds& bounds_;
  Vec3 half_;
  // The numbers of the last column and row, and the size of a cell.
  Vec3 last_;
  Vec3 cell_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
