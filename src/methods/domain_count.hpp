#pragma once

#include "methods/partition/survey.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// The number of domains that a survey of the field finds, for a method that needs only that.
/// Adds the table "k_evidence" to the result, and tells the user.
std::size_t choose_domain_count(const FactorField& field, Seed seed, DomainResult& result,
                                Journal& journal);

/// The same, from a survey that has been made.
std::size_t adopt_domain_count(const Survey& survey, DomainResult& result, Journal& journal);

/// Tells the user of a count that the data gave.
void record_chosen_count(std::size_t count, Journal& journal);

}  // namespace parcella
