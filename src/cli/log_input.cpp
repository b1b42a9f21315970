#include "log_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "input.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/files/file_system.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::cli {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view complaint;
  bool has_nuls = false;  // Two stray bytes may look like a byte order mark.
};

constexpr std::array k_signatures = {
    Signature{"\x1f\x8b", "it is packed with gzip; pipe it through `zcat`"},
    Signature{"\xfd"
              "7zXZ",
              "it is packed with xz; pipe it through `xzcat`"},
    Signature{"BZh91AY", "it is packed with bzip2; pipe it through `bzcat`"},
    Signature{"\x28\xb5\x2f\xfd", "it is packed with zstd; pipe it through `zstdcat`"},
    Signature{"PK\x03\x04", "it is a zip archive; pipe it through `unzip -p`"},
    Signature{"\xff\xfe\0\0"sv, "it is UTF-32; pipe it through `iconv -f UTF-32`"},
    Signature{"\xff\xfe", "it is UTF-16; pipe it through `iconv -f UTF-16`", true},
    Signature{"\xfe\xff", "it is UTF-16; pipe it through `iconv -f UTF-16`", true},
    Signature{"\x89PNG", "it is a picture; copy the text itself"},
    Signature{"\xff\xd8\xff", "it is a picture; copy the text itself"},
    Signature{"%PDF-", "it is a PDF file; copy the text itself"},
    Signature{"\x7f"
              "ELF",
              "it is a program or a library; `symdoctor diagnose` looks at those"},
};

// Tells text from what is not, piece by piece.
class Sniffer {
 public:
  void look_at(std::string_view piece) {
    constexpr std::size_t k_head = 8;
    constexpr std::size_t k_sampled = std::size_t{1} << 20;
    m_head += piece.substr(0, k_head - m_head.size());
    for (const char c : piece.substr(0, k_sampled - m_size)) {
      // A log that was rotated in place starts with a run of NULs, and UTF-16 has one beside each letter.
      m_controls += c == '\0' ? m_last != '\0' : (c > 0 && c < '\a') || (c > '\r' && c < ' ' && c != '\033');
      m_last = c;
      ++m_size;
    }
    const Signature* known = first_where(k_signatures, [&](const Signature& one) {
      return m_head.starts_with(one.start) && (!one.has_nuls || !is_text());
    });
    if (known != nullptr) {
      fail("{}", known->complaint);
    }
  }

  // Packed bytes have one control character in eleven.
  [[nodiscard]] bool is_text() const { return m_controls < 8 || m_controls * 20 < m_size; }

 private:
  std::string m_head;
  std::size_t m_size = 0;
  std::size_t m_controls = 0;
  char m_last = '\0';
};

// A handler takes no context.
volatile std::sig_atomic_t g_interruption = 0;
constexpr int k_by_a_program = 1;
constexpr int k_by_the_terminal = 2;

// The first Ctrl-C is noted, and the second ends the program.
void note_one_interruption() {
  struct sigaction action{};
  if (sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
    action.sa_sigaction = [](int /*signal*/, siginfo_t* sender, void* /*context*/) {
      if (g_interruption == k_by_the_terminal) {
        std::signal(SIGINT, SIG_DFL);
        std::raise(SIGINT);
      }
      g_interruption = sender->si_code == SI_KERNEL ? k_by_the_terminal : k_by_a_program;
    };
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGINT, &action, nullptr);
  }
}

bool is_from_a_program() {
  struct stat status{};
  return fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

}  // namespace

Result<LogEnding> read_log(const std::string& path, paste::PasteReader& reader, bool echoes) {
  using Clock = std::chrono::steady_clock;
  const bool is_live = path == "-" && is_from_a_program();
  if (is_live) {
    note_one_interruption();
  }
  Sniffer sniffer;
  bool ends_a_line = true;
  const auto take = [&](std::string_view piece) {
    sniffer.look_at(piece);
    if (is_live && echoes) {
      std::ignore = process::write_all(STDOUT_FILENO, piece);
      ends_a_line = piece.ends_with('\n');
    }
    reader.feed(piece);
  };
  // After Ctrl-C the writer gets a moment for its last words, which may be the error.
  std::optional<Clock::time_point> deadline;
  bool is_cut_off = false;
  const auto waits = [&] {
    for (pollfd input{STDIN_FILENO, POLLIN, 0}; is_live;) {
      deadline = g_interruption != 0 && !deadline ? Clock::now() + std::chrono::seconds(1) : deadline;
      is_cut_off = deadline && Clock::now() > *deadline;
      if (is_cut_off || poll(&input, 1, 200) > 0) {
        break;
      }
    }
    return !is_cut_off;
  };
  return caught([&] {
    read_in_pieces(path, take, waits);
    std::ignore = process::write_all(STDOUT_FILENO, ends_a_line ? "" : "\n");
    return LogEnding{sniffer.is_text(), g_interruption != 0, is_cut_off && g_interruption == k_by_the_terminal};
  });
}

void read_to_the_end(bool echoes) {
  const auto echo = [echoes](std::string_view piece) {
    std::ignore = process::write_all(STDOUT_FILENO, echoes ? piece : "");
  };
  std::ignore = caught([&] { read_in_pieces("-", echo); });
}

}  // namespace symdoctor::cli
