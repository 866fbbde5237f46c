#include <array>

#include "python/bindings/scene.h"
#include "transfer/view/live_episode.h"
#include "transfer/view/log_replay.h"

namespace landfall::python {
namespace {

using transfer::LiveEpisode;
using transfer::LogReplay;
using transfer::SubjectOptions;

// What the viewer shows, with the scratch space for its poses.
template <typename Shown>
struct Posed {
  explicit Posed(std::unique_ptr<Shown> opened)
      : shown(std::move(opened)), data(mj_makeData(world().model.get())) {}

  [[nodiscard]] const sim::World& world() const { return shown->task().world; }
  Shown* operator->() const { return shown.get(); }

  std::unique_ptr<Shown> shown;
  sim::DataPtr data;
};

using Live = Posed<LiveEpisode>;
using Replay = Posed<LogReplay>;

sim::MutablePhysics PhysicsOf(const Live& live) {
  return live->environment().simulator().physics();
}

nb::list CommandsOf(const Live& live) {
  const std::vector<task::Range> ranges = Check(live->CommandRanges());
  constexpr std::array kKinds = {"velocity", "point", "tool_pose", "orientation", "heading"};
  const task::Task& task = live->task();
  nb::list commands;
  auto range = ranges.begin();
  for (int i = 0; i < std::ssize(task.commands); ++i) {
    nb::list ends;
    for (int value = 0; value < task.commands[i].term.size; ++value, ++range)
      ends.append(nb::make_tuple(range->low, range->high));
    const auto kind = static_cast<size_t>(task::KindOf(task.experiment().commands(i)));
    commands.append(nb::make_tuple(task.commands[i].name, kKinds.at(kind), ends));
  }
  return commands;
}

// For each randomizer: its name, its widest range in the curriculum, and the limits of any range.
nb::list RandomizersOf(const task::Task& task) {
  nb::list randomizers;
  for (int i = 0; i < std::ssize(task.randomizers); ++i) {
    const task::Range widest = task::WidestRange(task.curriculum_spec, i);
    const sim::Limits limits = task::LimitsOf(task.experiment().randomizers(i));
    randomizers.append(
        nb::make_tuple(task.randomizers[i].name, widest.low, widest.high, limits.min, limits.max));
  }
  return randomizers;
}

nb::dict DescribeLive(const Live& live) {
  const task::Task& task = live->task();
  nb::list rewards;
  for (const auto& reward : task.rewards) rewards.append(reward.name);
  nb::dict facts;
  facts["name"] = task.experiment().name();
  facts["period_s"] = task.world.period_s();
  facts["commands"] = CommandsOf(live);
  facts["randomizers"] = RandomizersOf(task);
  facts["rewards"] = rewards;
  facts["actions"] = task.actor.spec.ActionNames();
  return facts;
}

// What the actor's cameras and gels show, each as [height, width x channels] with its number of
// channels.
nb::dict ImagesOf(const Live& live) {
  nb::dict images;
  const float* values = live->environment().inputs().data();
  for (const policy::InputSpec& input : live->task().actor.spec.inputs) {
    if (const auto [height, width, channels] = input.image; channels > 0)
      images[input.name.c_str()] =
          nb::make_tuple(CopyOf(values, height, static_cast<size_t>(width) * channels), channels);
    values += input.size;
  }
  return images;
}

nb::dict StatusOf(const Live& live) {
  const auto copy = [](std::span<const double> values) {
    return std::vector(values.begin(), values.end());
  };
  task::Environment& environment = live->environment();
  const sim::Readings& readings = environment.simulator().readings();
  nb::dict status;
  status["episode"] = live->episode();
  status["steps"] = live->steps();
  status["last_ending"] = live->last_ending();
  status["logs_written"] = live->logs_written();
  status["samples"] = live->source().samples;
  status["weights_sha256"] = live->source().weights_sha256;
  status["commands"] = copy(environment.Commands(live->state()));
  status["draws"] = copy(environment.Draws(live->state()));
  status["velocity"] =
      std::array{readings.base_linear_velocity[0], readings.base_linear_velocity[1],
                 readings.base_angular_velocity[2]};
  return status;
}

std::vector<double> StepLive(const Live& live, int actions) {
  Check(live->Step(static_cast<LiveEpisode::Actions>(actions)));
  const std::span<const double> rewards = live->environment().step_rewards();
  return {rewards.begin(), rewards.end()};
}

void BindLive(nb::module_& module) {
  nb::class_<Live>(module, "LiveEpisode")
      .def_static(
          "open",
          [](const SubjectOptions& options, const std::string& engine, int seed) {
            return std::make_unique<Live>(
                Check(LiveEpisode::Open(options, sim::EngineNamed(engine), seed)));
          },
          WithoutGil())
      .def("describe", DescribeLive)
      .def("status", StatusOf)
      .def("images", ImagesOf)
      .def("shapes", [](const Live& self) { return ShapesOf(self.world(), PhysicsOf(self).model); })
      .def("surface",
           [](const Live& self, int geom, bool as_collided) {
             return SurfaceOf(PhysicsOf(self).model, geom, as_collided);
           })
      .def("poses",
           [](const Live& self) {
             const sim::MutablePhysics physics = PhysicsOf(self);
             return PosesOf(self.world(), physics.model, physics.data.qpos, *self.data);
           })
      .def("step", StepLive, WithoutGil())
      .def("start_episode",
           [](const Live& self, int episode) { Check(self->StartEpisode(episode)); })
      .def("steer",
           [](const Live& self, const std::vector<double>& values) { Check(self->Steer(values)); })
      .def("correct",
           [](const Live& self, const std::vector<float>& action) { Check(self->Correct(action)); })
      .def("log_corrections",
           [](const Live& self, const std::string& path) { self->LogCorrections(path); })
      .def("push", [](const Live& self, const sim::Vector3& change) { Check(self->Push(change)); })
      .def(
          "set_engine",
          [](const Live& self, const std::string& name) {
            Check(self->SetEngine(sim::EngineNamed(name)));
          },
          WithoutGil())
      .def(
          "pin",
          [](Live& self, int randomizer, std::optional<double> value) {
            Check(self->Pin(randomizer, value));
            // The range may have needed another model.
            self.data.reset(mj_makeData(self.world().model.get()));
          },
          WithoutGil())
      .def("take_policy",
           [](const Live& self, const transfer::Source& newer) { Check(self->TakePolicy(newer)); });
}

void BindReplay(nb::module_& module) {
  nb::class_<Replay>(module, "LogReplay")
      .def_static(
          "open",
          [](const std::string& log, const SubjectOptions& robot) {
            return std::make_unique<Replay>(Check(LogReplay::Open(log, robot)));
          },
          WithoutGil())
      .def("frames", [](const Replay& self) { return self->frames(); })
      .def("frame_s", [](const Replay& /*self*/) { return 1.0 / LogReplay::kFramesPerSecond; })
      .def("shapes", [](const Replay& self) { return ShapesOf(self.world(), *self.world().model); })
      .def("surface",
           [](const Replay& self, int geom, bool as_collided) {
             return SurfaceOf(*self.world().model, geom, as_collided);
           })
      .def("frame", [](const Replay& self, int index) {
        const auto& [time_s, logged, simulated] = self->At(index);
        const mjModel& model = *self.world().model;
        return nb::make_tuple(time_s, PosesOf(self.world(), model, logged.data(), *self.data),
                              PosesOf(self.world(), model, simulated.data(), *self.data));
      });
}

}  // namespace

void BindView(nb::module_& module) {
  nb::class_<SubjectOptions>(module, "SourceOptions")
      .def(nb::init<>())
      .def_rw("path", &SubjectOptions::run)
      .def_rw("checkpoint", &SubjectOptions::checkpoint)
      .def_rw("overrides", &SubjectOptions::overrides)
      .def_rw("stage", &SubjectOptions::stage);
  nb::class_<transfer::Source>(module, "Source")
      .def_static(
          "load",
          [](const SubjectOptions& options) { return Check(transfer::LoadSource(options)); },
          WithoutGil());
  module.def("kind_of_source", [](const std::string& path) {
    constexpr std::array kKinds = {"experiment", "run", "export", "log"};
    return kKinds.at(static_cast<size_t>(transfer::KindOfSource(path)));
  });
  BindLive(module);
  BindReplay(module);
}

}  // namespace landfall::python
