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
inline constexpr std::size_t kNovelExemplars = 400;

/// The three scales side by side.
Matrix<float> at_three_scales(const Graph& graph, const Matrix<float>& scores);

/// Each scale's block of columns times `map`.
Matrix<float> map_scales(const Matrix<float>& stacked, FloatView map);

/// `a` and `b` side by side within each of `scales` blocks of columns.
Matrix<float> join_scales(const Matrix<float>& a, const Matrix<float>& b, std::size_t scales);

/// Takes `shift` from each row, and from each of its scales if it has several.
void subtract_shift(Matrix<float>& rows, std::span<const float> shift);

/// Rows × count, with a 1 at each label that is not negative.
Matrix<float> indicator(std::span<const Index> labels, std::size_t count);

/// The weighted means of `rows` as centred and weighted features.
Matrix<float> profiles_of(const FeatureModel& model, const FeatureMatch& match,
                          const NormalizedRows& rows, const Matrix<float>& memberships);

void append(LabeledRows& set, const Matrix<float>& rows, Index domain);

/// From the rows of one domain, seen alone.
Matrix<float> make_pseudo_nodes(const Matrix<float>& scores, const ReferenceOptions& options,
                                Random& random);

}  // namespace parcella
