#include "operations.hpp"

steps pairs_after_others() {
  using namespace op;
  return together(views::after<result_of<take>>(), views::after<result_of<join>>(), views::after<result_of<pack>>(),
                  views::after<result_of<flat_map>>());
}
