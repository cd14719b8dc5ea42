#include "io/image/jpeg2000.hpp"

#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

namespace parcella {
namespace {

struct Cursor {
  std::span<const char> bytes;
  std::size_t at = 0;
};

using Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

OPJ_BOOL seek(OPJ_OFF_T to, void* data) {
  auto& cursor = *static_cast<Cursor*>(data);
  if (to < 0 || to > std::ssize(cursor.bytes)) return OPJ_FALSE;
  cursor.at = to;
  return OPJ_TRUE;
}

Stream stream_over(Cursor& cursor) {
  Stream stream(opj_stream_create(OPJ_J2K_STREAM_CHUNK_SIZE, OPJ_TRUE), opj_stream_destroy);
  if (!stream) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &cursor, nullptr);
  opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* to, OPJ_SIZE_T count, void* data) {
    auto& [bytes, at] = *static_cast<Cursor*>(data);
    count = std::min(count, bytes.size() - at);
    std::memcpy(to, bytes.data() + at, count);
    at += count;
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
  });
  opj_stream_set_seek_function(stream.get(), seek);
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) -> OPJ_OFF_T {
    return seek(static_cast<OPJ_OFF_T>(static_cast<Cursor*>(data)->at) + count, data) ? count : -1;
  });
  return stream;
}

/// As in JPEG's file format.
void ycbcr_to_rgb(std::span<char> block) {
  for (std::size_t at = 0; at + 2 < block.size(); at += 3) {
    const auto part = [&](int i) { return static_cast<unsigned char>(block[at + i]); };
    const double luma = part(0) + 0.5;
    const double blue = part(1) - 128;
    const double red = part(2) - 128;
    const double rgb[] = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                          luma + 1.772 * blue};
    for (const int i : {0, 1, 2})
      block[at + i] = static_cast<char>(static_cast<int>(std::clamp(rgb[i], 0.0, 255.0)));
  }
}

}  // namespace

bool decode_jpeg2000(std::span<const char> stream, const BlockLayout& layout,
                     std::span<char> block) {
  const bool is_bare = std::string_view(stream.data(), stream.size()).starts_with("\xFF\x4F");
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(is_bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  Cursor cursor{stream};
  const Stream source = stream_over(cursor);
  opj_image_t* header = nullptr;
  const bool has_header = codec && opj_setup_decoder(codec.get(), &parameters) &&
                          opj_read_header(source.get(), codec.get(), &header);
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> image(header, opj_image_destroy);
  const std::size_t rows = block.size() / (layout.width * layout.samples * layout.sample_bytes);
  const auto fits = [&] {
    return image->numcomps == layout.samples && layout.sample_bytes <= sizeof(OPJ_INT32) &&
           image->x1 <= layout.width && image->y1 <= rows;
  };
  // Decoding applies any palette, which changes the components.
  if (!has_header || !fits() || !opj_decode(codec.get(), source.get(), header) || !fits())
    return false;
  std::fill(block.begin(), block.end(), 0);
  for (std::size_t sample = 0; sample < layout.samples; ++sample) {
    const opj_image_comp_t& part = image->comps[sample];
    if (part.data == nullptr) return false;
    for (std::size_t y = 0; y < std::min<std::size_t>(image->y1, part.h * part.dy); ++y) {
      const OPJ_INT32* line = part.data + y / part.dy * part.w;
      for (std::size_t x = 0; x < std::min<std::size_t>(image->x1, part.w * part.dx); ++x) {
        // On a little-endian machine, the first bytes are the narrower number.
        std::memcpy(
            &block[((y * layout.width + x) * layout.samples + sample) * layout.sample_bytes],
            line + x / part.dx, layout.sample_bytes);
      }
    }
  }
  if (layout.is_ycbcr && layout.samples == 3 && layout.sample_bytes == 1) ycbcr_to_rgb(block);
  return true;
}

}  // namespace parcella
