#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>

#include <cmath>

#include "bindings.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/error.hpp"
#include "parcella/readers/tissue_images.hpp"
#include "parcella/report/figures.hpp"

namespace parcella::python {
namespace {

using Pixels = Array<std::uint8_t>;
using InputPixels = nb::ndarray<const float, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

constexpr std::size_t kLongestSide = 2400;
constexpr std::size_t kLowresSide = 600;  // As Space Ranger's.
constexpr double kMostPixels = 200e6;     // Of all samples together.

Pixels to_pixels(Picture picture) {
  return own_as_array<std::uint8_t>(std::move(picture.rgb), {picture.height, picture.width, 3});
}

/// An entry of `uns["spatial"]`.
struct Library {
  Index sample = 0;
  std::map<std::string, Picture> images;
  std::map<std::string, double> factors;
};

Library make_library(const Dataset& dataset, Index sample, std::span<const Index> cells,
                     const Backdrop& backdrop, const Picture& hires, std::size_t shrink) {
  const double unit = input_unit(dataset, sample);
  const double scale = backdrop.pixels_per_unit * unit / static_cast<double>(shrink);
  const Slide reduced(hires);
  const Window lowres = reduced.whole().fitted(kLowresSide);
  const double spacing = cell_spacing(take_rows(dataset.coordinates, cells)) / unit;
  return {sample,
          {{"hires", hires}, {"lowres", reduced.read(lowres)}},
          {{"tissue_hires_scalef", scale},
           {"tissue_lowres_scalef", scale / static_cast<double>(lowres.shrink)},
           {"spot_diameter_fullres", backdrop.spot_diameter.value_or(spacing)}}};
}

std::vector<Library> read_libraries(const TissueImages& images, const Dataset& dataset,
                                    std::vector<Index> samples, Journal& journal) {
  std::erase_if(samples, [&](Index sample) { return !images.has(sample); });
  if (samples.empty()) return {};
  const auto side =
      std::min(kLongestSide, static_cast<std::size_t>(std::sqrt(kMostPixels / samples.size())));
  const auto cells = rows_by_level(dataset.samples);
  std::vector<Library> libraries;
  std::optional<Slide> slide;  // The cores of one slide share it.
  Picture hires;
  for (const Index sample : samples) {
    try {
      const Backdrop backdrop = images.open(sample);
      const Window whole = backdrop.slide.whole().fitted(side);
      if (slide != backdrop.slide) hires = backdrop.slide.read(whole);
      slide = backdrop.slide;
      libraries.push_back(
          make_library(dataset, sample, cells[sample], backdrop, hires, whole.shrink));
    } catch (const InputError&) {
      journal.note(
          fmt::format("left out the image of {}: it cannot be read, or does not lie "
                      "under the cells",
                      dataset.samples.levels[sample]));
    }
  }
  return libraries;
}

auto input_images(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options,
                  const Dataset& dataset, const std::vector<Index>& samples, Job& job) {
  auto libraries = job.compute([&] {
    TissueImages images(dataset);
    images.add_inputs(inputs, options);
    return read_libraries(images, dataset, samples, job.journal);
  });
  std::vector<std::tuple<Index, std::map<std::string, Pixels>, std::map<std::string, double>>> all;
  for (auto& [sample, pictures, factors] : libraries) {
    std::map<std::string, Pixels> arrays;
    for (auto& [key, picture] : pictures) arrays.emplace(key, to_pixels(std::move(picture)));
    all.emplace_back(sample, std::move(arrays), std::move(factors));
  }
  return all;
}

/// Per sample that has an image: the part under its cells, and its left, right, bottom and top.
auto backdrops(const Dataset& dataset, const std::map<Index, ImageSource>& stored,
               const Keywords& keywords, const std::vector<Index>& samples, Job& job) {
  const auto options = from_keywords<ImageOptions>(keywords);
  TissueImages images(dataset);
  for (const auto& [sample, source] : stored) images.add(sample, source);
  job.run([&] { images.add_files(options); });
  std::map<Index, std::pair<Pixels, std::vector<double>>> all;
  for (const Index sample : samples) {
    if (!images.has(sample)) continue;
    std::vector<double> extent;
    Picture picture = job.compute([&] {
      const Backdrop backdrop = images.open(sample);
      const Window part = backdrop.tissue.fitted(kLongestSide);
      Picture read = backdrop.slide.read(part);
      const auto position = [&](std::size_t pixel, int axis) {
        return (static_cast<double>(pixel) - backdrop.origin[axis]) / backdrop.pixels_per_unit;
      };
      extent = {position(part.left, 0), position(part.left + read.width * part.shrink, 0),
                position(part.top + read.height * part.shrink, 1), position(part.top, 1)};
      return read;
    });
    all.emplace(sample, std::pair(to_pixels(std::move(picture)), extent));
  }
  return all;
}

}  // namespace

void bind_images(nb::module_& module) {
  nb::class_<ImageSource>(module, "ImageSource")
      .def("__init__", [](ImageSource* self, const InputPixels& pixels, double scale) {
        const Slide slide(
            to_picture({pixels.data(), pixels.size()}, pixels.shape(0), pixels.shape(1)));
        new (self)
            ImageSource{[slide](const StainChoice& /*choice*/) { return Slide(slide); }, scale};
      });
  module.def("find_library", &find_library);
  module.def("input_images", input_images);
  module.def("backdrops", backdrops);
}

}  // namespace parcella::python
