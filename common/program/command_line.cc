#include "common/program/command_line.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/config/scalar.h"

namespace landfall::program {
namespace {

using Action = std::function<absl::Status(Output&)>;

// Makes a positional argument required, and gives a flag its LANDFALL_* variable if it has one.
CLI::Option* ApplyConventions(CLI::Option* option, bool from_environment) {
  if (!option->nonpositional()) return option->required();
  if (from_environment) {
    option->envname("LANDFALL_" + absl::AsciiStrToUpper(absl::StrReplaceAll(
                                      option->get_single_name(), {{"-", "_"}})));
  }
  return option;
}

double ParseNumber(const std::string& name, const std::string& text, double min, double max,
                   bool whole) {
  const std::optional<double> number = config::ParseNumber(text);
  if (number && *number >= min && *number <= max && (!whole || *number == std::floor(*number)))
    return *number;
  throw CLI::ValidationError(name, absl::StrCat("must be ", config::DescribeNumber(min, max, whole),
                                                ", not ", Quoted(text)));
}

int ParseWholeNumber(const std::string& name, const std::string& text, int min, int max) {
  return static_cast<int>(ParseNumber(name, text, min, max, /*whole=*/true));
}

Address ParseAddress(const std::string& name, const std::string& text) {
  absl::StatusOr<Address> address = Address::Parse(text);
  if (!address.ok()) throw CLI::ValidationError(name, std::string(address.status().message()));
  return *std::move(address);
}

Action Declare(const Command& command, bool from_environment, CLI::App& app, Output& output) {
  Arguments arguments(app, from_environment);
  Action action = command.declare ? command.declare(arguments) : nullptr;
  if (action)
    Arguments(app, from_environment)
        .Flag("--json", output.json, "Print one JSON value on standard output");
  app.footer("Example:\n  " + command.example);
  app.get_formatter()->enable_footer_formatting(false);
  // CheckNoUnknownArguments reports unknown arguments, so that the message can name the nearest
  // valid argument.
  app.allow_extras();
  return action;
}

absl::Status CheckNoUnknownArguments(const CLI::App& app, std::span<const Command> subcommands) {
  if (app.remaining().empty()) return absl::OkStatus();
  const std::string extra = app.remaining().front();
  std::vector<std::string> known;
  std::string meant = extra;
  for (const Command& subcommand : subcommands) {
    known.push_back(subcommand.name);
    if (!extra.empty() && subcommand.synonym == extra) meant = subcommand.name;
  }
  if (extra.starts_with('-')) {
    known.clear();
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
  }
  if (known.empty()) return absl::InvalidArgumentError("unexpected argument " + Quoted(extra));
  return absl::InvalidArgumentError(absl::StrCat("unknown ",
                                                 extra.starts_with('-') ? "flag " : "command ",
                                                 Quoted(extra), "; ", Suggest(meant, known)));
}

// CLI11 takes whatever follows a flag as its value, and an unset shell variable leaves the next
// flag there.
absl::Status CheckNoFlagIsAValue(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& value : option->results()) {
      if (option->nonpositional() && (value.starts_with("--") || value == "-h"))
        return absl::InvalidArgumentError(
            absl::StrCat(option->get_name(), " lacks its value; ", Quoted(value), " is a flag"));
    }
  }
  return absl::OkStatus();
}

// The next file or socket to be opened would take the number of a closed standard stream, and get
// what is printed. A write to this read-only stand-in fails, as one to the closed stream should.
void OccupyClosedStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Parses the command line. Returns an exit status if the program is to end now: after --help,
// --version or an error.
std::optional<int> Parse(CLI::App& app, std::span<const Command> subcommands, int argc, char** argv,
                         Output& output) {
  OccupyClosedStreams();
  // A peer that hangs up must not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // gRPC's threads outlive main(), and may still be closing a TLS connection.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  app.set_version_flag("--version", absl::StrCat(app.get_name(), " ", SoftwareVersion()));
  std::string problem;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return output.Conclude(absl::OkStatus());
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  absl::Status status = CheckNoFlagIsAValue(app);
  status.Update(CheckNoUnknownArguments(app, subcommands));
  std::string command = app.get_name();
  for (const CLI::App* chosen : app.get_subcommands()) {
    status.Update(CheckNoFlagIsAValue(*chosen));
    status.Update(CheckNoUnknownArguments(*chosen, {}));
    absl::StrAppend(&command, " ", chosen->get_name());
  }
  if (!problem.empty())
    status.Update(absl::InvalidArgumentError(absl::StrCat(problem, "; see ", command, " --help")));
  if (status.ok()) return std::nullopt;
  output.json = std::ranges::any_of(std::span(argv, argc),
                                    [](std::string_view word) { return word == "--json"; });
  return output.Conclude(status);
}

}  // namespace

void Arguments::Text(const std::string& name, const std::string& kind, std::string& value,
                     const std::string& help) {
  ApplyConventions(app_.add_option(name, value, help)->type_name(kind)->capture_default_str(),
                   from_environment_);
}

void Arguments::RequiredText(const std::string& name, const std::string& kind, std::string& value,
                             const std::string& help) {
  const auto is_given = [](const std::string& text) {
    return text.empty() ? "must not be empty" : "";
  };
  ApplyConventions(app_.add_option(name, value, help)->type_name(kind)->required()->check(is_given),
                   from_environment_);
}

void Arguments::Choice(const std::string& name, const std::vector<std::string>& choices,
                       std::string& value, const std::string& help) {
  const auto set = [name, choices, &value](const std::string& text) {
    if (std::ranges::find(choices, text) == choices.end()) {
      throw CLI::ValidationError(
          name, absl::StrCat("must be ", absl::StrJoin(choices, " or "), ", not ", Quoted(text)));
    }
    value = text;
  };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)
                       ->type_name(absl::StrJoin(choices, "|"))
                       ->default_str(value),
                   from_environment_);
}

void Arguments::Texts(const std::string& name, const std::string& kind,
                      std::vector<std::string>& values, const std::string& help) {
  // The flag is bound through a function, since CLI11 would split "[1,2]" on its way into a vector.
  const auto add = [&values](const std::string& text) { values.push_back(text); };
  app_.add_option_function<std::string>(name, add, help)->type_name(kind)->trigger_on_parse();
}

void Arguments::Files(const std::string& name, const std::string& kind,
                      std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->type_name(kind)->required();
}

void Arguments::Flag(const std::string& name, bool& value, const std::string& help) {
  ApplyConventions(app_.add_flag(name, value, help), from_environment_);
}

void Arguments::Number(const std::string& name, int min, int max, int& value,
                       const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = ParseWholeNumber(name, text, min, max);
  };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)
                       ->type_name("N")
                       ->default_str(absl::StrCat(value)),
                   from_environment_);
}

void Arguments::Number(const std::string& name, int min, int max, std::optional<int>& value,
                       const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = ParseWholeNumber(name, text, min, max);
  };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)->type_name("N"),
                   from_environment_);
}

void Arguments::Real(const std::string& name, double min, double max, std::optional<double>& value,
                     const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = ParseNumber(name, text, min, max, /*whole=*/false);
  };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)->type_name("X"),
                   from_environment_);
}

void Arguments::Endpoint(const std::string& name, Address& value, const std::string& help) {
  const auto set = [name, &value](const std::string& text) { value = ParseAddress(name, text); };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)
                       ->type_name("HOST:PORT")
                       ->default_str(value.ToString()),
                   from_environment_);
}

void Arguments::Endpoint(const std::string& name, std::optional<Address>& value,
                         const std::string& help) {
  const auto set = [name, &value](const std::string& text) {
    value = text == "off" ? std::nullopt : std::optional(ParseAddress(name, text));
  };
  ApplyConventions(app_.add_option_function<std::string>(name, set, help)
                       ->type_name("HOST:PORT|off")
                       ->default_str(value ? value->ToString() : "off"),
                   from_environment_);
}

void Arguments::TypedFlags(std::vector<std::string>& flags) {
  app_.final_callback([&app = app_, &flags] {
    for (const CLI::Option* option : app.parse_order()) flags.push_back(option->get_name());
  });
}

std::vector<FlagDescription> FlagsOf(const Command& command) {
  CLI::App app;
  Output unused;
  Declare(command, /*from_environment=*/false, app, unused);
  std::vector<FlagDescription> flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      flags.push_back({name, option->get_description(), option->get_expected_min() > 0});
    }
  }
  return flags;
}

int RunService(const Command& service, int argc, char** argv) {
  CLI::App app(service.purpose, service.name);
  Output output;
  const Action action = Declare(service, /*from_environment=*/true, app, output);
  if (const std::optional<int> status = Parse(app, {}, argc, argv, output)) return *status;
  return output.Conclude(action(output));
}

int RunSubcommands(const Command& program, const std::vector<Command>& subcommands, int argc,
                   char** argv) {
  CLI::App app(program.purpose, program.name);
  Output output;
  Declare(program, /*from_environment=*/false, app, output);
  app.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, Action>> actions;
  for (const Command& command : subcommands) {
    CLI::App* parser = app.add_subcommand(command.name, command.purpose);
    actions.emplace_back(parser, Declare(command, /*from_environment=*/false, *parser, output));
  }
  if (const std::optional<int> status = Parse(app, subcommands, argc, argv, output)) return *status;
  for (const auto& [parser, action] : actions) {
    if (parser->parsed()) return output.Conclude(action(output));
  }
  std::cerr << app.help();
  return kExitBadInput;
}

}  // namespace landfall::program
