#include <unistd.h>

#include <cstring>
#include <map>

#include "io/image/jpeg2000.hpp"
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
/// Aperio and Bio-Formats number JPEG 2000 from here to 33005, and Xenium as libtiff does.
constexpr std::uint16_t kAperioYcbcr = 33003;
constexpr std::uint16_t kAperioRgb = 33005;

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

Decoder::Decoder(std::shared_ptr<const int> shared_descriptor, std::uint64_t bytes, TiffUse purpose)
    : descriptor(std::move(shared_descriptor)), size(bytes), use(purpose) {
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
  const bool is_ycbcr = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR;
  const bool is_shown = use == TiffUse::display;
  is_jpeg2000 = is_shown && (compression == COMPRESSION_JP2000 ||
                             (compression >= kAperioYcbcr && compression <= kAperioRgb));
  if (is_shown && is_ycbcr && compression == COMPRESSION_JPEG) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  } else if (!is_jpeg2000 && (TIFFIsCODECConfigured(compression) == 0 || is_ycbcr)) {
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
  by_line = !is_tiled && !is_jpeg2000 && interleaved == samples &&
            bytes(width, block_height) > kLargestWholeStrip;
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
    decode_line(row, block);
    return block.data();
  }
  const std::uint32_t index =
      is_tiled ? TIFFComputeTile(tiff, column, row, 0, plane) : TIFFComputeStrip(tiff, row, plane);
  // Writers leave out the tiles that are empty.
  if (is_tiled && TIFFGetStrileByteCount(tiff, index) == 0 &&
      TIFFGetStrileOffset(tiff, index) == 0 && error.empty()) {
    std::fill(block.begin(), block.end(), 0);
  } else if (is_jpeg2000) {
    decode_jpeg2000(index, block);
  } else if ((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block.data(),
                                                                     length) != length) {
    fail_to_read();
  }
  return block.data();
}

void Decoder::decode_line(std::size_t row, std::vector<char>& block) {
  // A compressed strip can only be decoded from its start.
  const std::size_t start = row - row % field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
  if (next_line > row || next_line < start) next_line = start;
  if (TIFFScanlineSize(tiff) != std::ssize(block)) fail_to_read();
  while (next_line <= row) {
    if (TIFFReadScanline(tiff, block.data(), next_line++, 0) < 0) fail_to_read();
  }
}

void Decoder::decode_jpeg2000(std::uint32_t index, std::vector<char>& block) {
  std::vector<char> stream(std::min(TIFFGetStrileByteCount(tiff, index), size));
  const char* description = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const bool is_ycbcr = field<std::uint16_t>(TIFFTAG_COMPRESSION) == kAperioYcbcr &&
                        description != nullptr && matches(description, "Aperio*");
  const auto read = TIFFIsTiled(tiff) != 0 ? TIFFReadRawTile : TIFFReadRawStrip;
  if (read(tiff, index, stream.data(), std::ssize(stream)) != std::ssize(stream) ||
      !parcella::decode_jpeg2000(stream, {block_width, interleaved, sample_bytes, is_ycbcr}, block))
    fail_to_read();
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

std::size_t TiffPage::width() const {
  return decoder_->width;
}

std::size_t TiffPage::height() const {
  return decoder_->height;
}

std::size_t TiffPage::sample_bytes() const {
  return decoder_->sample_bytes;
}

bool TiffPage::is_photograph() const {
  const auto model = decoder_->field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  return (samples() == 3 || samples() == 4) &&
         (model == PHOTOMETRIC_RGB || model == PHOTOMETRIC_YCBCR);
}

std::vector<TiffPage> TiffPage::reductions(std::size_t position) const {
  const auto open = [&] {
    return std::make_unique<Decoder>(decoder_->descriptor, decoder_->size, decoder_->use);
  };
  const auto is_reduction = [&](const Decoder& other) {
    const double across = other.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const double down = other.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const double ratio = static_cast<double>(height()) / static_cast<double>(width());
    return across < static_cast<double>(width()) && std::abs(across * ratio - down) <= 1 + ratio &&
           other.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == samples();
  };
  std::uint16_t count = 0;
  const std::uint64_t* children = nullptr;
  TIFFGetField(decoder_->tiff, TIFFTAG_SUBIFD, &count, &children);
  std::vector<std::uint64_t> offsets(children, children + count);
  // Without children the levels follow as tiled pages, each size in the order of the full one.
  std::map<std::uint32_t, std::size_t> seen;
  for (const auto other = open(); count == 0 && TIFFReadDirectory(other->tiff) != 0;) {
    if (TIFFIsTiled(other->tiff) != 0 && is_reduction(*other) &&
        seen[other->field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)]++ == position)
      offsets.push_back(TIFFCurrentDirOffset(other->tiff));
  }
  std::vector<TiffPage> levels;
  for (const std::uint64_t offset : offsets) {
    auto level = open();
    if (TIFFSetSubDirectory(level->tiff, offset) != 0 && is_reduction(*level))
      levels.emplace_back(std::move(level));
  }
  return levels;
}

template <class T>
void TiffPage::read_rows(std::size_t begin, std::size_t end, const Visit<T>& visit,
                         std::size_t first_column, std::size_t end_column) {
  Decoder& page = *decoder_;
  const auto convert = converter<T>(page.sample_format, page.sample_bytes);
  const std::size_t pixel_bytes = page.interleaved * page.sample_bytes;
  std::vector<char> block;
  std::vector<T> line(std::min(page.block_width, page.width));
  for (std::size_t plane = 0; plane < page.samples; plane += page.interleaved) {
    for (std::size_t top = begin - begin % page.block_height; top < end; top += page.block_height) {
      check_interrupt();
      for (std::size_t left = first_column - first_column % page.block_width;
           left < std::min(end_column, page.width); left += page.block_width) {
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

template void TiffPage::read_rows<float>(std::size_t, std::size_t, const Visit<float>&, std::size_t,
                                         std::size_t);
template void TiffPage::read_rows<double>(std::size_t, std::size_t, const Visit<double>&,
                                          std::size_t, std::size_t);

}  // namespace parcella
