#include "sim/engine/mujoco/constraint_solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace landfall::sim {
namespace {

constexpr int kMostGuesses = 20;
constexpr int kMostLineSteps = 10;
// The line search stops when the cost's slope has fallen to this fraction of its slope at the
// start.
constexpr double kSlopeTolerance = 1e-3;

std::vector<int> SingleChain(size_t size) {
  std::vector<int> parents(size);
  std::iota(parents.begin(), parents.end(), -1);
  return parents;
}

// MuJoCo's rows are equalities, then dry friction, and then limits and contacts.
mjtConstraintState PieceAt(const mjData& data, int row, double residual) {
  if (row >= data.ne + data.nf)
    return residual < 0 ? mjCNSTRSTATE_QUADRATIC : mjCNSTRSTATE_SATISFIED;
  if (row < data.ne || std::abs(residual) < data.efc_R[row] * data.efc_frictionloss[row])
    return mjCNSTRSTATE_QUADRATIC;
  return residual < 0 ? mjCNSTRSTATE_LINEARNEG : mjCNSTRSTATE_LINEARPOS;
}

double StiffnessOn(const mjData& data, int row, mjtConstraintState piece) {
  return piece == mjCNSTRSTATE_QUADRATIC ? data.efc_D[row] : 0;
}

double ForceOn(const mjData& data, int row, mjtConstraintState piece, double residual) {
  if (piece == mjCNSTRSTATE_QUADRATIC) return -data.efc_D[row] * residual;
  if (piece == mjCNSTRSTATE_SATISFIED) return 0;
  return piece == mjCNSTRSTATE_LINEARNEG ? data.efc_frictionloss[row] : -data.efc_frictionloss[row];
}

}  // namespace

inline double ConstraintSolver::Row::Times(const double* accelerations) const {
  double sum = 0;
  for (size_t i = 0; i < chain.size(); ++i) sum += jacobian[i] * accelerations[chain[i]];
  return sum;
}

inline void ConstraintSolver::Row::AddForce(double force, double* joint_forces) const {
  for (size_t i = 0; i < chain.size(); ++i) joint_forces[chain[i]] += force * jacobian[i];
}

bool ConstraintSolver::Suits(const mjModel& model) {
  const mjOption& options = model.opt;
  return options.solver == mjSOL_NEWTON && options.cone == mjCONE_PYRAMIDAL &&
         options.iterations >= kMostGuesses && options.noslip_iterations == 0 &&
         (options.enableflags & mjENBL_DIAGEXACT) == 0 && mj_isSparse(&model) == 0;
}

ConstraintSolver::ConstraintSolver(const mjModel& model)
    : model_(model),
      sparse_(std::span(model.dof_parentid, model.nv)),
      full_(SingleChain(model.nv)),
      point_(model.nv),
      minimum_(model.nv),
      step_(model.nv) {}

bool ConstraintSolver::Solve(mjData& data) {
  SumSmoothForces(data);
  TreeMatrix& matrix = GatherRows(data, sparse_) ? sparse_ : full_;
  if (&matrix == &full_) GatherRows(data, full_);
  std::copy_n(data.qacc_warmstart, model_.nv, point_.begin());
  for (int i = 0; i < data.nefc; ++i)
    rows_[i].residual = rows_[i].Times(point_.data()) - data.efc_aref[i];
  for (int guess = 0; guess < kMostGuesses; ++guess) {
    for (int i = 0; i < data.nefc; ++i) rows_[i].piece = PieceAt(data, i, rows_[i].residual);
    MinimizeOnPieces(data, matrix);
    int agreed = 0;
    while (agreed < data.nefc &&
           PieceAt(data, agreed, rows_[agreed].next_residual) == rows_[agreed].piece)
      ++agreed;
    if (agreed == data.nefc) {
      WriteForces(data);
      data.solver_niter[0] = guess + 1;
      return true;
    }
    const double length = StepLength(data, matrix);
    for (Row& row : rows_) row.residual += length * (row.next_residual - row.residual);
    for (int dof = 0; dof < model_.nv; ++dof) point_[dof] += length * step_[dof];
  }
  return false;
}

void ConstraintSolver::SumSmoothForces(mjData& data) const {
  for (int dof = 0; dof < model_.nv; ++dof) {
    data.qfrc_smooth[dof] = data.qfrc_passive[dof] - data.qfrc_bias[dof] + data.qfrc_applied[dof] +
                            data.qfrc_actuator[dof];
  }
  for (ptrdiff_t body = 1; body < model_.nbody; ++body) {
    const double* wrench = data.xfrc_applied + 6 * body;
    if (std::any_of(wrench, wrench + 6, [](double value) { return value != 0; }))
      mj_applyFT(&model_, &data, wrench, wrench + 3, data.xipos + 3 * body, static_cast<int>(body),
                 data.qfrc_smooth);
  }
}

bool ConstraintSolver::GatherRows(const mjData& data, const TreeMatrix& matrix) {
  const auto dofs = static_cast<int>(model_.nv);
  const size_t stride = TreeMatrix::Padded(dofs);
  rows_.resize(data.nefc);
  jacobians_.resize(std::max(jacobians_.size(), rows_.size() * stride));
  for (size_t i = 0; i < rows_.size(); ++i) {
    const double* dense = data.efc_J + i * dofs;
    double* jacobian = &jacobians_[i * stride];
    int last = dofs - 1;
    while (last > 0 && dense[last] == 0) --last;
    rows_[i] = {.chain = matrix.Chain(last), .jacobian = jacobian};
    int next = 0;
    for (const int dof : rows_[i].chain) {
      for (; next < dof; ++next) {
        if (dense[next] != 0) return false;
      }
      *jacobian++ = dense[next++];
    }
  }
  return true;
}

// Solves M a = smooth + J' force for a. On its guessed piece, each row's force is linear in J a.
void ConstraintSolver::MinimizeOnPieces(const mjData& data, TreeMatrix& matrix) {
  matrix.SetToInertia(model_, data);
  std::copy_n(data.qfrc_smooth, model_.nv, minimum_.begin());
  for (int i = 0; i < data.nefc; ++i) {
    const Row& row = rows_[i];
    if (row.piece == mjCNSTRSTATE_SATISFIED) continue;
    row.AddForce(ForceOn(data, i, row.piece, -data.efc_aref[i]), minimum_.data());
    if (row.piece == mjCNSTRSTATE_QUADRATIC)
      matrix.AddOuterProduct(row.chain.back(), row.jacobian, data.efc_D[i]);
  }
  matrix.Factor();
  matrix.Solve(minimum_);
  for (int i = 0; i < data.nefc; ++i)
    rows_[i].next_residual = rows_[i].Times(minimum_.data()) - data.efc_aref[i];
}

// Along the line, the guessed cost is a parabola with its minimum at 1. The true cost differs from
// it only in the rows that change pieces. Newton's method finds the zero of the true slope, within
// a shrinking bracket.
double ConstraintSolver::StepLength(const mjData& data, const TreeMatrix& matrix) {
  for (int dof = 0; dof < model_.nv; ++dof) step_[dof] = minimum_[dof] - point_[dof];
  const double guessed_curvature = matrix.QuadraticForm(step_);
  double low = 0;
  double high = 1;
  double length = 1;
  for (int attempt = 0; attempt < kMostLineSteps; ++attempt) {
    double slope = guessed_curvature * (length - 1);
    double curvature = guessed_curvature;
    for (int i = 0; i < data.nefc; ++i) {
      const Row& row = rows_[i];
      const double change = row.next_residual - row.residual;
      const double residual = row.residual + length * change;
      const mjtConstraintState piece = PieceAt(data, i, residual);
      if (piece == row.piece) continue;
      slope += change * (ForceOn(data, i, row.piece, residual) - ForceOn(data, i, piece, residual));
      curvature +=
          change * change * (StiffnessOn(data, i, piece) - StiffnessOn(data, i, row.piece));
    }
    if (std::abs(slope) <= kSlopeTolerance * guessed_curvature || (slope < 0 && length == 1)) break;
    (slope < 0 ? low : high) = length;
    const double newton = length - slope / curvature;
    length = newton > low && newton < high ? newton : (low + high) / 2;
  }
  return length;
}

void ConstraintSolver::WriteForces(mjData& data) const {
  std::ranges::copy(minimum_, data.qacc);
  std::fill_n(data.qfrc_constraint, model_.nv, 0);
  for (int i = 0; i < data.nefc; ++i) {
    const Row& row = rows_[i];
    data.efc_state[i] = row.piece;
    data.efc_force[i] = ForceOn(data, i, row.piece, row.next_residual);
    if (row.piece != mjCNSTRSTATE_SATISFIED) row.AddForce(data.efc_force[i], data.qfrc_constraint);
  }
}

}  // namespace landfall::sim
