// Paged attention. Each row lists the blocks that hold its cache, in order; a page is a block that is in use.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../blueprint.hpp"
#include "cache.hpp"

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

constexpr status validate_pages(std::size_t needed, std::size_t held) {
  return needed <= held ? status()
                        : fault(errc::out_of_range, "the context needs %e blocks, but the row has %a", needed, held);
}

constexpr error unknown_block() {
  return bad_option("rows are added, so state the value of their blocks: 0 for vLLM, or -1 for onnxruntime-genai");
}

/// How surely an output's list of blocks is the one that an output with no list describes.
enum class block_use : std::uint8_t { unread, slots, pages };

template <class To, class T, class Along, block_use Use = block_use::unread, class Blocks = void>
struct paged_output : cache_output<To, T, Along> {
  static constexpr bool paged = true;
  static constexpr block_use use = Use;
  using block_list = Blocks;
  block_size size;

  /// A list of blocks has one size. An output that reads no list must have that of one of the lists.
  constexpr const char* conflict_with(const auto&... others) const {
    block_use surest = block_use::unread;
    bool matched = true;
    const auto compare = [&]<class O>([[maybe_unused]] const O& other) {
      if constexpr (requires { requires same_anchor<typename O::along, Along> && O::use >= block_use::unread; }) {
        const bool same = other.size.tokens() == size.tokens();
        if constexpr (std::same_as<typename O::block_list, Blocks>) {
          if (surest == block_use::unread) matched &= same;
        } else if (Use == block_use::unread && O::use >= surest) {
          matched = same || (matched && O::use == surest);
          surest = O::use;
        }
      }
    };
    (compare(others), ...);
    return matched ? nullptr : "outputs for one list of blocks state different block sizes";
  }

  constexpr status validate_options(const auto& job) const {
    UNJAG_TRY(size.validate());
    return this->validate_rows(job);
  }

  [[nodiscard]] UNJAG_INLINE std::size_t pages_of(const auto& column, std::size_t row) const {
    return size.pages_for(fed_positions(column, row).end());
  }
};

template <class To, class T, class Along, class Blocks>
struct slot_output : paged_output<To, T, Along, block_use::slots, typename Blocks::key> {
  static constexpr bool prefers_flat = true;
  static_assert(require_blocks<Blocks>());
  static_assert(about<std::signed_integral<T>, typename To::key>,
                "unjag: a slot needs a signed integer type: it is -1 on padding");

  using reads = field_list<Blocks>;
  using painted = any_on_axis;

  static constexpr auto shape(const auto& layout) { return layout.per_token(); }

  UNJAG_FLATTEN status validate(const auto& job) const {
    UNJAG_TRY(this->validate_options(job));
    const block_size cut = this->size;
    const auto tokens = job.column(Along{});
    const auto blocks = job.column(Blocks{});
    const std::uint64_t block_end = (static_cast<std::uint64_t>(highest<T>) + 1) / cut.tokens();
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      const consecutive fed = fed_positions(tokens, row);
      const auto held = blocks[row];
      const std::size_t pages = cut.pages_for(fed.end());
      if (pages > held.size()) return validate_pages(pages, held.size()).at(Blocks::name, job.source_row(row));
      for (std::size_t page = cut.page_of(fed.first); page < pages; ++page) {
        if (fits<std::uint64_t>(held[page]) && static_cast<std::uint64_t>(held[page]) < block_end) continue;
        return fault(errc::out_of_range, "block %a is negative, or its slots don't fit the element type", 0, held[page])
            .at(Blocks::name, job.source_row(row));
      }
    }
    return {};
  }

  void paint_runs(const auto& runs, const auto& canvas) const { canvas.pad_only(runs, T{-1}); }

  void write(const auto& job, T* out) const {
    job.for_each_block(Along{}, [&](const auto& runs) {
      const auto blocks = job.column(Blocks{});
      const block_size cut = this->size;
      for (std::size_t run = 0, count = runs.size(); run < count; ++run) {
        const auto held = blocks[runs.line(run)];
        std::size_t page = cut.page_of(runs.position(run));
        std::size_t inside = runs.position(run) - page * cut.tokens();
        T* next = out + runs.cell(run);
        for (std::size_t left = runs.length(run); left != 0; ++page, inside = 0) {
          const std::size_t some = smaller(cut.tokens() - inside, left);
          const std::uint64_t first = static_cast<std::uint64_t>(held[page]) * cut.tokens() + inside;
          kernel::write(next, kernel::count_up<T>{static_cast<std::int64_t>(first)}, some);
          next += some;
          left -= some;
        }
      }
    });
  }
};

/// The blocks of some rows, as strokes one `step` apart.
template <class T, class C>
struct block_lists {
  C blocks;
  consecutive rows;
  std::size_t step;

  [[nodiscard]] UNJAG_INLINE std::size_t size() const { return rows.count; }
  UNJAG_INLINE auto operator[](std::size_t index) const {
    const auto held = blocks[rows[index]];
    return kernel::stroke<kernel::convert<T, typename C::kind::element_type>>{
        {held.data()}, rows[index] * step, held.size()};
  }
};

/// It follows no field, so its cells count against no budget.
template <class To, class T, class Blocks>
struct block_table_output {
  static_assert(require_blocks<Blocks>());

  using field = To;
  using element_type = T;
  using reads = field_list<Blocks>;
  static constexpr bool splits = true;
  static constexpr bool has_own_extent = true;

  static constexpr bool paged = true;
  option<T> pad;
  width_rule rule;

  template <class... Others>
  constexpr const char* conflict_with(const Others&... /*others*/) const {
    return !pad.stated() && (grows_rows<Others> || ...) ? unknown_block().reason : nullptr;
  }

  static constexpr auto shape(const auto& layout) { return std::array{layout.rows, layout.own}; }

  result<std::size_t> own_extent(const auto& job) const {
    if (rule.problem() != nullptr) return bad_option(rule.problem());
    UNJAG_TRY(validate_values(pad.stated() ? pad : option<T>(-1)));
    if (!pad.stated() && job.rows.count != 0 && job.source_row(job.rows.count - 1) == error::no_row)
      return unknown_block();
    const auto blocks = job.column(Blocks{});
    std::size_t longest = 0;
    for (std::size_t row = 0; row < job.rows.count; ++row) longest = larger(longest, blocks[row].size());
    const std::size_t columns = rule(longest);
    for (std::size_t row = 0; columns < longest; ++row) {
      if (blocks[row].size() <= columns) continue;
      return fault(errc::too_long, "%a blocks don't fit a width of %e", columns, blocks[row].size())
          .at(Blocks::name, job.source_row(row));
    }
    return columns;
  }

  status validate([[maybe_unused]] const auto& job) const {
    if constexpr (!widens_to<element_of<Blocks>, T>) {
      const auto blocks = job.column(Blocks{});
      for (std::size_t row = 0; row < job.rows.count; ++row) {
        UNJAG_TRY(validate_elements<T>(blocks[row].data(), blocks[row].size()).at(Blocks::name, job.source_row(row)));
      }
    }
    return {};
  }

  void write(const auto& job, T* out) const {
    const std::size_t columns = job.layout.own;
    job.paint_grid(kernel::grid<T>{out, job.rows.first * columns, columns, pad.value_or(cast_to<T>(-1))},
                   block_lists<T, decltype(job.column(Blocks{}))>{job.column(Blocks{}), job.rows, columns});
  }
};

template <class To, class T, class Along>
struct page_offset_output : paged_output<To, T, Along> {
  static constexpr bool splits = false;

  static constexpr auto shape(const auto& layout) { return std::array{saturating_add(layout.rows, 1)}; }

  status validate(const auto& job) const {
    UNJAG_TRY(this->validate_options(job));
    if (fits<T>(saturating_multiply(this->size.pages_for(job.layout.position_end), job.layout.rows))) return {};
    std::size_t total = 0;
    for (std::size_t row = 0; row < job.rows.count; ++row)
      total = saturating_add(total, this->pages_of(job.column(Along{}), row));
    return validate_count<T>(total);
  }

  UNJAG_FLATTEN void write(const auto& job, T* out) const {
    *out = T{};
    std::size_t total = 0;
    this->write_each(job, out + 1,
                     [&, cut = this->size](consecutive fed) { return total += cut.pages_for(fed.end()); });
  }
};

template <class To, class T, class Along, class Blocks>
struct page_index_output : paged_output<To, T, Along, block_use::pages, typename Blocks::key> {
  static_assert(require_blocks<Blocks>());

  using reads = field_list<Blocks>;
  static constexpr bool splits = false;
  static constexpr bool has_own_extent = true;

  static constexpr auto shape(const auto& layout) { return std::array{layout.own}; }

  UNJAG_FLATTEN result<std::size_t> own_extent(const auto& job) const {
    UNJAG_TRY(this->validate_options(job));
    const auto tokens = job.column(Along{});
    const auto blocks = job.column(Blocks{});
    std::size_t total = 0;
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      const std::size_t pages = this->pages_of(tokens, row);
      status outcome = validate_pages(pages, blocks[row].size());
      for (std::size_t page = this->size.page_of(fed_positions(tokens, row).first); outcome && page < pages; ++page) {
        if (!fits<std::uint64_t>(blocks[row][page]))
          outcome = fault(errc::out_of_range, "block %a is negative", 0, blocks[row][page]);
      }
      if constexpr (!widens_to<element_of<Blocks>, T>) {
        if (outcome) outcome = validate_elements<T>(blocks[row].data(), pages);
      }
      if (!outcome) return outcome.error().at(Blocks::name, job.source_row(row));
      total += pages;
    }
    return total;
  }

  UNJAG_FLATTEN void write(const auto& job, T* out) const {
    const auto tokens = job.column(Along{});
    const auto blocks = job.column(Blocks{});
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      const std::size_t pages = this->pages_of(tokens, row);
      job.copy(out, blocks[row].data(), pages);
      out += pages;
    }
  }
};

template <class To, class T, class Along>
struct last_page_output : paged_output<To, T, Along> {
  status validate(const auto& job) const {
    UNJAG_TRY(this->validate_options(job));
    return validate_count<T>(smaller(this->size.tokens(), job.layout.position_end));
  }

  UNJAG_FLATTEN void write(const auto& job, T* out) const {
    this->write_each(job, out, [cut = this->size](consecutive fed) {
      return fed.end() == 0 ? 0 : fed.end() - cut.page_of(fed.end() - 1) * cut.tokens();
    });
  }
};

}  // namespace detail

/// Where each token's key and value go: `blocks[position / block_size] * block_size + position % block_size`, and -1
/// on padding. A row with too few blocks is an error.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Blocks>
constexpr auto slot_mapping(To /*to*/, Along /*along*/, Blocks /*blocks*/, page_options options) {
  return detail::slot_output<To, detail::element_for<T, To>, Along, Blocks>{{{}, detail::block_size(options)}};
}

/// `[B, blocks]`: all that each row holds. It counts against no token budget.
template <class T = void, detail::any_field To, detail::any_field Blocks>
constexpr auto block_table(To /*to*/, Blocks /*blocks*/,
                           const block_table_options<detail::element_for<T, To, std::int32_t>>& options = {}) {
  return detail::block_table_output<To, detail::element_for<T, To, std::int32_t>, Blocks>{
      options.value, {options.multiple_of, options.width, {}, detail::free_width{}, detail::width_words}};
}

/// `[B + 1]`: 0, then the running total of the blocks that each row's context uses.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto page_offsets(To /*to*/, Along /*along*/, page_options options) {
  return detail::page_offset_output<To, detail::element_for<T, To, std::int32_t>, Along>{
      {{}, detail::block_size(options)}};
}

/// The blocks that each row's context uses, end to end. A row with too few is an error.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Blocks>
constexpr auto page_indices(To /*to*/, Along /*along*/, Blocks /*blocks*/, page_options options) {
  return detail::page_index_output<To, detail::element_for<T, To, std::int32_t>, Along, Blocks>{
      {{}, detail::block_size(options)}};
}

/// `[B]`: the tokens in each row's last page, from 1 to `block_size`; 0 for a row with no context.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_page_lengths(To /*to*/, Along /*along*/, page_options options) {
  return detail::last_page_output<To, detail::element_for<T, To, std::int32_t>, Along>{
      {{}, detail::block_size(options)}};
}

}  // namespace unjag
