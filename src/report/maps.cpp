#include "report/maps.hpp"

#include <libdeflate.h>

#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <memory>

#include "analysis/draw.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

static_assert(std::endian::native == std::endian::little, "the page reads little-endian numbers");

/// Even as pure noise, these and a million positions stay under 22 MB.
constexpr std::size_t kMostLevels = 16'000'000;
constexpr std::size_t kMostFeatures = 150;
constexpr int kLastPosition = 65535;
constexpr int kLastDepth = 255;

void pack_cells(const Dataset& dataset, const DomainResult& result, std::span<const Index> cells,
                Maps& maps) {
  std::vector<std::uint16_t> x(cells.size());
  std::vector<std::uint16_t> y(cells.size());
  std::vector<std::uint16_t> domain(cells.size());
  std::vector<std::uint8_t> z(dataset.coordinates.cols() > 2 ? cells.size() : 0);
  std::vector<std::uint8_t> confidence(result.confidence.empty() ? 0 : cells.size());
  parallel_for(maps.samples.size(), [&](std::size_t index) {
    SampleMap& sample = maps.samples[index];
    const auto points =
        take_rows(dataset.coordinates, cells.subspan(sample.begin, sample.end - sample.begin));
    const auto& [across, down, deep] = sample.bounds = bounds_of(points);
    sample.spacing = cell_spacing(points);
    const double side = std::max({across.length(), down.length(), sample.spacing});
    sample.step = side / kLastPosition;
    for (std::size_t at = sample.begin; at < sample.end; ++at) {
      const auto point = points.row(at - sample.begin);
      x[at] = to_step((point[0] - across.low) / side, kLastPosition);
      y[at] = to_step((point[1] - down.low) / side, kLastPosition);
      domain[at] = result.domains.codes[cells[at]] + 1;
      if (deep.length() > 0) z[at] = to_step((point[2] - deep.low) / deep.length(), kLastDepth);
      if (!confidence.empty()) confidence[at] = to_step(result.confidence[cells[at]], 100);
    }
  });
  std::vector<std::function<Channel()>> jobs;
  const auto add = [&](const char* id, const auto& values) {
    if (!values.empty()) jobs.emplace_back([id, &values] { return Channel{id, encode(values)}; });
  };
  add("x", x);
  add("y", y);
  add("z", z);
  add("domain", domain);
  add("confidence", confidence);
  maps.channels.resize(jobs.size());
  parallel_for(jobs.size(), [&](std::size_t job) { maps.channels[job] = jobs[job](); });
}

void pack_features(const Matrix<float>& levels, Maps& maps) {
  maps.ranges.resize(levels.cols());
  parallel_for(levels.cols(), [&](std::size_t j) {
    maps.ranges[j] = color_range(levels.view().slice_cols(j, j + 1));
  });
  std::vector shades(levels.cols(), std::vector<std::uint8_t>(levels.rows()));
  parallel_blocks(levels.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    for (std::size_t j = 0; j < levels.cols(); ++j) {
      const double low = maps.ranges[j].low;
      const double scale = 1 / (maps.ranges[j].high - low);
      std::uint8_t* shade = shades[j].data();
      for (std::size_t cell = begin; cell < end; ++cell) {
        shade[cell] = to_step((levels(cell, j) - low) * scale, kShades - 1);
      }
    }
  });
  const std::size_t first = maps.channels.size();
  maps.channels.resize(first + levels.cols());
  parallel_for(levels.cols(), [&](std::size_t j) {
    maps.channels[first + j] = {"feature-" + std::to_string(j), encode(shades[j])};
  });
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Digits =
      iterators::base64_from_binary<iterators::transform_width<std::string_view::iterator, 6, 8>>;
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  std::copy(Digits(bytes.begin()), Digits(bytes.end()), text.begin());
  return text;
}

std::string deflated(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  packed.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(),
                                         packed.data(), packed.size()));
  return packed;
}

std::vector<Index> shown_cells(const Dataset& dataset, std::size_t most_cells) {
  const auto& samples = dataset.samples.codes;
  return draw_by_group(samples, even_quotas(count_labels(samples), most_cells));
}

Maps pack_maps(const Dataset& dataset, const DomainResult& result, ValueKind kind,
               std::vector<Index> features, std::size_t annotations, std::size_t most_cells) {
  Maps maps{.cells = shown_cells(dataset, most_cells)};
  const auto& cells = maps.cells;
  std::size_t begin = 0;
  for (const std::size_t quota : count_labels(take(dataset.samples.codes, cells))) {
    maps.samples.push_back({.begin = begin, .end = begin + quota});
    begin += quota;
  }
  pack_cells(dataset, result, cells, maps);
  const std::size_t room = std::max(kMostLevels / cells.size(), annotations + 1) - annotations;
  features.resize(std::min({features.size(), kMostFeatures, room}));
  if (!features.empty()) pack_features(feature_levels(dataset, kind, cells, features), maps);
  maps.features = std::move(features);
  return maps;
}

}  // namespace parcella
