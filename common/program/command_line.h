#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/base/address.h"
#include "common/program/output.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}

namespace landfall::program {

// The arguments of one program or subcommand. It gives them all the same conventions, and keeps
// CLI11, which takes long to compile, in one file. A name without "--" is a required positional
// argument. The initial value of the variable that an argument is bound to is its default.
class Arguments {
 public:
  // With `from_environment`, --data-dir can also be given as LANDFALL_DATA_DIR.
  Arguments(CLI::App& app, bool from_environment)
      : app_(app), from_environment_(from_environment) {}

  // Lets the flags declared after this call be given as environment variables too.
  void AllowEnvironment() { from_environment_ = true; }

  void Text(const std::string& name, const std::string& kind, std::string& value,
            const std::string& help);
  void RequiredText(const std::string& name, const std::string& kind, std::string& value,
                    const std::string& help);
  void Choice(const std::string& name, const std::vector<std::string>& choices, std::string& value,
              const std::string& help);
  // A flag that may be given several times.
  void Texts(const std::string& name, const std::string& kind, std::vector<std::string>& values,
             const std::string& help);
  // The last positional argument, given once or more.
  void Files(const std::string& name, const std::string& kind, std::vector<std::string>& values,
             const std::string& help);
  void Flag(const std::string& name, bool& value, const std::string& help);
  void Number(const std::string& name, int min, int max, int& value, const std::string& help);
  void Number(const std::string& name, int min, int max, std::optional<int>& value,
              const std::string& help);
  void Real(const std::string& name, double min, double max, std::optional<double>& value,
            const std::string& help);
  void Endpoint(const std::string& name, Address& value, const std::string& help);
  // An address that may also be "off", which gives nullopt.
  void Endpoint(const std::string& name, std::optional<Address>& value, const std::string& help);

  // Lists the flags that the command line has, without those that are given as variables.
  void TypedFlags(std::vector<std::string>& flags);

 private:
  CLI::App& app_;
  bool from_environment_;
};

struct Command {
  std::string name;
  std::string purpose;
  std::string example;
  // Declares the arguments, and returns what to do once they are parsed.
  std::function<std::function<absl::Status(Output&)>(Arguments&)> declare;
  // What other tools call this subcommand. A user who types it is told of `name`.
  std::string synonym;
};

// Makes a Command of a struct with Declare(Arguments&) and Run(Output&).
template <typename Handler>
Command MakeCommand(std::string name, std::string purpose, std::string example) {
  return {std::move(name), std::move(purpose), std::move(example), [](Arguments& arguments) {
            auto handler = std::make_shared<Handler>();
            handler->Declare(arguments);
            return [handler](Output& output) { return handler->Run(output); };
          }};
}

struct FlagDescription {
  // The flag's name, without the leading "--".
  std::string name;
  std::string help;
  bool takes_value = false;
};

std::vector<FlagDescription> FlagsOf(const Command& command);

// Each of these parses, runs and returns the exit status. All take --help, --version and --json.
int RunService(const Command& service, int argc, char** argv);
int RunSubcommands(const Command& program, const std::vector<Command>& subcommands, int argc,
                   char** argv);

}  // namespace landfall::program
