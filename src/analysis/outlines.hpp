#pragma once

#include "parcella/analysis/shapes.hpp"

namespace parcella {

/// The outline of each piece of one flat sample. Outlines never overlap, and neighbours share their
/// common border. `pieces` holds each cell's, below `count`, or is negative. `spacing` is the
/// median spatial edge, and must be positive.
std::vector<std::vector<Polygon>> trace_outlines(const Matrix<double>& points,
                                                 std::span<const Index> pieces, std::size_t count,
                                                 double spacing, Layout layout);

}  // namespace parcella
