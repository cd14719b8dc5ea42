#include "parcella/workflow/view.hpp"

#include <charconv>
#include <sstream>
#include <thread>

#include "io/files.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/readers/marks.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/analyses.hpp"
#include "report/backdrops.hpp"
#include "report/labels.hpp"
#include "workflow/report.hpp"
#include "workflow/view_server.hpp"

namespace parcella {
namespace {

using Request = LocalServer::Request;

constexpr std::size_t kTileSide = 512;  // As in backdrop.js.
constexpr std::size_t kMostShrink = 4096;

std::size_t number_in(const Request& request, const char* name, std::size_t least,
                      std::size_t end) {
  const auto found = request.query.find(name);
  const std::string text = found == request.query.end() ? "" : found->second;
  std::size_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *rest != '\0' || number < least || number >= end)
    fail("{} must be a whole number from {} to {}", name, least, end - 1);
  return number;
}

bool asks_for_refit(const Request& request) {
  const auto found = request.query.find("refit");
  if (found == request.query.end() || (found->second != "true" && found->second != "false"))
    fail("refit must be true or false");
  return found->second == "true";
}

bool is_empty(const Marks& marks) {
  return marks.level.empty() && marks.rename.empty() && marks.marks.empty() && marks.colors.empty();
}

/// "NAME_corrected", or else the first of "NAME_corrected_2", ... that is free.
fs::path free_output(const fs::path& folder) {
  fs::path output = folder.string() + "_corrected";
  for (int number = 2; fs::exists(output); ++number)
    output = fmt::format("{}_corrected_{}", folder.string(), number);
  return output;
}

}  // namespace

class Viewer::Session {
 public:
  Session(const Study& study, ReportContent content, Corrector corrector, int port)
      : dataset_(study.dataset()),
        corrector_(std::move(corrector)),
        cells_(shown_cells(dataset_, content.most_cells)),
        draft_(fmt::format("{}.unsaved-{}.geojson", corrector_.draft.string(),
                           label_fingerprint(dataset_, study.domains()))) {
    content.is_served = true;
    content.run = study.run();
    images_ = images_of(dataset_, content);
    page_ = study.report(std::move(content));
    // So that a place that cannot be written is refused before the user has marked anything.
    const StagedFile trial(draft_, true);
    if (std::ifstream earlier{draft_}) marks_ = (std::stringstream() << earlier.rdbuf()).str();
    server_.emplace(routes(), port);
  }

  std::string url() const { return server_->url(); }

 private:
  std::vector<LocalServer::Route> routes() {
    const auto call = [this](auto method) { return std::bind_front(method, this); };
    return {{false, "/", "text/html; charset=utf-8", [this](const Request&) { return page_; }},
            {false, "/marks", "application/geo+json", call(&Session::marks)},
            {false, "/tile", "image/jpeg", call(&Session::tile)},
            {true, "/fit", "application/octet-stream", call(&Session::fit)},
            {true, "/save", "text/plain; charset=utf-8", call(&Session::save)}};
  }

  std::string marks(const Request& /*request*/) {
    const std::lock_guard lock(correcting_);
    return marks_;
  }

  std::string fit(const Request& request) {
    const Marks marks = parse_marks(request.body);
    const bool refit = asks_for_refit(request);
    const std::lock_guard lock(correcting_);
    Journal journal;
    DomainResult result;
    run_with_threads(corrector_.threads, {},
                     [&] { result = corrector_.apply(marks, refit, journal); });
    marks_ = request.body;
    if (is_empty(marks) || marks_ == saved_) {
      fs::remove(draft_);
    } else {
      StagedFile file(draft_, true);
      write_file(file.path(), marks_);
      file.commit();
    }
    return pack_labels(result, cells_, journal.warnings());
  }

  std::string save(const Request& request) {
    const Marks marks = parse_marks(request.body);
    const bool refit = asks_for_refit(request);
    const std::lock_guard lock(correcting_);
    std::string message;
    run_with_threads(corrector_.threads, {}, [&] { message = corrector_.save(marks, refit); });
    saved_ = request.body;
    if (marks_ == saved_) fs::remove(draft_);
    return message;
  }

  Backdrop backdrop_of(Index sample) {
    const std::lock_guard lock(opening_);
    if (!images_->has(sample)) fail("that sample has no image");
    if (!open_ || open_->first != sample) open_.emplace(sample, images_->open(sample));
    return open_->second;
  }

  std::string tile(const Request& request) {
    const Backdrop backdrop = backdrop_of(
        static_cast<Index>(number_in(request, "sample", 0, dataset_.samples.levels.size())));
    const Window& tissue = backdrop.tissue;
    const std::size_t shrink = number_in(request, "shrink", 1, kMostShrink + 1);
    const std::size_t side = kTileSide * shrink;
    const std::size_t x = side * number_in(request, "column", 0, (tissue.width + side - 1) / side);
    const std::size_t y = side * number_in(request, "row", 0, (tissue.height + side - 1) / side);
    return to_jpeg(
        backdrop.slide.read({tissue.left + x, tissue.top + y, std::min(side, tissue.width - x),
                             std::min(side, tissue.height - y), shrink}));
  }

  const Dataset& dataset_;
  Corrector corrector_;
  std::vector<Index> cells_;  ///< Those on the page.
  fs::path draft_;
  std::string page_;

  std::mutex correcting_;
  std::string marks_;  ///< The latest that applied, as the page wrote them.
  std::string saved_;

  std::mutex opening_;
  std::unique_ptr<TissueImages> images_;
  std::optional<std::pair<Index, Backdrop>> open_;

  std::optional<LocalServer> server_;  ///< Last, so that it stops first.
};

Viewer::Viewer(const Study& study, ReportContent content, Corrector corrector, int port)
    : session_(std::make_unique<Session>(study, std::move(content), std::move(corrector), port)) {}

Viewer::~Viewer() = default;

std::string Viewer::url() const {
  return session_->url();
}

OptionTable options_of(ViewOptions& options) {
  return select(options_of(options.study), {"folder"}) +
         OptionTable{
             {"output",
              &options.output,
              "The folder that Save writes; by default FOLDER_corrected",
              {.letter = 'o'}},
             {"force", &options.force, "Let Save replace an earlier result"},
             {"port", &options.port, "The port on 127.0.0.1; 0 for any free one", {{0, 65535}}}} +
         options_of(options.content);
}

void view_result(const ViewOptions& options,
                 const std::function<void(const std::string&)>& announce, Journal& journal,
                 const Invocation& call) {
  check_ranges(options);
  const fs::path folder = fs::weakly_canonical(options.study.folder) / "";
  OutputOptions output{.folder = options.output.empty() ? free_output(folder.parent_path()).string()
                                                        : options.output,
                       .force = options.force,
                       .title = options.content.title};
  // The warnings of a fit go to the page that asked for it.
  Journal* listener = &journal;
  Journal relay({.note = [&](const std::string& message) { listener->note(message); },
                 .warning = [&](const std::string& message) { listener->warn(message); }});
  Correction correction(options.study, relay, call);
  // Refuses now what Save would refuse.
  const fs::path beside =
      StagedFolder(output.folder, output.force, {folder}).target().parent_path();
  correction.prepare();

  const auto apply = [&](const Marks& marks, bool refit, Journal& of_fit) {
    listener = &of_fit;
    return refit ? correction.guide(marks) : correction.edit(marks);
  };
  const auto save = [&](const Marks& marks, bool refit) {
    Journal unshown;
    correction.save(apply(marks, refit, unshown), marks, output);
    output.force = true;  // It is this session's own from now on.
    if (!changed_settings(options.content).empty())
      report_result({{.folder = output.folder}, options.content}, unshown,
                    {.foreign = call.foreign});
    journal.note("Saved to " + output.folder);
    return "Saved to " + output.folder;
  };
  ReportContent content = options.content;
  add_analyses(content, folder, correction.study().dataset().size());
  const Viewer viewer(correction.study(), std::move(content),
                      {apply, save, beside / folder.parent_path().filename(), call.threads},
                      options.port);
  announce(viewer.url());
  try {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) check_interrupt();
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the usual way to end it.
  }
}

}  // namespace parcella
