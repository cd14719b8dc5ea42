#include <cmath>
#include <numeric>

#include "io/buffer.hpp"
#include "io/text/table_file.hpp"
#include "io/tiff/tiff_file.hpp"
#include "parcella/core/parallel.hpp"
#include "readers/key_index.hpp"
#include "readers/patches.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLeastBandHeight = 64;
constexpr std::size_t kPagesAtOnce = 8;

/// Pixels of one row that belong to one region: a cell, or a part of a patch.
struct Run {
  Index begin;
  Index end;
  Index region;
};

/// Some rows of an image, with its regions numbered from 0.
struct Band {
  std::size_t top;
  std::size_t bottom;
  std::size_t regions = 0;
  /// The row's runs, ascending, and a number to add to their regions.
  std::function<std::pair<std::span<const Run>, std::size_t>(std::size_t row)> runs;
};

/// Whole tiles and strips, so that none is decoded twice.
std::size_t band_height(const TiffFile& image, std::size_t at_least = 0) {
  const std::size_t block = image.pages[0].block_height();
  return (std::max(kLeastBandHeight, at_least) + block - 1) / block * block;
}

/// Calls take(channel, sums) for each channel in turn, with the sum of each region's pixels.
void sum_band(TiffFile& image, const Band& band,
              const std::function<void(std::size_t, std::span<const double>)>& take) {
  std::size_t channel = 0;
  for (std::size_t first = 0; first < image.pages.size(); first += kPagesAtOnce) {
    std::vector<Matrix<double>> sums(std::min(kPagesAtOnce, image.pages.size() - first));
    parallel_for(sums.size(), [&](std::size_t i) {
      TiffPage& page = image.pages[first + i];
      check_memory(8.0 * static_cast<double>(page.samples() * band.regions * sums.size()),
                   "a band of the image");
      sums[i] = Matrix<double>(page.samples(), band.regions);
      page.read_rows<float>(
          band.top, band.bottom,
          [&](std::size_t sample, std::size_t row, std::size_t left,
              std::span<const float> pixels) {
            const auto [runs, offset] = band.runs(row);
            double* totals = sums[i].row(sample).data() + offset;
            const auto begin = static_cast<Index>(left);
            const auto end = static_cast<Index>(left + pixels.size());
            auto run = std::partition_point(runs.begin(), runs.end(),
                                            [&](const Run& other) { return other.end <= begin; });
            for (; run != runs.end() && run->begin < end; ++run) {
              double sum = 0;
              for (Index x = std::max(run->begin, begin), stop = std::min(run->end, end); x < stop;
                   ++x)
                sum += pixels[x - begin];
              totals[run->region] += sum;
            }
          });
    });
    for (const Matrix<double>& page : sums) {
      for (std::size_t sample = 0; sample < page.rows(); ++sample)
        take(channel++, page.row(sample));
    }
  }
}

/// Calls visit(row, begin, end, label) for each stretch of one label that is not 0.
template <class Visit>
void for_each_run(TiffPage& mask, std::size_t top, std::size_t bottom, const Visit& visit) {
  mask.read_rows<double>(
      top, bottom,
      [&](std::size_t, std::size_t row, std::size_t left, std::span<const double> labels) {
        for (std::size_t begin = 0, end = 1; begin < labels.size(); begin = end++) {
          const double label = labels[begin];
          while (end < labels.size() && labels[end] == label) ++end;
          if (label == 0) continue;
          if (!(label > 0 && label < 9e15 && label == std::floor(label))) {
            fail(
                "it holds the value {}; a mask has 0 for the background and a whole number for "
                "each cell",
                label);
          }
          visit(row, left + begin, left + end, static_cast<std::uint64_t>(label));
        }
      });
}

TiffFile open_mask(const fs::path& path, const TiffFile& image) {
  TiffFile mask(path);
  if (mask.width != image.width || mask.height != image.height) {
    fail("the mask has {} x {} pixels and the image {} x {}; give the mask of this image",
         mask.width, mask.height, image.width, image.height);
  }
  if (mask.channels.size() != 1)
    fail("the mask has {} channels; give a label image with one", mask.channels.size());
  return mask;
}

/// The cells in the order of their labels, with their centroids. Returns their areas.
std::vector<std::int64_t> survey_mask(TiffFile mask, Dataset& cells, KeyIndex& labels) {
  KeyIndex seen;
  std::vector<std::array<double, 3>> sums;
  for_each_run(mask.pages[0], 0, mask.height,
               [&](double row, double begin, double end, std::uint64_t label) {
                 const std::size_t cell = seen.number(label);
                 sums.resize(seen.keys().size());
                 sums[cell][0] += (end - begin) * (begin + end - 1) / 2;
                 sums[cell][1] += (end - begin) * row;
                 sums[cell][2] += end - begin;
               });
  std::vector<std::uint64_t> sorted = seen.keys();
  if (sorted.size() < 2)
    fail("the mask has {} label(s); give a label image, with a number for each cell",
         sorted.size());
  std::sort(sorted.begin(), sorted.end());
  cells.coordinates = Matrix<double>(sorted.size(), 2);
  std::vector<std::int64_t> areas;
  for (const std::uint64_t label : sorted) {
    const auto& sum = sums[seen.number(label)];
    const Index cell = labels.number(label);
    for (const int axis : {0, 1}) cells.coordinates(cell, axis) = sum[axis] / sum[2];
    cells.cell_ids.push_back(std::to_string(label));
    areas.push_back(static_cast<std::int64_t>(sum[2]));
  }
  return areas;
}

Buffer<float> zeros(std::size_t count) {
  Buffer<float> values(count);
  std::fill_n(values.data(), count, 0.0F);
  return values;
}

Dataset measure_cells(TiffFile& image, const fs::path& mask_path, Input& input) {
  Dataset cells;
  KeyIndex labels;
  auto areas = naming_file(mask_path,
                           [&] { return survey_mask(open_mask(mask_path, image), cells, labels); });
  TiffFile mask(mask_path);
  const std::size_t channels = image.channels.size();
  Buffer<float> means = zeros(cells.size() * channels);
  const std::size_t height = band_height(image, mask.pages[0].block_height());
  for (std::size_t top = 0; top < image.height; top += height) {
    Band band{top, std::min(top + height, image.height)};
    std::vector<std::vector<Run>> runs(band.bottom - top);
    KeyIndex present;
    for_each_run(mask.pages[0], top, band.bottom,
                 [&](std::size_t row, Index begin, Index end, std::uint64_t label) {
                   runs[row - top].push_back({begin, end, present.number(label)});
                 });
    std::vector<Index> rows;
    for (const std::uint64_t label : present.keys()) rows.push_back(labels.number(label));
    if (labels.keys().size() != cells.size())
      fail("the mask changed while it was read; run the command again");
    band.regions = rows.size();
    band.runs = [&](std::size_t row) {
      return std::pair(std::span<const Run>(runs[row - top]), std::size_t{0});
    };
    sum_band(image, band, [&](std::size_t channel, std::span<const double> sums) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        means[rows[i] * channels + channel] +=
            static_cast<float>(sums[i] / static_cast<double>(areas[rows[i]]));
      }
    });
  }
  cells.values = {cells.size(), channels, std::move(means).share()};
  if (input.offer("area")) cells.annotations.set("area", std::move(areas));
  input.notes.push_back(
      fmt::format("mean intensities of the cells in {}", mask_path.filename().string()));
  return cells;
}

std::size_t patch_side(const TiffFile& image, Input& input) {
  const double micrometres = input.options.bin_size.value_or(kPatchSide);
  const auto pixel = input.options.um_per_unit ? input.options.um_per_unit : image.um_per_pixel;
  if (!pixel)
    input.warnings.push_back(
        "the image states no pixel size, so patches are laid out for 1 µm a pixel; give "
        "`um_per_unit`");
  const double side = std::max(1.0, std::round(micrometres / pixel.value_or(1)));
  if (side > static_cast<double>(std::min(image.width, image.height))) {
    fail("a patch of {} pixels is larger than the image; lower `bin_size`, or check `um_per_unit`",
         side);
  }
  input.notes.push_back(fmt::format(
      "no `mask`, so mean intensities of patches of {0} x {0} pixels (see `bin_size`)", side));
  return static_cast<std::size_t>(side);
}

Dataset measure_patches(TiffFile& image, Input& input) {
  const std::size_t side = patch_side(image, input);
  const std::size_t parts = std::min(side, kPatchParts);
  const std::size_t across = image.width / side;
  const std::size_t down = image.height / side;
  Matrix<float> signal = make_signal_grid(down, across, parts);
  // A part's first pixel, and a pixel's part.
  const auto start = [&](std::size_t part) {
    return static_cast<Index>((part * side + parts - 1) / parts);
  };
  const auto part_of = [&](std::size_t pixel) { return pixel * parts / side; };
  std::vector<Run> runs;
  for (std::size_t part = 0; part < signal.cols(); ++part)
    runs.push_back({start(part), start(part + 1), static_cast<Index>(part)});

  const std::size_t channels = image.channels.size();
  Buffer<float> means = zeros(down * across * channels);
  const std::size_t height = band_height(image);
  for (std::size_t top = 0; top < down * side; top += height) {
    Band band{top, std::min(top + height, down * side)};
    const std::size_t first = part_of(top);
    band.regions = (part_of(band.bottom - 1) - first + 1) * runs.size();
    band.runs = [&](std::size_t row) {
      return std::pair(std::span<const Run>(runs), (part_of(row) - first) * runs.size());
    };
    sum_band(image, band, [&](std::size_t channel, std::span<const double> sums) {
      for (std::size_t row = first; row <= part_of(band.bottom - 1); ++row) {
        const auto line = sums.subspan((row - first) * runs.size(), runs.size());
        for (std::size_t part = 0; part < line.size(); ++part)
          signal(row, part) += static_cast<float>(line[part]);
        for (std::size_t patch = 0; patch < across; ++patch) {
          const double sum =
              std::accumulate(&line[patch * parts], &line[patch * parts] + parts, 0.0);
          means[(row / parts * across + patch) * channels + channel] +=
              static_cast<float>(sum / static_cast<double>(side * side));
        }
      }
    });
  }
  for (std::size_t row = 0; row < signal.rows(); ++row) {
    for (const Run& run : runs)
      signal(row, run.region) /=
          static_cast<float>((start(row + 1) - start(row)) * (run.end - run.begin));
  }
  const Matrix<float> shares = tissue_shares(std::move(signal), parts);
  Dataset patches{.coordinates = Matrix<double>(down * across, 2),
                  .values = {down * across, channels, std::move(means).share()}};
  patches.cell_ids.reserve(patches.size());
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    const std::size_t place[] = {patch % across, patch / across};
    patches.cell_ids.push_back(fmt::format("{}_{}", place[0], place[1]));
    for (const int axis : {0, 1})
      patches.coordinates(patch, axis) = static_cast<double>(2 * place[axis] * side + side - 1) / 2;
  }
  // Values that are all zero or not finite get their own message.
  if (const double total = total_of(patches.values); total != 0 && std::isfinite(total)) {
    keep_tissue(patches, [&](std::size_t patch) { return shares.data()[patch]; }, input);
  }
  return patches;
}

/// MCMICRO's markers.csv, steinbock's panel.csv, or one name a line.
Names read_channel_names(const fs::path& path, std::size_t channels) {
  const TableFile file(path);
  const auto column =
      file.find({"markername", "name", "marker", "target", "channelname", "channel"});
  Names names;
  if (!column) {
    names = TableFile(path, {}, Header::lines).read({{{0, As::text}}}).texts(0);
  } else if (const auto keep = file.find({"keep"})) {
    Rows rows = file.read({{{*column, As::text}, {*keep, As::number}}});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.size() == channels || rows.numbers(1)[row] == 1) names.push_back(rows.texts(0)[row]);
    }
  } else {
    names = file.read({{{*column, As::text}}}).texts(0);
  }
  if (names.size() != channels) {
    throw FileError(
        path,
        fmt::format(
            "it names {} channels, and the image has {}; list each once, in the image's order",
            names.size(), channels));
  }
  return names;
}

/// The mask may be a folder with one for each image.
fs::path find_mask(const fs::path& given, const fs::path& image) {
  if (!fs::is_directory(given)) return given;
  const std::string stem = stem_of(image);
  Names names{stem, stem + "_mask"};
  if (matches_any(stem, {"?*_imc", "?*_img", "?*_image", "?*_full", "?*_stack"}))
    names.push_back(stem.substr(0, stem.rfind('_')) + "_mask");
  for (const std::string& name : names) {
    for (const fs::path& mask : find_files(given, name + ".*tif*")) {
      if (!fs::equivalent(mask, image)) return mask;
    }
  }
  fail("{} has no mask of this image; add it as {}.tiff", given.string(), names.back());
}

Dataset read_image(const fs::path& path, Input& input) {
  const ReadOptions& options = input.options;
  TiffFile image(path);
  // Taken for a tissue, a mask or one of a field's channels would give domains without meaning.
  if (image.channels.size() == 1 && options.mask.empty()) {
    fail(
        "it has one channel; if it is a mask, give it with `mask` beside its image, and if each "
        "marker has a file of its own, stack them into one TIFF");
  }
  if (image.may_be_stack && options.channels.empty()) {
    fail(
        "its {} planes are not labelled as channels, and may be z or time; if they are channels, "
        "name them with `channels`, and else export one plane or a projection",
        image.channels.size());
  }
  input.set_unit("pixel", image.um_per_pixel);
  Names names = options.channels.empty()
                    ? image.channels
                    : read_channel_names(options.channels, image.channels.size());
  if (contains(names, ""))
    input.notes.emplace_back("channels without a name are numbered (see `channels`)");
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (names[j].empty()) names[j] = fmt::format("channel_{}", j + 1);
  }
  Dataset cells = options.mask.empty() ? measure_patches(image, input)
                                       : measure_cells(image, find_mask(options.mask, path), input);
  cells.feature_names = names;
  for (const std::string& pattern : options.markers) {
    const auto fits = [&](const std::string& name) { return matches(name, pattern); };
    if (std::none_of(names.begin(), names.end(), fits))
      fail("`markers` '{}' matches no channel of: {}", pattern, list_names(names, 20));
  }
  input.filter_features(
      cells,
      [&](std::size_t j) {
        const auto fits = [&](const std::string& pattern) { return matches(names[j], pattern); };
        return options.markers.empty() ||
               std::any_of(options.markers.begin(), options.markers.end(), fits);
      },
      "not among `markers`");
  cells.kind = ValueKind::intensities;
  mark_non_markers(cells);
  return cells;
}

}  // namespace

Sources find_image(const fs::path& path, const ReadOptions& /*options*/) {
  if (!is_tiff(path)) return {};
  return {{"tiff", path, stem_of(path), [path](Input& input) { return read_image(path, input); }}};
}

}  // namespace parcella
