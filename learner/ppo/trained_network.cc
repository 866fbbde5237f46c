#include "learner/ppo/trained_network.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::ppo {
namespace {

const policy::graph::Graph& GraphOf(Role role, const Shapes& shapes) {
  return role == Role::kActor ? shapes.actor : shapes.critic;
}

Packing PackingOf(Role role, const Shapes& shapes, bool is_dense) {
  const Layout layout(shapes);
  const std::span<const TensorPlace> all = layout.tensors;
  return (is_dense ? Packing::Dense : Packing::Plain)(role == Role::kActor
                                                          ? all.first(layout.log_std_index + 1)
                                                          : all.subspan(layout.log_std_index + 1));
}

}  // namespace

TrainedNetwork::TrainedNetwork(Role role, const Shapes& shapes, const Executor& executor)
    : role_(role),
      first_tensor_(role == Role::kActor ? 0 : Layout(shapes).log_std_index + 1),
      is_dense_(executor.device == Device::kCpu && IsDenseChain(GraphOf(role, shapes))),
      packing_(PackingOf(role, shapes, is_dense_)),
      backend_((is_dense_ ? MakeDenseBackend : MakeLibTorchBackend)(
          {role, shapes, GraphOf(role, shapes), packing_, executor, shapes.actions(),
           role == Role::kActor ? shapes.recurrent_width() : 0})),
      sum_(packing_, executor.parallel_for),
      optimizer_(packing_, executor.parallel_for, role == Role::kActor,
                 std::bind_front(&Backend::SetParameters, backend_.get())) {}

void TrainedNetwork::Load(const State& state, AllReduce* others) {
  all_reduce_ = others != nullptr ? others : &alone_;
  optimizer_.Load(state);
  std::ranges::copy(
      std::span(state.gradient_exponents).subspan(first_tensor_, packing_.tensors.size()),
      sum_.exponents().begin());
  total_ = {};
  is_exact_ = false;
}

void TrainedNetwork::Save(State& state) {
  optimizer_.Save(state);
  std::ranges::copy(sum_.exponents(), &state.gradient_exponents[first_tensor_]);
}

void TrainedNetwork::BeginStep(std::vector<Piece> pieces) {
  pieces_ = std::move(pieces);
  Differentiate();
}

// A learner that works alone leaves a GPU to compute until it needs the sum.
void TrainedNetwork::Differentiate() {
  sum_.Clear();
  if (!pieces_.empty()) backend_->Start(pieces_, is_exact_, sum_);
  if (all_reduce_ != &alone_) StartSum();
}

void TrainedNetwork::StartSum() {
  if (!pieces_.empty()) backend_->Finish(sum_);
  words_ = all_reduce_->Buffer(channel(), sum_.words());
  sum_.Write(words_);
  all_reduce_->Start(channel());
}

LossSums TrainedNetwork::AwaitSum(const Options& options) {
  while (true) {
    if (all_reduce_ == &alone_) StartSum();
    all_reduce_->Wait(channel());
    if (sum_.Fits(words_)) break;
    sum_.Rescale(words_);
    Differentiate();
  }
  last_ = sum_.Loss(words_);
  if (total_.rows == 0 && RoundingMatters(options)) is_exact_ = true;
  total_ = {total_.rows + last_.rows, total_.loss + last_.loss, total_.drift + last_.drift,
            total_.clipped + last_.clipped, total_.imitation + last_.imitation};
  return last_;
}

// Before the first step the weights are the proximal ones, so any drift is the error of bfloat16.
// With little exploration noise, that error alone could fill the KL's target and stop learning.
// With large returns, it could fill the critic's clip range.
bool TrainedNetwork::RoundingMatters(const Options& options) const {
  const double drift = last_.drift / last_.rows;
  if (role_ == Role::kCritic)
    return drift > std::min(last_.loss / last_.rows, options.value_clip * options.value_clip) / 100;
  // A ratio of 1 + clip is typical at a KL of clip^2 / 2.
  return drift > (options.target_kl > 0 ? options.target_kl : options.clip * options.clip / 2) / 10;
}

bool TrainedNetwork::Step(const Options& options, float rate, int64_t step) {
  if (!std::isfinite(last_.loss + last_.drift + last_.imitation) ||
      !optimizer_.Step({words_, sum_.exponents(), last_.rows}, options, rate, step))
    return false;
  sum_.Rescale(words_);
  return true;
}

}  // namespace landfall::ppo
