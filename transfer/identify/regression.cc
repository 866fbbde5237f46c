#include "transfer/identify/regression.h"

#include <ceres/autodiff_cost_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <cmath>
#include <vector>

#include "common/base/random.h"

namespace landfall::transfer {
namespace {

using sim::TorqueCorrection;

constexpr int kWeights = TorqueCorrection::kWeights;
constexpr size_t kMostExamples = 4000;
// The weight of the squared weights in the loss, relative to the mean square error. Inputs and
// torques are standardised first.
constexpr double kDecay = 1e-3;

struct Errors {
  template <typename Number>
  bool operator()(const Number* weights, Number* errors) const {
    for (const TorqueExample& example : examples)
      *errors++ = TorqueCorrection::Of(weights, example.inputs) - example.torque;
    return true;
  }

  std::vector<TorqueExample> examples;
};

}  // namespace

std::array<double, TorqueCorrection::kWeights> Regress(std::span<const TorqueExample> examples) {
  auto errors = std::make_unique<Errors>();
  for (size_t i = 0; i < examples.size(); i += 1 + examples.size() / kMostExamples)
    errors->examples.push_back(examples[i]);
  const auto count = static_cast<double>(errors->examples.size());
  // The root mean square of each input and of the torque.
  TorqueExample sizes{};
  for (const TorqueExample& example : errors->examples) {
    sizes.torque += example.torque * example.torque;
    for (size_t k = 0; k < sizes.inputs.size(); ++k)
      sizes.inputs[k] += std::pow(example.inputs[k], 2);
  }
  sizes.torque = std::sqrt(sizes.torque / count) + 1e-9;
  for (double& size : sizes.inputs) size = std::sqrt(size / count) + 1e-3;
  for (TorqueExample& example : errors->examples) {
    example.torque /= sizes.torque;
    for (size_t k = 0; k < sizes.inputs.size(); ++k) example.inputs[k] /= sizes.inputs[k];
  }

  std::array<double, kWeights> weights{};
  Random random(1);
  for (double& weight : weights) weight = 0.3 * random.Normal();
  ceres::Problem problem;
  problem.AddResidualBlock(new ceres::AutoDiffCostFunction<Errors, ceres::DYNAMIC, kWeights>(
                               errors.release(), static_cast<int>(count)),
                           nullptr, weights.data());
  problem.AddResidualBlock(new ceres::NormalPrior(std::sqrt(kDecay * count) *
                                                      ceres::Matrix::Identity(kWeights, kWeights),
                                                  ceres::Vector::Zero(kWeights)),
                           nullptr, weights.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.max_num_iterations = 40;
  options.function_tolerance = 1e-4;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);

  for (size_t i = 0; i + 1 < weights.size(); ++i) {
    const size_t place = i % TorqueCorrection::kUnitWeights;
    if (place < sizes.inputs.size()) weights[i] /= sizes.inputs[place];
    if (place + 1 == TorqueCorrection::kUnitWeights) weights[i] *= sizes.torque;
  }
  weights.back() *= sizes.torque;
  return weights;
}

}  // namespace landfall::transfer
