#pragma once

#include <cstdint>
#include <string>

namespace landfall::telemetry {

enum class LogStyle : uint8_t {
  // Bare messages, for a person at a command.
  kCommand,
  // Messages with a UTC timestamp, for a service's log.
  kService,
  // As kCommand, but only warnings and errors.
  kQuiet,
};

// Sends LOG() to standard error, above the status line. Call it once, before any logging.
void StartLogging(LogStyle style);

bool ErrorsGoToTerminal();

// Replaces the last line of the terminal, cut to its width. An empty line removes it. Thread-safe.
void SetStatusLine(std::string line);

}  // namespace landfall::telemetry
