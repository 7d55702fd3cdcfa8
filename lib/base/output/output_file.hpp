// The one way in which a command writes a file. It has a folder of its own so that applications,
// which link the rest of base/, do not carry it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/file.hpp"

namespace shmtrace {

/// From now on this process replaces that open file under none of its names. Any thread may call.
void protect_input(int fd);
/// For an input that is read no more, and whose inode a new file may get.
void release_input(std::uint64_t inode);

enum class Appears {
  whole,    ///< Once it is complete, or never. What had its name is kept as PATH.old.
  at_once,  ///< The same, but while it is still empty: for a file that must outlive its writer.
  over,     ///< Once it is complete, and nothing is kept: for a file that is renewed all the time.
  beside,   ///< Once it is complete, as "NAME_2.EXT" and so on if its name is taken.
};

/// Has `fill` write the file `path`, and returns the name that it got. The file takes the mode of
/// the one that it replaces, and never replaces an input. "-" is standard output; that, a pipe and
/// a device are written in place. Throws Error, or what `fill` throws.
std::string write_output(const std::string& path, const std::function<void(File)>& fill,
                         Appears appears = Appears::whole);

/// Throws what write_output() is likely to, and changes nothing.
void require_writable(const std::string& path);

/// Whether write_output() would write into what is there, and so replace nothing.
[[nodiscard]] bool is_written_in_place(const std::string& path);
/// Whether it would write into what this descriptor is open on.
[[nodiscard]] bool is_written_to(const std::string& path, int fd);

}  // namespace shmtrace
