#pragma once

#include <array>
#include <mutex>
#include <string>
#include <type_traits>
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
    Shard& shard = shard_of(key);
    const std::scoped_lock lock(shard.mutex);
    return shard.answers.try_emplace(key, std::move(answer)).first->second;
  }

  [[nodiscard]] const Answer* find(const Key& key) const {
    Shard& shard = shard_of(key);
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.answers.find(key);
    return found == shard.answers.end() ? nullptr : &found->second;
  }

 private:
  struct Shard {
    std::mutex mutex;
    Map<Key, Answer> answers;
  };

  // Threads ask about names at such a rate that they would queue for one lock.
  static constexpr bool k_is_by_name = std::is_same_v<Key, std::string>;

  Shard& shard_of(const Key& key) const {
    if constexpr (k_is_by_name) {
      return m_shards[key.size() % m_shards.size()];
    } else {
      return m_shards.front();
    }
  }

  mutable std::array<Shard, k_is_by_name ? 16 : 1> m_shards;
};

}  // namespace symdoctor
