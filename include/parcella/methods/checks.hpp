#pragma once

#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// Signs that a domain is technique rather than tissue, with a row per domain that has cells:
///
///   domain, n_cells
///   top_sample, sample_share   the sample, or piece of a slide, with most of its cells; their
///   share edge_share                 of its cells, those on the tissue's edge or next to one that
///   is low_signal_share           those in the tenth of their sample with the least signal
///   technical_column, technical_score
///                              what it follows most, from 0 for chance to 1: seams with its
///                              border, or a batch with its cells
///   stability                  as the method gives it
///   flags                      what stands out, in words, joined by "; "
///
/// A figure that does not apply is NaN. Shares are measured on up to 2,000 cells of each domain.
Table check_domains(const Dataset& dataset, const DomainResult& result,
                    const TissueOptions& options);

}  // namespace parcella
