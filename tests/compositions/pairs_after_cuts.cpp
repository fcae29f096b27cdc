#include "operations.hpp"

steps pairs_after_cuts() {
  using namespace op;
  return together(views::after<result_of<op::truncate>>(), views::after<result_of<keep_ends>>(),
                  views::after<result_of<windows>>(), views::after<result_of<chunk>>(),
                  each_of<split>::after<result_of<windows>>());
}
