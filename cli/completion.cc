#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "cli/commands.h"
#include "common/config/shipped.h"
#include "proto/report.pb.h"

namespace landfall::cli {
namespace {

using Commands = std::vector<CommandEntry>;

// The words that a shell offers besides file names, separated by spaces.
std::string NamesFor(Completes completes) {
  switch (completes) {
    case Completes::kShippedExperiments:
      return absl::StrJoin(config::ShippedExperiments(), " ");
    case Completes::kShells:
      return "bash zsh fish";
    case Completes::kFilesOnly:
      break;
  }
  return "";
}

// Bash falls back to file names wherever this script offers no completion.
std::string BashScript(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const auto& [command, completes] : commands) {
    std::string flags;
    for (const program::FlagDescription& flag : program::FlagsOf(command))
      absl::StrAppend(&flags, " --", flag.name);
    absl::StrAppend(&names, " ", command.name);
    absl::SubstituteAndAppend(&cases, "    $0) flags='$1' names='$2' ;;\n", command.name, flags,
                              NamesFor(completes));
  }
  return absl::StrReplaceAll(R"(_landfall() {
  local word=${COMP_WORDS[COMP_CWORD]} flags names
  case ${COMP_WORDS[1]} in
CASES  esac
  if [ "$COMP_CWORD" -eq 1 ]; then
    COMPREPLY=($(compgen -W '--help --versionNAMES' -- "$word"))
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags" -- "$word"))
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} != -* ]] && COMPREPLY=($(compgen -W "$names" -- "$word")); then
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word")
  else
    COMPREPLY=()
  fi
}
complete -o default -o filenames -F _landfall landfall
)",
                             {{"CASES", cases}, {"NAMES", names}});
}

std::string SingleQuoted(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

std::string ZshScript(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const auto& [command, completes] : commands) {
    absl::StrAppend(&names, " ", SingleQuoted(command.name + ":" + command.purpose));
    absl::StrAppend(&cases, "  ", command.name, ") _arguments");
    for (const program::FlagDescription& flag : program::FlagsOf(command)) {
      const std::string help = absl::StrReplaceAll(flag.help, {{"[", "("}, {"]", ")"}});
      absl::StrAppend(&cases, " ",
                      SingleQuoted(absl::StrCat("*--", flag.name, "[", help, "]",
                                                flag.takes_value ? ":value:_files" : "")));
    }
    absl::StrAppend(&cases, " '*:argument:{compadd ", NamesFor(completes), "; _files}' ;;\n");
  }
  return absl::StrCat("#compdef landfall\n_landfall() {\nlocal -a known=(", names,
                      ")\nif ((CURRENT == 2)); then _describe command known; return; fi\nshift "
                      "words\n((CURRENT--))\ncase $words[1] in\n",
                      cases,
                      "esac\n}\nif [[ $funcstack[1] == _landfall ]]; then _landfall; else compdef "
                      "_landfall landfall; fi\n");
}

std::string FishScript(const Commands& commands) {
  std::string script;
  for (const auto& [command, completes] : commands) {
    absl::StrAppend(&script, "complete -c landfall -f -n __fish_use_subcommand -a ", command.name,
                    " -d ", SingleQuoted(command.purpose), "\n");
    const std::string start =
        absl::StrCat("complete -c landfall -n '__fish_seen_subcommand_from ", command.name, "'");
    absl::StrAppend(&script, start, " -a '", NamesFor(completes), "'\n");
    for (const program::FlagDescription& flag : program::FlagsOf(command)) {
      absl::StrAppend(&script, start, " -l ", flag.name, flag.takes_value ? " -r" : "", " -d ",
                      SingleQuoted(flag.help), "\n");
    }
  }
  return script;
}

}  // namespace

program::Command CompletionCommand(const Commands& commands) {
  return {"completion", "Print a shell's tab-completion script for landfall.",
          "source <(landfall completion bash)", [&commands](program::Arguments& arguments) {
            const auto shell = std::make_shared<std::string>();
            arguments.Choice("shell", {"bash", "zsh", "fish"}, *shell,
                             "The shell to print the script for");
            return [&commands, shell](program::Output& output) {
              proto::CompletionReport report;
              report.set_script((*shell == "bash"  ? BashScript
                                 : *shell == "zsh" ? ZshScript
                                                   : FishScript)(commands));
              output.Print(report, report.script());
              return absl::OkStatus();
            };
          }};
}

}  // namespace landfall::cli
