#pragma once

#include <span>
#include <vector>

#include "parcella/core/graph.hpp"
#include "parcella/methods/reference.hpp"

namespace parcella {

// Helpers that building a reference and extending it share.

/// A cell is seen alone, with its neighbours, and after this many rounds of averaging.
inline constexpr int kWidestRounds = 6;
inline constexpr std::size_t kScales = 3;
/// Up to this many features are their own components.
inline constexpr std::size_t kWidestUnreduced = 64;
inline constexpr std::size_t kNovelExemplars = 400;

/// The three scales side by side.
Matrix<float> at_three_scales(const Graph& graph, const Matrix<float>& scores);

/// One scale's block of columns.
FloatView scale_of(const Matrix<float>& stacked, std::size_t scale);

/// Each scale's block of columns times `map`.
Matrix<float> map_scales(const Matrix<float>& stacked, FloatView map);

/// `a` and `b` side by side within each of `scales` blocks of columns.
Matrix<float> join_scales(const Matrix<float>& a, const Matrix<float>& b, std::size_t scales);

/// Takes `shift` from each row, and from each of its scales if it has several.
void subtract_shift(Matrix<float>& rows, std::span<const float> shift);

/// Divides each column's deviation from its mean by its slope, at each scale if there are several.
void divide_contrasts(Matrix<float>& rows, std::span<const float> slopes);

float median_length(const Matrix<float>& rows);

/// Each row over its length or `radius`, whichever is more, so that no bright cell outweighs its
/// neighbours.
Matrix<float> capped(Matrix<float> rows, float radius);
/// The same about the rows' mean, at their median length.
Matrix<float> centered_and_capped(Matrix<float> rows);

/// At most `most` of the numbers below `count`.
std::vector<Index> evenly_spaced(std::size_t count, std::size_t most);

/// As `group_means`.
Matrix<float> group_medians(const Matrix<float>& rows, std::span<const Index> labels,
                            std::size_t count);

/// The mean of the rows with each label, as centred and weighted features.
Matrix<float> profiles_of(const FeatureModel& model, const FeatureMatch& match,
                          const NormalizedRows& rows, std::span<const Index> labels,
                          std::size_t count);

void append(LabeledRows& set, const Matrix<float>& rows, Index domain);

/// From the rows of one domain, seen alone.
Matrix<float> make_pseudo_nodes(const Matrix<float>& scores, const ReferenceOptions& options,
                                Random& random);

}  // namespace parcella
