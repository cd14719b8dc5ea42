#pragma once

#include "bindings.hpp"
#include "cli/run.hpp"

namespace parcella::python {

/// With Python's readers, and with Dask through `client` or, where that is None, one of its own.
cli::Host python_host(nb::handle client);

/// File names need not be valid text, so a command's arguments come as bytes.
std::vector<std::string> to_arguments(const std::vector<nb::bytes>& encoded);

void bind_cohort(nb::module_& module);

}  // namespace parcella::python
