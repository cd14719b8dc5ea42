#pragma once

#include <cstddef>
#include <span>

namespace parcella {

/// A tile or strip of a TIFF file.
struct BlockLayout {
  std::size_t width;
  std::size_t samples;  ///< Interleaved.
  std::size_t sample_bytes;
  bool is_ycbcr;  ///< Whether the stream holds luma and chroma without saying so, as Aperio's do.
};

/// Decodes a JPEG 2000 stream into `block`. False if it is damaged, or is not of that layout.
bool decode_jpeg2000(std::span<const char> stream, const BlockLayout& layout,
                     std::span<char> block);

}  // namespace parcella
