#include "methods/partition/within.hpp"

#include <cmath>

#include "parcella/core/error.hpp"

namespace parcella {

std::string confidence_column(const std::string& key) {
  return key == "domain" ? "confidence" : key + "_confidence";
}

ParentDomain::ParentDomain(const Dataset& dataset, const std::string& key,
                           const std::string& label) {
  if (dataset.annotations.find(key) == nullptr) {
    fail(
        "`within` needs earlier domains, but the input has no column '{}'; give an earlier "
        "result.h5ad as the input, or name the column with `within_key`",
        key);
  }
  labels_ = to_categorical(dataset.annotations.at(key));
  const auto found = std::find(labels_.levels.begin(), labels_.levels.end(), label);
  if (found == labels_.levels.end()) {
    fail("`within` '{}' is no label of the column '{}'; give one of {}", label, key,
         list_names(labels_.levels));
  }
  code_ = static_cast<Index>(found - labels_.levels.begin());
  cells_ = std::move(rows_by_level(labels_)[code_]);
  const auto* earlier =
      std::get_if<std::vector<double>>(dataset.annotations.find(confidence_column(key)));
  for (std::size_t cell = 0; cell < labels_.size(); ++cell) {
    const bool is_known = earlier != nullptr && std::isfinite((*earlier)[cell]);
    const double confidence = is_known ? std::clamp((*earlier)[cell], 0.0, 1.0) : 1;
    confidence_.push_back(labels_.codes[cell] < 0 ? 0 : static_cast<float>(confidence));
  }
}

Categorical ParentDomain::embed(const Categorical& parts) const {
  Categorical all = labels_;
  const auto place = all.levels.erase(all.levels.begin() + code_);
  for (const std::string& name : parts.levels) {
    if (std::find(all.levels.begin(), all.levels.end(), name) == all.levels.end()) continue;
    fail("a new domain would be named '{}', as another already is; rename that one", name);
  }
  all.levels.insert(place, parts.levels.begin(), parts.levels.end());
  for (Index& code : all.codes) {
    if (code > code_) code += static_cast<Index>(parts.levels.size()) - 1;
  }
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    all.codes[cells_[i]] = parts.codes[i] < 0 ? kUnassigned : code_ + parts.codes[i];
  }
  return all;
}

DomainResult ParentDomain::embed(DomainResult parts) const {
  DomainResult result{.method = parts.method,
                      .domains = embed(parts.domains),
                      .confidence = confidence_,
                      .tables = std::move(parts.tables)};
  for (std::size_t i = 0; i < cells_.size(); ++i)
    result.confidence[cells_[i]] = parts.confidence[i];
  const Matrix<float>& of_parts = parts.embeddings.at(kProbabilitiesKey);
  Matrix<float> probabilities(labels_.size(), result.domains.levels.size());
  for (std::size_t cell = 0; cell < labels_.size(); ++cell) {
    if (result.domains.codes[cell] >= 0) probabilities(cell, result.domains.codes[cell]) = 1;
  }
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    std::ranges::copy(of_parts.row(i), &probabilities(cells_[i], code_));
  }
  result.embeddings[kProbabilitiesKey] = std::move(probabilities);
  for (const auto& [name, column] : parts.columns) {
    result.columns.set(name, embed(std::get<Categorical>(column)));
  }
  return result;
}

}  // namespace parcella
