#include "parcella/simulate/simulate.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/resources.hpp"
#include "simulate/anatomy.hpp"
#include "simulate/counts.hpp"

namespace parcella {
namespace {

constexpr std::size_t kSharedTypes = 3;
/// A domain's cell types: its own, the next domain's, and the shared ones.
constexpr std::size_t kResidents = 2 + kSharedTypes;
constexpr std::size_t kCellsPerSpot = 5;

// Effects on the log of a feature's level.
constexpr double kMarkerGain = 1.2;
constexpr double kNicheSpread = 0.25;
constexpr double kCellSpread = 0.5;
constexpr double kSizeSpread = 0.2;

std::size_t feature_count(const SimulationOptions& options) {
  return options.features.value_or(options.values == Measurement::counts ? 200 : 30);
}

void check(const SimulationOptions& options) {
  check_ranges(options);
  if (options.cells < options.domains)
    fail("`cells` is {}; give one or more for each domain", options.cells);
  if (options.rare >= options.domains)
    fail("`rare` is {}; give fewer than `domains`", options.rare);
  if (options.absent && (options.domains < 2 || options.samples < 2)) {
    fail("an absent domain needs at least 2 domains and 2 samples; ask for more");
  }
  const double cells = static_cast<double>(options.samples) * options.cells;
  const auto features = static_cast<double>(feature_count(options));
  const double row_bytes =
      options.values == Measurement::counts ? 16 * std::min(features, options.depth) : 4 * features;
  require_memory(cells * (100 + row_bytes),
                 fmt::format("{} cells with {} features", cells, features), "ask for fewer");
  if (cells > std::numeric_limits<Index>::max())
    fail("{} cells are more than one file can hold; ask for fewer", cells);
}

std::vector<std::string> numbered(std::string_view prefix, std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = fmt::format("{}_{}", prefix, i + 1);
  return names;
}

/// What all samples share. A row stands for one resident type of one domain.
struct Biology {
  std::vector<Index> types;
  std::vector<double> shares_up_to;  ///< Cumulative within each domain.
  Matrix<float> levels;              ///< The typical value of each feature.

  std::size_t draw_resident(Index domain, Random& random) const {
    const double drawn = random.uniform();
    std::size_t row = domain * kResidents;
    while (row % kResidents + 1 < kResidents && drawn >= shares_up_to[row]) ++row;
    return row;
  }
};

/// Log levels. Each feature marks one type for sure, and a few others by chance.
Matrix<double> type_profiles(std::size_t types, std::size_t features, Random& random) {
  Matrix<double> profiles(types, features);
  for (std::size_t feature = 0; feature < features; ++feature) {
    const double base = 3 + 0.7 * random.normal();
    for (std::size_t type = 0; type < types; ++type) {
      const bool marks = feature % types == type || random.uniform() < 0.1;
      profiles(type, feature) = base + 0.15 * random.normal() + (marks ? kMarkerGain : 0);
    }
  }
  return profiles;
}

Biology make_biology(const SimulationOptions& options) {
  Random random(options.seed);
  const std::size_t domains = options.domains;
  const std::size_t features = feature_count(options);
  const auto profiles = type_profiles(domains + kSharedTypes, features, random);
  Biology biology{.levels = Matrix<float>(domains * kResidents, features)};
  for (std::size_t domain = 0; domain < domains; ++domain) {
    std::array<double, kResidents> weights{};
    for (std::size_t i = 1; i < kResidents; ++i)
      weights[i] = weights[i - 1] + 0.3 + random.uniform();
    std::vector<double> niche(features);
    for (double& shift : niche) shift = kNicheSpread * random.normal();
    for (std::size_t i = 0; i < kResidents; ++i) {
      const std::size_t type = i < 2 ? (domain + i) % domains : domains + i - 2;
      biology.types.push_back(static_cast<Index>(type));
      biology.shares_up_to.push_back(std::lerp(options.purity, 1.0, weights[i] / weights.back()));
      for (std::size_t j = 0; j < features; ++j) {
        biology.levels(domain * kResidents + i, j) = std::exp(profiles(type, j) + niche[j]);
      }
    }
  }
  return biology;
}

/// The levels under one sample's gains and condition.
Matrix<float> sample_levels(Matrix<float> levels, const SimulationOptions& options, bool diseased,
                            Random& random) {
  for (std::size_t feature = 0; feature < levels.cols(); ++feature) {
    const double gain = std::exp(options.batch_effect * random.normal());
    for (std::size_t row = 0; row < levels.rows(); ++row) levels(row, feature) *= gain;
  }
  for (std::size_t row = 0; diseased && row < kResidents; ++row) {
    levels(row, 0) *= 1 + options.effect;
  }
  return levels;
}

void draw_intensities(const Matrix<float>& levels, std::span<const std::size_t> residents,
                      double noise, Random& random, std::span<float> out) {
  const double size = kSizeSpread * random.normal();
  for (std::size_t feature = 0; feature < out.size(); ++feature) {
    double level = 0;
    for (const std::size_t row : residents) level += levels(row, feature);
    out[feature] =
        level / residents.size() * std::exp(noise * (size + kCellSpread * random.normal()));
  }
}

/// Some molecules repeat the last one, which overdisperses the counts.
void draw_molecules(const GeneLottery& lottery, std::span<const std::size_t> residents,
                    const SimulationOptions& options, Random& random, MoleculeCounter& counter) {
  const double total = options.depth * std::exp(2 * kSizeSpread * random.normal());
  const double burst = options.noise / (options.noise + 1.5);
  Index gene = 0;
  for (std::size_t i = 0; i < total; ++i) {
    if (i == 0 || random.uniform() >= burst) {
      gene = lottery.draw(residents[random.below(residents.size())], random);
    }
    counter.add(gene);
  }
}

class Simulator {
 public:
  explicit Simulator(const SimulationOptions& options)
      : options_(options),
        biology_(make_biology(options)),
        counts_(options.values == Measurement::counts),
        cells_(static_cast<std::size_t>(options.samples) * options.cells),
        blocks_per_sample_((options.cells + kCellBlock - 1) / kCellBlock),
        truth_{std::vector<Index>(cells_), numbered("region", options.domains)},
        types_{std::vector<Index>(cells_), numbered("type", options.domains + kSharedTypes)},
        conditions_{std::vector<Index>(cells_), {"control", "disease"}},
        intensities_(counts_ ? 0 : cells_, feature_count(options)),
        count_blocks_(options.samples * blocks_per_sample_) {
    dataset_.cell_ids = numbered("cell", cells_);
    dataset_.samples = {std::vector<Index>(cells_), numbered("sample", options.samples)};
    dataset_.coordinates = Matrix<double>(cells_, options.layout == Layout::volume ? 3 : 2);
    dataset_.um_per_unit = 1;
    dataset_.feature_names = numbered(counts_ ? "gene" : "marker", feature_count(options));
  }

  Dataset run() && {
    parallel_for(options_.samples, [&](std::size_t sample) { add_sample(sample); });
    dataset_.values = counts_ ? join_rows(std::move(count_blocks_), feature_count(options_))
                              : Values::dense(std::move(intensities_));
    dataset_.annotations.set("truth", to_categorical(truth_));
    dataset_.annotations.set("cell_type", to_categorical(types_));
    dataset_.annotations.set("condition", to_categorical(conditions_));
    return std::move(dataset_);
  }

 private:
  void add_sample(std::size_t sample) {
    Random random(options_.seed, sample + 1);
    const bool diseased = 2 * sample >= static_cast<std::size_t>(options_.samples);
    const std::size_t first = sample * options_.cells;
    const Anatomy anatomy = simulate_anatomy(options_, diseased, random);
    std::copy_n(anatomy.positions.data(), anatomy.positions.flat().size(),
                dataset_.coordinates.row(first).begin());
    std::copy_n(anatomy.domains.begin(), options_.cells, truth_.codes.begin() + first);
    std::fill_n(dataset_.samples.codes.begin() + first, options_.cells, static_cast<Index>(sample));
    std::fill_n(conditions_.codes.begin() + first, options_.cells, diseased ? 1 : 0);

    const Matrix<float> levels = sample_levels(biology_.levels, options_, diseased, random);
    const GeneLottery lottery(counts_ ? levels : Matrix<float>());
    const Seed seed = random();
    parallel_blocks(options_.cells, kCellBlock, [&](std::size_t begin, std::size_t end) {
      Random own(seed, begin);
      MoleculeCounter counter(lottery.genes());
      CountRows rows;
      std::vector<std::size_t> residents(has_spots(options_) ? kCellsPerSpot : 1);
      for (std::size_t cell = first + begin; cell < first + end; ++cell) {
        for (std::size_t& row : residents) row = biology_.draw_resident(truth_.codes[cell], own);
        types_.codes[cell] = biology_.types[residents[0]];
        if (counts_) {
          draw_molecules(lottery, residents, options_, own, counter);
          counter.finish_cell(rows);
        } else {
          draw_intensities(levels, residents, options_.noise, own, intensities_.row(cell));
        }
      }
      count_blocks_[sample * blocks_per_sample_ + begin / kCellBlock] = std::move(rows);
    });
  }

  const SimulationOptions& options_;
  Biology biology_;
  bool counts_;
  std::size_t cells_;
  std::size_t blocks_per_sample_;
  Categorical truth_;
  Categorical types_;
  Categorical conditions_;
  Matrix<float> intensities_;
  std::vector<CountRows> count_blocks_;
  Dataset dataset_;
};

}  // namespace

OptionTable options_of(SimulationOptions& options) {
  return in_group(
             "Tissue",
             {
                 {"samples",
                  &options.samples,
                  "Samples; the first half are controls, the others diseased",
                  {{1, 1e5}, "n_samples"}},
                 {"cells", &options.cells, "Cells per sample", {{1, 1e8}, "n_cells"}},
                 {"domains",
                  &options.domains,
                  "Domains, rare ones included",
                  {{1, 100}, "n_domains", 'k'}},
                 {"pattern", &options.pattern, "The domains' shape"},
                 {"patches",
                  &options.patches,
                  "Blobs per domain and sample",
                  {{1, 100}, "n_patches"}},
                 {"imbalance",
                  &options.imbalance,
                  "The first domain's size over the last common one's",
                  {{1, 1000}}},
                 {"rare", &options.rare, "How many domains are small islands", {{0, 10}, "n_rare"}},
                 {"absent", &options.absent, "Leave the last domain out of the control samples"},
                 {"layout", &options.layout,
                  "Cells, spots of five cells on a grid, or cells in 3D"},
                 {"seed", &options.seed, "One seed gives one cohort"},
             }) +
         in_group("Measurements",
                  {
                      {"values", &options.values, "What is measured"},
                      {"features",
                       &options.features,
                       "How many features; by default 30 intensities or 200 genes",
                       {{1, 1e5}, "n_features"}},
                      {"depth", &options.depth, "The median count per cell", {{1, 1e5}}},
                      {"purity",
                       &options.purity,
                       "The share of a domain's cells that are of its own type",
                       {{0, 1}}},
                      {"noise", &options.noise, "Scales the variation among like cells", {{0, 10}}},
                      {"batch_effect",
                       &options.batch_effect,
                       "The deviation of each feature's log gain per sample",
                       {{0, 5}}},
                      {"effect",
                       &options.effect,
                       "The growth in disease of the first domain and its first feature",
                       {{-0.99, 100}}},
                  });
}

Dataset simulate(const SimulationOptions& options) {
  check(options);
  return Simulator(options).run();
}

}  // namespace parcella
