#pragma once

#include "bindings.hpp"
#include "cli/run.hpp"

namespace parcella::python {

/// With Python's readers, and with Dask through `client` or, where that is None, one of its own.
cli::Host python_host(nb::handle client);

void bind_cohort(nb::module_& module);

}  // namespace parcella::python
