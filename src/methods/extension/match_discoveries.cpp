#include <cmath>
#include <set>

#include "methods/extension/novelty.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/feature_names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/extension.hpp"

namespace parcella {
namespace {

/// Each brings rows and a component, so the reference grows with the square of their number.
constexpr std::size_t kMostAddedDomains = 50;

/// The members of one novel domain as one discovery, with exemplars in proportion to their cells.
Discovery merge(std::span<const Index> members, double cells, const LoadDiscovery& load) {
  Discovery merged;
  LabeledRows exemplars;
  LabeledRows along;
  Random random(kDefaultSeed);
  const auto due = [&] {
    return static_cast<std::size_t>(std::ceil(merged.cells / cells * kNovelExemplars));
  };
  for (const Index member : members) {
    check_interrupt();
    Discovery part = load(member);
    if (member == members[0]) {
      merged.profile = merged.residual = std::vector<float>(part.profile.size());
      merged.background = std::move(part.background);
    }
    const auto share = static_cast<float>(part.cells / cells);
    for (std::size_t j = 0; j < merged.profile.size(); ++j) {
      merged.profile[j] += share * part.profile[j];
      merged.residual[j] += share * part.residual[j];
    }
    const std::size_t before = due();
    merged.cells += part.cells;
    if (due() == before) continue;
    const auto drawn = random.sample(part.exemplars.rows(), due() - before);
    append(exemplars, take_rows(part.exemplars, drawn), 0);
    if (!part.along.empty()) append(along, take_rows(part.along, drawn), 0);
  }
  merged.exemplars = std::move(exemplars.rows);
  merged.along = std::move(along.rows);
  return merged;
}

/// Gives the reference a component along the novel domain's residual, which its own may not span.
/// The old rows were never seen along it: they get their domain's mean and the query's scatter.
void add_component(Reference& reference, const Discovery& novel, std::size_t first_novel_row) {
  Matrix<float> direction(novel.residual.size(), 1, std::vector(novel.residual));
  const auto length = static_cast<float>(std::sqrt(squared_length(novel.residual)) + 1e-9);
  for (float& value : direction.flat()) value /= length;
  const Matrix<float> means = multiply(reference.profiles, direction);

  const auto along_for = [&](const LabeledRows& set, std::size_t scales, std::size_t first_own) {
    Matrix<float> along(set.domains.size(), scales);
    for (std::size_t i = 0; i < along.rows(); ++i) {
      const auto scatter = i < first_own ? novel.background.row(i % novel.background.rows())
                                         : novel.along.row(i - first_own);
      for (std::size_t scale = 0; scale < scales; ++scale)
        along(i, scale) = means(set.domains[i], 0) + scatter[scale];
    }
    return join_scales(set.rows, along, scales);
  };
  reference.exemplars.rows = along_for(reference.exemplars, kScales, first_novel_row);
  reference.pseudo_nodes.rows =
      along_for(reference.pseudo_nodes, 1, reference.pseudo_nodes.domains.size());
  // The patterns must keep telling the components apart: patternsᵀ · loadings stays the identity.
  const Matrix<float> overlap = multiply(reference.patterns.view().transposed(), direction);
  Matrix<float> fresh = direction;
  const Matrix<float> spanned = multiply(
      reference.patterns, multiply(reference.model.loadings.view().transposed(), direction));
  for (std::size_t j = 0; j < fresh.rows(); ++j) fresh(j, 0) -= spanned(j, 0);
  const float reach = std::max(multiply(fresh.view().transposed(), direction)(0, 0), 1e-3F);
  for (std::size_t j = 0; j < fresh.rows(); ++j) {
    fresh(j, 0) /= reach;
    for (std::size_t c = 0; c < overlap.rows(); ++c)
      reference.patterns(j, c) -= fresh(j, 0) * overlap(c, 0);
  }
  reference.patterns = join_scales(reference.patterns, fresh, 1);
  reference.model.loadings = join_scales(reference.model.loadings, direction, 1);
}

void add_domain(Reference& reference, std::string name, const Discovery& novel) {
  const auto domain = static_cast<Index>(reference.domains.size());
  reference.domains.push_back(std::move(name));
  reference.cells.push_back(novel.cells);
  LabeledRows profiles{reference.profiles, first_indices(domain)};
  const Matrix<float> profile(1, novel.profile.size(), std::vector(novel.profile));
  append(profiles, profile, domain);
  reference.profiles = std::move(profiles.rows);

  // Components that earlier novel domains added: this one's mean, and the scatter of older rows.
  const Matrix<float> means = multiply(profile, reference.model.loadings);
  const std::size_t old_width = novel.exemplars.cols() / kScales;
  const std::size_t added = means.cols() - old_width;
  Matrix<float> scatter = reference.exemplars.rows;
  subtract_rows(scatter, reference.exemplars.domains,
                group_means(scatter, reference.exemplars.domains, domain));
  Matrix<float> later(novel.exemplars.rows(), kScales * added);
  for (std::size_t i = 0; i < later.rows(); ++i) {
    for (std::size_t j = 0; j < later.cols(); ++j) {
      const std::size_t component = old_width + j % added;
      later(i, j) =
          means(0, component) + scatter(i % scatter.rows(), j / added * means.cols() + component);
    }
  }
  const Matrix<float> exemplars = join_scales(novel.exemplars, later, kScales);
  const std::size_t first_row = reference.exemplars.domains.size();
  append(reference.exemplars, exemplars, domain);
  Random random(kDefaultSeed);
  append(reference.pseudo_nodes,
         make_pseudo_nodes(Matrix<float>(exemplars.view().slice_cols(0, means.cols())), {}, random),
         domain);
  if (!novel.along.empty()) add_component(reference, novel, first_row);
}

/// The features in which `difference` × `sign` is largest, as far as they stand out.
std::string extreme_features(const std::vector<std::string>& names,
                             std::span<const float> difference, float sign) {
  constexpr std::size_t kMost = 5;
  float largest = 0;
  for (const float value : difference) largest = std::max(largest, std::abs(value));
  auto order = first_indices(names.size());
  std::erase_if(order, [&](Index j) { return sign * difference[j] <= largest / 4; });
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return sign * difference[a] > sign * difference[b]; });
  order.resize(std::min(order.size(), kMost));
  return order.empty() ? "" : list_names(take(names, order));
}

/// Numbering goes on after the novel domains that the reference already holds under such names.
std::string next_name(const Reference& reference, std::size_t& number) {
  while (true) {
    std::string name = fmt::format("novel_{}", ++number);
    if (std::count(reference.domains.begin(), reference.domains.end(), name) == 0) return name;
  }
}

}  // namespace

NovelDomains match_discoveries(const Reference& reference, std::size_t count,
                               const LoadDiscovery& load, Journal& journal) {
  const Names features = FeatureNames{reference.model.names, reference.model.aliases}.shown();
  NovelDomains novel{.names = std::vector<std::string>(count), .reference = reference};
  Matrix<float> residuals(count, reference.profiles.cols());
  std::vector<double> sizes;
  std::vector<std::string> origins;
  for (std::size_t i = 0; i < count; ++i) {
    check_interrupt();
    const Discovery found = load(i);
    std::copy(found.residual.begin(), found.residual.end(), residuals.row(i).begin());
    sizes.push_back(found.cells);
    origins.push_back(found.sample);
  }
  const auto groups = group_by_direction(residuals, sizes);
  const double unit = reference.domains.size() > 1 ? median_gap(reference.profiles) : 1;

  std::vector<std::string> names, nearest_names, higher, lower;
  std::vector<std::int64_t> cells, samples;
  std::vector<double> distances;
  std::size_t number = 0;
  for (const auto& members : rows_by_code(groups, count_labels(groups).size())) {
    names.push_back(next_name(reference, number));
    std::set<std::string> seen_in;
    double size = 0;
    for (const Index member : members) {
      novel.names[member] = names.back();
      seen_in.insert(origins[member]);
      size += sizes[member];
    }
    const Discovery merged = merge(members, size, load);
    if (names.size() <= kMostAddedDomains) add_domain(novel.reference, names.back(), merged);

    const std::size_t nearest = nearest_row(reference.profiles, merged.profile);
    std::vector<float> difference = merged.profile;
    for (std::size_t j = 0; j < difference.size(); ++j)
      difference[j] -= reference.profiles(nearest, j);
    cells.push_back(static_cast<std::int64_t>(merged.cells));
    samples.push_back(static_cast<std::int64_t>(seen_in.size()));
    nearest_names.push_back(reference.domains[nearest]);
    distances.push_back(std::sqrt(squared_length(difference)) / unit);
    higher.push_back(extreme_features(features, difference, 1));
    lower.push_back(extreme_features(features, difference, -1));
  }
  if (names.size() > kMostAddedDomains) {
    journal.warn(fmt::format(
        "there are {} novel domains, and the new reference takes only the {} largest; if the "
        "samples are that unlike the reference, fit one on them, or use `novel=false`",
        names.size(), kMostAddedDomains));
  }
  novel.table.set("domain", names);
  novel.table.set("cells", cells);
  novel.table.set("samples", samples);
  novel.table.set("nearest_domain", nearest_names);
  novel.table.set("distance", distances);
  novel.table.set("higher", higher);
  novel.table.set("lower", lower);
  return novel;
}

}  // namespace parcella
