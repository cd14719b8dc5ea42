#pragma once

#include "parcella/methods/guide.hpp"
#include "parcella/workflow/run.hpp"
#include "parcella/workflow/study.hpp"

namespace parcella {

inline constexpr const char* kMarksFile = "marks.geojson";

struct EditOptions {
  std::string folder;
  OutputOptions output;
  std::string level;  ///< As in Marks.
  Names rename;       ///< As `parse_pairs` takes them, like `colors`.
  Names colors;
  Names regions;  ///< Marks files.
  std::optional<double> regions_scale;
};

OptionTable options_of(EditOptions& options);

/// Writes the edited result to a new folder.
DomainResult edit_result(const EditOptions& options, Journal& journal, const Invocation& call = {});

/// A marks file may keep the colour of a domain that is gone, but a typed name must exist. Throws
/// InputError if one in `colors` is neither in the edited result nor renamed.
void check_recolored(const DomainResult& result, const NameMap& rename, const NameMap& colors);

/// Where the marks are: in one of the two.
struct GuideOptions {
  std::string labels;  ///< A column that is empty for most cells.
  Names marks;         ///< Files.
};

OptionTable options_of(GuideOptions& options);

/// Domains from marks alone. `drawn` serves if the options name none.
Method guide_method(GuideOptions options, Marks drawn = {});

/// From marks alone or, if the one input is a result folder, from its domains and the marks.
DomainResult guide_result(const RunOptions& run, const GuideOptions& options, Journal& journal,
                          const Invocation& call = {});

/// An extension's reference knows more than its cells do, and SGAE's has the encoder. This passes
/// on what still holds of `earlier` after `marks` gave `result`.
void inherit_reference(DomainResult& result, const Reference& earlier, const Marks& marks);

/// A result folder that is open to be corrected. Marks always apply to the result as it was opened,
/// so to undo is to pass the earlier marks. One thread at a time may use it.
class Correction {
 public:
  /// `journal` must outlive it.
  Correction(const StudyOptions& options, Journal& journal, const Invocation& call = {});

  /// With the values that the run used.
  Study& study() { return study_; }

  /// Changes only the marked cells, as `parcella edit DIR --regions FILE` does.
  DomainResult edit(const Marks& marks);
  /// Carries the marks to like cells, as `parcella guide DIR --marks FILE` does.
  DomainResult guide(const Marks& marks);
  /// The slow part of `guide`, which otherwise its first call does.
  void prepare();

  /// Writes `result`, which one of those gave for `marks`, as a new result folder with its marks
  /// file: whole or not at all, and never over the opened folder.
  void save(const DomainResult& result, const Marks& marks, const OutputOptions& output);
  /// The same files into `folder`, which usually is a StagedFolder's path.
  void write(const std::filesystem::path& folder, const DomainResult& result, const Marks& marks,
             const OutputOptions& output);

 private:
  std::filesystem::path folder_;
  Journal& journal_;
  Invocation call_;
  Study study_;
  std::optional<Guide> guide_;
};

}  // namespace parcella
