#pragma once

#include "parcella/workflow/edit.hpp"

namespace parcella {

/// How a viewer's corrections are applied and kept. It makes one call at a time, on any thread.
struct Corrector {
  /// With `refit` as `parcella guide`, and otherwise as `parcella edit`.
  std::function<DomainResult(const Marks& marks, bool refit, Journal& journal)> apply;
  /// Returns what to tell the user.
  std::function<std::string(const Marks& marks, bool refit)> save;
  /// Until they are saved, the marks are in a file whose name starts like this.
  std::filesystem::path draft;
  int threads = 0;  ///< For those calls; 0 for all.
};

/// Serves a study's page with the tools to correct it, for as long as it lives. It listens on the
/// loopback interface alone, and answers only requests that have the token in `url()`.
class Viewer {
 public:
  /// `study` must outlive it. Port 0 is any free one. Throws InputError if the port is taken.
  Viewer(const Study& study, ReportContent content, Corrector corrector, int port = 0);
  ~Viewer();

  std::string url() const;

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

struct ViewOptions {
  StudyOptions study;
  std::string output;  ///< By default the folder's name with "_corrected".
  bool force = false;
  int port = 0;
  ReportContent content;
};

OptionTable options_of(ViewOptions& options);

/// Serves a result folder until the job is interrupted. `announce` hears the page's address.
void view_result(const ViewOptions& options,
                 const std::function<void(const std::string&)>& announce, Journal& journal,
                 const Invocation& call = {});

}  // namespace parcella
