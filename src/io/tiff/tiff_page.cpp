#include <unistd.h>

#include <cstring>

#include "io/tiff/tiff_decoder.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

using Decoder = TiffPage::Decoder;

constexpr std::size_t kLongestSide = 1 << 20;
constexpr double kLargestBlock = 256 << 20;
constexpr double kLargestWholeStrip = 16 << 20;
/// Zstandard shrinks an empty tile the most: to about a 30,000th.
constexpr double kMostCompression = 40000;

Decoder& owner(thandle_t handle) {
  return *static_cast<Decoder*>(handle);
}

tmsize_t read_bytes(thandle_t handle, void* bytes, tmsize_t count) {
  Decoder& decoder = owner(handle);
  const ssize_t read =
      pread(*decoder.descriptor, bytes, count, static_cast<off_t>(decoder.position));
  if (read > 0) decoder.position += read;
  return std::max<ssize_t>(read, 0);
}

toff_t seek(thandle_t handle, toff_t offset, int whence) {
  Decoder& decoder = owner(handle);
  return decoder.position = offset + (whence == SEEK_CUR   ? decoder.position
                                      : whence == SEEK_END ? decoder.size
                                                           : 0);
}

int keep_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
               va_list values) {
  char text[200];
  std::vsnprintf(text, sizeof text, format, values);
  if (owner(handle).error.empty()) owner(handle).error = text;
  return 1;
}

template <class Stored, class T>
void convert(const char* from, std::size_t stride, std::span<T> to) {
  const auto loop = [&](std::size_t step) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      Stored value;
      std::memcpy(&value, from + i * step * sizeof value, sizeof value);
      to[i] = static_cast<T>(value);
    }
  };
  stride == 1 ? loop(1) : loop(stride);
}

template <class T>
auto converter(int format, std::size_t bytes) -> void (*)(const char*, std::size_t, std::span<T>) {
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (format == SAMPLEFORMAT_IEEEFP) return bytes == 4 ? convert<float, T> : convert<double, T>;
  if (bytes == 1) return is_signed ? convert<std::int8_t, T> : convert<std::uint8_t, T>;
  if (bytes == 2) return is_signed ? convert<std::int16_t, T> : convert<std::uint16_t, T>;
  if (bytes == 4) return is_signed ? convert<std::int32_t, T> : convert<std::uint32_t, T>;
  return is_signed ? convert<std::int64_t, T> : convert<std::uint64_t, T>;
}

}  // namespace

Decoder::Decoder(std::shared_ptr<const int> shared_descriptor, std::uint64_t bytes)
    : descriptor(std::move(shared_descriptor)), size(bytes) {
  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options,
                                      static_cast<tmsize_t>(std::max<double>(kLargestBlock, size)));
  // "m": a mapped file would count toward the memory in use.
  tiff = TIFFClientOpenExt(
      "", "rm", this, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, seek,
      [](thandle_t) { return 0; }, [](thandle_t handle) { return toff_t{owner(handle).size}; },
      nullptr, nullptr, options);
  TIFFOpenOptionsFree(options);
  if (tiff == nullptr) fail_to_read();
}

Decoder::~Decoder() {
  TIFFClose(tiff);
}

void Decoder::fail_to_read() const {
  fail("the TIFF file is truncated or damaged ({}); copy or export it again",
       error.empty() ? "data is missing" : trim(error));
}

void Decoder::prepare() {
  width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  interleaved = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : samples;
  sample_format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  sample_bytes = bits / 8;
  const bool is_real = sample_format == SAMPLEFORMAT_IEEEFP;
  if ((bits != 32 && bits != 64 && (is_real || (bits != 8 && bits != 16))) ||
      sample_format > SAMPLEFORMAT_VOID) {
    fail("its pixels are {}-bit {}; export it with integers of 8, 16 or 32 bits, or floats of 32",
         bits, is_real ? "floats" : "values");
  }
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0 ||
      field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    fail(
        "it is a colour photograph, or uses JPEG 2000 or another compression that libtiff lacks "
        "(number {}); "
        "export the channels with deflate, LZW or no compression",
        compression);
  }
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  block_width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  block_height = is_tiled
                     ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                     : std::min<std::size_t>(height, field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP));
  const auto bytes = [&](double columns, double rows) {
    return columns * rows * static_cast<double>(interleaved * sample_bytes);
  };
  by_line = !is_tiled && interleaved == samples && bytes(width, block_height) > kLargestWholeStrip;
  if (by_line) block_height = 1;
  const double stored =
      static_cast<double>(size) * (compression == COMPRESSION_NONE ? 1 : kMostCompression);
  if (std::max(width, height) > kLongestSide || bytes(block_width, block_height) > kLargestBlock ||
      bytes(block_width, block_height) == 0 || height == 0 ||
      bytes(width, height) > std::max(stored, kLargestWholeStrip)) {
    fail(
        "it claims {} x {} pixels in blocks of {} x {}, which its {} bytes cannot hold or which is "
        "past the "
        "limits ({} pixels a side, {} MB a block); export it again",
        width, height, block_width, block_height, size, kLongestSide, kLargestBlock / (1 << 20));
  }
}

const char* Decoder::decode(std::size_t column, std::size_t row, std::size_t plane,
                            std::vector<char>& block) {
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const std::size_t rows = is_tiled ? block_height : std::min(block_height, height - row);
  block.resize(rows * block_width * interleaved * sample_bytes);
  const tmsize_t length = std::ssize(block);
  if (by_line) {
    if (TIFFScanlineSize(tiff) != length || TIFFReadScanline(tiff, block.data(), row, plane) < 0)
      fail_to_read();
    return block.data();
  }
  const std::uint32_t index =
      is_tiled ? TIFFComputeTile(tiff, column, row, 0, plane) : TIFFComputeStrip(tiff, row, plane);
  // Writers leave out the tiles that are empty.
  if (is_tiled && TIFFGetStrileByteCount(tiff, index) == 0 &&
      TIFFGetStrileOffset(tiff, index) == 0 && error.empty()) {
    std::fill(block.begin(), block.end(), 0);
  } else if ((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block.data(),
                                                                     length) != length) {
    fail_to_read();
  }
  return block.data();
}

TiffPage::TiffPage(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {
  decoder_->prepare();
}
TiffPage::TiffPage(TiffPage&&) noexcept = default;
TiffPage& TiffPage::operator=(TiffPage&&) noexcept = default;
TiffPage::~TiffPage() = default;

std::size_t TiffPage::samples() const {
  return decoder_->samples;
}

std::size_t TiffPage::block_height() const {
  return decoder_->block_height;
}

template <class T>
void TiffPage::read_rows(std::size_t begin, std::size_t end, const Visit<T>& visit) {
  Decoder& page = *decoder_;
  const auto convert = converter<T>(page.sample_format, page.sample_bytes);
  const std::size_t pixel_bytes = page.interleaved * page.sample_bytes;
  std::vector<char> block;
  std::vector<T> line(std::min(page.block_width, page.width));
  for (std::size_t plane = 0; plane < page.samples; plane += page.interleaved) {
    for (std::size_t top = begin - begin % page.block_height; top < end; top += page.block_height) {
      check_interrupt();
      for (std::size_t left = 0; left < page.width; left += page.block_width) {
        const char* pixels = page.decode(left, top, plane, block);
        const auto piece = std::span(line).first(std::min(line.size(), page.width - left));
        for (std::size_t row = std::max(top, begin); row < std::min(top + page.block_height, end);
             ++row) {
          for (std::size_t sample = 0; sample < page.interleaved; ++sample) {
            convert(
                pixels + (row - top) * page.block_width * pixel_bytes + sample * page.sample_bytes,
                page.interleaved, piece);
            visit(plane + sample, row, left, piece);
          }
        }
      }
    }
  }
}

template void TiffPage::read_rows<float>(std::size_t, std::size_t, const Visit<float>&);
template void TiffPage::read_rows<double>(std::size_t, std::size_t, const Visit<double>&);

}  // namespace parcella
