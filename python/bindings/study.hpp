#pragma once

#include "bindings.hpp"
#include "parcella/workflow/study.hpp"

namespace parcella::python {

/// A study during one job, which Python keeps alive.
struct OpenStudy {
  Job& job;
  Study study;
};

}  // namespace parcella::python
