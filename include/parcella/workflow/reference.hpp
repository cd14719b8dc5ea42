#pragma once

#include "parcella/io/read.hpp"
#include "parcella/methods/reference.hpp"
#include "parcella/workflow/invocation.hpp"

namespace parcella {

struct MakeReferenceOptions {
  Names inputs;  ///< Labelled data, a result folder, or a reference to edit.
  std::string output;
  std::string labels;
  Names rename;  ///< As `parse_pairs` takes them.
  Names drop;
  bool force = false;
  ReferenceOptions reference;
  ReadOptions read;
  TissueOptions tissue;  ///< For a result folder, what is not given is as in its run.
};

OptionTable options_of(MakeReferenceOptions& options);

/// Writes the reference to `options.output`, and returns it.
Reference make_reference(const MakeReferenceOptions& options, Journal& journal,
                         const Invocation& call = {});

/// From texts "OLD=NEW", which the option of that name was given.
std::map<std::string, std::string> parse_pairs(const Names& pairs, const char* option);

}  // namespace parcella
