#include "parcella/readers/tissue_images.hpp"

#include <cmath>

#include "analysis/bounds.hpp"
#include "io/geojson.hpp"
#include "io/hdf5/hdf5.hpp"
#include "parcella/analysis/frames.hpp"
#include "readers/reader.hpp"
#include "readers/visium.hpp"

namespace parcella {
namespace {

/// When an image lies under its cells, and how much of it is shown.
struct Placement {
  double least_inside = 0.9;  ///< The share of the cells that must be on the image.
  double margin = 0.06;       ///< Around the cells, as a share of their longer side.
  /// A scale this close to 1 is two estimates of one pixel's size.
  double same_pixel = 0.05;
  double most_skew = 1e-3;  ///< Of an instrument's map to pixels, as a share of its scale.
};
constexpr Placement kPlacement;
constexpr double kXeniumPixel = 0.2125;  // µm

ImageSource file_source(const fs::path& file, std::optional<double> scale) {
  return {[file](const StainChoice& choice) { return Slide(file, choice); }, scale};
}

constexpr const char* kVisiumSizes[] = {"hires", "lowres"};

/// Space Ranger's reduced images have their scale beside them.
std::optional<ImageSource> visium_source(const fs::path& file) {
  for (const std::string size : kVisiumSizes) {
    if (!file.filename().string().contains("tissue_" + size + "_image")) continue;
    const auto factors = find_visium_file(file, "scalefactors_json.json");
    const auto scale = factors ? json_number(*factors, "tissue_" + size + "_scalef") : std::nullopt;
    if (!scale) continue;
    ImageSource source = file_source(file, scale);
    source.spot_diameter = json_number(*factors, "spot_diameter_fullres");
    return source;
  }
  return std::nullopt;
}

std::optional<ImageSource> find_visium_image(const fs::path& matrix) {
  for (const std::string size : kVisiumSizes) {
    const auto file = find_visium_file(matrix, "tissue_" + size + "_image");
    if (auto source = file.and_then(visium_source)) return source;
  }
  return std::nullopt;
}

std::optional<ImageSource> find_xenium_image(const fs::path& matrix) {
  const fs::path folder = matrix.parent_path();
  const std::string own = matrix.filename().string();
  const std::size_t end =
      std::min({own.rfind("cell_feature"), own.rfind("matrix.mtx"), own.rfind("transcripts.")});
  const std::string prefix = own.substr(0, end == std::string::npos ? 0 : end);
  // Since version 2 each stain has a file in a folder, and the nuclear stain's comes first.
  auto files = find_files(folder / (prefix + "morphology_focus"), "*.ome.tif");
  for (const char* name : {"morphology_focus.ome.tif", "morphology_mip.ome.tif"}) {
    if (fs::exists(folder / (prefix + name))) files.push_back(folder / (prefix + name));
  }
  if (files.empty()) return std::nullopt;
  const auto pixel = json_number(folder / (prefix + "experiment.xenium"), "pixel_size");
  return file_source(files[0], 1 / pixel.value_or(kXeniumPixel));
}

/// scanpy keeps an image as rows × columns × colours, in bytes or from 0 to 1.
Picture read_array(const hdf5::Node& array) {
  const hdf5::Shape shape = array.shape();
  if (shape.size() < 2 || shape.size() > 3 || array.size() == 0)
    fail("{} is no image; store rows × columns × colours", array.path());
  return to_picture(array.read<float>(), shape[0], shape[1]);
}

std::optional<ImageSource> find_stored_image(const fs::path& file, const std::string& sample,
                                             std::size_t samples) {
  const auto libraries = hdf5::Node::open(file).find("uns/spatial");
  if (!libraries || !libraries->is_group()) return std::nullopt;
  const Names names = libraries->names();
  const auto found = find_library(names, sample, samples);
  if (!found) return std::nullopt;
  for (const char* key : kVisiumSizes) {
    const auto scale =
        libraries->find(fmt::format("{}/scalefactors/tissue_{}_scalef", names[*found], key));
    const std::string image = fmt::format("{}/images/{}", names[*found], key);
    if (!scale || scale->size() != 1 || !libraries->has(image)) continue;
    const auto open = [=](const StainChoice& /*choice*/) {
      return Slide(read_array(hdf5::Node::open(file).at("uns/spatial/" + image)));
    };
    return ImageSource{open, scale->read<double>()[0]};
  }
  return std::nullopt;
}

std::optional<ImageSource> find_image_of(const Source& source) {
  if (source.format == "tiff") return file_source(source.path, 1);
  if (source.format.starts_with("visium")) return find_visium_image(source.path);
  if (source.format == "xenium" || source.format == "transcripts")
    return find_xenium_image(source.path);
  return std::nullopt;
}

/// The one that has the sample's name, or else the one whose name it starts with, as a core's does.
const Source* source_of(const Sources& sources, const std::string& sample) {
  if (sources.size() == 1) return sources.data();
  for (const bool is_whole : {true, false}) {
    const auto fits = [&](const Source& source) {
      return is_whole ? sample == source.name : sample.starts_with(source.name + "_");
    };
    const auto count = std::ranges::count_if(sources, fits);
    if (count > 0) return count > 1 ? nullptr : &*std::ranges::find_if(sources, fits);
  }
  return nullptr;
}

/// A nuclear stain, and then the markers that differ most between cells.
Names usual_channels(const Dataset& dataset) {
  constexpr std::size_t kMostCells = 10'000;
  const Values& values = dataset.values;
  if (values.cols != dataset.feature_names.size()) return {};
  std::vector<double> sums(values.cols);
  std::vector<double> squares(values.cols);
  double cells = 0;
  for (std::size_t cell = 0; cell < values.rows; cell += 1 + values.rows / kMostCells, ++cells) {
    values.for_each_nonzero(cell, [&](Index j, double value) {
      if (!std::isfinite(value)) return;
      sums[j] += value;
      squares[j] += value * value;
    });
  }
  const auto spread = [&](Index j) { return squares[j] - sums[j] * sums[j] / cells; };
  auto order = first_indices(values.cols);
  std::ranges::stable_sort(order, std::greater(), spread);
  Names names;
  Names nuclear;
  for (const std::string& name : take(dataset.feature_names, order)) {
    if (matches_any(name, {"*dapi*", "*hoechst*", "*dna*", "*histone*", "hh3"})) {
      nuclear.push_back(name);
    } else if (!contains(dataset.passive_features, name)) {
      names.push_back(name);
    }
  }
  if (!nuclear.empty()) names.insert(names.begin(), nuclear[0]);
  return names;
}

/// The part of the image under the cells at those positions, which are in its pixels.
Window tissue_window(const Matrix<double>& pixels, double scale, const Window& whole) {
  const auto [x, y, z] = bounds_of(pixels);
  const auto on_axis = [](double position, std::size_t size) {
    return position >= -1 && position <= static_cast<double>(size);
  };
  double inside = 0;
  for (std::size_t i = 0; i < pixels.rows(); ++i)
    inside += on_axis(pixels(i, 0), whole.width) && on_axis(pixels(i, 1), whole.height) ? 1 : 0;
  if (!(scale > 0) || inside < kPlacement.least_inside * static_cast<double>(pixels.rows())) {
    fail(
        "at {:.4g} pixels per unit the cells span x {:.0f} to {:.0f} and y {:.0f} to {:.0f}, and "
        "the image has {} x {} pixels; give the right `image` with its `image_scale`",
        scale, x.low, x.high, y.low, y.high, whole.width, whole.height);
  }
  const double margin = kPlacement.margin * std::max(x.length(), y.length());
  const auto clamped = [](double position, std::size_t size) {
    return static_cast<std::size_t>(std::clamp(position, 0.0, size - 1.0));
  };
  const std::size_t left = clamped(x.low - margin, whole.width);
  const std::size_t top = clamped(y.low - margin, whole.height);
  return {left, top, clamped(x.high + margin, whole.width) + 1 - left,
          clamped(y.high + margin, whole.height) + 1 - top};
}

/// From the input's coordinates of one sample's cells to the pixels of its image.
AffineMap placement(const Dataset& dataset, std::span<const Index> cells, const ImageSource& source,
                    const Slide& slide) {
  if (source.scale) return AffineMap::scaling(*source.scale);
  const AffineMap instrument = map_to_pixels(dataset, cells);
  if (instrument.rows != AffineMap().rows) return instrument;
  if (!dataset.um_per_unit || !slide.um_per_pixel()) return {};
  const double unit = input_unit(dataset, dataset.samples.codes[cells[0]]);
  const double stated = *dataset.um_per_unit * unit / *slide.um_per_pixel();
  return AffineMap::scaling(std::abs(stated - 1) > kPlacement.same_pixel ? stated : 1);
}

}  // namespace

OptionTable options_of(ImageOptions& options) {
  return in_group(
      "Image",
      {{"image", &options.files,
        "A PNG, JPEG or TIFF file to show under the domains; SAMPLE=FILE for each of several "
        "samples; or none. By default the inputs' own"},
       {"image_scale",
        &options.scale,
        "The image's pixels per unit of the coordinates. By default from the pixel size that it "
        "states, or 1",
        {kPositive}},
       {"image_channels", &options.channels,
        "The channels of a multiplexed image to show in blue, green, red, grey, cyan and yellow"}});
}

std::optional<std::size_t> find_library(const Names& libraries, const std::string& sample,
                                        std::size_t samples) {
  const std::size_t at = std::ranges::find(libraries, sample) - libraries.begin();
  if (at < libraries.size()) return at;
  return libraries.size() == 1 && samples == 1 ? std::optional<std::size_t>(0) : std::nullopt;
}

struct TissueImages::Entry {
  ImageSource source;
  bool has_dataset_names = false;  ///< Whether the user named the channels when they were read.
  std::weak_ptr<const Slide> slide;
  std::mutex opening;
};

TissueImages::TissueImages(const Dataset& dataset)
    : dataset_(dataset), cells_(rows_by_level(dataset.samples)), entries_(cells_.size()) {}

void TissueImages::add(Index sample, ImageSource source) {
  entries_[sample] = std::make_shared<Entry>();
  entries_[sample]->source = std::move(source);
}

void TissueImages::add_files(const ImageOptions& options) {
  channels_ = options.channels;
  wants_none_ = options.files == Names{"none"};
  if (wants_none_) std::ranges::fill(entries_, nullptr);
  if (options.scale && options.files.empty()) fail("`image_scale` needs `image`");
  const Names& samples = dataset_.samples.levels;
  for (const std::string& given : wants_none_ ? Names() : options.files) {
    const auto named = std::ranges::find_if(
        samples, [&](const std::string& name) { return given.starts_with(name + "="); });
    if (named == samples.end() && samples.size() > 1) {
      fail("there are {} samples; give `image` as SAMPLE=FILE, with one of: {}", samples.size(),
           list_names(samples));
    }
    const fs::path file = named == samples.end() ? given : given.substr(named->size() + 1);
    const auto sample = static_cast<Index>(named == samples.end() ? 0 : named - samples.begin());
    const auto known = options.scale ? std::nullopt : visium_source(fs::absolute(file));
    add(sample, known.value_or(file_source(file, options.scale)));
    naming_file(file, [&] { open(sample); });
  }
}

void TissueImages::add_inputs(const std::vector<fs::path>& inputs, const ReadOptions& options) {
  // Other coordinates than the input's own are not those of its image.
  if (wants_none_ || inputs.empty() || !options.coordinates.empty()) return;
  try {
    add_sources(inputs, options);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): they have moved or changed.
  }
}

void TissueImages::add_sources(const std::vector<fs::path>& inputs, const ReadOptions& options) {
  const Sources sources = find_sources(inputs, options);
  const Names& samples = dataset_.samples.levels;
  std::map<const Source*, std::vector<Index>> samples_of;
  for (Index sample = 0; sample < std::ssize(samples); ++sample)
    samples_of[source_of(sources, samples[sample])].push_back(sample);
  samples_of.erase(nullptr);
  for (const auto& [source, own] : samples_of) {
    const bool is_stored = source->format == "h5ad";
    if (is_stored && !hdf5::Node::open(source->path).has("uns/spatial")) continue;
    std::shared_ptr<Entry> shared;
    for (const Index sample : own) {
      if (has(sample)) continue;
      if (shared) {
        entries_[sample] = shared;
      } else if (auto found = is_stored
                                  ? find_stored_image(source->path, samples[sample], own.size())
                                  : find_image_of(*source)) {
        add(sample, std::move(*found));
        entries_[sample]->has_dataset_names = !options.channels.empty();
        if (!is_stored) shared = entries_[sample];
      }
    }
  }
}

Backdrop TissueImages::open(Index sample) const {
  Entry& entry = *entries_[sample];
  const std::scoped_lock opening(entry.opening);
  auto slide = entry.slide.lock();
  if (!slide) {
    std::unique_lock lock(mutex_);
    if (!usual_channels_) usual_channels_ = usual_channels(dataset_);
    lock.unlock();
    entry.slide = slide = std::make_shared<const Slide>(entry.source.open(
        {channels_, *usual_channels_, entry.has_dataset_names ? dataset_.feature_names : Names()}));
    lock.lock();
    latest_ = slide;
  }
  const auto [x, y] = placement(dataset_, cells_[sample], entry.source, *slide).rows;
  if (std::abs(x[1]) + std::abs(y[0]) + std::abs(x[0] - y[1]) > kPlacement.most_skew * x[0])
    fail(
        "the instrument's image is turned against the cells; give an upright one with "
        "`image_scale`");
  Backdrop backdrop{.slide = *slide,
                    .pixels_per_unit = x[0] / input_unit(dataset_, sample),
                    .origin = {x[2], y[2]},
                    .spot_diameter = entry.source.spot_diameter};
  auto pixels = take_rows(dataset_.coordinates, cells_[sample]);
  for (std::size_t i = 0; i < pixels.rows(); ++i) {
    for (const int axis : {0, 1})
      pixels(i, axis) = pixels(i, axis) * backdrop.pixels_per_unit + backdrop.origin[axis];
  }
  backdrop.tissue = tissue_window(pixels, x[0], slide->whole());
  return backdrop;
}

}  // namespace parcella
