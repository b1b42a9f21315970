#include "progress.h"

#include <algorithm>

#include "launch_options.h"
#include "output.h"

namespace symdoctor::cli {
namespace {

constexpr std::chrono::milliseconds k_delay{200};
constexpr std::chrono::milliseconds k_frame{80};
constexpr std::size_t k_width = 20;
constexpr std::string_view k_erase = "\r\033[K";

}  // namespace

Progress::Progress(bool is_wanted)
    : m_is_on(is_wanted && isatty(STDERR_FILENO) != 0 && value_of(own_environment(), "TERM") != "dumb"),
      m_next_draw(std::chrono::steady_clock::now() + k_delay) {}

Progress::~Progress() {
  if (m_is_drawn) {
    tell(k_erase);
  }
}

void Progress::advance(std::size_t done, std::size_t found) {
  const std::scoped_lock lock(m_mutex);
  m_done += done;
  m_total += found;
  const auto now = std::chrono::steady_clock::now();
  if (m_is_on && now >= m_next_draw && m_total > 0) {
    const std::size_t filled = std::min(k_width, k_width * m_done / m_total);
    tell(fmt::format("{}scanning [{:<{}}] {}/{}", k_erase, std::string(filled, '='), k_width, m_done, m_total));
    m_is_drawn = true;
    m_next_draw = now + k_frame;
  }
}

}  // namespace symdoctor::cli
