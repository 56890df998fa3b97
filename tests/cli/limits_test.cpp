#include <fmt/format.h>

#include "base/json.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

std::string repeated(const std::string& text, std::size_t count) {
  std::string all = text;
  while (all.size() < text.size() * count) {
    all += all;
  }
  all.resize(text.size() * count);
  return all;
}

// With {0} counting from 1.
std::string numbered(const char* pattern, std::size_t count) {
  std::string all;
  for (std::size_t number = 1; number <= count; ++number) {
    all += fmt::format(fmt::runtime(pattern), number);
  }
  return all;
}

class Limits : public Sandbox {
 protected:
  Limits() {
#ifndef PROGRAMS_HAVE_ASAN  // It reserves terabytes.
    prelude = "ulimit -v 1000000;";
#endif
  }

  void expect_refusal(const std::string& arguments, const std::string& message) {
    const Ending ending = run(arguments);
    EXPECT_EQ(ending.exit_code, 2) << arguments;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }

  void expect_refusal(const std::string& command, const std::string& text,
                      const std::string& message) {
    folder.write("file.json", text);
    expect_refusal(command + " file.json", message);
  }

  void expect_entry_refused(const std::string& keys, const std::string& message) {
    expect_refusal("run --dry-run", R"({"benchmarks": {"benchmark": "h2d", )" + keys + "}}",
                   message);
  }
};

TEST_F(Limits, OfFiles) {
  expect_refusal("show /dev/zero", "limit of 128MiB");
  expect_refusal("import /dev/zero", "limit of 32MiB; cut out the runs");
  expect_refusal("fleet . --hosts /dev/zero", "limit of 16MiB");
  expect_refusal("import", std::string(2'000'001, '\n'), "limit of 2000000 lines");
  expect_refusal("import", repeated("Running device_local_copy.\n", 501), "limit of 500 tests");
  expect_refusal("import", numbered("h{0}: Test NCCL failure\n", 10'001), "limit of 10000 hosts");
}

TEST_F(Limits, OfJson) {
  expect_refusal("show", std::string(100'000, '['), "nest at most 32 deep");
  expect_refusal("show", "{" + numbered("\"{0}\":0,", 1001) + "}", "at most 1000 keys");
  expect_refusal("show", "[" + repeated("{},", 1'000'001) + "]", "at most 1000000 items");
  expect_refusal("show", "[" + repeated("[" + repeated("0,", 4000) + "],", 4000) + "]",
                 "limit of 16000000 values");
}

TEST_F(Limits, OfSpecs) {
  expect_entry_refused(R"("size": {"from": 1, "to": "1TiB", "step": 1})", "limit is 20000");
  expect_entry_refused(R"("size": {"from": 1, "to": "1TiB", "times": 1.0000001})",
                       "limit is 20000");
  expect_entry_refused(fmt::format(R"("numa": [{0}], "offset": [{0}])", numbered("{0},", 20'000)),
                       "limit is 20000");
  expect_entry_refused(R"("size": 18446744073709551617)", "limit is 1PiB");
  expect_entry_refused(R"("size": "16777217TiB")", "limit is 1PiB");
  expect_entry_refused(R"("devices": [)" + numbered("\"cuda:{0}\",", 257) + "]", "256 selectors");
  expect_refusal("--rounds 1001", "from 1 to 1000");
  expect_refusal(numbered("--label {0}=x ", 101), "limit is 100 labels");

  folder.write(
      "wide.json",
      R"({"benchmarks": {"benchmark": "d2d", "size": {"from": 1, "to": 2e4, "step": 1}}})");
  expect_refusal("run " + repeated("wide.json ", 10'000), "limit is 20000");
}

TEST_F(Limits, OfReportsAndLogs) {
  expect_refusal("show",
                 R"({"format": "gpubench-report", "format_version": 1, "complete": true,
                     "host": {}, "results": [], "devices": [)" +
                     numbered(R"({{"id": "cuda:{0}", "kind": "gpu"}},)", 1025) + "]}",
                 "limit is 1024 devices");
  expect_refusal("import",
                 "[CUDA Bandwidth Test] - Starting...\nRunning on...\n Device 0: A\n Range Mode\n" +
                     numbered("bandwidthTest-H2D-Pinned, Bandwidth = 1.0 GB/s, Time = 1.00000 s, "
                              "Size = {0} bytes, NumDevsUsed = 1\n",
                              20'001) +
                     "Result = PASS\n",
                 "limit of 20000 cases");
}

TEST_F(Limits, WhatIsRepeatedCountsOnce) {
  use_fake_gpu();
  folder.write("file.json", repeated("\xEF\xBB\xBF", 1'000'000) + R"({"devices": [)" +
                                repeated("\"cuda\",", 20'000) + R"(], "benchmarks": [)" +
                                repeated(R"({"benchmark": "d2d"},)", 2000) + "]}");
  const Ending ending = run("run --dry-run --format json file.json");
  ASSERT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_EQ(Json::parse(ending.out)["cases"].size(), 1);
}

TEST_F(Limits, ReportsAreReadWhereNoThreadCanStart) {
  const std::string show = "show " SOURCE_DIR "/results/reference --format csv";
  const std::string expected = run(show).out;
#ifndef PROGRAMS_HAVE_ASAN
  // A thread's stack is as large as this limit, and so does not fit.
  prelude = "ulimit -s 8000000; ulimit -v 4000000;";
#endif
  const Ending ending = run(show);
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_EQ(ending.out, expected);
}

}  // namespace
}  // namespace gpubench::test
