#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

namespace gpubench {

// Keeps buffers from one case to the next, since making them takes longer than measuring. A buffer
// is in use for as long as the pointer that `take` gave lives. Only those of an equal `Key` can
// stand in for each other.
template <class Buffer, class Key>
class BufferPool {
 public:
  struct Item {
    std::shared_ptr<Buffer> buffer;
    std::size_t bytes = 0;
  };

  // The smallest unused one that is large enough, or else a new one, which replaces the unused.
  std::shared_ptr<Buffer> take(const Key& key, std::size_t bytes,
                               const std::function<Item()>& allocate) {
    const auto is_spare = [&](const Entry& entry) { return entry.key == key && entry.is_unused(); };
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return is_spare(entry) && entry.item.bytes >= bytes; });
    if (found != entries_.end()) {
      return found->item.buffer;
    }
    std::erase_if(entries_, is_spare);
    Item item = allocate();
    const auto place = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.item.bytes > item.bytes; });
    return entries_.insert(place, {.key = key, .item = std::move(item)})->item.buffer;
  }

  [[nodiscard]] bool has(const Key& key) const {
    return std::ranges::find(entries_, key, &Entry::key) != entries_.end();
  }

  void free_unused() { std::erase_if(entries_, std::mem_fn(&Entry::is_unused)); }

 private:
  struct Entry {
    Key key;
    Item item;

    [[nodiscard]] bool is_unused() const { return item.buffer.use_count() == 1; }
  };

  // By size.
  std::vector<Entry> entries_;
};

}  // namespace gpubench
