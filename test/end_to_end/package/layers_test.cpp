// The rules of the architecture hold because the build and the linter refuse what breaks them.
#include <filesystem>

#include "base/strings.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Layers : public Sandbox {
 protected:
  /// Runs the very command that the build has for a folder of lib/, on `code` instead.
  Result compile_in(std::string folder, const std::string& code, const std::string& step) const {
    std::ranges::replace(folder, '/', '_');
    write_file("probe.cpp", code);
    for (const Json& unit : units_) {
      const std::string command = unit["command"];
      if (command.find("/shmtrace_" + folder + ".dir/") != std::string::npos &&
          command.find("++20") != std::string::npos) {
        // Precompiled headers, which come last, would end up in the preprocessor's output.
        const std::size_t end = std::min(command.find(" -o "), command.find(" -Winvalid-pch"));
        return shell("LC_ALL=C " + command.substr(0, end) + " -std=c++20 " + step + " probe.cpp");
      }
    }
    throw std::runtime_error("nothing is compiled for " + folder);
  }

  static std::string a_header_of(const std::string& folder) {
    for (const auto& entry : std::filesystem::directory_iterator(source_path("lib/" + folder))) {
      if (entry.path().extension() == ".hpp")
        return '"' + folder + "/" + entry.path().filename().string() + '"';
    }
    throw std::runtime_error(folder + " has no header");
  }

 private:
  Json units_ = Json::parse(read_file(build_path("compile_commands.json")));
};

TEST_F(Layers, AnIncludeAlongThemCompilesAndOneAgainstThemDoesNot) {
  const Result along = compile_in("model", "#include \"base/error.hpp\"\n", "-fsyntax-only");
  EXPECT_EQ(along.status, 0) << along;

  const Result against =
      compile_in("model", "#include " + a_header_of("read/core") + "\n", "-fsyntax-only");
  EXPECT_NE(against.status, 0);
  EXPECT_THAT(against.err, testing::ContainsRegex("read/core/.*(No such file|file not found)"));
}

TEST_F(Layers, NoFolderSeesALaterOneAndNoReaderSeesTheWriter) {
  std::vector<std::string> folders;
  std::string probe;
  for (const std::string_view name : split(SHMTRACE_LAYERS, ',')) {
    const std::string& folder = folders.emplace_back(name);
    probe += "#if __has_include(" + a_header_of(folder) + ")\n" + folder + "\n#endif\n";
  }
  ASSERT_GT(folders.size(), 20U);
  for (auto folder = folders.begin(); folder != folders.end(); ++folder) {
    std::vector<std::string> allowed(folders.begin(), folder + 1);
    if (!folder->starts_with("writer/"))
      std::erase_if(allowed, [](const std::string& name) { return name.starts_with("writer/"); });
    std::vector<std::string> seen = compile_in(*folder, probe, "-E -P").lines();
    std::erase(seen, "");
    EXPECT_THAT(seen, testing::AllOf(testing::Contains(*folder), testing::IsSubsetOf(allowed)));
  }
}

TEST_F(Layers, TheLinterRefusesWhatTheCompilerCannotSee) {
  SKIP_WITHOUT_COMMAND("python3");
  ASSERT_EQ(shell("mkdir -p apps lib/model lib/formats").status, 0);
  write_file("apps/main.cpp", R"(add("-o,--output");)");
  const auto check = [](const std::string& path, const std::string& code) {
    write_file(path, "\n" + code + "\n");
    Result result = shell(source_path("scripts/check-rules.py") + " .");
    std::filesystem::remove(path);
    return result;
  };
  const std::string branch = "if (process.dialect == Dialect::spdk) return;";
  for (const std::string& code :
       {std::string("#include \"../read/reader.hpp\""), std::string(R"(say("add --output");)"),
        std::string(R"(say(1'000, '"', "name it with -o");)"), branch,
        std::string(R"(return info.format != "recording";)")}) {
    const Result result = check("lib/model/a.cpp", code);
    EXPECT_EQ(result.status, 1) << code;
    EXPECT_THAT(result.out, HasSubstr("lib/model/a.cpp:2: ")) << code;
  }
  EXPECT_EQ(check("lib/formats/a.cpp", branch).status, 0);
  const std::string harmless = R"code(--output; say("`ls -l`, var(--ink)");  // --output)code";
  EXPECT_EQ(check("lib/model/a.cpp", harmless).status, 0);
}

}  // namespace
}  // namespace shmtrace::test
