#include <csignal>

#include "sandbox.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

class SoakCommand : public Sandbox {};

TEST_F(SoakCommand, BadInputIsRefusedBeforeAnythingIsMeasured) {
  use_fake_gpu();
  folder.write("notes.json", "mine");
  for (const auto& [flags, message] : {std::pair{"--duration 0", "from 1s to 30d"},
                                       {"--duration 31d", "from 1s to 30d"},
                                       {"--duration nan", "from 1s to 30d"},
                                       {"--duration 1:30", "such as 90s, 30m or 8h"},
                                       {"--size 4KiB", "at least 1MiB"},
                                       {"--deadline 5", "unknown flag"},
                                       {"--like nowhere.json", "nowhere.json"},
                                       {"--output notes.json", "notes.json"}}) {
    const Ending ending = run(std::string{"soak "} + flags);
    EXPECT_EQ(ending.exit_code, 2) << flags;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
  EXPECT_THAT(runner_log(), testing::IsEmpty());
  EXPECT_EQ(run("soak --format nagios --duration 0").exit_code, 3);
}

// In real time, on PoCL.
class RealSoak : public Sandbox {
 protected:
  void SetUp() override {
    device = device_of("opencl", "cpu");
    if (device.empty()) {
      ASSERT_FALSE(is_required("opencl:cpu"));
      GTEST_SKIP() << "there is no opencl:cpu here";
    }
  }

  [[nodiscard]] pid_t start_an_hour() const {
    const pid_t process =
        start("soak --size 4MiB --duration 1h --output s.json --device " + device);
    const auto has_a_timeline = [&] {
      return std::filesystem::exists(folder.path() / "s.json") &&
             !Json::parse(folder.read("s.json")).at("timeline").empty();
    };
    // The opening check takes long on a crowded CPU.
    EXPECT_TRUE(eventually(has_a_timeline) || eventually(has_a_timeline) ||
                eventually(has_a_timeline));
    return process;
  }

  std::string device;
};

TEST_F(RealSoak, OneThatIsKilledLeavesItsTimelineWhichCannotPass) {
  const pid_t process = start_an_hour();
  kill(process, SIGKILL);
  std::ignore = finish(process);
  EXPECT_EQ(Json::parse(folder.read("s.json")).at("complete"), false);
  const Ending judged = run("check s.json");
  EXPECT_EQ(judged.exit_code, 3);
  EXPECT_THAT(judged.out, HasSubstr(" of 1h"));
  EXPECT_THAT(run("show s.json").out, HasSubstr("Memory (GB/s)"));
}

TEST_F(RealSoak, OneThatIsInterruptedGivesItsVerdictSoFar) {
  const pid_t process = start_an_hour();
  kill(process, SIGTERM);
  const Ending ending = finish(process);
  EXPECT_EQ(ending.exit_code, 128 + SIGTERM);
  EXPECT_THAT(ending.out, HasSubstr("not_judged: the run did not finish"));
  EXPECT_THAT(folder.read("s.json"), HasSubstr("interrupted by signal 15"));
}

}  // namespace
}  // namespace gpubench::test
