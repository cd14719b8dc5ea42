#pragma once

#include <tiffio.h>

#include "io/tiff/tiff_file.hpp"

namespace parcella {

/// The library's handle on one page, over a descriptor that all pages of the file share.
struct TiffPage::Decoder {
  /// Stands at the first page.
  Decoder(std::shared_ptr<const int> shared_descriptor, std::uint64_t bytes, TiffUse purpose);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  /// Checks the current page's layout against the limits, and notes it.
  void prepare();
  /// The block whose top left pixel this is.
  const char* decode(std::size_t column, std::size_t row, std::size_t plane,
                     std::vector<char>& block);
  void decode_line(std::size_t row, std::vector<char>& block);
  void decode_jpeg2000(std::uint32_t index, std::vector<char>& block);
  [[noreturn]] void fail_to_read() const;

  template <class T>
  T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
  }

  std::shared_ptr<const int> descriptor;
  std::uint64_t size;
  TiffUse use;
  std::uint64_t position = 0;
  std::string error;
  TIFF* tiff = nullptr;

  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t block_width = 0;
  std::size_t block_height = 0;
  std::size_t samples = 1;
  std::size_t interleaved = 1;  ///< The samples that one block holds.
  std::size_t sample_bytes = 1;
  int sample_format = 0;
  bool by_line = false;  ///< Whether its strips are too large to decode whole.
  std::size_t next_line = 0;
  bool is_jpeg2000 = false;
};

}  // namespace parcella
