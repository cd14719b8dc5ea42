#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"

namespace parcella {

struct StackOptions {
  /// The samples to stack, lowest first. By default all: by z, or else by name, with "s2" before
  /// "s10".
  std::vector<std::string> sections;
  /// Between sections, in µm where the unit is known. Needed where the coordinates have no z.
  std::optional<double> spacing;
  bool align = true;   ///< False keeps x and y as they are.
  bool flips = false;  ///< Whether a section may lie face down.
};

OptionTable options_of(StackOptions& options);

struct Stack {
  Matrix<double> coordinates;  ///< Cells × 3, in the lowest section's frame; NaN outside the stack.
  /// sample, z, flipped, angle, shift_x, shift_y, agreement. A section's x is negated if `flipped`
  /// is 1; it is then turned counter-clockwise about the origin by `angle` degrees, and shifted.
  /// `agreement` is the share of its cells that have the domain of the nearest cell below.
  Table sections;
};

/// Whether the options ask for a stack, or there are several samples, each flat at a z of its own.
bool is_stack(const Dataset& dataset, const StackOptions& options);

/// Turns and shifts each section so that its domains best cover those of the section below.
Stack register_sections(const Dataset& dataset, const Categorical& domains,
                        const StackOptions& options, Journal& journal);

}  // namespace parcella
