#include "io/image/picture.hpp"

#include <cmath>
#include <csetjmp>
#include <cstdio>
// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>
#include <png.h>

#include "io/buffer.hpp"
#include "io/text/gzip_reader.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace {

constexpr double kMostPixels = 1e9;
constexpr int kJpegQuality = 85;

[[noreturn]] void fail_on_damage(const char* cause) {
  fail("the image is truncated or damaged ({}); copy or export it again", cause);
}

void allocate(Picture& picture, std::size_t width, std::size_t height) {
  const double pixels = static_cast<double>(width) * static_cast<double>(height);
  if (pixels > kMostPixels) {
    fail("it has {} x {} pixels, and a PNG or JPEG file may have a billion; save it as tiled TIFF",
         width, height);
  }
  check_memory(3 * pixels, "the image");
  picture = {width, height, std::vector<std::uint8_t>(3 * width * height)};
}

Picture read_png(std::string_view bytes) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0)
    fail_on_damage(image.message);
  Picture picture;
  allocate(picture, image.width, image.height);
  image.format = PNG_FORMAT_RGB;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  const png_color white{255, 255, 255};
  if (png_image_finish_read(&image, &white, picture.rgb.data(), 0, nullptr) == 0)
    fail_on_damage(image.message);
  return picture;
}

/// libjpeg ends the process on an error, unless its handler jumps away.
struct JpegErrors : jpeg_error_mgr {
  JpegErrors() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      auto& self = *static_cast<JpegErrors*>(codec->err);
      self.format_message(codec, self.message);
      std::longjmp(self.exit, 1);
    };
    // A warning means that pixels were made up, as for the missing end of a file.
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0) codec->err->error_exit(codec);
    };
  }

  /// Whether `work` ran to its end. It must hold nothing that has a destructor.
  template <class Work>
  bool survives(const Work& work) {
    if (setjmp(exit) != 0) return false;
    work();
    return true;
  }

  std::jmp_buf exit{};
  char message[JMSG_LENGTH_MAX]{};
};

Picture read_jpeg(std::string_view bytes) {
  JpegErrors errors;
  jpeg_decompress_struct codec{.err = &errors};
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &codec, jpeg_destroy_decompress);
  Picture picture;
  const bool is_whole = errors.survives([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&codec, TRUE);
    allocate(picture, codec.image_width, codec.image_height);
    codec.out_color_space = JCS_RGB;
    jpeg_start_decompress(&codec);
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = &picture.rgb[3 * picture.width * codec.output_scanline];
      jpeg_read_scanlines(&codec, &row, 1);
    }
  });
  if (!is_whole) fail_on_damage(errors.message);
  return picture;
}

}  // namespace

Picture read_picture(const std::filesystem::path& file) {
  constexpr std::streamsize kBlock = 1 << 20;
  GzipReader reader(file);  // GEO has its images gzipped.
  if (!reader.is_open()) fail("it cannot be opened; check the path");
  Buffer<char> buffer;
  std::string_view bytes;
  do {
    const auto count = reader.sgetn(buffer.extend(kBlock), kBlock);
    bytes = {buffer.data(), bytes.size() + count};
    if (!bytes.starts_with("\x89PNG") && !bytes.starts_with("\xFF\xD8\xFF"))
      fail("it is no PNG, JPEG or TIFF file; export it as one");
  } while (bytes.size() == buffer.size());
  return bytes.starts_with("\x89PNG") ? read_png(bytes) : read_jpeg(bytes);
}

Picture to_picture(std::span<const float> values, std::size_t rows, std::size_t columns) {
  if (values.empty()) fail("the image has no pixels; store rows × columns × colours");
  Picture picture;
  allocate(picture, columns, rows);
  const std::size_t colors = values.size() / (rows * columns);
  float largest = 0;
  for (const float value : values) largest = std::fmax(largest, value);
  const float factor = largest <= 1 ? 255 : std::min(1.0F, 255 / largest);
  for (std::size_t at = 0; at < picture.rgb.size(); ++at) {
    const float value = values[at / 3 * colors + (colors < 3 ? 0 : at % 3)];
    picture.rgb[at] = static_cast<std::uint8_t>(std::fmax(0.0F, value * factor + 0.5F));
  }
  return picture;
}

std::string to_jpeg(const Picture& picture) {
  JpegErrors errors;
  jpeg_compress_struct codec{.err = &errors};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const bool is_whole = errors.survives([&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, &size);
    codec.image_width = picture.width;
    codec.image_height = picture.height;
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, kJpegQuality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < codec.image_height) {
      auto* row = const_cast<JSAMPROW>(&picture.rgb[3 * picture.width * codec.next_scanline]);
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  jpeg_destroy_compress(&codec);
  if (!is_whole) throw std::runtime_error(errors.message);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

}  // namespace parcella
