#pragma once

#include <string>
#include <string_view>

#include "symdoctor/model/environment.h"
#include "symdoctor/process/trace_format.h"

namespace symdoctor::process {

[[nodiscard]] std::string_view recorder_bytes();

// The shared memory of one run, and the private folder from which its programs load the recorder.
class Trace {
 public:
  explicit Trace(const Environment& environment);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  // Null when there is no shared memory.
  [[nodiscard]] TraceHeader* header() const { return m_header; }
  // Why no program can be watched; empty when one can.
  [[nodiscard]] const std::string& obstacle() const { return m_obstacle; }

  // Ends the recording, removes the folder, and returns the bytes. With `may_have_survivors` it first waits a little
  // for the programs that are starting: a loader that misses the recorder would say so.
  std::string close(bool may_have_survivors);

 private:
  TraceHeader* m_header = nullptr;
  std::string m_folder;
  std::string m_obstacle;
};

}  // namespace symdoctor::process
