// Messages are fuzzed as text, in which a change of length breaks nothing around it.
#pragma once

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <string>
#include <string_view>

namespace landfall::fuzz {

inline std::string TextOf(const google::protobuf::Message& message) {
  std::string text;
  static_cast<void>(google::protobuf::TextFormat::PrintToString(message, &text));
  return text;
}

inline bool Parse(std::string_view text, google::protobuf::Message& message) {
  struct : google::protobuf::io::ErrorCollector {
    void RecordError(int /*line*/, int /*column*/, std::string_view /*error*/) override {}
  } silence;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  return parser.ParseFromString(text, &message);
}

}  // namespace landfall::fuzz
