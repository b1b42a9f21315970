#include "symdoctor/baseline/diff.h"

#include <map>
#include <set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"

namespace symdoctor::baseline {
namespace {

// A file's place in its environment, whichever prefix and Python that has.
std::string place_in(const StoredReport& report, const std::string& path) {
  const std::string_view prefix = report.python.empty() ? "" : dir_name(dir_name(report.python));
  if (const std::size_t site = path.find("-packages/"); site != std::string::npos && is_under(path, prefix)) {
    return "site" + path.substr(site);
  }
  return is_under(path, prefix) && prefix != "/usr" ? "prefix" + path.substr(prefix.size()) : path;
}

// Each copy once, though several targets may have loaded it.
using Copies = std::map<std::pair<std::string, std::string>, StoredFile>;

std::map<std::string, Copies> by_name(const StoredReport& report) {
  std::map<std::string, Copies> names;
  for (const StoredFile& file : report.files) {
    names[file.name].try_emplace({place_in(report, file.path), file.package}, file);
  }
  return names;
}

// Many packages have a `_C.so`. What both sides have is no part of the difference.
std::vector<StoredFile> only_in(const Copies& these, const Copies& those) {
  std::vector<StoredFile> files;
  for (const auto& [key, file] : these) {
    if (!those.contains(key)) {
      files.push_back(file);
    }
  }
  return files;
}

std::vector<DiffEntry<std::vector<StoredFile>>> compare_files(const StoredReport& a, const StoredReport& b) {
  std::map<std::string, Copies> in_a = by_name(a);
  std::map<std::string, Copies> in_b = by_name(b);
  for (const auto& [name, copies] : in_b) {
    in_a.try_emplace(name);
  }
  const auto changes = mapped(in_a, [&in_b](const auto& named) {
    const auto& [name, copies] = named;
    return DiffEntry<std::vector<StoredFile>>{name, only_in(copies, in_b[name]), only_in(in_b[name], copies)};
  });
  return those_where(changes, [](const auto& change) { return !change.a.empty() || !change.b.empty(); });
}

std::vector<StoredFinding> only_in(const StoredReport& one, const StoredReport& other) {
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (const StoredFinding& finding : other.findings) {
    known.emplace(finding.fingerprint, finding.severity);
  }
  return those_where(one.findings,
                     [&](const StoredFinding& own) { return !known.contains({own.fingerprint, own.severity}); });
}

}  // namespace

Difference compare(const StoredReport& a, const StoredReport& b) {
  Difference difference{.only_in_a = only_in(a, b), .only_in_b = only_in(b, a)};
  if (a.is_scan || b.is_scan) {
    return difference;
  }
  difference.launch = {{"verdict", a.verdict, b.verdict}, {"python", a.python, b.python}};
  Environment all = a.environment;
  all.insert(b.environment.begin(), b.environment.end());
  for (const auto& [name, value] : all) {
    difference.variables.push_back(
        {name, std::string(value_of(a.environment, name)), std::string(value_of(b.environment, name))});
  }
  const auto is_same = [](const DiffEntry<std::string>& change) { return change.a == change.b; };
  std::erase_if(difference.launch, is_same);
  std::erase_if(difference.variables, is_same);
  difference.files = compare_files(a, b);
  return difference;
}

}  // namespace symdoctor::baseline
