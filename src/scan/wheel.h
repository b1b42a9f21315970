#pragma once

#include <string>
#include <vector>

#include "scan_root.h"
#include "symdoctor/files/archive.h"
#include "symdoctor/loader/runtime.h"

namespace symdoctor::scan {

// What a wheel's file name promises. Each tag may be a set, as in `manylinux_2_17_x86_64.manylinux2014_x86_64`.
struct WheelName {
  std::string distribution;
  std::vector<std::string> pythons;
  std::vector<std::string> abis;
  std::vector<std::string> platforms;
};

struct Wheel {
  std::string path;
  WheelName name;
  std::vector<files::Member> members;
};

[[nodiscard]] Result<WheelName> parse_wheel_name(std::string_view name);

// The promises that the files do not keep.
[[nodiscard]] std::vector<Finding> check_tags(const rules::RuleSet& rules, const Wheel& wheel);

// Whether the tags let this interpreter install the wheel.
[[nodiscard]] bool fits(const WheelName& name, const python::Interpreter& python, const elf::File& executable,
                        const loader::Runtime& runtime);

// Checks the tags, and sweeps the wheel as if it were installed. An error says why it cannot be read.
[[nodiscard]] Result<Scan> scan_wheel(const System& system, const target::Target& asked, const ScanOptions& options,
                                      const std::string& path);

}  // namespace symdoctor::scan
