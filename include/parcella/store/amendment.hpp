#pragma once

#include <functional>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/io/anndata.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// The column that holds the domains, unless the user names another.
inline const std::string kDomainKey = "domain";

/// The rules for what Parcella writes into an AnnData, be it a file or in memory.
///
/// Whatever is in the way and is not Parcella's own gets "input_" before its name. Its own are the
/// columns and embeddings listed in `uns["parcella"]["written"]` that nobody has changed since.
class Amendment {
 public:
  enum class Target {
    copy,      ///< A copy of an input, all of which is kept: an earlier result is moved aside too.
    original,  ///< The user's own AnnData, in which a result replaces the earlier one of its key.
  };

  Amendment(AnnDataEditor& editor, Target target, Journal& journal);

  /// Makes sure that a reader finds the dataset's samples, in the column `sample_key` if that has
  /// them.
  void describe_samples(const Dataset& dataset, const std::string& sample_key);
  /// The same for its coordinates and their unit.
  void describe_coordinates(const Dataset& dataset);
  /// The same for what its values are, which must be those of `X`.
  void describe_values(const Dataset& dataset);

  /// The domains go to `obs[key]`, and the notes of the run to `uns["parcella"][notes_key(key)]`.
  void store_result(const DomainResult& result, const std::string& key);
  /// Frees the name in "obs" or "obsm" for `write`. What follows from the domains in the column
  /// `owner` goes when they are replaced.
  void store(const std::string& slot, const std::string& name, const std::string& owner,
             const std::function<void()>& write);

 private:
  struct Written {
    std::string path;
    std::string owner;
    std::string fingerprint;
  };

  std::string fingerprint(const std::string& slot, const std::string& name) const;
  bool is_unchanged(const Written& entry) const;
  void make_room(const std::string& slot, const std::string& name);
  void clear_earlier_result(const std::string& key, const Record& settings);
  void write_notes(const std::string& run, const DomainResult& result);
  void write_list();

  AnnDataEditor& editor_;
  const AnnData& anndata_;
  Target target_;
  Journal& journal_;
  std::vector<Written> written_;
  Names moved_from_;
  Names moved_to_;
};

/// `key`, with an underscore after it if `uns["parcella"]` says something else under that name.
std::string notes_key(const std::string& key);

/// The column for something per cell that follows from the domains in `key`, such as "confidence".
std::string added_key(const std::string& key, const std::string& name);

}  // namespace parcella
