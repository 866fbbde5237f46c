#include <wels/codec_api.h>
#include <initializer_list>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "transfer/video/video.h"

namespace landfall::transfer {
namespace {

using absl::StrCat;

// Encodes each value as `bytes` big-endian bytes.
std::string Numbers(int bytes, std::initializer_list<size_t> values) {
  std::string out;
  for (const size_t value : values) {
    for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8)
      out += static_cast<char>(value >> shift);
  }
  return out;
}

std::string Words(std::initializer_list<size_t> values) { return Numbers(4, values); }
std::string Zeros(size_t count) { return std::string(count, '\0'); }

// An MP4 box, as ISO/IEC 14496-12 defines it: its size, its type and its contents.
template <typename... Parts>
std::string Box(const char* type, const Parts&... parts) {
  const std::string body = StrCat(type, parts...);
  return Words({4 + body.size()}) + body;
}

// Converts to planar YUV 4:2:0 in BT.601's limited range, with one chroma sample for 2 by 2 pixels.
std::vector<uint8_t> ToI420(const Image& frame) {
  const size_t area = frame.pixels.size();
  const size_t width = frame.width;
  std::vector<uint8_t> planes(area * 3 / 2);
  for (size_t i = 0; i < area; ++i) {
    const auto [red, green, blue] = frame.pixels[i];
    planes[i] = 16 + ((66 * red + 129 * green + 25 * blue + 128) >> 8);
  }
  for (size_t square = 0; square < area / 4; ++square) {
    const size_t corner = square / (width / 2) * 2 * width + square % (width / 2) * 2;
    int blueness = 512;
    int redness = 512;
    for (const size_t i : {corner, corner + 1, corner + width, corner + width + 1}) {
      const auto [red, green, blue] = frame.pixels[i];
      blueness += 112 * blue - 38 * red - 74 * green;
      redness += 112 * red - 94 * green - 18 * blue;
    }
    planes[area + square] = 128 + (blueness >> 10);
    planes[area + area / 4 + square] = 128 + (redness >> 10);
  }
  return planes;
}

class Mp4Encoder final : public VideoEncoder {
 public:
  ~Mp4Encoder() override {
    if (encoder_ != nullptr) WelsDestroySVCEncoder(encoder_);
  }

  absl::Status Add(const Image& frame) override {
    if (encoder_ == nullptr && !Begin(frame))
      return absl::InternalError("cannot begin an H.264 stream");
    std::vector<uint8_t> planes = ToI420(frame);
    const size_t area = frame.pixels.size();
    SSourcePicture picture{
        .iColorFormat = videoFormatI420,
        .iStride = {frame.width, frame.width / 2, frame.width / 2},
        .pData = {planes.data(), &planes[area], &planes[area + area / 4]},
        .iPicWidth = frame.width,
        .iPicHeight = frame.height,
        .uiTimeStamp = static_cast<long long>(frames_ * 1000 / kFramesPerSecond)};
    SFrameBSInfo coded{};
    if (encoder_->EncodeFrame(&picture, &coded) != cmResultSuccess ||
        coded.eFrameType == videoFrameTypeSkip)
      return absl::InternalError("cannot encode a frame");
    const size_t start = samples_.size();
    for (const SLayerBSInfo& layer : std::span(coded.sLayerInfo, coded.iLayerNum)) {
      const char* next = reinterpret_cast<const char*>(layer.pBsBuf);
      for (const int length : std::span(layer.pNalLengthInByte, layer.iNalCount))
        AddUnit(std::string_view(std::exchange(next, next + length), length));
    }
    sizes_ += Words({samples_.size() - start});
    ++frames_;
    if (coded.eFrameType == videoFrameTypeIDR) key_frames_ += Words({frames_});
    return absl::OkStatus();
  }

  // The index comes first, so that a browser can play while it loads.
  std::string Finish() override {
    const std::string type = Box("ftyp", "isom", Words({512}), "isomavc1mp41");
    return StrCat(type, Movie(type.size() + Movie(0).size() + 8), Box("mdat", samples_));
  }

 private:
  bool Begin(const Image& frame) {
    constexpr int kQuantizer = 22;
    SEncParamExt settings{};
    if (WelsCreateSVCEncoder(&encoder_) != 0 || encoder_->GetDefaultParams(&settings) != 0)
      return false;
    int quiet = WELS_LOG_QUIET;
    encoder_->SetOption(ENCODER_OPTION_TRACE_LEVEL, &quiet);
    SSpatialLayerConfig& layer = settings.sSpatialLayers[0];
    width_ = settings.iPicWidth = layer.iVideoWidth = frame.width;
    height_ = settings.iPicHeight = layer.iVideoHeight = frame.height;
    settings.fMaxFrameRate = layer.fFrameRate = kFramesPerSecond;
    settings.iRCMode = RC_OFF_MODE;
    layer.iDLayerQp = kQuantizer;
    settings.bEnableFrameSkip = false;
    settings.uiIntraPeriod = kFramesPerSecond;
    settings.eSpsPpsIdStrategy = CONSTANT_ID;
    return encoder_->InitializeExt(&settings) == cmResultSuccess;
  }

  // Adds a NAL unit. MP4 has a length where the H.264 stream has a start code, and keeps the
  // parameter sets in its index.
  void AddUnit(std::string_view unit) {
    unit.remove_prefix(unit.find('\1') + 1);
    const int type = unit[0] & 31;
    if (type == 7 || type == 8) {
      (type == 7 ? sequence_set_ : picture_set_) = unit;
    } else {
      absl::StrAppend(&samples_, Words({unit.size()}), unit);
    }
  }

  // The index, for one track of one chunk that starts at `offset` in the file. Times are in frames.
  [[nodiscard]] std::string Movie(size_t offset) const {
    constexpr size_t kOne = 1 << 16;
    const std::string identity = Words({kOne, 0, 0, 0, kOne, 0, 0, 0, 1 << 30});
    const std::string codec =
        Box("avcC", Numbers(1, {1}), sequence_set_.substr(1, 3), Numbers(1, {0xFF, 0xE1}),
            Numbers(2, {sequence_set_.size()}), sequence_set_, Numbers(1, {1}),
            Numbers(2, {picture_set_.size()}), picture_set_);
    const std::string entry = Box("avc1", Words({0, 1}), Zeros(16), Numbers(2, {width_, height_}),
                                  Words({72 * kOne, 72 * kOne, 0}), Numbers(2, {1}), Zeros(32),
                                  Numbers(2, {24, 0xFFFF}), codec);
    const std::string tables =
        Box("stbl", Box("stsd", Words({0, 1}), entry), Box("stts", Words({0, 1, frames_, 1})),
            Box("stss", Words({0, key_frames_.size() / 4}), key_frames_),
            Box("stsc", Words({0, 1, 1, frames_, 1})), Box("stsz", Words({0, 0, frames_}), sizes_),
            Box("stco", Words({0, 1, offset})));
    const std::string media =
        Box("mdia", Box("mdhd", Words({0, 0, 0, kFramesPerSecond, frames_, 0x55C40000})),
            Box("hdlr", Words({0, 0}), "vide", Zeros(13)),
            Box("minf", Box("vmhd", Words({1, 0, 0})),
                Box("dinf", Box("dref", Words({0, 1}), Box("url ", Words({1})))), tables));
    return Box("moov",
               Box("mvhd", Words({0, 0, 0, kFramesPerSecond, frames_, kOne, 1 << 24, 0, 0}),
                   identity, Zeros(24), Words({2})),
               Box("trak",
                   Box("tkhd", Words({3, 0, 0, 1, 0, frames_, 0, 0, 0, 0}), identity,
                       Words({width_ * kOne, height_ * kOne})),
                   media));
  }

  ISVCEncoder* encoder_ = nullptr;
  size_t width_ = 0;
  size_t height_ = 0;
  size_t frames_ = 0;
  std::string samples_;
  std::string sizes_;
  std::string key_frames_;
  std::string sequence_set_;
  std::string picture_set_;
};

}  // namespace

std::unique_ptr<VideoEncoder> MakeMp4Encoder() { return std::make_unique<Mp4Encoder>(); }

}  // namespace landfall::transfer
