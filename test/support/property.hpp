#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <string>

namespace shmtrace::test {

/// Checks a RapidCheck property with a fixed seed, unless $RC_PARAMS chooses another.
template <class Property>
void expect_property(Property property, int cases = 100) {
  setenv("RC_PARAMS", ("seed=1 max_success=" + std::to_string(cases)).c_str(), 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace shmtrace::test
