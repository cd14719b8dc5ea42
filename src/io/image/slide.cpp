#include "parcella/io/slide.hpp"

#include <array>
#include <cmath>
#include <mutex>
#include <numeric>

#include "io/files.hpp"
#include "io/image/picture.hpp"
#include "io/tiff/tiff_file.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

using Color = std::array<float, 3>;

/// How a composite looks.
struct Contrast {
  std::size_t usual_stains = 4;
  std::size_t survey_side = 1024;  ///< Of the overview on which the quantiles are taken.
  double black = 0.05;             ///< The quantile that is background.
  double full = 0.997;             ///< The quantile at which a stain's colour is full.
  float gamma = 0.75F;             ///< Below 1, so that weak staining shows.
};
constexpr Contrast kContrast;
constexpr Color kStainColors[] = {{40, 90, 255},   {0, 230, 60},  {255, 40, 60},
                                  {200, 200, 200}, {0, 220, 220}, {240, 220, 0}};

/// Averages the pixels of an image, or of a level of its pyramid, into those of a window.
class Averager {
 public:
  /// Along one side.
  struct Axis {
    /// `pixel` is the level's pixel in full-size ones, and `size` the number of them.
    Axis(std::size_t start, std::size_t length, std::size_t shrink, double pixel, std::size_t size)
        : begin(std::min(static_cast<std::size_t>(start / pixel), size - 1)),
          end(std::clamp(static_cast<std::size_t>((start + length) / pixel), begin + 1, size)),
          counts((length + shrink - 1) / shrink) {
      for (std::size_t from = begin; from < end; ++from) {
        const double centre = std::max(0.0, ((from + 0.5) * pixel - start) / shrink);
        targets.push_back(std::min(static_cast<std::size_t>(centre), counts.size() - 1));
        ++counts[targets.back()];
      }
    }

    /// A level's size is rounded, so that now and then a target gets no pixel.
    std::size_t nearest_filled(std::size_t target) const {
      while (target > targets[0] && counts[target] == 0) --target;
      return std::max(target, targets[0]);
    }

    std::size_t begin;
    std::size_t end;
    std::vector<std::size_t> counts;
    std::vector<std::size_t> targets;
  };

  Averager(const Window& window, const Window& whole, std::size_t width, std::size_t height)
      : across(window.left, window.width, window.shrink, 1.0 * whole.width / width, width),
        down(window.top, window.height, window.shrink, 1.0 * whole.height / height, height),
        sums_(across.counts.size() * down.counts.size()) {}

  /// Of a row's pixels from `left` to `right`, which value(column) gives.
  template <class Value>
  void add(std::size_t row, std::size_t left, std::size_t right, const Value& value) {
    float* sums = &sums_[down.targets[row - down.begin] * across.counts.size()];
    for (std::size_t x = std::max(left, across.begin); x < std::min(right, across.end); ++x)
      sums[across.targets[x - across.begin]] += value(x);
  }

  std::vector<float> means() const {
    std::vector<float> means;
    means.reserve(sums_.size());
    for (std::size_t y = 0; y < down.counts.size(); ++y) {
      const std::size_t row = down.nearest_filled(y);
      for (std::size_t x = 0; x < across.counts.size(); ++x) {
        const std::size_t column = across.nearest_filled(x);
        const float sum = sums_[row * across.counts.size() + column];
        means.push_back(std::isfinite(sum) ? sum / (down.counts[row] * across.counts[column]) : 0);
      }
    }
    return means;
  }

  Axis across;
  Axis down;

 private:
  std::vector<float> sums_;
};

/// A channel, and how its values become light.
struct Layer {
  std::size_t page;
  std::size_t sample;
  Color color;
  std::string name;
  float low = 0;
  float high = 255;
  float gamma = 1;
};

std::vector<Layer> photograph_layers() {
  return {{0, 0, {255, 0, 0}}, {0, 1, {0, 255, 0}}, {0, 2, {0, 0, 255}}};
}

std::vector<std::size_t> choose_channels(const Names& names, const StainChoice& choice) {
  if (choice.required.size() > std::size(kStainColors))
    fail("a composite has up to {} channels; give fewer `image_channels`", std::size(kStainColors));
  std::vector<std::size_t> chosen;
  for (const std::string& name : choice.required.empty() ? choice.preferred : choice.required) {
    const std::size_t at = std::ranges::find(names, name) - names.begin();
    if (at == names.size() && !choice.required.empty())
      fail("it has no channel '{}'; choose `image_channels` from: {}", name, list_names(names, 60));
    if (at < names.size()) chosen.push_back(at);
  }
  if (chosen.empty()) {
    chosen.resize(names.size());
    std::ranges::iota(chosen, 0);
  }
  if (choice.required.empty()) chosen.resize(std::min(chosen.size(), kContrast.usual_stains));
  return chosen;
}

std::vector<Layer> stain_layers(const TiffFile& file, const StainChoice& choice) {
  Names names = choice.names.size() == file.channels.size() ? choice.names : file.channels;
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (names[j].empty()) names[j] = fmt::format("channel_{}", j + 1);
  }
  std::vector<Layer> layers;
  for (const std::size_t channel : choose_channels(names, choice)) {
    Layer layer{0, channel, kStainColors[layers.size()], names[channel]};
    while (layer.sample >= file.pages[layer.page].samples())
      layer.sample -= file.pages[layer.page++].samples();
    layer.gamma = kContrast.gamma;
    layers.push_back(layer);
  }
  if (layers.size() == 1) layers[0].color = {255, 255, 255};
  return layers;
}

}  // namespace

struct Slide::Source {
  void open_tiff(const fs::path& path, const StainChoice& choice) {
    TiffFile tiff(path, TiffUse::display);
    whole = {0, 0, tiff.width, tiff.height};
    um_per_pixel = tiff.um_per_pixel;
    const bool is_photograph = tiff.pages[0].is_photograph();
    const bool has_bytes = tiff.pages[0].sample_bytes() == 1;
    layers = is_photograph ? photograph_layers() : stain_layers(tiff, choice);
    for (const Layer& layer : layers) {
      if (pyramids.contains(layer.page)) continue;
      auto& levels = pyramids[layer.page] = tiff.pages[layer.page].reductions(layer.page);
      levels.insert(levels.begin(), std::move(tiff.pages[layer.page]));
    }
    if (is_photograph && has_bytes) return;
    auto survey = average(whole.fitted(kContrast.survey_side));
    for (std::size_t i = 0; i < layers.size(); ++i) {
      auto values = survey[i].means();
      Layer& layer = layers[i];
      layer.low = is_photograph ? 0 : quantile(values, kContrast.black);
      layer.high = quantile(values, kContrast.full);
      if (layer.high <= layer.low) layer.high = std::ranges::max(values);
      if (layer.high <= layer.low) layer.high = layer.low + 1;
    }
  }

  /// For each layer.
  std::vector<Averager> average(const Window& window) {
    if (pyramids.empty()) {
      std::vector sums(layers.size(), Averager(window, whole, whole.width, whole.height));
      for (std::size_t row = window.top; row < window.top + window.height; ++row) {
        const std::uint8_t* line = &picture.rgb[3 * row * whole.width];
        for (const std::size_t i : {0, 1, 2})
          sums[i].add(row, 0, whole.width, [&](std::size_t x) { return line[3 * x + i]; });
      }
      return sums;
    }
    std::vector<Averager> sums;
    for (const Layer& layer : layers) {
      const TiffPage& level = level_for(layer.page, window.shrink);
      sums.emplace_back(window, whole, level.width(), level.height());
    }
    const std::lock_guard lock(reading);
    for (const auto& pyramid : pyramids) read_page(pyramid.first, window.shrink, sums);
    return sums;
  }

  /// The smallest that has the detail.
  TiffPage& level_for(std::size_t page, std::size_t shrink) {
    TiffPage* best = &pyramids.at(page).front();
    for (TiffPage& level : pyramids.at(page)) {
      if ((level.width() + 1) * shrink >= whole.width && level.width() < best->width())
        best = &level;
    }
    return *best;
  }

  void read_page(std::size_t page, std::size_t shrink, std::vector<Averager>& sums) {
    std::size_t first = 0;
    while (layers[first].page != page) ++first;
    const auto add = [&](std::size_t sample, std::size_t row, std::size_t left,
                         std::span<const float> pixels) {
      for (std::size_t i = first; i < layers.size(); ++i) {
        if (layers[i].page != page || layers[i].sample != sample) continue;
        sums[i].add(row, left, left + pixels.size(),
                    [&](std::size_t x) { return pixels[x - left]; });
      }
    };
    const Averager& part = sums[first];
    level_for(page, shrink)
        .read_rows<float>(part.down.begin, part.down.end, add, part.across.begin, part.across.end);
  }

  fs::path file;
  Window whole;
  std::optional<double> um_per_pixel;
  std::vector<Layer> layers = photograph_layers();
  Picture picture;                                        ///< Unless it is a TIFF file.
  std::map<std::size_t, std::vector<TiffPage>> pyramids;  ///< By page, the full size first.
  std::mutex reading;
};

Window Window::fitted(std::size_t side) const {
  return {left, top, width, height, (std::max(width, height) + side - 1) / side};
}

Slide::Slide(Picture picture) : source_(std::make_shared<Source>()) {
  source_->whole = {0, 0, picture.width, picture.height};
  source_->picture = std::move(picture);
}

Slide::Slide(const fs::path& file, const StainChoice& choice) {
  if (!fs::is_regular_file(file))
    throw FileError(file, "there is no such file", std::errc::no_such_file_or_directory);
  naming_file(file, [&] {
    source_ = is_tiff(file) ? std::make_shared<Source>() : Slide(read_picture(file)).source_;
    if (is_tiff(file)) source_->open_tiff(file, choice);
  });
  source_->file = file;
}

Window Slide::whole() const {
  return source_->whole;
}

std::optional<double> Slide::um_per_pixel() const {
  return source_->um_per_pixel;
}

std::vector<Stain> Slide::stains() const {
  std::vector<Stain> stains;
  for (const Layer& layer : source_->layers) {
    const auto part = [&](int i) { return static_cast<int>(layer.color[i]); };
    if (!layer.name.empty())
      stains.push_back({layer.name, fmt::format("#{:02x}{:02x}{:02x}", part(0), part(1), part(2))});
  }
  return stains;
}

Picture Slide::read(const Window& window) const {
  const auto sums = naming_file(source_->file, [&] { return source_->average(window); });
  Picture picture{sums[0].across.counts.size(), sums[0].down.counts.size()};
  picture.rgb.resize(3 * picture.width * picture.height);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Layer& layer = source_->layers[i];
    std::uint8_t* pixel = picture.rgb.data();
    for (const float mean : sums[i].means()) {
      float light = std::clamp((mean - layer.low) / (layer.high - layer.low), 0.0F, 1.0F);
      if (layer.gamma != 1) light = std::pow(light, layer.gamma);
      for (const float part : layer.color) {
        *pixel = static_cast<std::uint8_t>(std::min(255.0F, *pixel + light * part + 0.5F));
        ++pixel;
      }
    }
  }
  return picture;
}

}  // namespace parcella
