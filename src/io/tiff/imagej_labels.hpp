#pragma once

#include <tiffio.h>

#include "parcella/core/names.hpp"

namespace parcella {

/// The labels that ImageJ gave a stack's planes, from the current page's private tags. Empty if
/// there are none, or they are damaged.
Names imagej_labels(TIFF* tiff);

}  // namespace parcella
