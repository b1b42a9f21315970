#include "input.h"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include <sys/stat.h>
#include "symdoctor/files/file_system.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::cli {

Result<void> read_in_pieces(const std::string& path, const std::function<Result<void>(std::string_view piece)>& take,
                            const std::function<bool()>& waits) {
  const process::Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = !file ? -1 : waits() ? read(file.number(), buffer.data(), buffer.size()) : 0) {
    if (count < 0 && errno != EINTR) {
      return failure("{}", files::describe(static_cast<std::errc>(errno)));
    }
    if (Result<void> taken = count < 0 ? Result<void>() : take({buffer.data(), static_cast<std::size_t>(count)});
        !taken) {
      return taken;
    }
  }
  return {};
}

Result<std::string> read_input(const std::string& path) {
  constexpr std::size_t k_largest = std::size_t{256} << 20;
  std::string text;
  const auto too_large = [] { return failure("it is larger than the limit of {} MiB", k_largest >> 20); };
  const auto keep = [&](std::string_view piece) -> Result<void> {
    text += piece;
    return text.size() <= k_largest ? Result<void>() : too_large();
  };
  if (struct stat file{}; stat(path.c_str(), &file) == 0 && static_cast<std::size_t>(file.st_size) > k_largest) {
    return too_large();
  }
  return read_in_pieces(path, keep).map([&text] { return std::move(text); });
}

}  // namespace symdoctor::cli
