// What people try before they have read the manual.
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

struct vec3 {
  float x, y, z;
};

struct request {
  std::vector<int> ids;
  std::vector<double> levels;
  std::vector<vec3> points;
};

struct without_size {
  using schema = uj::schema<col::ids>;
};

struct without_get : without_size {
  static std::size_t size() { return 0; }
};

struct without_shape {
  using field = uj::field<"ones">;
  using element_type = int;
};

struct without_write : without_shape {
  static constexpr auto shape(const auto& layout) { return layout.per_row(); }
};

[[maybe_unused]] constexpr uj::collator collate{uj::padded(col::ids)};
[[maybe_unused]] constexpr uj::collator copy{collate};

void mistakes([[maybe_unused]] const std::vector<request>& requests, [[maybe_unused]] const uj::table<col::ids>& rows,
              [[maybe_unused]] decltype(collate)::batch_type& batch) {
#if CASE == 1
  // error: name them with borrow
  (void)collate(requests);
#elif CASE == 2
  // error: name them with borrow
  collate.into(batch, requests);
#elif CASE == 3
  // error: index with the field
  batch["input_ids"];
#elif CASE == 4
  // error: (?=.*needs a name of its own)(?=.*"input_ids")
  (void)uj::mask(col::ids);
#elif CASE == 5
  // error: (?=.*doubles would narrow)(?=.*"levels")
  (void)uj::borrow(requests, uj::field<"levels", uj::ragged<float>>{} = &request::levels);
#elif CASE == 6
  // error: (?=.*declare what the struct holds)(?=.*"points")
  (void)uj::borrow(requests, uj::field<"points", uj::ragged<float, 3>>{} = &request::points);
#elif CASE == 7
  // error: a source needs `using schema
  (void)collate.try_collate(without_size{});
#elif CASE == 8
  // error: (?=.*a source needs `get)(?=.*"input_ids")
  (void)collate(without_get{});
#elif CASE == 9
  // error: an output needs `using field
  (void)uj::collator{without_shape{}};
#elif CASE == 10
  // error: (?=.*an output needs `void write)(?=.*"ones")
  (void)uj::collator{without_write{}}(rows);
#elif CASE == 11
  // error: (?=.*takes outputs, not fields)(?=.*"input_ids")
  (void)uj::collator{col::ids};
#endif
}
