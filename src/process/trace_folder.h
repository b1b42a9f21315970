#pragma once

#include <map>
#include <string>
#include <vector>

#include "symdoctor/process/descriptor.h"
#include "symdoctor/process/traced.h"

namespace symdoctor::process {

// The private folder that the loader writes its traces into.
class TraceFolder {
 public:
  [[nodiscard]] static Result<TraceFolder> make(const Environment& environment);

  // For LD_DEBUG_OUTPUT. The loader adds a dot and the process id.
  [[nodiscard]] std::string prefix() const { return m_path + "/trace"; }

  // Readable when a process has opened its trace; negative where the kernel will not tell.
  [[nodiscard]] int news() const { return m_news.number(); }
  // The trace does not say which file a program is, or where it runs. /proc does, while the process lives.
  void look_at_newcomers();

  [[nodiscard]] std::vector<TraceFile> files() const;
  void empty() const;
  void remove() const;
  // A loader that cannot open its trace writes it to the program's stdout. So the folder has to outlive every process
  // that may still start another. This waits for that, and is for a process of its own.
  [[noreturn]] void remove_when_unused() const;

 private:
  std::string m_path;
  Descriptor m_news;
  std::map<int, std::vector<Snapshot>> m_snapshots;
};

}  // namespace symdoctor::process
