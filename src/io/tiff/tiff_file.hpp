#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "io/files.hpp"

namespace parcella {

/// For display, a file may also be a photograph or in JPEG 2000, and of one whose planes are no
/// plain list of channels the first is taken.
enum class TiffUse { measuring, display };

/// One full-size image of a TIFF file, decoded a tile or strip at a time. Each has its own decoder,
/// so different pages may be read on different threads.
class TiffPage {
 public:
  struct Decoder;
  explicit TiffPage(std::unique_ptr<Decoder> decoder);
  TiffPage(TiffPage&&) noexcept;
  TiffPage& operator=(TiffPage&&) noexcept;
  ~TiffPage();

  std::size_t width() const;
  std::size_t height() const;
  std::size_t sample_bytes() const;
  bool is_photograph() const;  ///< Whether its first samples are red, green and blue.
  /// The smaller levels of its pyramid. `position` is the page's among those of full size.
  std::vector<TiffPage> reductions(std::size_t position) const;
  std::size_t samples() const;  ///< The channels in the page.
  /// The rows that are decoded together.
  std::size_t block_height() const;

  /// Calls visit(sample, row, first column, pixels) for pieces that cover the rows once, at least
  /// between those columns. It is quickest from the top down. T is float or double.
  template <class T>
  using Visit = std::function<void(std::size_t, std::size_t, std::size_t, std::span<const T>)>;
  template <class T>
  void read_rows(std::size_t begin, std::size_t end, const Visit<T>& visit,
                 std::size_t first_column = 0, std::size_t end_column = SIZE_MAX);

 private:
  std::unique_ptr<Decoder> decoder_;
};

/// The channels of a classic or big TIFF file, without its pyramid and thumbnails.
struct TiffFile {
  explicit TiffFile(const std::filesystem::path& path, TiffUse use = TiffUse::measuring);

  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<TiffPage> pages;  ///< In the order of the channels.
  Names channels;               ///< An empty text where the file has no name.
  std::optional<double> um_per_pixel;
  /// Whether the file calls its unnamed planes z or time. Programs do that to channels too.
  bool may_be_stack = false;
};

bool is_tiff(const std::filesystem::path& path);

}  // namespace parcella
