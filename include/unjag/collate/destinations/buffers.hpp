// Collates into the caller's memory for each output.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

#include "../loop/stated_sizes.hpp"
#include "buffer_kinds.hpp"
#include "memory.hpp"

namespace unjag {

/// The caller's memory for each output: `buffers{col::ids = std::span(input, count), col::mask = a_vector}`. A buffer
/// with a shape states the batch's sizes, and one with strides is written in them.
template <class... Entries>
class buffers {
 public:
  template <detail::any_binding... Bindings>
  constexpr explicit buffers(Bindings&&... each) : spans_(Entries{detail::buffer_from(each.value)}...) {
    static_assert((detail::about<detail::outlives_call<decltype(each.value)>, typename Entries::field::key> && ...),
                  "unjag: view of a temporary: a buffer must outlive the call");
  }

  template <detail::any_field F>
  constexpr auto operator[](F /*field*/) const {
    constexpr bool given = detail::lists<typename decltype(spans_)::fields, F>;
    static_assert(detail::about<given, typename F::key>, "unjag: no buffer is given for this output");
    if constexpr (given) return detail::value_at<typename F::key>(spans_);
  }

 private:
  detail::by_field<Entries...> spans_;
};

template <detail::any_binding... Bindings>
buffers(Bindings&&... each)
    -> buffers<detail::entry<typename Bindings::field, decltype(detail::buffer_from(each.value))>...>;

namespace detail {

/// What collating into buffers returns. Tensors with strides can't be shown as dense ones, so then it is only the
/// sizes.
template <class... Entries, class... Outputs>
auto written_to(const buffers<Entries...>&, const prepared<Outputs...>&)
    -> std::conditional_t<(gives_strides<typename Entries::type> || ...), batch_shape<Outputs...>,
                          batch_tensors<Outputs...>>;

/// Whether the loop is given a `strided_pointer` for an output. One whose `write` takes only a plain pointer isn't.
template <class Buffer, class O, class Job>
concept written_in_strides =
    gives_strides<Buffer> && (!writes<O, Job> || writes<O, Job, strided_pointer<typename O::element_type>>);

template <class Design, std::uint64_t Strided>
struct buffer_constraints : stated_sizes<Design> {
  static constexpr std::uint64_t strided = Strided;
};

inline namespace UNJAG_DETAIL_BUILD {

/// `Usual` are the engine's constraints where no buffer has a shape.
template <class Usual, class Buffers, class D, class... Outputs>
class buffer_writer {
  using design = blueprint<Outputs...>;

  template <class O>
  using buffer_of = decltype(std::declval<const Buffers&>()[field_of<O>{}]);

  template <class O>
  static constexpr bool in_strides =
      written_in_strides<buffer_of<O>, O, job<D, design::template form_of<O>, false, siblings<Outputs...>>>;

  static constexpr bool any_strides = (gives_strides<buffer_of<Outputs>> || ...);
  static_assert(!any_strides || sizeof...(Outputs) <= 64, "unjag: with strides, a collator has at most 64 outputs");

  using constraints = std::conditional_t<
      (has_shape<buffer_of<Outputs>> || ...),
      buffer_constraints<design, (std::uint64_t{0} | ... |
                                  (std::uint64_t{in_strides<Outputs>} << design::template section_of<Outputs> % 64))>,
      Usual>;

 public:
  using written = decltype(written_to(std::declval<const Buffers&>(), std::declval<const prepared<Outputs...>&>()));

  template <class History, class... Executor>
  UNJAG_INLINE static result<written> write(const Buffers& given, History& history, const prepared<Outputs...>& plan,
                                            const D& rows, Executor&... run) {
    constraints sizes;
    status outcome = plan.sizes.problem();
    (void)(outcome.ok() && ... && succeeds(outcome, state_sizes<Outputs>(given, plan, sizes).at(Outputs::field::name)));
    UNJAG_TRY(outcome);

    engine<constraints, D, Outputs...> work(plan, rows, sizes);
    batch_shape<Outputs...> shape;
    claims claimed{claim_of(range_of(given[field_of<Outputs>{}]))...};
    UNJAG_TRY(work.measure(shape, enclosing(std::array{range_of(given[field_of<Outputs>{}])...})));
    (void)(succeeds(outcome, claim<Outputs>(given, shape, work, claimed).at(Outputs::field::name)) && ...);
    UNJAG_TRY(outcome);
    UNJAG_TRY(history.reserve(shape));

    batch_tensors<Outputs...> tensors;
    UNJAG_TRY([&](auto&&... each) UNJAG_INLINE_LAMBDA {
      batch_access::starts(tensors) = {each.address()...};
      return write_tensors<tracing::nothing>(work, shape, tensors, history, run...);
    }(section<Outputs>(given[field_of<Outputs>{}])...));
    if constexpr (any_strides) {
      batch_access::copy_layouts(tensors, shape);
      return shape;
    } else {
      return tensors;
    }
  }

 private:
  using claim_of = std::conditional_t<any_strides, footprint, address_range>;
  using claims = std::array<claim_of, sizeof...(Outputs)>;

  template <class O, bool = in_strides<O>>
  struct section {
    void* first;

    UNJAG_INLINE explicit section(const buffer_of<O>& memory) : first(memory.data()) {}
    [[nodiscard]] UNJAG_INLINE void* address() const { return first; }
  };

  template <class O>
  struct section<O, true> {
    stride_map map;
    strided_pointer<typename O::element_type> pointer;

    explicit section(const buffer_of<O>& memory) : map(memory), pointer(memory.data(), map) {}
    void* address() { return &pointer; }
  };

  template <class Buffer>
  UNJAG_INLINE static address_range range_of(const Buffer& memory) {
    if constexpr (gives_strides<Buffer>) {
      return memory_of(memory);
    } else {
      return memory_of(memory.data(), memory.size());
    }
  }

  /// A buffer may leave out a batch axis of 1. Where it differs in other axes of 1, its shape is only compared.
  template <class O>
  UNJAG_INLINE static status state_sizes([[maybe_unused]] const Buffers& given,
                                         [[maybe_unused]] const prepared<Outputs...>& plan,
                                         [[maybe_unused]] constraints& sizes) {
    if constexpr (has_shape<buffer_of<O>>) {
      const auto memory = given[field_of<O>{}];
      if constexpr (gives_strides<buffer_of<O>>) {
        UNJAG_TRY(memory.validate());
      }
      const O& one = output_in<O>(plan.outputs);
      const auto shape = memory.shape();
      const std::size_t missing = one.shape(layout<design::template form_of<O>>{}).size() - shape.size();
      constexpr bool packs =
          design::leaders::apply([]<class... F>(F...) { return (column_in<D, F>::traits.packed || ...); });
      constraints stated = sizes;
      for (std::size_t axis = 0; missing <= 1 && axis < missing + shape.size(); ++axis) {
        const auto conflict =
            stated.template state<packs>(one, axis, axis < missing ? 1 : shape[axis - missing], plan.sizes);
        if (conflict) return missing == 0 ? shape_mismatch(conflict->other, conflict->given) : status();
      }
      sizes = stated;
    }
    return {};
  }

  /// Checks one buffer, and notes what will be written of it.
  template <class O>
  UNJAG_INLINE static status claim(const Buffers& given, const batch_shape<Outputs...>& shape, const auto& work,
                                   claims& claimed) {
    const auto memory = given[field_of<O>{}];
    using T = typename buffer_of<O>::element_type;
    static_assert(
        about<(std::same_as<T, typename O::element_type> || (std::same_as<T, std::byte> && !has_shape<buffer_of<O>>)),
              typename O::field::key>,
        "unjag: wrong type for this buffer: it must be of the output's elements, or of std::byte");
    constexpr std::size_t number = design::template section_of<O>;
    address_range range{memory.data(), shape.bytes(field_of<O>{})};
    if constexpr (has_shape<buffer_of<O>>) {
      UNJAG_TRY(validate_shape(memory.shape(), shape.shape(field_of<O>{})));
    }
    UNJAG_TRY(validate_bytes(memory.size() * sizeof(T), range.bytes));
    UNJAG_TRY(validate_address(memory.data(), alignof(typename O::element_type)));
    if constexpr (gives_strides<buffer_of<O>>) {
      range = memory_of(memory);
      claimed[number] = footprint(memory);
      if (claimed[number].overlaps_itself())
        return fault(errc::bad_destination, "the strides give several elements one address");
      if (!in_strides<O> && !stride_map(memory).dense())
        return fault(errc::bad_destination, "this output needs dense memory, since its write takes a plain pointer");
    } else {
      claimed[number] = claim_of(range);
    }
    for (std::size_t other = 0; other < number; ++other) {
      if (claimed[other].overlaps(claimed[number]))
        return fault(errc::bad_destination, "the buffer overlaps another output's");
    }
    return work.validate_apart(range);
  }
};

template <class Usual = no_constraints, class... Entries, class History, class D, class... Outputs, class... Executor>
UNJAG_INLINE auto collate_into(const buffers<Entries...>& given, History&& history, const prepared<Outputs...>& plan,
                               const D& rows, Executor&... run) {
  static_assert((require_field<typename blueprint<Outputs...>::tensors, field<Entries::field::key::letters>>() && ...));
  return buffer_writer<Usual, buffers<Entries...>, D, Outputs...>::write(given, history, plan, rows, run...);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace detail
}  // namespace unjag
