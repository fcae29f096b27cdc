// What a destination remembers of its tensors, so that the next batch rewrites only the cells that differ.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../core/buffer.hpp"
#include "../destinations/batch.hpp"

namespace unjag::detail {

/// What one line of a tensor holds, as bits.
struct line_record {
  consecutive tokens;  ///< the rest is `pad`
  std::uint64_t pad = 0;
  std::uint64_t value = 0;  ///< on every token, if it is `uniform`
  bool known = false;
  bool uniform = false;
};

/// The lines of one tensor.
struct trail {
  line_record* records = nullptr;
  std::size_t lines = 0;  ///< 0 for one that isn't worth remembering
  std::size_t width = 0;  ///< in elements
  std::size_t element_bytes = 0;
  const void* address = nullptr;
};

/// Narrow lines are written whole in less time than it takes to compare them.
template <class O, form Form>
constexpr trail trail_for([[maybe_unused]] const layout<Form>& shape) {
  if constexpr (painted<O> && !sizes_itself<O> && Form != form::flat && kernel::lane<typename O::element_type>) {
    const std::size_t width = element_count(O::shape(shape)) / larger<std::size_t>(shape.lines(), 1);
    if (width > kernel::narrow_width) return {nullptr, shape.lines(), width, sizeof(typename O::element_type)};
  }
  return {};
}

inline namespace UNJAG_DETAIL_BUILD {

/// Fills that are put off, so that the many empty ones cost no branch.
template <class T>
class patch_list {
 public:
  /// `origin` is the number of the canvas's first cell.
  patch_list(canvas<T> target, std::size_t origin) : target_(target), origin_(origin) {}

  UNJAG_INLINE void add_around(consecutive range, consecutive hole, T value) {
    if (size_ + 2 > capacity) flush();
    const consecutive kept = within(hole, range.first, range.count);
    add(range.first, kept.first, value);
    add(range.first + kept.end(), range.count - kept.end(), value);
  }

  UNJAG_INLINE void flush() {
    for (std::size_t i = 0, count = std::exchange(size_, 0); i < count; ++i) {
      kernel::write(target_.cells + (patches_[i].first - origin_), kernel::fill<T>{patches_[i].value},
                    patches_[i].count, target_.bypass_cache);
    }
  }

 private:
  static constexpr std::size_t capacity = 32;

  struct patch {
    std::size_t first;
    std::size_t count;
    T value;
  };

  UNJAG_INLINE void add(std::size_t first, std::size_t count, T value) {
    patches_[size_] = {first, count, value};
    size_ += count != 0 ? 1 : 0;
  }

  canvas<T> target_;
  std::size_t origin_;
  std::size_t size_ = 0;
  patch patches_[capacity];
};

/// A tensor whose cells are known from `before`. It notes what it leaves in `after`, which may be the same.
template <class T>
struct retained_canvas : canvas<T> {
  trail before;
  trail after;
  std::size_t first_line = 0;  ///< of the trails, at `cells`

  template <std::size_t Stride = 1, class Table, class Style>
  void paint(const Table& runs, T pad, Style style) const {
    if constexpr (kernel::lane<T> && !Table::flat) {
      if constexpr (Table::per_line != 0) {
        if (after.lines != 0) return repaint<Stride>(runs, pad, style);
      } else if (after.lines != 0 && before.records == after.records) {  // packs leave little padding to skip
        const std::size_t end = divide_up(runs.cells().end(), runs.width());
        for (std::size_t line = runs.cells().first / runs.width(); line < end; ++line)
          after.records[first_line + line] = {};
      }
    }
    canvas<T>::template paint<Stride>(runs, pad, style);
  }

  void dab(std::size_t line, std::size_t cell, T value) const {
    this->cells[cell] = value;
    if constexpr (kernel::lane<T>) {
      if (after.lines == 0) return;
      line_record& record = after.records[first_line + line];
      record = {{first_line * after.width + cell, 1}, record.pad, bits(value), record.known, true};
    }
  }

 private:
  static std::uint64_t bits(T value) { return std::bit_cast<kernel::unsigned_bits<T>>(value); }

  template <std::size_t Stride, class Table, class Style>
  UNJAG_NOINLINE void repaint(const Table& runs, T pad, Style style) const {
    constexpr std::size_t per_line = Table::per_line;
    constexpr bool is_uniform = std::same_as<Style, uniform<T>>;
    const std::size_t origin = first_line * after.width;
    patch_list<T> patches(*this, origin);
    T value = pad;
    if constexpr (is_uniform) {
      value = style.value;
    } else {
      kernel::draw_all(this->cells, run_strokes<Table, Style, Stride>(runs, style), this->bypass_cache);
    }
    for (std::size_t i = 0, lines = runs.lines().count; i < lines; ++i) {
      const std::size_t line = first_line + runs.lines()[i];
      const consecutive tokens{runs.cell(i * per_line) * Stride, runs.length(i * per_line, per_line) * Stride};
      if constexpr (requires { Style::skips; }) {
        kernel::sweep<false>(this->cells, tokens, pad,
                             run_strokes<Table, Style, Stride>(runs, style, consecutive{i * per_line, per_line}),
                             false);
      }
      const line_record now{{origin + tokens.first, tokens.count}, bits(pad), bits(value), true, is_uniform};
      // Pads what the new tokens don't cover of the old, and extends a uniform value over what the old didn't cover.
      for_each_old_line(line, [&](consecutive stretch, const line_record& old) UNJAG_INLINE_LAMBDA {
        patches.add_around(old.known && old.pad == now.pad ? common(stretch, old.tokens) : stretch, now.tokens, pad);
        if constexpr (is_uniform) {
          const bool same = old.known && old.uniform && old.value == now.value;
          patches.add_around(common(stretch, now.tokens), same ? old.tokens : consecutive{}, value);
        }
      });
      after.records[line] = now;
    }
    patches.flush();
  }

  /// If the width has changed, a line lies over several old ones.
  template <class Visit>
  UNJAG_INLINE void for_each_old_line(std::size_t line, Visit visit) const {
    static constexpr line_record unknown;
    const std::size_t end = (line + 1) * after.width;
    std::size_t at = line * after.width;
    for (std::size_t old = before.width == after.width ? line : at / larger<std::size_t>(before.width, 1); at < end;
         ++old) {
      const bool exists = old < before.lines;
      const std::size_t next = exists ? smaller(end, (old + 1) * before.width) : end;
      visit(consecutive{at, next - at}, exists ? before.records[old] : unknown);
      at = next;
    }
  }
};

}  // namespace UNJAG_DETAIL_BUILD

// A history is asked to `reserve` for a measured batch, which is its last chance to fail; for the `spacing` of the
// sections in an owned block; and to `begin` at some addresses. It then gives out a canvas for each section.

/// Every output, at the collator's own widths.
struct no_wishes {
  static constexpr bool wants(std::size_t /*section*/) { return true; }
  static constexpr bool impose(const auto& /*layouts*/) { return true; }
};

/// Remembers nothing.
struct no_history : no_wishes {
  static constexpr status reserve(const auto& /*shape*/) { return {}; }
  template <class Shape>
  UNJAG_INLINE static constexpr const Shape& spacing(const Shape& shape UNJAG_LIFETIME) {
    return shape;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
  static constexpr void begin(const auto&... /*unused*/) {}
  static constexpr void forget() {}

  template <class T, class = this_build>
  UNJAG_INLINE canvas<T> operator()(std::size_t /*section*/, T* cells, bool bypass_cache) const {
    return {cells, bypass_cache};
  }
};

/// For batches of any size. It keeps the last batch's lines while it notes the next one's.
class growing_history : public no_wishes {
 public:
  growing_history() = default;
  explicit growing_history(allocator memory) : before_(memory), after_(memory), rooms_(memory) {}

  template <class... Outputs>
  status reserve(const batch_shape<Outputs...>& shape) {
    std::size_t lines = 0;
    for (const trail& one : trails_for(shape)) lines += one.lines;
    if (rooms_.size() == 0) {
      UNJAG_TRY(rooms_.assign(sizeof...(Outputs), 0));
    }
    before_.trails.shrink_to(0);
    before_.records.shrink_to(0);
    UNJAG_TRY(before_.trails.resize(sizeof...(Outputs)));
    return before_.records.assign(lines, {});
  }

  /// A section keeps the most room that it has needed, so that the tensors after it stay where they are.
  template <class... Outputs>
  batch_shape<Outputs...> spacing(batch_shape<Outputs...> shape) const {
    for (std::size_t section = 0; section < sizeof...(Outputs); ++section) {
      std::size_t& bytes = batch_access::sizes(shape)[section];
      const std::size_t spare = aligned_bytes(larger(bytes, rooms_[section])) - aligned_bytes(bytes);
      batch_access::storage(shape) = saturating_add(batch_access::storage(shape), spare);
      bytes += spare;
    }
    return shape;
  }

  template <class... Outputs, class Addresses>
  void begin(const batch_shape<Outputs...>& shape, const Addresses& to) {
    std::swap(before_, after_);
    line_record* next = after_.records.data();
    std::size_t section = 0;
    for (trail one : trails_for(shape)) {
      one.records = std::exchange(next, next + one.lines);
      one.address = to[section];
      rooms_[section] = larger(rooms_[section], batch_access::sizes(shape)[section]);
      after_.trails[section++] = one;
    }
  }

  void forget() { after_.trails.shrink_to(0); }

  template <class T, class = this_build>
  retained_canvas<T> operator()(std::size_t section, T* cells, bool bypass_cache) const {
    const bool stayed = section < before_.trails.size() && before_.trails[section].address == cells &&
                        before_.trails[section].element_bytes == sizeof(T);
    return {{cells, bypass_cache}, stayed ? before_.trails[section] : trail{}, after_.trails[section]};
  }

 private:
  struct generation {
    buffer<trail> trails;
    buffer<line_record> records;

    generation() = default;
    explicit generation(allocator memory) : trails(memory), records(memory) {}
  };

  template <class... Outputs>
  static std::array<trail, sizeof...(Outputs)> trails_for(const batch_shape<Outputs...>& shape) {
    using design = blueprint<Outputs...>;
    return {trail_for<Outputs>(layout<design::forms[design::template axis_of<Outputs>()]>{
        batch_access::layouts(shape)[design::template axis_of<Outputs>()]})...};
  }

  generation before_;
  generation after_;
  buffer<std::size_t> rooms_;
};

}  // namespace unjag::detail
