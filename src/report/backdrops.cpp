#include "report/backdrops.hpp"

#include <cmath>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// They keep the images of a page under about 10 MB.
constexpr std::size_t kLongestSide = 2400;
constexpr double kMostPixels = 24e6;
constexpr std::size_t kMostImages = 200;

nlohmann::json placement_json(const Backdrop& backdrop, const Window& window) {
  auto stains = nlohmann::json::array();
  for (const auto& [name, color] : backdrop.slide.stains())
    stains.push_back({{"name", name}, {"color", color}});
  return {{"pixelsPerUnit", backdrop.pixels_per_unit},
          {"left", static_cast<double>(window.left) - backdrop.origin[0]},
          {"top", static_cast<double>(window.top) - backdrop.origin[1]},
          {"width", window.width},
          {"height", window.height},
          {"shrink", window.shrink},
          {"stains", stains}};
}

}  // namespace

std::unique_ptr<TissueImages> images_of(const Dataset& dataset, const ReportContent& content) {
  auto images = std::make_unique<TissueImages>(dataset);
  for (const auto& [sample, source] : content.sample_images) images->add(sample, source);
  images->add_files(content.image);
  // Neither a cohort's previews nor converted coordinates without their units lead back to pixels.
  const bool is_converted =
      content.run.choices.find("coordinates_converted") != nullptr && dataset.sample_units.empty();
  if (content.composition.rows() == 0 && !is_converted)
    images->add_inputs(content.run.inputs, content.run.read);
  return images;
}

void pack_backdrops(const Dataset& dataset, const ReportContent& content, nlohmann::json& samples,
                    std::vector<Channel>& channels) {
  const auto images = images_of(dataset, content);
  std::vector<Index> shown;
  for (Index sample = 0; sample < std::ssize(dataset.samples.levels); ++sample) {
    if (!images->has(sample)) continue;
    if (shown.size() < kMostImages) {
      shown.push_back(sample);
    } else {
      samples[sample]["imageNote"] = fmt::format("only {} samples have their image", kMostImages);
    }
  }
  if (shown.empty()) return;
  const auto side =
      std::min(kLongestSide, static_cast<std::size_t>(std::sqrt(kMostPixels / shown.size())));
  std::vector<nlohmann::json> notes(shown.size());
  std::vector<Channel> packed(shown.size());
  parallel_for(shown.size(), [&](std::size_t i) {
    try {
      const Backdrop backdrop = images->open(shown[i]);
      const Window window = backdrop.tissue.fitted(side);
      packed[i] = {fmt::format("image-{}", shown[i]),
                   to_base64(to_jpeg(backdrop.slide.read(window)))};
      notes[i]["image"] = placement_json(backdrop, window);
    } catch (const InputError&) {
      if (!content.image.files.empty() || !content.image.channels.empty()) throw;
      notes[i]["imageNote"] = "its image cannot be read, or does not lie under the cells";
    }
  });
  for (std::size_t i = 0; i < shown.size(); ++i) {
    samples[shown[i]].update(notes[i]);
    if (!packed[i].id.empty()) channels.push_back(std::move(packed[i]));
  }
}

}  // namespace parcella
