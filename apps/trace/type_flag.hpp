// --type, for the commands that can keep to some types of object.
#pragma once

#include "base/strings.hpp"
#include "common/flags.hpp"

namespace shmtrace::app {

inline void declare_types(Flags& flags, std::vector<std::string>& types, std::string help) {
  flags.add(
      {Flag::Kind::repeated, "--type", "TYPE", std::move(help), [&types](const std::string& list) {
         for (const std::string_view type : split(list, ',')) types.emplace_back(trim(type));
       }});
}

}  // namespace shmtrace::app
