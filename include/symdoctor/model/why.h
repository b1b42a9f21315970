#pragma once

// What `why` has to say.

#include <string>
#include <vector>
#include "symdoctor/model/report.h"
#include "symdoctor/names/near_miss.h"

namespace symdoctor {

// What the user asks about.
struct Query {
  enum class Kind {
    symbol,     // As the loader spells it.
    demangled,  // A C++ name, with or without its parameters.
    glob,       // Over symbols; over demangled ones when it has `::`.
    version,
    library,  // A soname, or a glob over sonames.
  };
  Kind kind = Kind::symbol;
  std::string name;
  std::string version;  // Of a symbol.
};

// A file that has, lacks or needs the thing.
struct Holder {
  OwnedFile file;
  std::string soname;
  std::vector<std::string> names;     // The symbols that match, where the query is not one itself.
  std::vector<std::string> versions;  // Those of the symbol; for a version that it lacks, its newest.
  std::string found_through;          // Set when the loader would take this file: "LD_LIBRARY_PATH".
};

struct Similar {
  std::string name;
  OwnedFile file;
  names::Difference difference = names::Difference::parameters;
};

struct Answer {
  Query query;
  std::vector<Holder> defined_by;
  std::vector<Holder> lacked_by;  // Other copies of those libraries, and those that a rule expects to have it.
  std::vector<Holder> needed_by;
  std::vector<Similar> similar;
  std::string releases;  // Those that the atlas finds it in: "torch 2.3 to 2.7".
  std::size_t files_searched = 0;
  // Its findings: what fails here for want of the thing; where nothing does, a note with what the rules know.
  Report report;

  [[nodiscard]] bool is_empty() const {
    return defined_by.empty() && lacked_by.empty() && needed_by.empty() && similar.empty() && report.findings.empty() &&
           releases.empty();
  }
};

}  // namespace symdoctor
