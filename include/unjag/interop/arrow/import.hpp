// Tables from an Arrow array, and from each array of a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "../../table/table_builder.hpp"
#include "nullable.hpp"

namespace unjag {

/// How `from_arrow` treats columns that it must copy or convert.
struct from_arrow_options {
  allocator memory{};
  /// If a stream fails, this gets its own message, null-terminated and cut to fit.
  std::span<char> stream_message{};
  /// Converts numbers of a wider type than the field's, such as int64 ids. One that doesn't fit is `errc::narrowing`.
  bool narrow = false;
};

namespace detail::arrow {

inline constexpr char no_such_column[] = "there is no such Arrow column";

/// The child called `name` or, failing that, the one that a path such as `answers.text` leads to.
inline result<slice> find_column(const slice& parent, std::string_view name, bool nullable = false) {
  for (std::size_t cut = name.size(); cut != 0 && cut != name.npos; cut = name.rfind('.', cut - 1)) {
    const std::span children(parent.type->children, static_cast<std::size_t>(parent.type->n_children));
    const auto is_named = [head = std::string_view(name.data(), cut)](const ArrowSchema* child) {
      return child->release != nullptr && child->name != nullptr && child->name == head;
    };
    const auto found = std::find_if(children.begin(), children.end(), is_named);
    if (found == children.end()) continue;
    if (std::any_of(found + 1, children.end(), is_named))
      return fault(errc::wrong_type, "several Arrow columns have this name");
    auto column = parent.child(found - children.begin(), parent.items, nullable && cut == name.size());
    if (!column || cut == name.size()) return column;
    if (column->format.form == form::structs)
      return find_column(*column, {name.data() + cut + 1, name.size() - cut - 1}, nullable);
  }
  return fault(errc::missing_value, no_such_column);
}

/// What a null becomes. The fill that `aligned_with` has by default says nothing about missing values.
template <class F>
std::optional<element_of<F>> declared_fill() {
  constexpr auto fill = F::alignment::fill;
  if constexpr (numeric<element_of<F>> && number<decltype(fill)>) {
    constexpr bool is_default = std::same_as<decltype(fill), const int> && fill == 0;
    if (!is_default && fits<element_of<F>>(fill)) return cast_to<element_of<F>>(fill);
  }
  return {};
}

/// The column of `F`, which is one of `Fields`.
template <class F, class... Fields>
result<stored<typename F::kind>> read_field(const column_reader<element_of<F>>& reader, const slice& all,
                                            [[maybe_unused]] allocator memory) {
  using kind = typename F::kind;
  const auto read = [&](const slice& one) { return reader.template read<kind>(one); };
  if (all.format.form != form::structs) {
    if (sizeof...(Fields) == 1 && !presence_flag<F>) return read(all);
    return fault(errc::wrong_type, "several fields need an Arrow struct");
  }
  if constexpr (presence_flag<F>) {
    static_assert(about<std::same_as<kind, scalar<bool>>, typename F::key>, "unjag: presence_of needs a scalar<bool>");
    const auto own = find_column(all, F::name);
    const bool absent = !own && std::string_view(own.error().reason) == no_such_column;
    const auto stated = absent ? stored<kind>{} : and_then(own, read);
    UNJAG_TRY(stated);
    return and_then(find_column(all, F::alignment::of::text, true),
                    [&](const slice& one) { return read_presence(one, stated->rows.values, memory); });
  } else if constexpr ((flags<Fields, F> || ...)) {
    return and_then(find_column(all, F::name, true), [&](const slice& one) {
      return read_nullable<kind, decltype(flag_of<F, Fields...>())::alignment::missing>(reader, one, memory);
    });
  } else {
    return and_then(find_column(all, F::name), read);
  }
}

/// The rows of `array`, numbered from `first`; or, if it is null, no rows, after a check of the types.
template <class... Fields>
result<table_of<field_list<Fields...>>> read_table(const ArrowSchema* type, handle<ArrowArray>* array,
                                                   std::size_t first, const from_arrow_options& options) {
  const allocator memory = options.memory;
  static_assert(sizeof...(Fields) > 0 && (require_format<Fields>() && ...));
  const auto keeper = array == nullptr ? owner() : owner::of_object(std::move(*array), memory);
  UNJAG_TRY(keeper);
  const ArrowArray* const data = array == nullptr ? nullptr : static_cast<handle<ArrowArray>*>(keeper->data())->get();
  const std::size_t rows =
      data != nullptr && fits<std::size_t>(data->length) ? static_cast<std::size_t>(data->length) : 0;
  const auto whole = slice::open(type, data, {0, rows});

  status outcome;
  const auto read = [&]<class F>(F /*field*/) -> stored<typename F::kind> {
    if (!outcome) return {};
    const column_reader<element_of<F>> reader({*keeper, memory, options.narrow, declared_fill<F>()});
    auto column = and_then(whole, [&](const slice& all) { return read_field<F, Fields...>(reader, all, memory); });
    if (column) return std::move(*column);
    error failure = column.error().at(F::name);
    if (failure.row != error::no_row) failure.row += first;
    outcome = failure;
    return {};
  };
  const by_field<entry<Fields, stored<typename Fields::kind>>...> columns{make_entry<Fields>(read(Fields{}))...};
  UNJAG_TRY(outcome);
  auto made = access::assemble(stored_numbering({first, rows}), {memory},
                               make_entry<Fields>(value_at<typename Fields::key>(columns))...);
  UNJAG_TRY(validate_alignment(made, field_list<Fields...>{}));
  return made;
}

/// A stage of a row stream: each call gives the next chunk that has rows, or nothing at the end. The stream is
/// released at its end or at an error, which is then given again.
template <class... Fields>
class chunk_reader {
 public:
  using chunk = table_of<field_list<Fields...>>;

  chunk_reader(ArrowArrayStream& stream, from_arrow_options options) : stream_(stream), options_(options) {
    state_ = read_type();
  }

  result<std::optional<chunk>> operator()() {
    std::optional<chunk> next;
    while (state_ && stream_ && !next) state_ = advance(next);
    if (state_) return next;
    stream_ = {};
    return state_.error();
  }

 private:
  status read_type() {
    if (!stream_ || stream_->get_schema == nullptr || stream_->get_next == nullptr)
      return fault(errc::missing_value, "the Arrow stream is released or lacks a callback");
    UNJAG_TRY(call(stream_->get_schema, type_));
    UNJAG_TRY(read_table<Fields...>(type_.get(), nullptr, 0, options_));
    return {};
  }

  status advance(std::optional<chunk>& next) {
    handle<ArrowArray> array;
    UNJAG_TRY(call(stream_->get_next, array));
    if (!array) {
      stream_ = {};
      return {};
    }
    auto rows = read_table<Fields...>(type_.get(), &array, rows_read_, options_);
    UNJAG_TRY(rows);
    rows_read_ = saturating_add(rows_read_, rows->size());
    if (rows_read_ > largest_size) return fault(errc::overflow, "the number of rows overflows");
    if (!rows->empty()) next = std::move(*rows);
    return {};
  }

  /// What a failed call leaves in its argument is not ours to release.
  template <class Struct>
  status call(int (*get)(ArrowArrayStream*, Struct*), handle<Struct>& out) {
    Struct given{};
    if (const int code = get(stream_.get(), &given); code != 0) {
      keep_message();
      return fault(errc::source_failed, "the Arrow stream failed with error number %a", 0, code);
    }
    out = handle(given);
    return {};
  }

  void keep_message() {
    const std::span<char> room = options_.stream_message;
    if (room.empty()) return;
    const char* const given = stream_->get_last_error == nullptr ? nullptr : stream_->get_last_error(stream_.get());
    const std::string_view text = given == nullptr ? "" : given;
    *std::copy_n(text.begin(), smaller(text.size(), room.size() - 1), room.begin()) = 0;
  }

  handle<ArrowArrayStream> stream_;
  handle<ArrowSchema> type_;
  from_arrow_options options_;
  std::size_t rows_read_ = 0;
  status state_;
};

}  // namespace detail::arrow
}  // namespace unjag
