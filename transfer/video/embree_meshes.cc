#include "transfer/video/embree_meshes.h"

#include <embree4/rtcore.h>

#include <algorithm>
#include <vector>

namespace landfall::transfer {
namespace {

class EmbreeMeshes : public sim::MeshIndex {
 public:
  explicit EmbreeMeshes(const mjModel& model) {
    scenes_.resize(model.nmesh);
    radii_m_.resize(model.nmesh);
    for (int geom = 0; geom < model.ngeom; ++geom) {
      if (model.geom_type[geom] != mjGEOM_MESH || !sim::IsVisible(model, geom)) continue;
      const int mesh = model.geom_dataid[geom];
      if (scenes_[mesh] == nullptr) scenes_[mesh] = SceneOf(model, mesh);
      radii_m_[mesh] = model.geom_rbound[geom];
    }
  }

  double Intersect(int mesh, double radius_m, const sim::Ray& ray, double farthest_m,
                   sim::Vector& normal) const override {
    const auto narrow = [](double value) { return static_cast<float>(value); };
    const double scale = radius_m / radii_m_[mesh];
    const auto [x, y, z] = (ray.origin * (1 / scale)).v;
    const auto [dx, dy, dz] = ray.direction.v;
    RTCRayHit query{.ray = {.org_x = narrow(x),
                            .org_y = narrow(y),
                            .org_z = narrow(z),
                            .dir_x = narrow(dx),
                            .dir_y = narrow(dy),
                            .dir_z = narrow(dz),
                            .tfar = narrow(farthest_m / scale),
                            .mask = ~0U},
                    .hit = {.geomID = RTC_INVALID_GEOMETRY_ID}};
    rtcIntersect1(scenes_[mesh].get(), &query);
    if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return -1;
    normal = sim::Vector{{query.hit.Ng_x, query.hit.Ng_y, query.hit.Ng_z}}.Unit();
    // Meshes from CAD programs often have faces that are wound the wrong way.
    if (normal.Dot(ray.direction) > 0) normal = normal * -1;
    return scale * query.ray.tfar;
  }

 private:
  struct Release {
    void operator()(RTCDevice device) const { rtcReleaseDevice(device); }
    void operator()(RTCScene scene) const { rtcReleaseScene(scene); }
  };
  using ScenePtr = std::unique_ptr<RTCSceneTy, Release>;

  [[nodiscard]] ScenePtr SceneOf(const mjModel& model, int mesh) const {
    RTCGeometry triangles = rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_TRIANGLE);
    const auto fill = [triangles]<typename T>(RTCBufferType type, RTCFormat format, const T* rows,
                                              ptrdiff_t first, size_t count) {
      std::copy_n(rows + 3 * first, 3 * count,
                  static_cast<T*>(
                      rtcSetNewGeometryBuffer(triangles, type, 0, format, 3 * sizeof(T), count)));
    };
    fill(RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, model.mesh_vert, model.mesh_vertadr[mesh],
         model.mesh_vertnum[mesh]);
    fill(RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, model.mesh_face, model.mesh_faceadr[mesh],
         model.mesh_facenum[mesh]);
    rtcCommitGeometry(triangles);
    ScenePtr scene(rtcNewScene(device_.get()));
    rtcAttachGeometry(scene.get(), triangles);
    rtcReleaseGeometry(triangles);
    rtcCommitScene(scene.get());
    return scene;
  }

  std::unique_ptr<RTCDeviceTy, Release> device_{rtcNewDevice("threads=1")};
  // By mesh. A mesh that no visible geom uses has none.
  std::vector<ScenePtr> scenes_;
  std::vector<double> radii_m_;
};

}  // namespace

std::unique_ptr<sim::MeshIndex> IndexMeshes(const mjModel& model) {
  return std::make_unique<EmbreeMeshes>(model);
}

}  // namespace landfall::transfer
