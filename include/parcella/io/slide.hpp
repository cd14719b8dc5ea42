#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "parcella/core/names.hpp"

namespace parcella {

struct Picture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> rgb;  ///< Row by row from the top, three bytes a pixel.
};

/// From rows × columns × colours, which run up to 1, up to 255, or else up to their largest. Fewer
/// than three colours are grey.
Picture to_picture(std::span<const float> values, std::size_t rows, std::size_t columns);
std::string to_jpeg(const Picture& picture);

/// A part of an image, in its full-size pixels.
struct Window {
  std::size_t left = 0;
  std::size_t top = 0;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t shrink = 1;  ///< The side of the square of pixels that is averaged into one.

  /// With the least `shrink` that leaves no side longer than `side`.
  Window fitted(std::size_t side) const;
};

/// A channel of a composite.
struct Stain {
  std::string name;
  std::string color;  ///< "#rrggbb".
};

/// Which channels of a multiplexed image make its composite. They are blue, green, red, and then
/// grey, cyan and yellow.
struct StainChoice {
  Names required;   ///< It is an error if the image lacks one.
  Names preferred;  ///< Otherwise the first four of these that it has, or else its first channels.
  Names names;      ///< Of all its channels, where the file's own are not the ones in use.
};

/// An image of any size, in colour. A TIFF file is read a window at a time, from its pyramid if it
/// has one. Copies share the file, and any thread may read.
class Slide {
 public:
  explicit Slide(Picture picture);
  /// Of a PNG, JPEG or TIFF file. Throws FileError for any other, and for a damaged one.
  explicit Slide(const std::filesystem::path& file, const StainChoice& choice = {});

  Window whole() const;
  std::optional<double> um_per_pixel() const;
  /// None for a photograph.
  std::vector<Stain> stains() const;
  /// `window` must be within `whole()`, and not empty.
  Picture read(const Window& window) const;

  bool operator==(const Slide&) const = default;  ///< Whether one is a copy of the other.

 private:
  struct Source;
  std::shared_ptr<Source> source_;
};

}  // namespace parcella
