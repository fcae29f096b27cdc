#include "implementations.hpp"

#include <map>

namespace bench {

implementations& built_as(std::string_view build) {
  static std::map<std::string_view, implementations> all;
  return all[build];
}

enrolment::enrolment(std::string_view build, std::initializer_list<implementation> entries) {
  implementations& list = built_as(build);
  list.insert(list.end(), entries);
}

}  // namespace bench
