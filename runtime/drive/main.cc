// The command line of landfall-drive. The program has to build alone on the robot's computer, so it
// uses none of the other programs' libraries.
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "runtime/drive/error.h"
#include "runtime/drive/json.h"
#include "runtime/drive/loop.h"
#include "runtime/drive/number.h"

namespace landfall::drive {
namespace {

constexpr const char* kHelp =
    R"(Runs an exported policy or a trajectory on a robot, at a fixed rate and behind the safety layer.
Ctrl-C brings the robot to rest, and a second Ctrl-C stops it at once.
The keys 1, 2 and 3 mark the trial in the log as a success, a failure or an intervention.
Exit status: 0 done, 1 stopped by a safety rule or the driver, 2 bad input.

landfall-drive EXPORT|TRAJECTORY --robot DRIVER --log FILE [OPTIONS]

  --robot DRIVER      sim, unitree, ros2, feetech, dynamixel, or your own driver's shared library
  --log FILE          The CSV log to write; earlier logs are kept as FILE.1, FILE.2 and so on
  --option KEY=VALUE  An option for the driver; may be repeated. sim takes experiment=FILE,
                      engine=mujoco|bullet, clock=real|lockstep, seed=N and set=KEY=VALUE.
                      unitree and ros2 need interface=NAME, and feetech and dynamixel need
                      port=PATH and calibration=FILE; docs/drivers.md has the others
  --command X,Y,...   A fixed command for the policy, instead of the one that the driver supplies
  --steer DEVICE      Steer the command with keyboard, gamepad or a device like /dev/input/js1
  --correct DEVICE    Let the operator take an arm's tool over from the policy, with such a device
  --record NAME=SIZE  Also log this signal of the driver, such as object_pose=7; may be repeated
  --length-s S        How many seconds to run after the soft start
  --limit-scale X     Multiply the speed and torque limits by X, from 0.001 to 1 (default: 1)
  --soft-start-s S    Lengthen the soft start to this many seconds; with --allow-unverified, or on
                      the driver `sim`, it may also be shorter than the export's
  --dry-run           Read, compute and log, with the motors off
  --allow-unverified  Power a real robot with a policy that has not passed the gate, or with a
                      trajectory whose limits are missing or guessed
  --priority N        Require this real-time (SCHED_FIFO) priority, or none with 0. By default,
                      the loop asks for 40, and only warns if that is refused
  --json              Print the summary as one JSON value
  --version, --help

Example: landfall-drive exports/walk --robot sim --log walk.csv --command 0.5,0,0
)";

void ApplyFlag(const std::string& flag, const std::string& value, Options& options) {
  if (flag == "--robot") options.driver = value;
  if (flag == "--log") options.log = value;
  if (flag == "--steer") options.steer = value;
  if (flag == "--correct") options.correct = value;
  if (flag == "--record") {
    const size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw BadInput("--record takes a signal's name and size, as in object_pose=7, not '" + value +
                     "'");
    options.recorded.emplace_back(
        value.substr(0, equals),
        static_cast<int>(ParseNumber(flag, value.substr(equals + 1), 1, 65536)));
  }
  if (flag == "--option") options.driver_options.push_back(value);
  if (flag == "--length-s") options.seconds = ParseNumber(flag, value, 0.001, 1e9);
  if (flag == "--limit-scale")
    options.limit_scale = static_cast<float>(ParseNumber(flag, value, 0.001, 1));
  if (flag == "--soft-start-s")
    options.soft_start_s = static_cast<float>(ParseNumber(flag, value, 0, 600));
  if (flag == "--priority") options.priority = static_cast<int>(ParseNumber(flag, value, 0, 99));
  if (flag == "--dry-run") options.dry_run = true;
  if (flag == "--allow-unverified") options.allow_unverified = true;
  if (flag != "--command") return;
  options.command.clear();
  std::istringstream values(value + ",");
  for (std::string one; std::getline(values, one, ',');)
    options.command.push_back(static_cast<float>(ParseNumber(flag, one, -1e6, 1e6)));
}

// Tells a flag from a value, which may be a negative number.
bool IsFlag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '.' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

// Returns nullopt after printing the answer to --help or --version.
std::optional<Options> Parse(int argc, char** argv) {
  std::vector<option> flags;
  for (const char* name : {"robot", "log", "option", "command", "steer", "correct", "record",
                           "length-s", "limit-scale", "soft-start-s", "priority"})
    flags.push_back({name, required_argument});
  for (const char* name : {"dry-run", "allow-unverified", "json", "version", "help"})
    flags.push_back({name, no_argument});
  flags.emplace_back();
  Options options;
  // The leading ':' below makes getopt_long tell a missing value from an unknown flag.
  opterr = 0;
  for (int index = 0, found = 0;
       (found = getopt_long(argc, argv, ":h", flags.data(), &index)) != -1;) {
    if (found == '?')
      throw BadInput(std::string("'") + argv[optind - 1] +
                     "' is not a valid flag; see --help. A "
                     "driver's settings, such as the seed of `sim`, are given with --option");
    if (found == ':')
      throw BadInput(std::string(argv[optind - 1]) + " lacks its value; see --help");
    const std::string flag = std::string("--") + (found == 'h' ? "help" : flags[index].name);
    if (flag == "--help" || flag == "--version") {
      std::cout << (flag == "--help" ? kHelp : "landfall-drive " LANDFALL_VERSION "\n");
      return std::nullopt;
    }
    // An unset shell variable leaves a flag where the value should be.
    if (optarg != nullptr && IsFlag(optarg))
      throw BadInput(flag + " lacks its value; '" + optarg + "' is a flag");
    ApplyFlag(flag, optarg != nullptr ? optarg : "", options);
  }
  if (optind != argc - 1)
    throw BadInput("expected the path of one export or trajectory, but got " +
                   std::to_string(argc - optind) + " paths; see --help");
  if (options.driver.empty()) throw BadInput("--robot is required; see --help");
  if (options.log.empty()) throw BadInput("--log is required; see --help");
  options.source = argv[optind];
  return options;
}

void Print(const Options& options, const Outcome& outcome, bool json) {
  struct Row {
    const char* key;
    const char* label;
    const Durations& durations;
  };
  const std::array<Row, 3> rows = {{{"period_ms", "period         ", outcome.periods},
                                    {"cycle_ms", "with the driver", outcome.cycles},
                                    {"step_ms", "runtime alone  ", outcome.step_calls}}};
  std::cout << std::boolalpha << std::fixed << std::setprecision(json ? 6 : 3);
  if (json) {
    std::cout << R"({"ending":)" << JsonText(outcome.EndingName()) << R"(,"message":)"
              << JsonText(outcome.message) << R"(,"outcome":)" << JsonText(outcome.mark)
              << R"(,"steps":)" << outcome.steps << R"(,"running_s":)" << outcome.running_s
              << R"(,"control_period_s":)" << outcome.period_s << R"(,"dry_run":)"
              << options.dry_run << R"(,"lockstep":)" << outcome.lockstep << R"(,"overruns":)"
              << outcome.overruns << R"(,"log":)" << JsonText(options.log) << R"(,"lost_log_rows":)"
              << outcome.lost_log_rows << R"(,"realtime_priority":)"
              << outcome.realtime.has_priority << R"(,"locked_memory":)"
              << outcome.realtime.has_locked_memory << R"(,"warnings":[)";
    for (size_t i = 0; i < outcome.warnings.size(); ++i)
      std::cout << (i > 0 ? "," : "") << JsonText(outcome.warnings[i]);
    std::cout << "]";
    for (const Row& row : rows)
      std::cout << ",\"" << row.key << R"(":{"median":)" << 1000 * row.durations.Quantile(0.5)
                << R"(,"p99":)" << 1000 * row.durations.Quantile(0.99) << "}";
    std::cout << "}\n";
    return;
  }
  std::cout << (outcome.ended_well() ? outcome.EndingName()
                                     : "stopped (" + outcome.EndingName() + ")")
            << " after " << outcome.running_s << " s"
            << (options.dry_run ? ", with the motors off" : "") << "\n  " << outcome.steps
            << " steps of " << 1000 * outcome.period_s << " ms, "
            << (outcome.lockstep ? "in lockstep" : std::to_string(outcome.overruns) + " overrun")
            << ", logged to " << options.log << "\n  " << outcome.realtime.text << "\n";
  for (const Row& row : rows)
    std::cout << "  " << row.label << "  median " << std::setw(6)
              << 1000 * row.durations.Quantile(0.5) << " ms, p99 " << std::setw(6)
              << 1000 * row.durations.Quantile(0.99) << " ms\n";
}

// Flushes standard output. Returns `status`, raised to at least 1 if the output could not be
// written.
int Flush(int status) {
  if (std::cout.flush()) return status;
  std::cerr << "error: cannot write to standard output\n";
  return std::max(status, 1);
}

int Run(int argc, char** argv) {
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    const std::optional<Options> options = Parse(argc, argv);
    if (!options) return 0;
    const Outcome outcome = Drive(*options);
    Print(*options, outcome, json);
    if (outcome.lost_log_rows > 0)
      std::cerr << "warning: the log lacks " << outcome.lost_log_rows
                << " rows, because its disk is too slow or full\n";
    if (!outcome.ended_well()) std::cerr << "error: " << outcome.message << "\n";
    const int status = outcome.ended_well() ? 0 : 1;
    if (outcome.has_lost_thread) std::_Exit(Flush(status));
    return status;
  } catch (const BadInput& error) {
    std::cerr << "error: " << error.what() << "\n";
    if (json) std::cout << R"({"error":)" << JsonText(error.what()) << "}\n";
    return 2;
  }
}

}  // namespace
}  // namespace landfall::drive

int main(int argc, char** argv) { return landfall::drive::Flush(landfall::drive::Run(argc, argv)); }
