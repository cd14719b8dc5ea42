#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Shares `most` out among groups of these sizes. All get one limit, the highest that fits, so that
/// small groups stay whole. No group gets less than 1 unless it is empty.
std::vector<std::size_t> even_quotas(std::vector<std::size_t> sizes, std::size_t most);

/// quotas[g] rows with the code g, at random but the same each time: group by group, ascending.
std::vector<Index> draw_by_group(std::span<const Index> codes, std::vector<std::size_t> quotas);

}  // namespace parcella
