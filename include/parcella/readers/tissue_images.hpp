#pragma once

#include <array>
#include <mutex>

#include "parcella/io/read.hpp"
#include "parcella/io/slide.hpp"

namespace parcella {

struct ImageOptions {
  /// FILE, or SAMPLE=FILE for each of several samples, or "none". By default the inputs' own.
  Names files;
  std::optional<double> scale;  ///< The image's pixels per unit of the input's coordinates.
  Names channels;
};

OptionTable options_of(ImageOptions& options);

/// Where an image comes from.
struct ImageSource {
  std::function<Slide(const StainChoice&)> open;
  /// As in ImageOptions, with the origin at the top left corner. Without it, as the instrument maps
  /// cells to pixels; or else from the size of a pixel that the file states; or else 1.
  std::optional<double> scale;
  std::optional<double> spot_diameter;  ///< In the unit of the input's coordinates.
};

/// A sample's image, placed under its cells.
struct Backdrop {
  Slide slide;
  double pixels_per_unit = 1;           ///< Of the dataset's coordinates.
  std::array<double, 2> origin{};       ///< The pixel at which they are 0.
  Window tissue;                        ///< The part that holds the cells, with a margin.
  std::optional<double> spot_diameter;  ///< As in ImageSource.
};

/// Of an AnnData's `uns["spatial"]`, the entry of that sample, which is one of `samples`.
std::optional<std::size_t> find_library(const Names& libraries, const std::string& sample,
                                        std::size_t samples);

/// The images of a dataset's samples, each opened when it is needed. The dataset must outlive it.
class TissueImages {
 public:
  explicit TissueImages(const Dataset& dataset);

  /// Takes the user's files for their samples. Throws InputError if one cannot be read, or does not
  /// lie under its cells.
  void add_files(const ImageOptions& options);
  /// Takes the inputs' images for samples that have none yet: Visium's, Xenium's, the TIFF file
  /// that the cells were measured in, or those in an h5ad file's `uns["spatial"]`. Inputs that are
  /// gone have none.
  void add_inputs(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options);
  void add(Index sample, ImageSource source);

  bool has(Index sample) const { return entries_[sample] != nullptr; }
  /// Throws InputError if the image cannot be read, or does not lie under the cells. Any thread may
  /// call it.
  Backdrop open(Index sample) const;

 private:
  struct Entry;

  void add_sources(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options);

  const Dataset& dataset_;
  std::vector<std::vector<Index>> cells_;  ///< By sample.
  std::vector<std::shared_ptr<Entry>> entries_;
  Names channels_;
  mutable std::optional<Names> usual_channels_;
  bool wants_none_ = false;
  /// So that the cores of one slide do not each read it again.
  mutable std::shared_ptr<const Slide> latest_;
  mutable std::mutex mutex_;
};

}  // namespace parcella
