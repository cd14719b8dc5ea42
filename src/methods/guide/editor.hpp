#pragma once

#include "parcella/methods/edit.hpp"

namespace parcella {

/// The steps that `edit_domains` and a guided fit share.
class Editor {
 public:
  /// Applies the level, the names and the colours, and finds the marked cells. `source` must
  /// outlive it.
  Editor(const Dataset& dataset, const DomainResult& source, const Marks& marks, Journal& journal);

  /// Its domains include those that only marks have, and these marks have changed no cell yet.
  DomainResult& result() { return result_; }
  /// Per cell, the code of the domain that these or earlier marks give it, or kUnassigned.
  const std::vector<Index>& marked() const { return marked_; }

  /// Gives the marked cells their domains, and drops the empty ones.
  DomainResult finish() &&;

 private:
  void choose_level(const std::string& level);
  void rename(const NameMap& names);
  void add_marks(const Categorical& cells, std::span<const Mark> marks);
  void recolor(const NameMap& colors);
  /// Gives the user's names to those domains of `other` that are the same as one of the result's.
  void pass_names(Categorical& other) const;
  void name_levels();
  /// Keeps the rows of the source's tables that are about a domain whose cells have not changed.
  void carry_tables();
  /// What a name in the marks stands for.
  std::string current_name(const std::string& name) const;
  Index code_of(const std::string& name);

  const DomainResult& source_;
  DomainResult result_;
  NameMap renamed_;
  NameMap colors_;
  std::vector<Index> marked_;
};

}  // namespace parcella
