#pragma once

#include "parcella/methods/result.hpp"

namespace parcella {

/// Names, each with what it maps to: a domain's new name, or its colour as "#rrggbb".
using NameMap = std::map<std::string, std::string>;

/// A colour per domain: the chosen one, or else one of the palette that no other domain has.
Names colors_of(const Names& domains, const NameMap& chosen);
Names colors_of(const DomainResult& result);
/// For another level of the result: a domain that persists there has the same colour.
Names colors_of(const DomainResult& result, const Categorical& other);

/// Per domain of `other`, the one of `domains` that has nearly the same cells, or kUnassigned.
std::vector<Index> persisting_domains(const Categorical& domains, const Categorical& other);

/// The colours once each domain has its entry of `new_names`, or is dropped where that is empty. A
/// merged domain has the colour of the part that had its name, or else of its largest.
NameMap renamed_colors(const Names& domains, const NameMap& chosen, const Names& new_names,
                       std::span<const double> sizes);

/// Those in the result's table "colors" (domain, color). It has none until it is edited.
NameMap chosen_colors(const DomainResult& result);

/// Fixes the colour of each domain in that table. Throws InputError for one that is no "#rrggbb".
void set_colors(DomainResult& result, const NameMap& chosen);

}  // namespace parcella
