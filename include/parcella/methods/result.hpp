#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

struct Encoder;
struct FeatureModel;
struct Reference;
struct Tissue;

/// What every method returns. All that is per cell is in input order.
struct DomainResult {
  std::string method;
  Record settings;  ///< Those that shaped the domains. `find_domains` sets them.
  Categorical domains;
  std::vector<float> confidence;  ///< From 0 to 1; 0 for an unassigned cell.
  /// Further columns per cell. A name starts with "domain_", such as "domain_k5".
  Table columns;
  std::map<std::string, Matrix<float>> embeddings;  ///< For `obsm`, such as "X_sgae".
  /// Tidy tables, such as "k_evidence" or "novel_domains". Each becomes a CSV file of its name.
  std::map<std::string, Table> tables;
  std::shared_ptr<const Encoder> encoder;             ///< SGAE's, for the reference.
  std::shared_ptr<const FeatureModel> encoder_input;  ///< How the encoder's features were made.
  /// The tissue without its features and coordinates, so that a reference need not lay it out
  /// again.
  std::shared_ptr<const Tissue> layout;
  /// Set by a method that has its own reference to pass on, as an extension does.
  std::shared_ptr<const Reference> reference;
};

/// Labels per node as domains per input cell, named "1", "2", ... by falling size.
Categorical numbered_domains(const Tissue& tissue, std::vector<Index> labels);

/// The option `n_domains`, which each method that finds domains has.
Option domain_counts_option(std::vector<int>& counts);

/// Throws InputError if the tissue has fewer cells than one of the counts.
void check_domain_counts(const std::vector<int>& counts, const Tissue& tissue);

/// For `DomainResult::layout`.
std::shared_ptr<const Tissue> layout_of(const Tissue& tissue);

/// Sets `layout`, and `domains` from the first labelling. Several also become the columns
/// "domain_k5", ...
void set_domains(DomainResult& result, const Tissue& tissue,
                 const std::vector<std::vector<Index>>& labellings);

}  // namespace parcella
