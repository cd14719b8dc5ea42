#include "parcella/methods/guide.hpp"

#include <ranges>

#include "analysis/tidy.hpp"
#include "methods/guide/carry.hpp"
#include "methods/guide/classify.hpp"
#include "methods/guide/editor.hpp"
#include "methods/guide/kernels.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

/// From the marks alone. A domain whose marked cells all lack a measurement gets no others.
void classify_cells(const GuideSpace& space, std::span<const Index> marked, DomainResult& result) {
  std::vector<Index> codes;
  std::vector<std::vector<Index>> nodes_by_label;
  const auto members = rows_by_code(marked, result.domains.levels.size());
  for (Index code = 0; code < std::ssize(members); ++code) {
    auto nodes = take(space.node_of_cells, members[code]);
    std::erase(nodes, kUnassigned);
    if (nodes.empty()) continue;
    codes.push_back(code);
    nodes_by_label.push_back(std::move(nodes));
  }
  if (codes.size() < 2) {
    fail(
        "marks on measured cells name {}, and at least two are needed; also mark what lies around "
        "it, or give a result to start from",
        counted(codes.size(), "domain"));
  }
  const Classified found = classify(space, std::move(nodes_by_label));
  for (std::size_t cell = 0; cell < marked.size(); ++cell) {
    const Index node = space.node_of_cells[cell];
    if (node < 0) continue;
    result.domains.codes[cell] = codes[found.labels[node]];
    result.confidence[cell] = found.confidence[node];
  }
}

/// The centres of the most doubtful patches: apart from each other, and from each domain in turn.
std::vector<Index> doubtful_cells(const GuideSpace& space, const DomainResult& result) {
  Matrix<float> own(space.size(), 1);
  for (std::size_t node = 0; node < space.size(); ++node) {
    const Index cell = space.cell_of_nodes[node];
    own(node, 0) = result.domains.codes[cell] < 0 ? 0 : 1 - result.confidence[cell];
  }
  const Matrix<float> around = diffuse(space.graph, own, kGuideTuning.doubt_rounds);
  const auto doubt = [&](Index node) { return own(node, 0) * around(node, 0); };
  // Consecutive nodes lie together, so the best of each run are enough to choose from.
  std::vector<std::pair<float, Index>> candidates;
  const auto nodes = first_indices(space.size());
  for (const auto run : std::views::chunk(nodes, std::ssize(nodes) / 2000 + 1)) {
    const Index best = std::ranges::max(run, {}, doubt);
    if (doubt(best) > 0) candidates.emplace_back(doubt(best), best);
  }
  const float reach = 4 / local_kernel(space).space;
  std::vector<Index> cells;
  while (!candidates.empty() && cells.size() < kGuideTuning.suggestions) {
    const Index node = std::ranges::max(candidates).second;
    cells.push_back(space.cell_of_nodes[node]);
    for (auto& [value, other] : candidates) {
      const auto& codes = result.domains.codes;
      if (codes[space.cell_of_nodes[other]] == codes[cells.back()]) value /= 2;
    }
    std::erase_if(candidates, [&](const auto& other) {
      return space.samples[other.second] == space.samples[node] &&
             squared_distance(space.places.row(other.second), space.places.row(node)) <= reach;
    });
  }
  return cells;
}

Table suggestions(const Dataset& dataset, const GuideSpace& space, const DomainResult& result) {
  TidyRows<Text, Text, double, double, Text, double> rows(
      {"sample", "cell_id", "x", "y", "domain", "confidence"});
  for (const Index cell : doubtful_cells(space, result)) {
    const double unit = input_unit(dataset, dataset.samples.codes[cell]);
    rows.add(Text(dataset.samples.text(cell)), dataset.cell_ids[cell],
             dataset.coordinates(cell, 0) / unit, dataset.coordinates(cell, 1) / unit,
             Text(result.domains.text(cell)), result.confidence[cell]);
  }
  return rows.finish();
}

}  // namespace

Guide::Guide(const Dataset& dataset, const TissueOptions& options, Journal& journal)
    : dataset_(dataset), space_(std::make_shared<const GuideSpace>(dataset, options, journal)) {}

DomainResult Guide::fit(const DomainResult& start, const Marks& marks, Journal& journal) const {
  const auto stage = journal.stage("follow marks");
  Editor editor(dataset_, start, marks, journal);
  DomainResult& draft = editor.result();
  const bool has_start = !start.domains.codes.empty();
  const std::vector<Index> before = draft.domains.codes;
  if (has_start) {
    carry_marks(*space_, editor.marked(), draft);
  } else {
    draft.method = "guide";
    classify_cells(*space_, editor.marked(), draft);
  }
  std::size_t moved = 0;
  for (std::size_t cell = 0; cell < before.size(); ++cell) {
    moved += editor.marked()[cell] < 0 && before[cell] != draft.domains.codes[cell] ? 1 : 0;
  }
  if (moved > 0) log_edit(draft, has_start ? "carry" : "classify", "", "", moved);
  DomainResult result = std::move(editor).finish();
  result.layout = space_->layout;
  result.tables["suggestions"] = suggestions(dataset_, *space_, result);
  return result;
}

DomainResult guide(const Dataset& dataset, const Marks& marks, const TissueOptions& options,
                   Journal& journal) {
  Journal unshown;
  const std::size_t count = edit_domains(dataset, {}, marks, unshown).domains.levels.size();
  if (count < 2) {
    fail(
        "the marks name {}, and at least two are needed; mark a few cells of each, or give a "
        "result "
        "to start from",
        counted(count, "domain"));
  }
  return Guide(dataset, options, journal).fit({}, marks, journal);
}

Categorical complete_labels(const Dataset& dataset, const Categorical& labels,
                            const TissueOptions& options, Journal& journal) {
  const std::size_t domains = to_categorical(labels).levels.size();
  std::vector<bool> has_marks(dataset.samples.levels.size());
  std::size_t marked = 0;
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    if (labels.codes[cell] < 0) continue;
    has_marks[dataset.samples.codes[cell]] = true;
    ++marked;
  }
  const auto cells =
      std::ranges::count_if(dataset.samples.codes, [&](Index sample) { return has_marks[sample]; });
  if (domains < 2 || marked >= domains * kGuideTuning.sparse_cells ||
      static_cast<double>(marked) >= kGuideTuning.sparse_share * static_cast<double>(cells)) {
    return labels;
  }
  journal.note(fmt::format("Only {} have a label, so they guide the other cells of their samples",
                           counted(marked, "cell")));
  Journal unshown;
  Categorical completed =
      guide(dataset, {.marks = to_marks(dataset, labels)}, options, unshown).domains;
  // The other samples may hold tissue that no mark names.
  for (std::size_t cell = 0; cell < completed.size(); ++cell) {
    if (!has_marks[dataset.samples.codes[cell]]) completed.codes[cell] = kUnassigned;
  }
  return completed;
}

}  // namespace parcella
