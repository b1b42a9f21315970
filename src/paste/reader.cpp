// A log is read a page at a time. Each page keeps enough of the last for a traceback, and leaves its own last lines to
// the next, so that no message is read in halves.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "clean.h"
#include "forms.h"
#include "python_failure.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::paste {
namespace {

constexpr std::size_t k_page_size = 512 << 10;
constexpr std::size_t k_look_behind = 16 << 10;
constexpr std::size_t k_look_ahead = 8 << 10;
constexpr std::size_t k_longest_line = 32 << 10;
constexpr std::size_t k_hint_lines = 4;
constexpr std::size_t k_most_loose = 20;

std::vector<Form> all_forms() {
  std::vector<Form> forms = glibc_forms();
  append(forms, musl_forms());
  append(forms, other_forms());
  return forms;
}

// The longest stretch of a glob that has no wildcard.
std::string longest_literal(std::string_view glob) {
  std::string longest;
  std::string current;
  for (std::size_t at = 0; at <= glob.size(); ++at) {
    const char c = at < glob.size() ? glob[at] : '*';
    if (!contains("*?[{", {&c, 1})) {
      current += c == '\\' && at + 1 < glob.size() ? glob[++at] : c;
      continue;
    }
    longest = current.size() > longest.size() ? current : longest;
    current.clear();
    at = c == '[' || c == '{' ? std::min(glob.find(c == '[' ? ']' : '}', at + 2), glob.size() - 1) : at;
  }
  return longest;
}

std::vector<std::string> cues_of(const std::vector<Form>& forms, const std::vector<std::string>& hints) {
  std::vector<std::string> cues = mapped<std::string>(forms, &Form::words);
  append(cues, mapped(hints, longest_literal));
  return cues;
}

std::string key_of(const PastedError& error) {
  const Miss& miss = error.miss;
  const bool has_reason = miss.kind == MissKind::other;
  return join({std::string(name_of(miss.kind)), miss.object, miss.symbol, miss.version, miss.library,
               has_reason ? miss.reason : ""},
              "\n");
}

// Whether `part` is `whole` with something left out, as in the title above a traceback.
bool is_part_of(const PastedError& part, const PastedError& whole) {
  const auto fits = [](std::string_view some, std::string_view all) {
    return some.empty() || some == all || (!contains(some, "/") && some == base_name(all));
  };
  const Miss& a = part.miss;
  const Miss& b = whole.miss;
  return a.kind == b.kind && a.kind != MissKind::other &&
         (part.is_cut_short ? b.symbol.starts_with(a.symbol) : a.symbol == b.symbol) && fits(a.version, b.version) &&
         fits(a.object, b.object) && fits(a.library, b.library);
}

void merge_repeats(std::vector<PastedError>& errors) {
  for (PastedError& part : errors) {
    PastedError* whole = first_where(errors, [&](const PastedError& other) {
      return &other != &part && other.count > 0 && is_part_of(part, other);
    });
    if (whole != nullptr) {
      whole->count += std::exchange(part.count, 0);
      whole->severity = std::min(whole->severity, part.severity);
      whole->traceback = whole->traceback.files.empty() ? part.traceback : whole->traceback;
    }
  }
  std::erase_if(errors, [](const PastedError& error) { return error.count == 0; });
}

// Different errors, each once, up to a limit.
struct Tally {
  std::size_t limit = 0;
  std::vector<PastedError> errors = {};
  std::unordered_map<std::string, std::size_t> places = {};
  std::vector<std::string> keys = {};
  std::size_t left_out = 0;
};

}  // namespace

class PasteReader::State {
 public:
  explicit State(const std::vector<std::string>& hints) : m_hints(hints), m_cues(cues_of(m_forms, hints)) {}

  void feed(std::string_view bytes) {
    m_bytes += bytes.size();
    while (!bytes.empty()) {
      const std::string_view near = bytes.substr(0, k_longest_line - m_line.size());
      const std::size_t end = near.find('\n');
      m_line.append(near.substr(0, end));
      bytes.remove_prefix(end == std::string_view::npos ? near.size() : end + 1);
      if (end != std::string_view::npos) {
        take(m_line.size());
        ++m_line_number;
      } else if (m_line.size() == k_longest_line) {
        // An endless line is wrapped at a space, which every form allows for.
        const std::size_t space = m_line.find_last_of(" \r");
        take(space != std::string::npos && space > k_longest_line / 2 ? space : m_line.size());
      }
    }
  }

  Paste finish() {
    take(m_line.size());
    scan(m_page.text().size());
    const auto by_line = [](const PastedError& a, const PastedError& b) { return a.line < b.line; };
    std::stable_sort(m_exact.errors.begin(), m_exact.errors.end(), by_line);
    Paste paste{std::move(m_exact.errors), m_exact.left_out, m_bytes, std::move(m_failure), std::move(m_text)};
    const auto is_failure = [](const PastedError& error) { return error.severity != MessageSeverity::warning; };
    if (!any_of(paste.errors, is_failure)) {
      append(paste.errors, m_loose.errors);
    }
    merge_repeats(paste.errors);
    append(paste.errors, m_hinted.errors);
    std::stable_sort(paste.errors.begin(), paste.errors.end(), by_line);
    return paste;
  }

 private:
  void take(std::size_t length) {
    std::string lines = cleaned(std::string_view(m_line).substr(0, length));
    m_line.erase(0, length);
    if (contains(lines, "\r")) {
      std::replace(lines.begin(), lines.end(), '\r', '\n');
    }
    for (std::string_view rest = lines; !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size());
      m_page.add(rest.substr(0, end), m_line_number);
      note_python_failure(rest.substr(0, end), m_line_number, m_failure);
      keep_words(rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    if (m_page.text().size() > k_page_size) {
      scan(m_page.text().size() - k_look_ahead);
      const std::size_t moved = m_page.drop_before(m_scanned - k_look_behind);
      m_scanned -= moved;
      m_last_end -= std::min(moved, m_last_end);
    }
  }

  void keep_words(std::string_view line) {
    constexpr std::size_t k_kept_of_each_end = 8192;
    for (const std::string_view word : fields(line.substr(0, k_kept_of_each_end))) {
      m_text.append(" ").append(word);
    }
    if (m_text.size() > 3 * k_kept_of_each_end) {
      m_text.erase(k_kept_of_each_end, m_text.size() - 2 * k_kept_of_each_end);
    }
  }

  // Reads the messages whose fixed words end by `limit`.
  void scan(std::size_t limit) {
    std::vector<Reading> doubtful;
    std::vector<Span> exact;
    for (const Phrases::Hit& hit : m_cues.find_in(m_page.text().substr(0, limit))) {
      std::optional<Reading> reading = hit.span.end > m_scanned && hit.span.end > m_last_end ? read(hit) : std::nullopt;
      if (reading && reading->is_loose) {
        doubtful.push_back(std::move(*reading));
      } else if (reading) {
        const std::size_t from = std::exchange(m_last_end, reading->span.end);
        exact.push_back(reading->span);
        record(m_exact, *reading, from);
      }
    }
    for (Reading& reading : doubtful) {
      const auto next = std::lower_bound(exact.begin(), exact.end(), reading.span.begin,
                                         [](Span span, std::size_t at) { return span.end <= at; });
      const bool is_hint = reading.error.kind == MessageKind::hint;
      if (next == exact.end() || next->begin >= (is_hint ? m_page.line_end(reading.span.begin) : reading.span.end)) {
        record(is_hint ? m_hinted : m_loose, reading, 0);
      }
    }
    m_scanned = limit;
  }

  std::optional<Reading> read(const Phrases::Hit& hit) const {
    if (hit.phrase < m_forms.size()) {
      return m_forms[hit.phrase].read(m_page, hit.span, m_forms[hit.phrase]);
    }
    const std::string& glob = m_hints[hit.phrase - m_forms.size()];
    Reading reading = reading_of(MissKind::other, hit.span);
    reading.error.kind = MessageKind::hint;
    reading.error.miss.reason = glob;
    reading.is_loose = true;
    if (m_hinted.places.contains(key_of(reading.error))) {
      return reading;
    }
    // Such a message may run over a few lines, and the fewest that fit are the message.
    const std::string_view text = m_page.text();
    for (std::size_t lines = 0; lines < k_hint_lines && reading.span.end < text.size(); ++lines) {
      reading.span.end = std::min(m_page.line_end(reading.span.end + (lines > 0 && reading.span.end + 1 < text.size())),
                                  hit.span.end + 1000);
      if (glob_matches(glob, message_at(m_page, reading.span, 0))) {
        return reading;
      }
    }
    return std::nullopt;
  }

  void record(Tally& tally, Reading& reading, std::size_t from) const {
    PastedError& error = reading.error;
    if (!read_wrapper(m_page, from, reading)) {
      return;
    }
    std::string key = key_of(error);
    if (const auto known = tally.places.find(key); known != tally.places.end()) {
      PastedError& first = tally.errors[known->second];
      ++first.count;
      first.severity = std::min(first.severity, error.severity);
      return;
    }
    error.miss.symbol = restored(error.miss.symbol);
    // The demangler refuses the longest names, so it cannot tell whether those are whole.
    error.is_cut_short =
        error.miss.symbol.starts_with("_Z") && error.miss.symbol.size() < 1000 && !names::demangle(error.miss.symbol);
    error.miss.reason = error.kind == MessageKind::hint ? "" : error.miss.reason;
    error.miss.message = message_at(m_page, reading.span, from);
    error.line = m_page.line_number(reading.span.begin);
    error.traceback = traceback_above(m_page, reading.span.begin);
    // The fatal one comes last, so past the limit the last few places go round.
    constexpr std::size_t k_latest = 8;
    const bool is_full = tally.errors.size() == tally.limit;
    const std::size_t place = is_full ? tally.limit - k_latest + tally.left_out++ % k_latest : tally.errors.size();
    if (is_full) {
      tally.places.erase(tally.keys[place]);
    }
    tally.errors.resize(std::max(tally.errors.size(), place + 1));
    tally.keys.resize(tally.errors.size());
    tally.places.emplace(key, place);
    tally.keys[place] = std::move(key);
    tally.errors[place] = std::move(error);
  }

  std::vector<Form> m_forms = all_forms();
  std::vector<std::string> m_hints;
  Phrases m_cues;
  Page m_page{m_cues};

  std::string m_line;  // As far as it has come.
  std::size_t m_line_number = 1;
  std::size_t m_bytes = 0;
  std::size_t m_scanned = 0;
  std::size_t m_last_end = 0;

  PythonFailure m_failure;
  std::string m_text;
  Tally m_exact{k_most_pasted_errors};
  Tally m_loose{k_most_loose};
  Tally m_hinted{k_most_loose};
};

PasteReader::PasteReader(const std::vector<std::string>& hints) : m_state(std::make_unique<State>(hints)) {}

PasteReader::~PasteReader() = default;

void PasteReader::feed(std::string_view bytes) {
  m_state->feed(bytes);
}

Paste PasteReader::finish() {
  return m_state->finish();
}

}  // namespace symdoctor::paste
