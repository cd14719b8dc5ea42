#pragma once

#include "methods/partition_ensemble.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

struct CountChoice {
  std::size_t count = 1;
  Table evidence;  ///< k, score (the information, in nats), gain, gain_needed, chosen.
};

/// The number of domains beyond which one more says too little about cells that were hidden.
CountChoice choose_domain_count(const FactorField& field, Seed seed);

}  // namespace parcella
