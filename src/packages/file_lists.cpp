#include "file_lists.h"

#include <algorithm>
#include <iterator>

#include "symdoctor/base/text.h"

namespace symdoctor::packages {

const FileLists::Index& FileLists::index_of(std::string_view mark) {
  Index& index = m_indexes[mark];
  for (; index.lists_done < m_lists.size(); ++index.lists_done) {
    Bytes rest = m_lists[index.lists_done];
    for (std::size_t at = 0; (at = find_bytes(rest, mark)) != Bytes::npos;) {
      const std::size_t start = rest.rfind(m_before, at) + 1;
      const std::size_t end = std::min(rest.find(m_after, at), rest.size());
      index.by_name[rest.substr(start, end - start)].push_back({index.lists_done, rest.substr(end)});
      rest.remove_prefix(end);
    }
  }
  return index;
}

std::vector<FileLists::Mention> FileLists::find(std::string_view name, std::size_t first_list) {
  std::vector<Mention> mentions;
  // Sources are many, so their index pays only for a scan, which asks about one of each package.
  constexpr int k_worth_an_index = 8;
  const bool indexes_sources = name.ends_with(".py") && ++m_sources_sought > k_worth_an_index;
  for (const std::string_view mark : {".so", "-info", name.ends_with("__init__.py") ? "__init__.py" : ".py"}) {
    if (contains(name, mark) && (indexes_sources || !mark.ends_with(".py")) && name.find(m_after) == Bytes::npos) {
      const Index& index = index_of(mark);
      if (const auto found = index.by_name.find(name); found != index.by_name.end()) {
        std::copy_if(found->second.begin(), found->second.end(), std::back_inserter(mentions),
                     [first_list](const Mention& mention) { return mention.list >= first_list; });
      }
      return mentions;
    }
  }
  for (std::size_t i = first_list; i < m_lists.size() && !name.empty(); ++i) {
    const Bytes list = m_lists[i];
    for (std::size_t at = 0; (at = find_bytes(list, name, at)) != Bytes::npos; ++at) {
      const Bytes rest = list.substr(at + name.size());
      if ((at == 0 || list[at - 1] == m_before) && (rest.empty() || rest.front() == m_after)) {
        mentions.push_back({i, rest});
        break;
      }
    }
  }
  return mentions;
}

std::string_view header_value(std::string_view text, std::string_view name) {
  for (std::size_t at = 0; (at = text.find(name, at)) != Bytes::npos; ++at) {
    const std::string_view rest = text.substr(at + name.size());
    if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(':')) {
      return trim(rest.substr(1, rest.find('\n') - 1));
    }
  }
  return {};
}

}  // namespace symdoctor::packages
