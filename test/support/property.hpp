#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace shmtrace::test {

/// Checks a RapidCheck property with a fixed seed, unless $RC_PARAMS chooses another.
template <class Property>
void expect_property(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=100", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace shmtrace::test
