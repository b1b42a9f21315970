// A fix is verified for its own finding, and may uncover another: with one part of cuDNN from the right release, the
// next part no longer fits. So each way to start is followed, pretending and diagnosing again, until no error remains.

#include "sequence.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/repair/activation.h"

namespace symdoctor::repair {
namespace {

constexpr int k_most_diagnoses = 64;

using Faults = std::set<std::tuple<std::string, std::string, std::string>>;

Faults faults_in(const Report& report) {
  Faults faults;
  for (const Finding& finding : report.findings) {
    for (const Miss& miss : finding.is_error() ? finding.misses : std::vector<Miss>()) {
      faults.emplace(miss.object, miss.kind == MissKind::symbol ? miss.symbol : miss.library, miss.version);
    }
  }
  return faults;
}

// Its widest repair, its length, and whether it mixes means.
using Cost = std::tuple<Extent, std::size_t, bool>;

struct Path {
  Subject subject;
  RepairSequence sequence;
  Faults cured;

  [[nodiscard]] bool is_complete() const { return !has_error(sequence.outcome.findings); }
  [[nodiscard]] Cost cost() const {
    const std::vector<Repair>& all = sequence.repairs;
    const auto is_narrower = [](const Repair& a, const Repair& b) { return a.extent < b.extent; };
    return {std::max_element(all.begin(), all.end(), is_narrower)->extent, all.size(),
            any_of(all, [&](const Repair& one) { return one.fix.id != all[0].fix.id; })};
  }
};

class Search {
 public:
  Search(std::string choice, Means means) : m_choice(std::move(choice)), m_means(means) {}

  // The better first. Unasked, only errors are repaired, and nothing is hidden. A tried fix is `likely` when another
  // fault remains.
  [[nodiscard]] std::vector<Repair> options(const Path& path) const {
    const std::vector<Repair>& taken = path.sequence.repairs;
    std::vector<Repair> options;
    for (const Finding& finding : path.sequence.outcome.findings) {
      for (const Fix& fix : finding.fixes) {
        const bool is_wanted = m_choice.empty()
                                   ? finding.is_error() && fix.status != FixStatus::manual && fix.hides.empty()
                                   : fix.id == m_choice && (finding.is_error() || taken.empty());
        if (is_wanted && !is_among(taken, fix)) {
          options.push_back(repair_for(path.subject, finding, fix, path.subject.next_id() + taken.size(), m_means));
        }
      }
    }
    std::erase_if(options, [](const Repair& repair) { return !repair.obstacle.empty(); });
    // Like steps are kept together, so that each way to start is tried for what it is.
    const auto rank = [&](const Repair& repair) {
      return std::tuple(repair.extent, !taken.empty() && repair.fix.id != taken.back().fix.id, repair.fix.status);
    };
    std::stable_sort(options.begin(), options.end(),
                     [&](const Repair& a, const Repair& b) { return rank(a) < rank(b); });
    return options;
  }

  // Nothing when the repair brings back what an earlier one has cured.
  [[nodiscard]] std::optional<Path> after(Path path, const Repair& repair) {
    if (m_diagnoses++ >= k_most_diagnoses) {
      return std::nullopt;
    }
    const Faults before = faults_in(path.sequence.outcome);
    if (!pretend(path.subject, repair.fix.change)) {
      return std::nullopt;
    }
    path.sequence.repairs.push_back(repair);
    path.sequence.outcome = diagnosis::diagnose(path.subject.system, path.subject.targets);
    const Faults now = faults_in(path.sequence.outcome);
    if (any_of(now, [&](const auto& fault) { return path.cured.contains(fault); })) {
      return std::nullopt;
    }
    std::set_difference(before.begin(), before.end(), now.begin(), now.end(),
                        std::inserter(path.cured, path.cured.end()));
    return path;
  }

  // Goes on by the best step each time, for as long as there is one.
  [[nodiscard]] Path followed(Path path, FixStatus least) {
    for (bool has_moved = true; has_moved && !path.is_complete();) {
      has_moved = false;
      for (const Repair& repair : options(path)) {
        if (std::optional<Path> next = repair.fix.status <= least ? after(path, repair) : std::nullopt) {
          path = std::move(*next);
          has_moved = true;
          break;
        }
      }
    }
    return path;
  }

 private:
  std::string m_choice;
  Means m_means;
  int m_diagnoses = 0;
};

}  // namespace

RepairSequence best_sequence(const Subject& subject, const Report& report, const std::string& choice, Means means,
                             Neighbours& neighbours) {
  const Path start{.subject = subject, .sequence = {.outcome = report}};
  Search search(choice, means);
  const auto is_harmless = [&](Path& path) {
    const std::vector<std::string> broken =
        path.sequence.repairs.empty() ? std::vector<std::string>() : neighbours.broken_on(path.subject.system);
    if (!broken.empty()) {
      Repair& last = path.sequence.repairs.back();
      last.fix.status = FixStatus::likely;
      last.cautions.push_back(fmt::format("it breaks {}", listed(broken)));
    }
    return broken.empty() || !choice.empty();
  };
  std::optional<Path> best;
  for (const Repair& first : search.options(start)) {
    if (best && best->cost() <= Cost(first.extent, 1, false)) {
      continue;
    }
    if (std::optional<Path> begun = search.after(start, first)) {
      Path path = search.followed(std::move(*begun), FixStatus::likely);
      if (path.is_complete() && (!best || path.cost() < best->cost()) && is_harmless(path)) {
        best = std::move(path);
      }
    }
  }
  if (best) {
    return best->sequence;
  }
  // Nothing cures everything. What is left is the one fix that the user chose, or those that are verified.
  Search modest(choice, means);
  const std::vector<Repair> options = modest.options(start);
  Path path = !choice.empty() && !options.empty() ? modest.after(start, options.front()).value_or(start)
                                                  : modest.followed(start, FixStatus::verified);
  return is_harmless(path) ? path.sequence : start.sequence;
}

}  // namespace symdoctor::repair
