#pragma once

#include <span>
#include <vector>

#include "parcella/core/random.hpp"

namespace parcella {

/// A bounded number of rows, spread evenly over the batches, ascending.
std::vector<Index> balanced_rows(std::span<const Index> batches, std::size_t count, Seed seed);

/// Batches × features: how far each batch lies from the others, judged by cell states that they
/// share and not by their means, which differ wherever their make-up does. The shifts average 0.
Matrix<float> batch_shifts(const Matrix<float>& points, std::span<const Index> batches,
                           std::size_t count, Seed seed);

/// Subtracts the shifts, which are estimated on balanced rows.
void remove_batch_shifts(Matrix<float>& points, std::span<const Index> batches, std::size_t count,
                         Seed seed);

/// Stretches each batch's features, so that the states it shares lie as far apart as in the others.
/// The features must be standardised, and the batches' shifts already removed.
void equalize_contrasts(Matrix<float>& points, std::span<const Index> batches, std::size_t count,
                        Seed seed);

}  // namespace parcella
