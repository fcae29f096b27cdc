// `decoder_options::ignore`.
#include "fields.hpp"

int main() {
  const uj::table rows{col::ids = {{-1, 7, -100, 8}}};
  const uj::decoder_options<std::int32_t> options{.start = 0, .value = 1, .ignore = -1};
  const auto batch = uj::collator{uj::decoder_inputs(col::other, col::ids, options)}(rows);
  EXPECT(equals(batch[col::other], {0, 1, 7, -100}));
}
