// Paged attention. Each row lists the blocks that hold its cache, in order; a page is a block that is in use.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../kernel/copy.hpp"
#include "cache.hpp"
#include "lists.hpp"

namespace unjag {

/// How a cache is cut into blocks.
struct page_options {
  detail::size_option block_size{};  ///< required: the tokens in a block
};

/// The width of a block table is the longest list's unless stated.
template <element T>
struct block_table_options {
  detail::option<T> value{};  ///< after each row's blocks; -1 by default, but required if rows are added
  detail::size_option multiple_of{};
  detail::size_option width{};  ///< exactly this; a longer list is an error
};

namespace detail {

/// Most sizes are powers of two, for which a shift saves a division in every row.
class block_size {
 public:
  constexpr explicit block_size(page_options options)
      : size_(*options.block_size), shift_(std::has_single_bit(size_) ? std::countr_zero(size_) : -1) {}

  constexpr status validate() const {
    return size_ != 0 ? status() : bad_option("block_size must be given, and at least 1");
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t tokens() const { return size_; }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t page_of(std::size_t position) const {
    return shift_ >= 0 ? position >> shift_ : position / size_;
  }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t pages_for(std::size_t context) const {
    return context == 0 ? 0 : page_of(context - 1) + 1;
  }

 private:
  std::size_t size_;
  int shift_;
};

template <class Blocks>
constexpr bool require_blocks() {
  static_assert(
      about<(std::same_as<typename Blocks::kind, ragged<element_of<Blocks>>> && std::integral<element_of<Blocks>>),
            typename Blocks::key>,
      "unjag: blocks are a ragged field of integers");
  return true;
}

/// A row must hold the blocks of its context, and those that the step writes must be below `end`.
template <class Blocks>
UNJAG_INLINE constexpr status validate_blocks(const sequence_place& at, block_size size, const auto& held,
                                              std::uint64_t end, const char* reason) {
  const std::size_t pages = size.pages_for(at.end());
  if (pages > held.size()) [[unlikely]]
    return fault(errc::out_of_range, "the context needs %e blocks, but the row has %a", pages, held.size())
        .at(Blocks::name);
  for (std::size_t page = size.page_of(at.position); page < pages; ++page) {
    if (static_cast<std::uint64_t>(held[page]) >= end) [[unlikely]]
      return fault(errc::out_of_range, reason, 0, held[page]).at(Blocks::name);
  }
  return {};
}

/// What an output reads a list of blocks for. An output that reads none, such as `page_offsets`, must have the block
/// size of `page_indices` if there is one, and otherwise that of some `slot_mapping`.
enum class block_use : std::uint8_t { unread, slots, pages };

template <class O, class Along>
concept pages_along = same_anchor<typename O::along, Along> && pages_cache<O>;

template <class Base, block_use Use = block_use::unread, class Blocks = void>
struct paged_output : of_cache<Base> {
  static constexpr bool paged = true;
  static constexpr block_use use = Use;
  using block_list = Blocks;

  block_size size;

  template <class... Args>
  constexpr explicit paged_output(block_size given, Args... others) : of_cache<Base>(others...), size(given) {}

  /// A list of blocks has one size. An output that reads no list must have that of one of the lists.
  constexpr status check_options(const auto& outputs) const {
    block_use surest = block_use::unread;
    bool matched = true;
    for_each_output(outputs, [&]<class O>([[maybe_unused]] const O& other) {
      if constexpr (pages_along<O, typename Base::along>) {
        const bool same = other.size.tokens() == size.tokens();
        if constexpr (std::same_as<typename O::block_list, Blocks>) {
          if (surest == block_use::unread) matched &= same;
        } else if (Use == block_use::unread && O::use >= surest) {
          matched = same || (matched && O::use == surest);
          surest = O::use;
        }
      }
    });
    return matched ? size.validate() : bad_option("outputs for one list of blocks state different block sizes");
  }
};

struct slot_formula {
  block_size size;

  UNJAG_INLINE constexpr std::int64_t operator()(auto token, const auto& blocks) const {
    const auto position = static_cast<std::size_t>(token.position);
    const std::size_t page = size.page_of(position);
    if (page >= blocks.size()) [[unlikely]]
      return -1;
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(blocks[page]) - page) * size.tokens() + position);
  }
};

template <class To, class T, class Along, class Blocks>
struct slot_output : paged_output<token_formula<To, T, Along, slot_formula, field_list<Blocks>>, block_use::slots,
                                  typename Blocks::key> {
  static_assert(require_blocks<Blocks>());
  static_assert(about<std::signed_integral<T>, typename To::key>,
                "unjag: a slot needs a signed integer type: it is -1 on padding");

  static constexpr bool prefers_flat = true;
  using index = std::int64_t;

  std::uint64_t block_end = (static_cast<std::uint64_t>(highest<T>) + 1) / larger<std::size_t>(this->size.tokens(), 1);

  constexpr explicit slot_output(block_size given)
      : slot_output::paged_output(given, slot_formula{given}, option<T>(-1)) {}

  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& /*count*/, const auto& blocks) const {
    return validate_blocks<Blocks>(at, this->size, blocks, block_end,
                                   "block %a is negative, or its slots don't fit the element type");
  }

  UNJAG_INLINE status validate(const auto& job) const { return this->validate_rows(job.layout); }
};

/// It follows no field, so its cells count against no budget.
template <class To, class T, class Blocks, class... Key>
struct block_table_output {
  static_assert(require_blocks<Blocks>());
  static_assert((about<(scalar_kind<typename Key::kind> && std::integral<element_of<Key>>), typename Key::key> && ...),
                "unjag: a block table's key is a field declared as a scalar integer");

  using field = To;
  using element_type = T;
  using reads = field_list<Blocks, Key...>;
  static constexpr per written = per::row;
  static constexpr bool splits = true;
  static constexpr bool counts = true;
  static constexpr bool paged = true;
  static constexpr bool updates_lines = true;

  option<T> pad;
  width_rule own_rule;

  constexpr explicit block_table_output(const block_table_options<T>& options)
      : pad(options.value), own_rule(rule_from(options)) {}

  static constexpr auto shape(const auto& layout) { return std::array{layout.rows, layout.own}; }

  constexpr status check_options(const auto& outputs) const {
    bool adds_rows = false;
    for_each_output(outputs, [&]<class O>(const O& /*other*/) { adds_rows |= grows_rows<O>; });
    UNJAG_TRY(validate_added(adds_rows));
    return validate_values(pad.stated() ? pad : option<T>(-1));
  }

  template <class = this_build>
  UNJAG_INLINE status measure_row(const auto& rows, std::size_t row, std::size_t& longest) const {
    auto held = argument(rows, Blocks{}, row);
    if (held.size() > longest) {
      longest = held.size();
      if (own_rule(longest) < longest)
        return fault(errc::too_long, "%a blocks don't fit a width of %e", own_rule(longest), longest).at(Blocks::name);
    }
    return validate_elements<T>(held.data(), held.size()).at(Blocks::name);
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t own_extent(const extents& /*axis*/, std::size_t longest) const {
    return own_rule(longest);
  }

  UNJAG_INLINE status validate(const auto& job) const { return validate_added(job.rows.count != job.layout.rows); }

  [[nodiscard]] UNJAG_INLINE constexpr T padding() const { return pad.value_or(cast_to<T>(-1)); }

  template <class Line = known_line, class = this_build>
  UNJAG_INLINE bool write_row(const auto& rows, std::size_t row, std::size_t columns, auto out,
                              Line&& line = {}) const {
    const std::uint64_t key = (std::uint64_t{0} | ... | static_cast<std::uint64_t>(argument(rows, Key{}, row)));
    auto held = argument(rows, Blocks{}, row);
    if (held.size() > columns) return false;
    const auto last_of = [&](std::size_t count) UNJAG_INLINE_LAMBDA {
      return count == 0 ? 0 : static_cast<std::uint64_t>(held[count - 1]);
    };
    // Comparing one entry costs little, and catches most keys that are wrongly used again.
    const bool grew = line.keyed && line.key == key && line.length <= held.size() && line.last == last_of(line.length);
    const std::size_t kept = grew ? line.length : 0;
    if (kept != held.size()) kernel::copy(out + row * columns + kept, held.data() + kept, held.size() - kept);
    pad_from(out + row * columns, held.size(), smaller(line.length, columns));
    line = {held.size(), key, last_of(held.size()), sizeof...(Key) != 0};
    return true;
  }

  template <class = this_build>
  void empty_line(std::size_t row, std::size_t columns, auto out, known_line& line) const {
    pad_from(out + row * columns, 0, smaller(line.length, columns));
    line = {.length = 0};
  }

  template <class = this_build>
  void write_added(consecutive rows, std::size_t columns, auto out) const {
    kernel::fill(out + rows.first * columns, *pad, rows.count * columns);
  }

 private:
  template <class = this_build>
  UNJAG_INLINE void pad_from(auto line, std::size_t first, std::size_t end) const {
    if (first < end) kernel::fill(line + first, padding(), end - first);
  }

  [[nodiscard]] constexpr status validate_added(bool adds_rows) const {
    if (pad.stated() || !adds_rows) return {};
    return bad_option("rows are added, so state the value of their blocks: 0 for vLLM, or -1 for onnxruntime-genai");
  }
};

struct page_count_formula {
  block_size size;
  UNJAG_INLINE constexpr std::size_t operator()(const sequence_place& at) const { return size.pages_for(at.end()); }
};

template <class To, class T, class Along>
struct page_offset_output : paged_output<total_formula<To, T, Along, page_count_formula>> {
  constexpr explicit page_offset_output(block_size given)
      : page_offset_output::paged_output(given, page_count_formula{given}) {}

  static constexpr auto shape(const auto& layout) { return std::array{saturating_add(layout.rows, 1)}; }

  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& total) const {
    total = saturating_add(total, this->formula(at));
    return {};
  }

  UNJAG_INLINE status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job.layout));
    return validate_count<T>(job.layout.own);
  }
};

template <class To, class T, class Along, class Blocks>
struct page_index_output : paged_output<list_output<To, T, Along>, block_use::pages, typename Blocks::key> {
  static_assert(require_blocks<Blocks>());

  using reads = field_list<Blocks>;
  using page_index_output::paged_output::paged_output;

  template <class = this_build>
  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& count, const auto& blocks) const {
    UNJAG_TRY(validate_blocks<Blocks>(at, this->size, blocks, std::uint64_t{1} << 63U, "block %a is negative"));
    const std::size_t pages = this->size.pages_for(at.end());
    count += pages;
    return validate_elements<T>(blocks.data(), pages).at(Blocks::name);
  }

  UNJAG_INLINE status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job.layout));
    return this->validate_entries(job);
  }

  template <class = this_build>
  UNJAG_INLINE bool write_sequence(const sequence_place& at, counter& count, auto out, const auto& blocks) const {
    const std::size_t pages = this->size.pages_for(at.end());
    if (pages > smaller(blocks.size(), count.end - count.at)) return false;
    kernel::copy(out + std::exchange(count.at, count.at + pages), blocks.data(), pages);
    return true;
  }
};

struct last_page_formula {
  block_size size;
  UNJAG_INLINE constexpr std::size_t operator()(const sequence_place& at) const {
    return at.end() == 0 ? 0 : at.end() - size.page_of(at.end() - 1) * size.tokens();
  }
};

template <class To, class T, class Along>
struct last_page_output : paged_output<sequence_formula<To, T, Along, last_page_formula>> {
  constexpr explicit last_page_output(block_size given)
      : last_page_output::paged_output(given, last_page_formula{given}) {}

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  UNJAG_INLINE status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job.layout));
    return validate_count<T>(smaller(this->size.tokens(), job.layout.position_end));
  }
};

}  // namespace detail

/// Where each token's key and value go: `blocks[position / block_size] * block_size + position % block_size`, and -1
/// on padding. A row with too few blocks is an error.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Blocks>
constexpr auto slot_mapping(To /*to*/, Along /*along*/, Blocks /*blocks*/, page_options options) {
  return detail::slot_output<To, detail::element_for<T, To>, Along, Blocks>(detail::block_size(options));
}

/// `[B, blocks]`: all that each row holds. It counts against no token budget.
template <class T = void, detail::any_field To, detail::any_field Blocks>
constexpr auto block_table(To /*to*/, Blocks /*blocks*/,
                           const block_table_options<detail::element_for<T, To, std::int32_t>>& options = {}) {
  return detail::block_table_output<To, detail::element_for<T, To, std::int32_t>, Blocks>(options);
}

/// The same for lists that only grow while their `key`, an integer field, stays the same. Where a line has the key that
/// it had, a retained destination gets just the new entries.
template <class T = void, detail::any_field To, detail::any_field Blocks, detail::any_field Key>
constexpr auto block_table(To /*to*/, Blocks /*blocks*/, Key /*key*/,
                           const block_table_options<detail::element_for<T, To, std::int32_t>>& options = {}) {
  return detail::block_table_output<To, detail::element_for<T, To, std::int32_t>, Blocks, Key>(options);
}

/// `[B + 1]`: 0, then the running total of the blocks that each row's context uses.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto page_offsets(To /*to*/, Along /*along*/, page_options options) {
  return detail::page_offset_output<To, detail::element_for<T, To, std::int32_t>, Along>(detail::block_size(options));
}

/// The blocks that each row's context uses, end to end. A row with too few is an error.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Blocks>
constexpr auto page_indices(To /*to*/, Along /*along*/, Blocks /*blocks*/, page_options options) {
  return detail::page_index_output<To, detail::element_for<T, To, std::int32_t>, Along, Blocks>(
      detail::block_size(options));
}

/// `[B]`: the tokens in each row's last page, from 1 to `block_size`; 0 for a row with no context.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_page_lengths(To /*to*/, Along /*along*/, page_options options) {
  return detail::last_page_output<To, detail::element_for<T, To, std::int32_t>, Along>(detail::block_size(options));
}

}  // namespace unjag
