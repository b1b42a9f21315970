#include "input.h"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include <sys/stat.h>
#include "symdoctor/files/file_system.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::cli {

void read_in_pieces(const std::string& path, const std::function<void(std::string_view piece)>& take,
                    const std::function<bool()>& waits) {
  const process::Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = !file ? -1 : waits() ? read(file.number(), buffer.data(), buffer.size()) : 0) {
    if (count > 0) {
      take({buffer.data(), static_cast<std::size_t>(count)});
    } else if (errno != EINTR) {
      fail("{}", files::describe(static_cast<std::errc>(errno)));
    }
  }
}

Result<std::string> read_input(const std::string& path) {
  constexpr std::size_t k_largest = std::size_t{256} << 20;
  const auto check_size = [](std::size_t size) {
    if (size > k_largest) {
      fail("it is larger than the limit of {} MiB", k_largest >> 20);
    }
  };
  return caught([&] {
    struct stat file{};
    check_size(stat(path.c_str(), &file) == 0 ? static_cast<std::size_t>(file.st_size) : 0);
    std::string text;
    read_in_pieces(path, [&](std::string_view piece) { check_size(text.append(piece).size()); });
    return text;
  });
}

}  // namespace symdoctor::cli
