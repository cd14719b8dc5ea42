#pragma once

#include "parcella/readers/read.hpp"

namespace parcella::python {

/// They import pyarrow, zarr and anndata when they are first called.
ForeignReaders python_readers();

}  // namespace parcella::python
