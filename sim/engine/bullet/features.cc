#include "sim/engine/bullet/features.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_split.h"

namespace landfall::sim::bullet {
namespace {

// Each list has field names separated by white space. A final '*' matches any ending. Use it only
// for a family of fields whose future members are sure to belong in the same list.

// Fields that tree.cc, shapes.cc and engine.cc read.
constexpr std::string_view kImplemented = R"(
    timestep gravity qpos0
    body_parentid body_rootid body_weldid body_mocapid body_jntnum body_jntadr body_dofnum body_pos
    body_quat body_ipos body_iquat body_mass body_inertia
    jnt_type jnt_qposadr jnt_dofadr jnt_bodyid jnt_limited jnt_pos jnt_axis jnt_range
    dof_frictionloss dof_armature dof_damping
    geom_type geom_contype geom_conaffinity geom_condim geom_bodyid geom_dataid geom_priority
    geom_size geom_pos geom_quat geom_friction
    mesh_vertadr mesh_vertnum mesh_vert mesh_graphadr mesh_graph
    hfield_size hfield_nrow hfield_ncol hfield_adr hfield_data
    pair_dim pair_geom1 pair_geom2 pair_friction exclude_signature
    eq_type eq_obj1id eq_obj2id eq_objtype eq_active0 eq_data)";

// Fields that are read by the stages of MuJoCo that the engine calls for force elements and
// sensors.
constexpr std::string_view kEvaluatedByMujoco = R"(
    wind magnetic density viscosity disableactuator qpos_spring body_gravcomp geom_fluid
    jnt_actfrclimited jnt_actfrcrange jnt_actgravcomp jnt_stiffness jnt_stiffnesspoly
    dof_dampingpoly site_type site_bodyid site_size site_pos site_quat
    tendon_adr tendon_num tendon_actfrclimited tendon_actfrcrange tendon_stiffness
    tendon_stiffnesspoly tendon_damping tendon_dampingpoly tendon_lengthspring
    wrap_type wrap_objid wrap_prm
    actuator_trntype actuator_dyntype actuator_gaintype actuator_biastype actuator_ctrlspec
    actuator_trnid actuator_cranklength actuator_dynprm actuator_gainprm actuator_biasprm
    actuator_actearly actuator_damping actuator_dampingpoly actuator_group actuator_forcelimited
    actuator_forcerange actuator_ctrllimited actuator_ctrlrange actuator_gear actuator_lengthrange
    sensor_type sensor_datatype sensor_objtype sensor_objid sensor_reftype sensor_refid
    sensor_intprm sensor_cutoff)";

// The softness of MuJoCo's constraints and the settings of its solver. They do not apply, because
// Bullet's constraints are rigid.
constexpr std::string_view kOfSoftConstraints = R"(
    impratio tolerance ls_tolerance noslip_tolerance ccd_tolerance cone jacobian solver iterations
    ls_iterations noslip_iterations ccd_iterations
    jnt_solref jnt_solimp dof_solref dof_solimp geom_solmix geom_solref geom_solimp
    pair_solref pair_solreffriction pair_solimp eq_solref eq_solimp
    tendon_solref_lim tendon_solimp_lim tendon_solref_fri tendon_solimp_fri)";

// differences.cc has a sentence for each of these, or for the setting that turns it on.
constexpr std::string_view kWithOwnSentence = R"(
    integrator disableflags enableflags o_margin o_solref o_solimp o_friction
    sdf_initpoints sdf_iterations oct_* flex* efm0_* geom_margin geom_gap pair_margin pair_gap
    tendon_limited tendon_range tendon_margin tendon_frictionloss tendon_armature
    actuator_actnum actuator_actlimited actuator_actrange actuator_armature sensor_needstage)";

// Addresses, and what the compiler derives from other fields.
constexpr std::string_view kDerived = R"(
    body_dofadr body_treeid body_geomnum body_geomadr body_simple body_sameframe body_subtreemass
    body_invweight0 body_margin body_contype body_conaffinity body_bvhadr body_bvhnum bvh_*
    jnt_actuatorid dof_bodyid dof_jntid dof_parentid dof_treeid dof_Madr dof_simplenum
    dof_invweight0 dof_M0 dof_length tree_bodyadr tree_bodynum tree_dofadr tree_dofnum
    geom_sameframe geom_aabb geom_rbound site_sameframe pair_signature
    mesh_face* mesh_bvh* mesh_oct* mesh_poly* mesh_extrema mesh_scale mesh_pos mesh_quat
    tendon_actuatorid tendon_treenum tendon_treeid tendon_length0 tendon_invweight0 ten_J_*
    actuator_ctrladr actuator_ctrlnum actuator_outadr actuator_outnum actuator_actadr
    actuator_historyadr actuator_acc0 actuator_length0 sensor_dim sensor_adr sensor_historyadr
    B_* M_* D_* mapM2M mapM2D mapD2M)";

// Appearance, names and stored data, none of which affects motion. A history acts only through a
// delay or an interval, MuJoCo never applies a sensor's noise, and no body sleeps in either engine.
constexpr std::string_view kWithoutEffect = R"(
    cam_* light_* skin_* tex_* mat_* numeric_* text_* tuple_* key_* name_* names names_map paths
    body_user jnt_group jnt_user geom_matid geom_group geom_user geom_rgba
    site_matid site_group site_user site_rgba mesh_normal* mesh_texcoord* mesh_pathadr
    hfield_pathadr tendon_matid tendon_group tendon_width tendon_user tendon_rgba actuator_user
    sensor_user actuator_history sensor_history sensor_noise sleep_tolerance tree_sleep_policy)";

bool Has(std::string_view list, std::string_view name) {
  for (const std::string_view entry :
       absl::StrSplit(list, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    if (entry.ends_with('*') ? name.starts_with(entry.substr(0, entry.size() - 1)) : name == entry)
      return true;
  }
  return false;
}

}  // namespace

bool AccountsForField(std::string_view name) {
  return std::ranges::any_of(std::array{kImplemented, kEvaluatedByMujoco, kOfSoftConstraints,
                                        kWithOwnSentence, kDerived, kWithoutEffect},
                             [name](std::string_view list) { return Has(list, name); });
}

int AccountedDisableFlags() {
  constexpr int kImplementedFlags =
      mjDSBL_CONTACT | mjDSBL_GRAVITY | mjDSBL_FILTERPARENT | mjDSBL_EULERDAMP;
  constexpr int kEvaluatedFlags =
      mjDSBL_SPRING | mjDSBL_CLAMPCTRL | mjDSBL_ACTUATION | mjDSBL_SENSOR;
  constexpr int kSolverFlags = mjDSBL_WARMSTART | mjDSBL_REFSAFE | mjDSBL_MIDPHASE |
                               mjDSBL_AUTORESET | mjDSBL_NATIVECCD | mjDSBL_ISLAND |
                               mjDSBL_MULTICCD;
  return kImplementedFlags | kEvaluatedFlags | kSolverFlags;
}

int AccountedEnableFlags() {
  return mjENBL_ENERGY | mjENBL_FWDINV | mjENBL_INVDISCRETE | mjENBL_DIAGEXACT;
}

}  // namespace landfall::sim::bullet
