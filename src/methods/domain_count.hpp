#pragma once

#include "methods/factor_field.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// The number of domains beyond which one more says too little about cells that were hidden. Adds
/// the table "k_evidence" to the result: k, score (in nats), gain, gain_needed and chosen.
std::size_t choose_domain_count(const FactorField& field, Seed seed, DomainResult& result,
                                Journal& journal);

/// Tells the user of a count that the data gave.
void record_chosen_count(std::size_t count, Journal& journal);

}  // namespace parcella
