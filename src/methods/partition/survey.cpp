#include "methods/partition/survey.hpp"

#include <cmath>
#include <numeric>

#include "methods/partition/tuning.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

/// Leaves the sketch's rows of the embedding in `rows`.
Sketch draw_sketch(const FactorField& field, const SurveyOptions& options, Matrix<float>& rows) {
  const Matrix<float> embedding = embed(field);
  Random random(options.seed);
  Sketch sketch = draw_pairs(whole_sketch(embedding), field.graph, options.sketch_size, random);
  rows = take_rows(embedding, sketch.rows);
  return sketch;
}

}  // namespace

Matrix<float> embed(const FactorField& field) {
  return diffuse(field.graph, field.unit.weighted_scores(), embedding_rounds(field));
}

std::size_t fine_count(std::size_t count) {
  return count + std::clamp(count, kTuning.least_extra, kTuning.most_extra);
}

Survey::Survey(const FactorField& field, const SurveyOptions& options, Journal& journal)
    : field_(field),
      options_(options),
      ensemble_(field, draw_sketch(field, options, embedding_), journal) {
  std::size_t components = std::max(kTuning.least_top, options.most_asked);
  while (true) {
    ensemble_.fit(components, options.seed, journal);
    const auto stage = journal.stage("tree of domains");
    const std::size_t top = ensemble_.ladder().back();
    const std::size_t atoms = std::max(kTuning.least_atoms, kTuning.atoms_per_component * top);
    atoms_.emplace(field, ensemble_, embedding_, std::min(atoms, embedding_.rows()), options.seed);
    choice_ = choose_domains(field, *atoms_, std::min(2 * top, kTuning.most_domains),
                             options.must_be_clear);
    // Mixtures with hardly more components than there are domains may hide further ones.
    components = std::lround(kTuning.headroom * static_cast<double>(choice_.count));
    if (options.most_asked > 0 || components <= top) return;
  }
}

Table Survey::k_evidence() const {
  const std::size_t levels =
      std::min(std::max(fine_count(count()), kTuning.least_top), atoms_->size());
  std::vector<double> scores(levels);
  parallel_for(levels,
               [&](std::size_t i) { scores[i] = atoms_->score(groups_at(joins(), i + 1)); });
  std::vector<double> gains(levels, NAN);
  std::vector<double> needed = gains;
  for (std::size_t i = 1; i < levels; ++i) {
    gains[i] = scores[i] - scores[i - 1];
    needed[i] = scores[i - 1] * (gain_needed(field_) - 1);
  }
  std::vector<std::int64_t> counts(levels);
  std::iota(counts.begin(), counts.end(), 1);
  std::vector<std::int64_t> is_chosen(levels);
  is_chosen[count() - 1] = 1;
  Table table;
  table.set("k", std::move(counts));
  table.set("score", std::move(scores));
  table.set("gain", std::move(gains));
  table.set("gain_needed", std::move(needed));
  table.set("chosen", std::move(is_chosen));
  return table;
}

}  // namespace parcella
