#include "transfer/identify/solve.h"

#include <ceres/cost_function.h>
#include <ceres/evaluation_callback.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <cmath>

namespace landfall::transfer {
namespace {

using Eigen::Index;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

double Logit(double value, const Unknown& unknown, double margin) {
  const double share =
      std::clamp((value - unknown.prior.low) / unknown.width(), margin, 1 - margin);
  return std::log(share / (1 - share));
}

// Replays all windows in parallel whenever Ceres moves to a new point. Ceres itself runs on one
// thread, so the result does not depend on the number of threads.
class Search : public ceres::EvaluationCallback, public ceres::IterationCallback {
 public:
  Search(const ReplayModel& replay_model, std::span<const size_t> free,
         const std::function<void()>& tick, Linearization& model, Linearization::Point& point)
      : replay_model_(replay_model),
        free_(free),
        tick_(tick),
        model_(model),
        point_(point),
        logits_(free.size()) {
    for (Index i = 0; i < logits_.size(); ++i)
      logits_[i] = Logit(point.values[free[i]], replay_model.unknowns[free[i]], 1e-4);
    first_logits_ = logits_;
    first_values_ = point.values;
  }

  Eigen::VectorXd& logits() { return logits_; }
  [[nodiscard]] Eigen::ArrayXd Shares() const { return 1 / (1 + (-logits_.array()).exp()); }

  void UpdatePoint() {
    const Eigen::ArrayXd shares = Shares();
    for (Index i = 0; i < shares.size(); ++i) {
      const task::Range prior = replay_model_.unknowns[free_[i]].prior;
      point_.values[free_[i]] = std::lerp(prior.low, prior.high, shares[i]);
    }
    // Restores the first point exactly, so that its cached errors and derivatives are reused.
    if (logits_ == first_logits_) point_.values = first_values_;
  }

  void PrepareForEvaluation(bool with_derivatives, bool /*is_new*/) override {
    UpdatePoint();
    with_derivatives ? model_.Differentiate(point_) : model_.Evaluate(point_);
  }

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    if (summary.iteration > 0) tick_();
    return ceres::SOLVER_CONTINUE;
  }

 private:
  const ReplayModel& replay_model_;
  std::span<const size_t> free_;
  const std::function<void()>& tick_;
  Linearization& model_;
  Linearization::Point& point_;
  Eigen::VectorXd logits_;
  Eigen::VectorXd first_logits_;
  std::vector<double> first_values_;
};

// One window's errors, as a function of the logits and of the corrections to its initial state.
class WindowCost : public ceres::CostFunction {
 public:
  WindowCost(const Search& search, const Linearization& model, size_t window)
      : search_(search), model_(model), window_(window) {
    set_num_residuals(static_cast<int>(model.Errors(window).size()));
    *mutable_parameter_block_sizes() = {static_cast<int>(search.Shares().size()),
                                        static_cast<int>(model.correction_size())};
  }

  bool Evaluate(const double* const* /*blocks*/, double* errors,
                double** jacobians) const override {
    Eigen::Map<Eigen::VectorXd>(errors, num_residuals()) = model_.Errors(window_);
    if (jacobians == nullptr) return true;
    const Eigen::MatrixXd derivatives = model_.Derivatives(window_);
    const Eigen::ArrayXd shares = search_.Shares();
    const Index corrections = derivatives.cols() - shares.size();
    Eigen::Map<RowMajor>(jacobians[0], num_residuals(), shares.size()) =
        derivatives.leftCols(shares.size()) * (shares * (1 - shares)).matrix().asDiagonal();
    Eigen::Map<RowMajor>(jacobians[1], num_residuals(), corrections) =
        derivatives.rightCols(corrections);
    return true;
  }

 private:
  const Search& search_;
  const Linearization& model_;
  size_t window_;
};

ceres::NormalPrior* NewPrior(const Eigen::VectorXd& centre, double deviation) {
  return new ceres::NormalPrior(RowMajor::Identity(centre.size(), centre.size()) / deviation,
                                centre);
}

}  // namespace

void Solve(const ReplayModel& replay_model, std::span<const size_t> free, int iterations,
           const std::function<void()>& tick, Linearization& model, Linearization::Point& point) {
  Search search(replay_model, free, tick, model, point);
  ceres::Problem::Options ownership;
  ownership.evaluation_callback = &search;
  ceres::Problem problem(ownership);
  ceres::Solver::Options options;
  // Each window's initial state is eliminated first, so the time is linear in the log's length.
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  double* logits = search.logits().data();
  const Eigen::VectorXd measured_start =
      Eigen::VectorXd::Zero(static_cast<Index>(model.correction_size()));
  for (size_t window = 0; window < model.windows(); ++window) {
    double* correction = &point.corrections[window * model.correction_size()];
    problem.AddResidualBlock(new WindowCost(search, model, window), nullptr, logits, correction);
    problem.AddResidualBlock(NewPrior(measured_start, 1), nullptr, correction);
    options.linear_solver_ordering->AddElementToGroup(correction, 0);
  }
  Eigen::VectorXd centre(free.size());
  for (Index i = 0; i < centre.size(); ++i)
    centre[i] = Logit(replay_model.unknowns[free[i]].start, replay_model.unknowns[free[i]], 0.1);
  problem.AddResidualBlock(NewPrior(centre, kLogitDeviation), nullptr, logits);
  options.linear_solver_ordering->AddElementToGroup(logits, 1);

  options.max_num_iterations = iterations;
  options.function_tolerance = 1e-4;
  options.initial_trust_region_radius = replay_model.robot().floats() ? 10 : 100;
  options.logging_type = ceres::SILENT;
  options.callbacks.push_back(&search);
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  search.UpdatePoint();
  model.Evaluate(point);
}

}  // namespace landfall::transfer
