#pragma once

#include "parcella/methods/guide.hpp"
#include "parcella/workflow/run.hpp"
#include "parcella/workflow/study.hpp"

namespace parcella {

inline constexpr const char* kMarksFile = "marks.geojson";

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
