#include "methods/extension/classifier.hpp"

#include <cmath>

#include "methods/extension/logistic.hpp"
#include "methods/extension/scales.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/vector_math.hpp"
#include "parcella/features/diffusion.hpp"
#include "parcella/features/layers.hpp"
#include "parcella/features/neighborhood.hpp"
#include "parcella/features/scale.hpp"

namespace parcella {
namespace {

// These bound the time that every run spends on its reference.
constexpr std::size_t kMostCells = 40'000;
constexpr std::size_t kMostBatches = 12;
constexpr std::size_t kMostClasses = 32;
constexpr int kLongestRounds = 12;
/// Fewer cells than this do not determine a class.
constexpr std::size_t kLeastClassCells = 20;

/// A sample's components against the classifier's class means.
struct Alignment {
  std::vector<float> shift;
  double misfit = 0;  ///< The root mean square of what the shift leaves of the class means.
};

/// The classifier takes a sample's contrasts as they came. Their correction depends on the domains,
/// so merging two would move the borders of all others.
Matrix<float> uncorrected_scores(const QuerySample& sample) {
  Matrix<float> scores = sample.scores;
  std::vector<float> inverses = sample.contrasts;
  for (float& value : inverses) value = 1 / value;
  if (!inverses.empty()) divide_contrasts(scores, inverses);
  return scores;
}

Alignment align(const Classifier& classifier, const QuerySample& sample,
                std::span<const Index> classes) {
  const std::size_t width = classifier.means.cols();
  const Matrix<float> means =
      group_means(uncorrected_scores(sample), classes, classifier.means.rows());
  const auto sizes = count_labels(classes);
  const double total = std::ranges::fold_left(sizes, 1e-9, std::plus());
  const bool may_shift = sample.view.reference.model.kind != ValueKind::cell_types;
  Alignment found{std::vector<float>(width)};
  double squares = 0;
  for (std::size_t c = 0; c < sizes.size(); ++c) {
    const double share = static_cast<double>(sizes[c]) / total;
    for (std::size_t j = 0; j < width; ++j) {
      const double difference = means(c, j) - classifier.means(c, j);
      if (may_shift) found.shift[j] += static_cast<float>(share * difference);
      squares += share * difference * difference;
    }
  }
  found.misfit = std::sqrt(std::max(0.0, squares - squared_length(found.shift)));
  return found;
}

/// The components less the shift. A panel's intensities go from the logarithm, where a gain is a
/// shift, to the milder transform that the methods cluster on.
Matrix<float> unshifted(const QuerySample& sample, std::span<const float> shift) {
  constexpr float kCofactorRatio = 10;
  const FeatureModel& model = sample.view.reference.model;
  Matrix<float> rows(uncorrected_scores(sample).view().slice_cols(0, shift.size()));
  subtract_shift(rows, shift);
  if (!sample.view.is_marker_panel()) return rows;
  const auto convert = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      for (std::size_t j = 0; j < rows.cols(); ++j) {
        const float power =
            std::exp(static_cast<float>(rows(i, j) / model.weights[j] + model.centers[j]));
        rows(i, j) = (power - 1 / power) / (2 * kCofactorRatio);
      }
    }
    apply_asinh(rows.flat().subspan(begin * rows.cols(), (end - begin) * rows.cols()));
  };
  parallel_blocks(rows.rows(), kCellBlock, convert);
  return rows;
}

Matrix<float> standardized(const Classifier& classifier, Matrix<float> rows) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < rows.cols(); ++j) {
      rows(i, j) = (rows(i, j) - classifier.centers[j]) * classifier.weights[j];
    }
  }
  return capped(std::move(rows), 1);
}

/// Centres, and weights that give the median cell the length 1. Markers all count alike.
void fit_standardization(Matrix<float> rows, bool is_marker_panel, Classifier& classifier) {
  const auto means = column_means(rows);
  const auto spread = covariance(rows);
  classifier.centers.assign(means.begin(), means.end());
  subtract_shift(rows, classifier.centers);
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    classifier.weights.push_back(
        is_marker_panel ? static_cast<float>(1 / std::sqrt(spread(j, j) + 1e-9)) : 1);
    for (std::size_t i = 0; i < rows.rows(); ++i) rows(i, j) *= classifier.weights[j];
  }
  const float length = median_length(rows);
  for (float& weight : classifier.weights) weight /= length;
}

/// The ways in which `partition` sees a cell: alone, with its neighbours, and smoothed evenly and
/// along layers.
class Views {
 public:
  Views(const QuerySample& sample, const Matrix<float>& inputs, int rounds)
      : graph_(sample.graph),
        layers_(along_layers(graph_, sample.coordinates,
                             spatial_factors(inputs, graph_, CellLength::unit), rounds)),
        rounds_(rounds) {}

  Matrix<float> smooth(std::size_t view, Matrix<float> values) const {
    if (view == 0) return values;
    if (view == 1) return neighborhood_means(graph_, std::move(values));
    return view == 2 ? diffuse(graph_, std::move(values), 3 * rounds_)
                     : diffuse(layers_, std::move(values), 2 * rounds_);
  }

 private:
  const Graph& graph_;
  Graph layers_;
  int rounds_;
};

/// Classes × cells. Smoothing is linear, so it is the classes' scores that are smoothed.
Matrix<float> class_probabilities(const Classifier& classifier, const Views& views,
                                  const Matrix<float>& inputs) {
  const Matrix<float>& coefficients = classifier.coefficients;
  Matrix<float> sums(inputs.rows(), coefficients.cols());
  for (std::size_t view = 0; view < Classifier::kViews; ++view) {
    const auto block =
        coefficients.view().slice_rows(view * inputs.cols(), (view + 1) * inputs.cols());
    const Matrix<float> scores = views.smooth(view, multiply(inputs, block));
    std::ranges::transform(sums.flat(), scores.flat(), sums.flat().begin(), std::plus());
  }
  Matrix<float> scores(sums.view().transposed());
  for (std::size_t c = 0; c < scores.rows(); ++c) {
    for (float& score : scores.row(c)) score += coefficients(coefficients.rows() - 1, c);
  }
  softmax_columns(scores, std::vector<float>(scores.cols(), 1));
  return scores;
}

/// The nodes of some batches, or of compact pieces of them: a run of nodes follows the curve.
std::vector<std::vector<Index>> training_pieces(const Tissue& tissue) {
  auto batches = rows_by_level(tissue.batches);
  if (tissue.size() <= kMostCells) return batches;
  batches = take(batches, evenly_spaced(batches.size(), kMostBatches));
  const std::size_t most = kMostCells / batches.size();
  for (auto& nodes : batches) {
    if (nodes.size() <= most) continue;
    const auto first = nodes.begin() + (nodes.size() - most) / 2;
    nodes = std::vector(first, first + most);
  }
  return batches;
}

template <class T>
Matrix<T> stack(const std::vector<Matrix<T>>& parts) {
  std::vector<T> values;
  for (const auto& part : parts) values.append_range(part.flat());
  const std::size_t rows = values.size() / parts.front().cols();
  return {rows, parts.front().cols(), std::move(values)};
}

/// A first fit on a random half of the runs of cells finds out whether a classifier is worth
/// keeping, and which cells lie near a border. Only those matter to the second fit. Empty if it is
/// not.
Matrix<float> fit_coefficients(const Matrix<float>& rows, const std::vector<Index>& classes,
                               const std::vector<Index>& rival, std::size_t count) {
  constexpr Index kRun = 64;
  constexpr float kCertain = 0.999F;
  auto labelled = first_indices(classes.size());
  std::erase_if(labelled, [&](Index i) { return classes[i] < 0; });
  const auto is_held_out = [](Index i) { return Random(kDefaultSeed, i / kRun).below(2) == 1; };
  auto first = labelled;
  std::erase_if(first, is_held_out);
  if (first.empty()) return {};
  const auto probabilities = logistic_probabilities(
      rows, fit_logistic(take_rows(rows, first), take(classes, first), count, {.iterations = 20}));
  const auto predicted = top_rows(probabilities);
  int gain = 0;
  for (const Index i : labelled) {
    if (is_held_out(i)) gain += int{predicted[i] == classes[i]} - int{rival[i] == classes[i]};
  }
  if (gain <= 0) return {};
  // A tenth of the certain cells stay, or a class that is far from all others would have none.
  std::erase_if(labelled,
                [&](Index i) { return probabilities(classes[i], i) > kCertain && i % 10 != 0; });
  return fit_logistic(take_rows(rows, labelled), take(classes, labelled), count,
                      {.iterations = 50});
}

}  // namespace

std::optional<Classifier> train_classifier(const Reference& reference, const FeatureMatch& match,
                                           const Tissue& tissue, const Matrix<double>& coordinates,
                                           std::span<const Index> labels) {
  if (reference.domains.size() > kMostClasses) return {};
  const auto pieces = training_pieces(tissue);
  std::vector<Index> classes;
  std::vector<std::size_t> starts{0};
  for (const auto& nodes : pieces) {
    for (const Index node : nodes) classes.push_back(labels[node]);
    starts.push_back(classes.size());
  }
  Classifier classifier;
  std::vector<Index> class_of_domain;
  for (const std::size_t size : count_labels(classes)) {
    const bool is_enough = size >= kLeastClassCells;
    if (is_enough) classifier.domains.push_back(static_cast<Index>(class_of_domain.size()));
    class_of_domain.push_back(is_enough ? static_cast<Index>(classifier.domains.size()) - 1
                                        : kUnassigned);
  }
  const std::size_t count = classifier.domains.size();
  if (count < 2) return {};
  for (Index& label : classes) label = label < 0 ? label : class_of_domain[label];
  const auto classes_of = [&](std::size_t piece) {
    return std::span(classes).subspan(starts[piece], pieces[piece].size());
  };
  classifier.means =
      multiply(take_rows(reference.profiles, classifier.domains), reference.model.loadings);

  const ReferenceView view(reference, match, /*tests_novelty=*/false);
  std::vector<std::optional<QuerySample>> samples(pieces.size());
  std::vector<Matrix<float>> rows(pieces.size());
  std::vector<double> misfits(pieces.size());
  std::vector<Index> rival(classes.size());
  parallel_for(pieces.size(), [&](std::size_t i) {
    const auto cells = take(tissue.cells, pieces[i]);
    const QuerySample& sample =
        samples[i].emplace(view, tissue.measured, cells, subgraph(tissue.spatial.graph, pieces[i]),
                           take_rows(coordinates, cells));
    const Alignment alignment = align(classifier, sample, classes_of(i));
    misfits[i] = alignment.misfit;
    rows[i] = unshifted(sample, alignment.shift);
    const bool may_shift = reference.model.kind != ValueKind::cell_types;
    const auto start = view.discriminant.fit(sample.stacked, may_shift).labels;
    const auto adapted = top_rows(self_train(sample.stacked, start, reference.domains.size(), {}));
    for (std::size_t at = 0; at < adapted.size(); ++at) {
      const auto domain = static_cast<std::size_t>(adapted[at]);
      rival[starts[i] + at] = domain < class_of_domain.size() ? class_of_domain[domain] : -1;
    }
  });
  classifier.misfit = std::ranges::max(misfits);
  fit_standardization(stack(rows), view.is_marker_panel(), classifier);
  for (auto& part : rows) part = standardized(classifier, std::move(part));
  const auto largest = std::ranges::max_element(pieces, {}, std::ranges::size) - pieces.begin();
  const Graph& graph = samples[largest]->graph;
  classifier.rounds = std::min(
      kLongestRounds, choose_scale(spatial_factors(rows[largest], graph, CellLength::unit), graph));
  parallel_for(pieces.size(), [&](std::size_t i) {
    const Matrix<float> inputs = rows[i];
    const Views views(*samples[i], inputs, classifier.rounds);
    for (std::size_t next = 1; next < Classifier::kViews; ++next) {
      rows[i] = join_scales(rows[i], views.smooth(next, inputs), 1);
    }
  });
  classifier.coefficients = fit_coefficients(stack(rows), classes, rival, count);
  if (classifier.coefficients.empty()) return {};
  return classifier;
}

void apply_classifier(const Classifier& classifier, const QuerySample& sample,
                      Matrix<float>& probabilities) {
  constexpr int kRounds = 3;
  std::vector<bool> is_covered(probabilities.rows());
  for (const Index domain : classifier.domains) {
    if (domain >= 0) is_covered[domain] = true;
  }
  const auto labels = top_rows(probabilities);
  std::vector<float> shift = sample.shift_in_components(sample.shift_given(labels));
  shift.resize(classifier.means.cols());
  Matrix<float> inputs = standardized(classifier, unshifted(sample, shift));
  const Views views(sample, inputs, classifier.rounds);
  // The classes and the shift are estimated in turn.
  Matrix<float> of_classes;
  std::vector<Index> classes;
  for (int round = 1;; ++round) {
    of_classes = class_probabilities(classifier, views, inputs);
    classes = top_rows(of_classes);
    for (std::size_t cell = 0; cell < classes.size(); ++cell) {
      if (!is_covered[labels[cell]] || classifier.domains[classes[cell]] < 0) classes[cell] = -1;
    }
    const Alignment alignment = align(classifier, sample, classes);
    if (round < kRounds) {
      inputs = standardized(classifier, unshifted(sample, alignment.shift));
      continue;
    }
    const auto spread = covariance(classifier.means);
    double variance = 0;
    for (std::size_t j = 0; j < spread.rows(); ++j) variance += spread(j, j);
    if (alignment.misfit > kExtension.misfit_factor * classifier.misfit +
                               kExtension.misfit_allowance * std::sqrt(variance)) {
      return;
    }
    break;
  }
  for (std::size_t cell = 0; cell < classes.size(); ++cell) {
    if (classes[cell] < 0) continue;
    for (std::size_t label = 0; label < probabilities.rows(); ++label)
      probabilities(label, cell) = 0;
    for (std::size_t c = 0; c < of_classes.rows(); ++c) {
      const Index domain = classifier.domains[c];
      if (domain >= 0) probabilities(domain, cell) += of_classes(c, cell);
    }
  }
}

}  // namespace parcella
