#pragma once

#include "parcella/methods/sgae.hpp"

namespace parcella::autoencoder {

/// The most groups that Clustering::mixture makes; its cost grows with their cube.
inline constexpr int kMostMixtureGroups = 100;

/// How an embedding becomes labels.
struct Labelling {
  Clustering clustering;  ///< Not automatic.
  Aim aim;
  const Graph& spatial;
  double reach;  ///< For domains, the mixtures also see the embedding smoothed by multiples of it.
};

/// Exactly `count` groups of the embedding's rows, none empty.
std::vector<Index> cluster(const Matrix<float>& embedding, std::size_t count, const Labelling& how,
                           Seed seed);

/// How many communities, crumbs aside, Leiden finds among the rows at modularity's own resolution.
std::size_t count_communities(const Matrix<float>& embedding, Seed seed);

/// Rows × labels: the posterior of one Gaussian per label, all with one covariance.
Matrix<float> soft_assignments(const Matrix<float>& embedding, std::span<const Index> labels);

/// The exponential of the entropy of the centred rows' singular values (Roy and Vetterli 2007):
/// from 1 for an embedding that collapsed to a line, to its width.
double effective_rank(const Matrix<float>& embedding);

}  // namespace parcella::autoencoder
