#pragma once

// Files that are laid over a disk: those of a wheel, an image or a trial install. Nothing is ever written.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::files {

// The most that an archive's entries may add up to.
constexpr std::uint64_t k_largest_unpacked = std::uint64_t{16} << 30;

// It has bytes, a source, a link or a slice; with none of them it is a folder.
struct Member {
  std::string name;  // Relative, and with no `.` or `..` in it.
  std::uint32_t mode = 0;
  std::shared_ptr<const std::string> bytes;
  std::string source;             // A file or a symlink of this machine, which is read when it is asked for.
  std::string link;               // Where it leads, as a symlink.
  std::optional<Contents> slice;  // With its own status, so that hard links are one file.
};

// Asked with an entry's name and its first bytes, from any thread.
using MemberFilter = std::function<bool(std::string_view name, Bytes start)>;

// The files, in the archive's order. Every one is checked against its checksum; one that is not wanted is then empty.
[[nodiscard]] Result<std::vector<Member>> unzip(Bytes archive, const MemberFilter& is_wanted, unsigned threads = 0);

// `lower`, less the hidden paths, all below them and the folders that they leave empty, with the added files. Both are
// given as real paths. `lower` may be null.
[[nodiscard]] std::shared_ptr<const FileSystem> overlay_file_system(std::shared_ptr<const FileSystem> lower,
                                                                    std::map<std::string, Member> added,
                                                                    const std::vector<std::string>& hidden);

}  // namespace symdoctor::files
