// A query as a user would type it.
#pragma once

#include <string>

#include "read/core/query.hpp"

namespace shmtrace::test {

struct Selection {
  std::string lcores = {};
  std::string events = {};
  std::string filter = {};
  std::string since = {};
  std::string until = {};
  std::string id = {};
  std::string ends = {};
  std::size_t max_objects = core::kDefaultMaxObjects;

  operator core::Query() const {
    core::Query query{.events = events, .ends = ends, .max_objects = max_objects};
    if (!lcores.empty()) query.lcores = filter::parse_lcore_list(lcores);
    if (!filter.empty()) query.filter.emplace(filter);
    if (!since.empty()) query.since.emplace(since, core::TimeBound::Side::since);
    if (!until.empty()) query.until.emplace(until, core::TimeBound::Side::until);
    if (!id.empty()) query.object = core::ObjectKey::parse(id);
    return query;
  }
};

}  // namespace shmtrace::test
