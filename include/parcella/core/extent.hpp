#pragma once

#include "parcella/core/values.hpp"

namespace parcella {

/// The size of a matrix, which a file's header tells before the matrix is read.
struct Extent {
  std::size_t cells = 0;
  std::size_t features = 0;
  std::size_t bytes = 0;
};

inline Extent extent_of(const Values& values) {
  return {values.rows, values.cols, values.data.size_bytes() + values.columns.size_bytes()};
}

}  // namespace parcella
