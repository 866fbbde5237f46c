#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "runtime/drive/error.h"
#include "runtime/drivers/serial/calibration.h"
#include "runtime/drivers/serial/packets.h"

namespace landfall::drivers::serial {
namespace {

using testing::HasSubstr;

Bytes Hex(const std::string& text) {
  std::string bytes;
  EXPECT_TRUE(absl::HexStringToBytes(absl::StrReplaceAll(text, {{" ", ""}}), &bytes));
  return {bytes.begin(), bytes.end()};
}

// The expected bytes are those that the makers' SDKs send.
TEST(ServoPackets, RequestsAreTheMakers) {
  const Bytes ids = {1, 2};
  EXPECT_EQ(FeetechFraming().request(1, 3, Hex("28 01")), Hex("FF FF 01 04 03 28 01 CE"));
  EXPECT_EQ(SyncRead(FeetechFraming(), 56, 4, ids), Hex("FF FF FE 06 82 38 04 01 02 3A"));
  EXPECT_EQ(SyncWrite(FeetechFraming(), 42, 2, ids, std::vector{2048, 1000}),
            Hex("FF FF FE 0A 83 2A 02 01 00 08 02 E8 03 52"));
  EXPECT_EQ(DynamixelFraming().request(1, 1, {}), Hex("FF FF FD 00 01 03 00 01 19 4E"));
  EXPECT_EQ(SyncRead(DynamixelFraming(), 132, 4, ids),
            Hex("FF FF FD 00 FE 09 00 82 84 00 04 00 01 02 CE FA"));
}

TEST(ServoPackets, AReplyIsFoundBehindAnEchoAndADamagedReply) {
  Bytes received =
      Hex("FF FF FE 06 82 38 04 01 02 3A  FF FF 02 06 00 00 08 64 80 0C  FF FF 01 06 00 00 08 64 "
          "80 0C");
  const Reply reply = FeetechFraming().take_reply(received).value_or(Reply{});
  EXPECT_EQ(reply.id, 1);
  EXPECT_EQ(reply.data, Hex("00 08 64 80"));
  EXPECT_TRUE(received.empty());
}

TEST(ServoPackets, ADynamixelBodyThatLooksLikeAHeaderIsStuffed) {
  Bytes packet = DynamixelFraming().request(1, 0x55, Hex("00 FF FF FD 00"));
  EXPECT_EQ(Bytes(packet.begin(), packet.end() - 2),
            Hex("FF FF FD 00 01 09 00 55 00 FF FF FD FD 00"));
  EXPECT_EQ(DynamixelFraming().take_reply(packet).value_or(Reply{}).data, Hex("FF FF FD 00"));
}

// A Feetech reply has its error where a request has its instruction, and a Dynamixel reply is a
// request with the instruction 55.
TEST(ServoPackets, RepliesSurviveArrivingByteByByte) {
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const bool is_feetech = trial % 2 == 0;
    const Framing framing = is_feetech ? FeetechFraming() : DynamixelFraming();
    Bytes data(static_cast<size_t>(random.Uniform(1, 20)));
    for (uint8_t& byte : data) byte = static_cast<uint8_t>(random.Uniform(0xFC, 0x100));
    Bytes parameters = data;
    if (!is_feetech) parameters.insert(parameters.begin(), 4);
    Bytes received = {0x00, 0xFF};
    std::optional<Reply> reply;
    for (const uint8_t byte : framing.request(7, is_feetech ? 4 : 0x55, parameters)) {
      ASSERT_FALSE(reply);
      received.push_back(byte);
      reply = framing.take_reply(received);
    }
    ASSERT_EQ(reply.value_or(Reply{}).data, data);
    ASSERT_EQ(reply.value_or(Reply{}).error, 4);
  }
}

TEST(Calibration, ReadsLeRobotsFileAndNamesWhatIsWrong) {
  const std::string entry =
      R"({"id": 3, "drive_mode": 0, "homing_offset": -12, "range_min": 800, "range_max": 3000})";
  const std::string clean = "{\"elbow\": " + entry + "}";
  const Calibration read = ParseCalibration("arm.json", "\xEF\xBB\xBF" + clean + "\r\n").at(0);
  EXPECT_EQ(std::tuple(read.joint, read.id, read.homing_offset, read.range_max),
            std::tuple("elbow", 3, -12, 3000));
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {absl::StrReplaceAll(clean, {{"3000", "700"}}), "'elbow'.range_max is '700'"},
           {absl::StrReplaceAll(clean, {{"\"id\"", "\"ID\""}}), "'elbow'.id is missing"},
           {absl::StrReplaceAll("{\"a\": E, \"b\": E}", {{"E", entry}}),
            "'b' has the same id as 'a'"},
           {"{\n\"a\": }", "arm.json is not JSON: parse error at line 2"},
           {std::string(100'000, '['), "larger than 64 KiB"}}) {
    EXPECT_THAT([&text] { ParseCalibration("arm.json", text); },
                testing::ThrowsMessage<drive::BadInput>(HasSubstr(words)));
  }
}

}  // namespace
}  // namespace landfall::drivers::serial
