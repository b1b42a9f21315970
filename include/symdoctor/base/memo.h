#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace symdoctor {

// Answers that are worked out once, and stay where they are for as long as the memo lives. Safe to use from any thread.
template <typename Answer, typename Key = std::string, template <typename...> typename Map = std::unordered_map>
class Memo {
 public:
  // The lock is not held while an answer is worked out, so two threads may both do so. The first answer is kept.
  template <typename Make>
  const Answer& get(const Key& key, Make make) const {
    if (const Answer* known = find(key)) {
      return *known;
    }
    Answer answer = make();
    const std::scoped_lock lock(m_mutex);
    return m_answers.try_emplace(key, std::move(answer)).first->second;
  }

  [[nodiscard]] const Answer* find(const Key& key) const {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_answers.find(key);
    return found == m_answers.end() ? nullptr : &found->second;
  }

 private:
  mutable std::mutex m_mutex;
  mutable Map<Key, Answer> m_answers;
};

}  // namespace symdoctor
