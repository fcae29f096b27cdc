// Arrow arrays built by hand, as a producer would: their memory goes when they are released, and releases are counted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <list>
#include <optional>
#include <string>
#include <unjag/interop/arrow.hpp>
#include <utility>
#include <vector>

namespace by_hand {

using bytes = std::optional<std::string>;

struct node {
  std::string format;
  std::int64_t length = 0;
  std::vector<bytes> buffers{};
  std::vector<node> children{};
  std::string name{};
  bytes metadata{};
  std::int64_t offset = 0;
  std::int64_t null_count = 0;
  std::size_t misalignment = 0;
  std::vector<node> dictionary{};  ///< none or one

  node named(std::string text) && {
    name = std::move(text);
    return std::move(*this);
  }
  node sliced(std::int64_t first, std::int64_t count) && {
    offset += first;
    length = count;
    return std::move(*this);
  }
  node indexing(node entries) && {
    dictionary = {std::move(entries)};
    return std::move(*this);
  }
  node with_nulls(const std::string& valid, std::int64_t count) &&;
  node as_tensor(const std::string& json) &&;
};

template <class T>
std::string raw(const std::vector<T>& values) {
  return values.empty() ? "" : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

/// "101" as a bitmap.
inline std::string packed(const std::string& digits) {
  std::string bits((digits.size() + 7) / 8, 0);
  for (std::size_t i = 0; i < digits.size(); ++i)
    bits[i / 8] = static_cast<char>(bits[i / 8] | (digits[i] & 1) << i % 8);
  return bits;
}

inline std::int64_t count_of(const auto& items) { return static_cast<std::int64_t>(items.size()); }

inline node node::with_nulls(const std::string& valid, std::int64_t count) && {
  buffers[0] = packed(valid);
  null_count = count;
  return std::move(*this);
}

inline node node::as_tensor(const std::string& json) && {
  metadata = raw<std::int32_t>({3});
  for (const std::string& text : std::vector<std::string>{"other", "", "ARROW:extension:metadata", json,
                                                          "ARROW:extension:name", "arrow.fixed_shape_tensor"}) {
    *metadata += raw<std::int32_t>({static_cast<std::int32_t>(text.size())}) + text;
  }
  return std::move(*this);
}

template <class T>
node numbers(const char* format, const std::vector<T>& values) {
  return {format, count_of(values), {{}, raw(values)}};
}
inline node int32s(const std::vector<std::int32_t>& values) { return numbers("i", values); }
inline node bools(const std::string& digits) { return {"b", count_of(digits), {{}, packed(digits)}}; }
inline node strings(const std::vector<std::int32_t>& offsets, const std::string& letters) {
  return {"u", count_of(offsets) - 1, {{}, raw(offsets), letters}};
}
inline node list(const std::vector<std::int32_t>& offsets, node items) {
  return {"+l", count_of(offsets) - 1, {{}, raw(offsets)}, {std::move(items)}};
}
inline node large_list(const std::vector<std::int64_t>& offsets, node items) {
  return {"+L", count_of(offsets) - 1, {{}, raw(offsets)}, {std::move(items)}};
}
inline node fixed_list(std::int64_t size, node items) {
  return {"+w:" + std::to_string(size), items.length / size, {bytes()}, {std::move(items)}};
}
inline node structs(std::vector<node> columns) { return {"+s", columns[0].length, {bytes()}, std::move(columns)}; }

/// Gives out structs, and counts those that are still to be released.
class producer {
 public:
  int unreleased = 0;
  int child_releases = 0;  ///< which a consumer must never call

  ArrowSchema schema(const node& from) { return root<ArrowSchema>(from); }
  ArrowArray array(const node& from) { return root<ArrowArray>(from); }

  /// After its chunks, the stream ends or, given a `failure`, returns that.
  ArrowArrayStream stream(node type, std::vector<node> chunks, int failure = 0) {
    struct state {
      producer* maker;
      node type;
      std::vector<node> chunks;
      int failure;
      std::size_t next = 0;
    };
    static constexpr auto of = [](ArrowArrayStream* self) -> state& {
      return *static_cast<state*>(self->private_data);
    };
    ++unreleased;
    return {[](ArrowArrayStream* self, ArrowSchema* out) {
              *out = of(self).maker->schema(of(self).type);
              return 0;
            },
            [](ArrowArrayStream* self, ArrowArray* out) {
              state& at = of(self);
              const bool ended = at.next == at.chunks.size();
              *out = ended ? ArrowArray{} : at.maker->array(at.chunks[at.next++]);
              return ended ? at.failure : 0;
            },
            [](ArrowArrayStream*) { return "the disk is gone"; },
            [](ArrowArrayStream* self) {
              --of(self).maker->unreleased;
              delete &of(self);
              self->release = nullptr;
            },
            new state{this, std::move(type), std::move(chunks), failure}};
  }

 private:
  template <class Struct>
  struct holdings {
    producer* maker;
    std::list<std::vector<char>> blocks{};  ///< of exact sizes, for the address sanitizer
    std::list<std::vector<const void*>> buffer_lists{};
    std::list<std::vector<Struct*>> child_lists{};
    std::list<Struct> structs{};

    const char* keep(const bytes& given, std::size_t shift = 0) {
      if (!given) return nullptr;
      auto& block = blocks.emplace_back(shift + given->size());
      if (!given->empty()) std::memcpy(block.data() + shift, given->data(), given->size());
      return block.data() + shift;
    }

    void fill(ArrowSchema& made, const node& from) {
      made.format = keep(from.format + '\0');
      made.name = keep(from.name + '\0');
      made.metadata = keep(from.metadata);
    }

    void fill(ArrowArray& made, const node& from) {
      auto& buffers = buffer_lists.emplace_back();
      for (const bytes& buffer : from.buffers) buffers.push_back(keep(buffer, from.misalignment));
      made = {from.length, from.null_count, from.offset, count_of(buffers), 0, buffers.data(), {}, {}, {}, {}};
    }

    Struct& build(const node& from) {
      Struct& made = structs.emplace_back();
      fill(made, from);
      auto& children = child_lists.emplace_back();
      for (const node& child : from.children) children.push_back(&build(child));
      made.n_children = count_of(children);
      made.children = children.data();
      if (!from.dictionary.empty()) made.dictionary = &build(from.dictionary[0]);
      made.private_data = this;
      made.release = [](Struct* self) { ++static_cast<holdings*>(self->private_data)->maker->child_releases; };
      return made;
    }
  };

  template <class Struct>
  Struct root(const node& from) {
    ++unreleased;
    Struct made = (new holdings<Struct>{this})->build(from);
    made.release = [](Struct* self) {
      const auto* held = static_cast<holdings<Struct>*>(self->private_data);
      --held->maker->unreleased;
      delete held;
      self->release = nullptr;
    };
    return made;
  }
};

}  // namespace by_hand
