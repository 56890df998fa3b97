// What --output does to a file that is there already, and what must stay out of a report.
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/json.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class OutputFile : public Sandbox {
 protected:
  static constexpr const char* file = "out/r.json";
  static constexpr const char* previous = "out/r.json.previous";
  static constexpr const char* good_run = "--benchmark d2d --size 1 --output out/r.json";
  static constexpr const char* empty_run = "--benchmark d2d --size 2 --output out/r.json";

  void SetUp() override {
    use_fake_gpu(R"({"case": "d2d/api/2B", "reply": "skipped"},
                    {"case": "d2d/api/4B", "do": "hang"})");
  }

  std::string save_good_report() {
    EXPECT_EQ(run(good_run).exit_code, 0);
    return folder.read(file);
  }

  Ending signal_at_last_size(const std::string& sizes, int signal) {
    folder.write("runner.log", "");
    const pid_t process = start("--benchmark d2d --output out/r.json --size " + sizes);
    EXPECT_TRUE(eventually([&] { return contains(runner_log(), "hanging"); }));
    kill(process, signal);
    return finish(process);
  }

  [[nodiscard]] struct stat status_of(const char* name) const {
    struct stat status{};
    EXPECT_EQ(stat(folder.path(name).c_str(), &status), 0) << name;
    return status;
  }

  // From now on gpubench runs in a mount namespace, after these commands. False if that is refused.
  bool mount_first(const std::string& commands) {
    folder.write("mounted", fmt::format(R"({} && exec "{}" "$@")", commands, program));
    folder.write("enter", "#!/bin/sh\nexec unshare --map-root-user --mount sh mounted \"$@\"");
    std::filesystem::permissions(folder.path("enter"), std::filesystem::perms::owner_all);
    program = folder.path("enter");
    return run("--version").exit_code == 0;
  }
};

TEST_F(OutputFile, ThatIsNoReportIsRefusedUnlessItIsEmpty) {
  for (const char* name : {file, previous}) {
    for (const char* text : {R"({"name": "my-app"})", R"({"benchmarks": [{"benchmark": "d2d"}]})",
                             "[]", "notes", "\xFF\xFE\x01"}) {
      folder.write(name, text);
      const Ending ending = run(good_run);
      EXPECT_EQ(ending.exit_code, 2) << text;
      EXPECT_THAT(ending.err, HasSubstr("choose another --output"));
      EXPECT_EQ(folder.read(name), text);
    }
    folder.write(name, "\n");
  }
  EXPECT_THAT(runner_log(), IsEmpty());
  EXPECT_THAT(save_good_report(), HasSubstr("gpubench-report"));
}

TEST_F(OutputFile, KeepsAGoodReportUntilARunCompletesWithFigures) {
  const std::string good = save_good_report();
  for (const Ending& ending :
       {run(empty_run), signal_at_last_size("1,4", SIGINT), run(empty_run)}) {
    EXPECT_NE(ending.exit_code, 0);
    EXPECT_THAT(ending.err, HasSubstr("the earlier report is kept as out/r.json.previous"));
  }
  EXPECT_EQ(folder.read(previous), good);
  EXPECT_EQ(Json::parse(folder.read(file))["results"][0]["status"], "skipped");
  EXPECT_EQ(run("show out/r.json.previous").exit_code, 0);

  EXPECT_THAT(run(good_run).err, Not(HasSubstr("earlier report")));
  EXPECT_THAT(folder.names_in("out"), ElementsAre("r.json"));
}

TEST_F(OutputFile, TellsOfARunThatWasKilledBeforeItsFirstResult) {
  const std::string good = save_good_report();
  EXPECT_EQ(signal_at_last_size("4", SIGKILL).exit_code, -SIGKILL);
  EXPECT_EQ(Json::parse(folder.read(file))["complete"], false);
  EXPECT_EQ(folder.read(previous), good);
}

TEST_F(OutputFile, KeepsItsModeAndOwner) {
  save_good_report();
  const uid_t owner = geteuid() == 0 ? 12345 : geteuid();
  const gid_t group = geteuid() == 0 ? 54321 : getegid();
  ASSERT_EQ(chown(folder.path(file).c_str(), owner, group), 0);
  ASSERT_EQ(chmod(folder.path(file).c_str(), 0640), 0);
  EXPECT_EQ(run(empty_run).exit_code, 3);
  for (const char* name : {file, previous}) {
    EXPECT_EQ(status_of(name).st_mode & ACCESSPERMS, 0640) << name;
    EXPECT_EQ(status_of(name).st_uid, owner) << name;
    EXPECT_EQ(status_of(name).st_gid, group) << name;
  }
}

TEST_F(OutputFile, ThatIsMountedIsWrittenInPlace) {
  folder.write("real.json", save_good_report() + std::string(100'000, ' '));
  if (!mount_first("mount --bind real.json out/r.json")) {
    GTEST_SKIP() << "this process may not make a mount namespace";
  }
  const Ending ending = run(std::string{good_run} + " --label run=second");
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_THAT(folder.read("real.json"),
              testing::AllOf(HasSubstr("second"), testing::EndsWith("}\n")));
  EXPECT_THAT(folder.names_in("out"), ElementsAre("r.json"));
}

TEST_F(OutputFile, InAFolderThatIsReadOnlyIsReplacedOnlyByAGoodReport) {
  const std::string good = save_good_report();
  folder.write("real.json", good);
  if (!mount_first("mount --bind -o ro out out && mount --bind real.json out/r.json")) {
    GTEST_SKIP() << "this process may not make a mount namespace";
  }
  EXPECT_THAT(run(empty_run).err, HasSubstr("the earlier report cannot be kept beside it"));
  EXPECT_EQ(folder.read("real.json"), good);
  EXPECT_EQ(run(std::string{good_run} + " --label run=second").exit_code, 0);
  EXPECT_THAT(folder.read("real.json"), HasSubstr("second"));
}

using PathsInErrors = Sandbox;

TEST_F(PathsInErrors, ReachStderrButOnlyTheirBaseNamesTheReport) {
  // The runner's last words are cut to a length, here in the middle of a path.
  const std::string long_path = "/" + std::string(400, 'x') + "secret/cache is full";
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}], "rules": [
      {"case": "d2d/api/1B", "do": "exit", "text": "/home/my secret/.cache/k.so: too short"},
      {"case": "d2d/api/2B", "do": "exit", "text": ")" +
            long_path + R"("}]},
    "opencl": {"problem": {"cause": "/opt/secret/libicd.so does not load in /home/my secret"}}})");
  prelude += "export HOME='/home/my secret';";
  const Ending ending = run("--benchmark d2d --size 1,2 --format json");
  EXPECT_THAT(ending.err, HasSubstr("/home/my secret/.cache/k.so: too short"));
  EXPECT_THAT(to_text(saved_report()) + ending.out, Not(HasSubstr("secret")));
  EXPECT_THAT(column("reason").at(0), HasSubstr("it last printed: k.so: too short"));
  EXPECT_EQ(saved_report()["backends"][1]["reason"], "libicd.so does not load in ~; mend it");
  for (const std::string format : {"csv", "markdown"}) {
    EXPECT_THAT(run("--benchmark d2d --size 1,2 --format " + format).out,
                testing::AllOf(HasSubstr("too short"), Not(HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace gpubench::test
