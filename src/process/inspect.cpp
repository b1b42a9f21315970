#include "symdoctor/process/inspect.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::process {
namespace {

constexpr std::string_view k_deleted = " (deleted)";
constexpr std::string_view k_nul("\0", 1);

// These files have no size, so they cannot be mapped. A failure leaves errno set.
std::optional<std::string> read_whole(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_rest(file.number()) : std::nullopt;
}

std::optional<std::string> link_at(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = readlink(path.c_str(), buffer.data(), buffer.size());
  return length < 0 ? std::nullopt : std::optional(std::string(buffer.data(), static_cast<std::size_t>(length)));
}

// The kernel spells paths from our root where it can, so those of a chrooted process start with its own.
std::string as_seen_from(std::string_view root, std::string_view path) {
  path.remove_suffix(path.ends_with(k_deleted) ? k_deleted.size() : 0);
  path.remove_prefix(root != "/" && is_under(path, root) ? root.size() : 0);
  return path.empty() ? "/" : std::string(path);
}

tl::unexpected<Error> unreadable(int pid) {
  const int error = errno;
  if (access(fmt::format("/proc/{}", pid).c_str(), F_OK) != 0) {
    return access("/proc/self", F_OK) == 0 ? failure("no such process") : failure("/proc is not mounted");
  }
  if (error == EACCES || error == EPERM) {
    return failure(
        "permission denied: the process is another user's, or is protected; run symdoctor as its owner or as root");
  }
  return error == ENOENT || error == ESRCH ? failure("it runs no program: it has ended, or it is a kernel thread")
                                           : failure("{}", std::strerror(error));
}

// A title takes the place of the arguments and the variables, and the rest of the block is filled up.
bool is_overwritten(std::string_view variables) {
  return !variables.empty() && (!contains(variables.substr(0, variables.find('\0')), "=") ||
                                contains(variables, std::string_view("\0\0", 2)));
}

// "1234 (name) S PARENT ...", where the name may hold anything.
std::string inherited_variables(int pid) {
  constexpr int k_most_ancestors = 16;
  std::string parent = std::to_string(pid);
  for (int level = 0; level < k_most_ancestors; ++level) {
    const std::string status = read_whole("/proc/" + parent + "/stat").value_or("");
    const std::vector<std::string_view> words = fields(std::string_view(status).substr(status.rfind(')') + 1));
    parent = words.size() > 1 ? words[1] : "0";
    if (std::string variables = read_whole("/proc/" + parent + "/environ").value_or(""); !is_overwritten(variables)) {
      return variables;
    }
  }
  return "";
}

}  // namespace

Result<Snapshot> inspect(int pid) {
  const std::string place = fmt::format("/proc/{}/", pid);
  const std::optional<std::string> executable = link_at(place + "exe");
  const std::optional<std::string> root = executable ? link_at(place + "root") : std::nullopt;
  const std::optional<std::string> cwd = root ? link_at(place + "cwd") : std::nullopt;
  const std::optional<std::string> arguments = cwd ? read_whole(place + "cmdline") : std::nullopt;
  const std::optional<std::string> variables = arguments ? read_whole(place + "environ") : std::nullopt;
  if (!variables) {
    return unreadable(pid);
  }
  Snapshot snapshot{.executable = as_seen_from(*root, *executable),
                    .name = arguments->substr(0, arguments->find('\0')),
                    .cwd = as_seen_from(*root, *cwd),
                    .is_environment_lost = is_overwritten(*variables)};
  const std::string block = snapshot.is_environment_lost ? inherited_variables(pid) : *variables;
  snapshot.environment = environment_from(fields(block, k_nul));
  if (*root != "/" || link_at(place + "ns/mnt") != link_at("/proc/self/ns/mnt")) {
    snapshot.root = place + "root";
  }
  return snapshot;
}

std::string program_name(int pid) {
  const std::optional<std::string> path = link_at(fmt::format("/proc/{}/exe", pid));
  return path ? std::string(base_name(as_seen_from("/", *path))) : "";
}

Result<std::vector<MappedFile>> mapped_code(int pid) {
  const std::optional<std::string> root = link_at(fmt::format("/proc/{}/root", pid));
  const std::optional<std::string> maps = root ? read_whole(fmt::format("/proc/{}/maps", pid)) : std::nullopt;
  if (!maps) {
    return unreadable(pid);
  }
  std::vector<MappedFile> files;
  // "7f00-7f10 r-xp 00000000 08:01 1234   /lib/libx.so"
  for (const std::string_view line : fields(*maps, "\n")) {
    const std::size_t slash = line.find('/');
    if (slash == std::string_view::npos || line[line.find(' ') + 3] != 'x') {
      continue;
    }
    MappedFile file{as_seen_from(*root, line.substr(slash)), line.ends_with(k_deleted)};
    if (!any_of(files, [&](const MappedFile& other) {
          return other.path == file.path && other.is_deleted == file.is_deleted;
        })) {
      files.push_back(std::move(file));
    }
  }
  std::reverse(files.begin(), files.end());
  return files;
}

}  // namespace symdoctor::process
