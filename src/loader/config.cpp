#include "config.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

constexpr int k_last_with_legacy_folders = 36;

// A name that glibc up to 2.36 tries as a subfolder, with the bit that stands for it in ld.so.cache.
struct Capability {
  std::string name;
  std::uint64_t cache_bit = 0;
};

bool gains_privileges(const Launch& launch) {
  const std::string program = join_path(launch.cwd, launch.executable);
  if (launch.executable.empty()) {
    return false;
  }
  const files::Status& status = (*launch.disk->image(program))->contents.status;  // It has been started.
  constexpr std::uint32_t k_set_group = S_ISGID | S_IXGRP;
  return ((status.mode & S_ISUID) != 0 && status.user != launch.user.id) ||
         ((status.mode & k_set_group) == k_set_group && status.group != launch.user.group) ||
         (launch.user.id != 0 && launch.disk->files().has_capabilities(program));
}

std::string platform_of(const Cpu& cpu, const Runtime& runtime) {
  if (!cpu.platform.empty()) {
    return cpu.platform;
  }
  if (runtime.header.machine == EM_X86_64) {
    return cpu.is_intel && cpu.x86_level >= 3 && runtime.release >= 26 ? "haswell" : "x86_64";
  }
  return runtime.header.machine == EM_386 ? "i686" : "aarch64";
}

std::vector<Capability> legacy_capabilities(const Cpu& cpu, const Runtime& runtime, const std::string& platform) {
  if (runtime.release > k_last_with_legacy_folders) {
    return {};
  }
  constexpr std::array k_platforms = {"i586", "i686", "haswell", "xeon_phi"};
  const auto* known = std::find(k_platforms.begin(), k_platforms.end(), platform);
  std::vector<Capability> capabilities = {
      {"tls", 1ULL << 63}, {platform, known == k_platforms.end() ? 0 : 1ULL << (48 + (known - k_platforms.begin()))}};
  if (runtime.header.machine == EM_X86_64 && runtime.has_x86_capabilities) {
    if (cpu.x86_level >= 4 && platform == "haswell") {
      capabilities.push_back({"avx512_1", 1U << 2});
    }
    capabilities.push_back({"x86_64", 1U << 1});
  } else if (runtime.header.machine == EM_386) {
    capabilities.push_back({"sse2", 1});
  } else if (runtime.header.machine == EM_AARCH64 && cpu.has_arm_atomics && runtime.release >= 28) {
    capabilities.push_back({"atomics", 1U << 8});
  }
  return capabilities;
}

// Every subset of the names, counting down in binary, so that the empty one comes last.
void add_subsets(const std::vector<Capability>& capabilities, std::vector<std::string>& subfolders) {
  for (std::size_t subset = std::size_t{1} << capabilities.size(); subset-- > 0;) {
    std::string subfolder;
    for (std::size_t i = 0; i < capabilities.size(); ++i) {
      if ((subset >> (capabilities.size() - 1 - i) & 1) != 0) {
        subfolder = join_path(subfolder, capabilities[i].name);
      }
    }
    subfolders.push_back(subfolder);
  }
}

std::vector<std::int32_t> cache_flags(const elf::Header& header) {
  if (header.machine == EM_386) {
    return {1, 3};
  }
  return {header.machine == EM_X86_64 ? 0x303 : 0xA03};
}

void set_up_search(const Launch& launch, const Runtime& runtime, LoaderConfig& config) {
  config.platform = platform_of(launch.cpu, runtime);
  CacheFilter& filter = config.cache_filter;
  filter = {.flags = cache_flags(runtime.header),
            .x86_level = launch.cpu.x86_level,
            .kernel = runtime.release < 36 ? launch.kernel : 0};
  if (runtime.has_glibc_hwcaps && runtime.header.machine == EM_X86_64) {
    for (int level = launch.cpu.x86_level; level >= 2; --level) {
      filter.levels.push_back(fmt::format("x86-64-v{}", level));
      config.subfolders.push_back("glibc-hwcaps/" + filter.levels.back());
    }
  }
  const std::vector<Capability> capabilities = legacy_capabilities(launch.cpu, runtime, config.platform);
  add_subsets(capabilities, config.subfolders);
  for (const Capability& capability : capabilities) {
    filter.legacy_bits |= capability.cache_bit;
  }
  config.cache = Cache(launch.disk->bytes(runtime.cache_path));
}

std::optional<std::uint64_t> tunable(std::string_view tunables, std::string_view name) {
  std::optional<std::uint64_t> value;
  for (const std::string_view assignment : fields(tunables, ":")) {
    if (assignment.starts_with(name) && assignment.substr(name.size()).starts_with('=')) {
      // glibc takes decimal, octal and hexadecimal.
      value = std::strtoull(std::string(assignment.substr(name.size() + 1)).c_str(), nullptr, 0) & UINT32_MAX;
    }
  }
  return value;
}

void read_tunables(std::string_view tunables, const Runtime& runtime, LoaderConfig& config) {
  constexpr std::uint64_t k_surplus = 1664;
  constexpr std::uint64_t k_optional = 512;
  constexpr std::uint64_t k_namespaces = 4;
  constexpr std::uint64_t k_per_namespace = 288;
  if (!runtime.has_tls_tunables) {
    config.tls_surplus = config.optional_tls = k_surplus;
    return;
  }
  const std::uint64_t namespaces =
      std::clamp<std::uint64_t>(tunable(tunables, "glibc.rtld.nns").value_or(k_namespaces), 1, 16);
  config.optional_tls = tunable(tunables, "glibc.rtld.optional_static_tls").value_or(k_optional);
  config.tls_surplus =
      k_surplus - k_optional - k_namespaces * k_per_namespace + namespaces * k_per_namespace + config.optional_tls;
  config.stack_policy = tunable(tunables, "glibc.rtld.execstack");
}

}  // namespace

LoaderConfig make_setting(const Launch& launch, const Runtime& runtime) {
  LoaderConfig config{.is_secure = gains_privileges(launch)};
  const auto unless_secure = [&](std::string_view name) {
    return config.is_secure ? std::string_view() : value_of(launch.environment, name);
  };
  config.library_path = unless_secure("LD_LIBRARY_PATH");
  config.blank_file = {.header = runtime.header, .has_dynamic_segment = true, .links = {.stack = elf::Stack::plain}};
  if (runtime.libc == Libc::glibc) {
    config.binds_now = !value_of(launch.environment, "LD_BIND_NOW").empty();
    config.prefers_strong = !config.is_secure && launch.environment.contains("LD_DYNAMIC_WEAK");
    set_up_search(launch, runtime, config);
    read_tunables(unless_secure("GLIBC_TUNABLES"), runtime, config);
  }
  return config;
}

}  // namespace symdoctor::loader
