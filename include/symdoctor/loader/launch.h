#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symdoctor/loader/cpu.h"
#include "symdoctor/loader/disk.h"
#include "symdoctor/model/environment.h"
#include "symdoctor/model/fix.h"
#include "symdoctor/model/on_failure.h"

namespace symdoctor::loader {

// One call of dlopen.
struct Open {
  std::string name;
  std::string caller;  // The path of the loaded object that calls; empty for the executable.
  bool is_global = false;
  bool is_lazy = false;
  OnFailure on_failure = OnFailure::fatal;
  // Nobody knows what else is open by then, so it is closed again and no later open can lean on it.
  bool is_aside = false;
  // If all that it misses are symbols that name no library, the first is enough. MKL's parts each miss thousands.
  bool is_cursory = false;
  bool is_only_mapped = false;  // It only matters which files come in, so nothing is bound.
  std::string reason;           // Who asks, for display: "import torch".
  std::string module;           // The Python module that this file is, if any.
  std::string import;           // The module whose import makes the open, if any.
  std::string pth_file;         // Or the file whose line does, as Python starts.

  // What the caller tries next if `name` does not load. target::resolve() settles on one.
  std::vector<std::string> alternatives;

  // When it fails with one of `triggers` in the message: open these, then try again. If that fails too, the first
  // failure stands.
  std::vector<std::string> triggers;
  std::vector<Open> fallback;
  // When it succeeds at once and `gate` is in the real path of a loaded file: open these, until one fails.
  std::string gate;
  std::vector<Open> follow_up;
};

struct User {
  std::uint32_t id = 0;
  std::uint32_t group = 0;
};

// Everything that decides what loads. The loader model is a pure function of this value.
struct Launch {
  std::shared_ptr<const Disk> disk;
  std::string executable;  // Empty for a bare C program, of the machine and the libc of the first library opened.
  Environment environment;
  std::string cwd = "/";
  Cpu cpu;
  std::uint32_t kernel = 0;  // Its release as 0xMMmmpp; 0 when unknown.
  User user;                 // Decides whether a setuid program starts in secure mode.
  std::vector<Open> opens;
  std::vector<Patch> patches;
};

}  // namespace symdoctor::loader
