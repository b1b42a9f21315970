// Healthy programs fail to load things all the time: they try a library that may not be installed, ask for a symbol
// that may not exist, or load a dependency by hand and try again. A file that is there and does not load is another
// matter.

#include "run/failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::survey {
namespace {

using intake::TracedFile;
using intake::TracedLoad;
using intake::TracedProcess;
using loader::Stake;

std::size_t last_order(const TracedProcess& trace) {
  std::size_t last = 0;
  for (const TracedLoad& load : trace.loads) {
    // Python imports parts of its own library to print a traceback.
    const bool is_aftermath =
        load.has_loaded && !load.files.empty() && contains(load.files.front().name, "/lib-dynload/");
    last = !load.has_loaded || is_aftermath ? last : std::max(last, load.order);
  }
  return last;
}

// How programs end when they cannot go on without a library: an uncaught exception, the loader's own exit, an abort, or
// a call through a null pointer.
bool may_be_for_a_library(const process::Ending& ending) {
  return ending.kind == process::Ending::Kind::signalled ? ending.number == SIGABRT || ending.number == SIGSEGV
                                                         : ending.number == 1 || ending.number == 127;
}

bool was_interrupted(const process::Ending& ending) {
  return ending.kind == process::Ending::Kind::signalled && !may_be_for_a_library(ending) && ending.number != SIGBUS;
}

Failure failure_of(const loader::Launch& launch, const TracedProcess& trace, std::size_t index) {
  const TracedLoad& load = trace.loads[index];
  if (load.error) {
    return {.load = index, .miss = *load.error};
  }
  const TracedFile& file = load.files.back();
  const std::string path = join_path(launch.cwd, file.path);
  const bool is_opened_itself = index > 0 && load.files.size() == 1;
  Failure failure{.load = index, .miss = {.object = is_opened_itself ? "" : file.requester, .library = file.path}};
  if (file.is_mapped || launch.disk->elf_file(path) != nullptr) {
    // It was refused for a reason that the trace leaves out; or it was only asked about, or is loaded under another
    // name.
    failure.miss.library = index > 0 && file.is_mapped ? load.files.front().path : file.path;
    failure.is_certain = false;
  } else if (!file.path.empty() && launch.disk->files().is_file(path)) {
    failure.miss.kind = MissKind::bad_file;
  } else {
    failure.miss.kind = MissKind::library;
    failure.miss.library = file.name;
    failure.may_be_a_probe = is_opened_itself;
  }
  // A process that was killed in the middle of a load leaves the same trace, but does not clear up.
  if (index > 0 && load.files.front().is_mapped) {
    failure.is_certain = load.is_closed;
  }
  failure.miss.message = failure.miss.library +
                         (failure.miss.kind == MissKind::library ? ": cannot open shared object file" : ": not loaded");
  return failure;
}

std::string without_digits(std::string_view name) {
  std::string rest(base_name(name));
  std::erase_if(rest, [](char c) { return is_digit(c) || c == '.'; });
  return rest;
}

// The loads that open this name, or the same but for its numbers, as a program does that tries one release after
// another.
std::vector<const TracedLoad*> kin_of(const TracedProcess& trace, const TracedLoad& load) {
  const std::string& name = load.files.front().name;
  const std::string pattern = without_digits(name);
  std::vector<const TracedLoad*> kin;
  for (std::size_t index = 1; index < trace.loads.size(); ++index) {
    const std::string& other = trace.loads[index].files.front().name;
    // Many packages have a `_C.so`, so only a library's name counts in another folder.
    const bool is_beside = dir_name(other) == dir_name(name) || base_name(name).starts_with("lib");
    if (&trace.loads[index] != &load && is_beside && without_digits(other) == pattern) {
      kin.push_back(&trace.loads[index]);
    }
  }
  return kin;
}

// The program went on to load one of its kin, or to try the same name again.
bool is_settled_later(const TracedProcess& trace, const TracedLoad& load) {
  const std::vector<const TracedLoad*> kin = kin_of(trace, load);
  return std::any_of(kin.begin(), kin.end(), [&](const TracedLoad* other) {
    return other > &load && (other->has_loaded || other->files.front().name == load.files.front().name);
  });
}

bool has_alternatives(const TracedProcess& trace, const TracedLoad& load) {
  const std::vector<const TracedLoad*> kin = kin_of(trace, load);
  return std::any_of(kin.begin(), kin.end(),
                     [&](const TracedLoad* other) { return other->files.front().name != load.files.front().name; });
}

// A library with plug-ins of its own opens all that it finds, and does without those that lack a dependency.
bool is_opened_by_a_library(const TracedProcess& trace, const TracedLoad& load) {
  const std::string& caller = load.files.front().requester;
  const std::string_view name = base_name(caller);
  return caller != trace.name && !name.starts_with("libpython") && !name.starts_with("_ctypes") &&
         !name.starts_with("libffi") && name.starts_with("lib");
}

std::optional<Failure> lazy_call_in(const loader::Launch& launch, const TracedProcess& trace) {
  if (!ends_with_lookup(trace) || trace.has_exited) {
    return std::nullopt;
  }
  const Miss& miss = *trace.last_lookup;
  const elf::File* file =
      launch.disk->elf_file(miss.object == trace.name ? launch.executable : join_path(launch.cwd, miss.object));
  const std::vector<elf::Symbol> imports = file != nullptr ? elf::imported_symbols(*file) : std::vector<elf::Symbol>();
  if (!first_where(imports,
                   [&](const elf::Symbol& symbol) { return symbol.name == miss.symbol && !symbol.is_weak(); })) {
    return std::nullopt;
  }
  const TracedLoad* load = first_where(trace.loads, [&](const TracedLoad& one) {
    return one.has_loaded &&
           first_where(one.files, [&](const TracedFile& mapped) { return mapped.path == miss.object; });
  });
  return Failure{.load = load != nullptr ? static_cast<std::size_t>(load - trace.loads.data()) : 0,
                 .miss = miss,
                 .is_lazy_call = true};
}

// One failure at most ended the process: the last of a file that is there, else the first name that was tried.
void leave_one_fatal(std::vector<Failure>& failures) {
  const auto is_fatal = [](const Failure& one) { return one.stake == Stake::fatal; };
  const auto sure = std::find_if(failures.rbegin(), failures.rend(),
                                 [&](const Failure& one) { return is_fatal(one) && !one.may_be_a_probe; });
  const Failure* last = sure != failures.rend() ? &*sure : first_where(failures, is_fatal);
  for (Failure& failure : failures) {
    failure.stake = is_fatal(failure) && &failure != last ? Stake::swallowed : failure.stake;
  }
  std::erase_if(failures, [&](const Failure& one) { return one.may_be_a_probe && !is_fatal(one); });
}

}  // namespace

bool ends_with_lookup(const TracedProcess& trace) {
  return trace.last_lookup && trace.last_lookup_order > last_order(trace);
}

std::vector<Failure> failures_in(const loader::Launch& launch, const TracedProcess& trace,
                                 const process::Ending& ending) {
  const Stake worst = ending.succeeded() ? Stake::swallowed : Stake::fatal;
  if (const TracedLoad& start = trace.loads.front(); !start.has_loaded) {
    if (trace.is_run_by_hand || (start.files.empty() && !start.error)) {
      return {};
    }
    Failure failure = failure_of(launch, trace, 0);
    failure.stake = worst;
    failure.is_certain = failure.is_certain && (start.error || (!ending.succeeded() && !was_interrupted(ending)));
    return {failure};
  }

  std::vector<Failure> failures;
  const std::size_t last_success = last_order(trace);
  for (std::size_t index = 1; index < trace.loads.size(); ++index) {
    const TracedLoad& load = trace.loads[index];
    if (load.has_loaded || load.is_inherited) {
      continue;
    }
    Failure failure = failure_of(launch, trace, index);
    const bool is_last = !ending.succeeded() && !was_interrupted(ending) && load.order > last_success;
    const bool was_a_probe = failure.may_be_a_probe && !(is_last && may_be_for_a_library(ending));
    if (!was_a_probe && !is_settled_later(trace, load)) {
      const bool is_optional = failure.miss.kind == MissKind::library &&
                               (has_alternatives(trace, load) || is_opened_by_a_library(trace, load));
      failure.stake = is_last ? Stake::fatal : is_optional ? Stake::optional : Stake::swallowed;
      failures.push_back(std::move(failure));
    }
  }
  if (std::optional<Failure> call = lazy_call_in(launch, trace)) {
    call->stake = worst;
    failures.push_back(std::move(*call));
  }
  leave_one_fatal(failures);
  return failures;
}

}  // namespace symdoctor::survey
