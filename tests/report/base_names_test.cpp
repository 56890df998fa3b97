#include "report/base_names.hpp"

#include <gtest/gtest.h>

namespace gpubench::test {
namespace {

TEST(BaseNames, AreAllThatIsLeftOfAPath) {
  for (const auto& [text, expected] :
       {std::pair{"/home/a b/.cache/pocl/k.so: file too short", "k.so: file too short"},
        {R"(dlopen("/opt/secret/lib.so") failed with '/opt/secret/lib.so: no')",
         R"(dlopen("lib.so") failed with 'lib.so: no')"},
        {"cannot write to /home/a b.", "cannot write to ~."},
        {"in /mnt/home/a b/ now", "in ~ now"},
        {"at /data/My Secret Project/x y/lib.so and /usr/lib/z.so", "at lib.so and z.so"},
        {"at /data/Secret, Inc/x/lib.so and /a/secret(2)/b/z.so", "at lib.so and z.so"},
        {"'/a/secret's/[secret]/a=secret/lib.so' (/b/z.so)", "'lib.so' (z.so)"},
        {"PATH=/a/secret/bin:/secret/sbin/", "PATH=bin:sbin"},
        {"-I/secret/include ../secret/k.cl:3:1: error", "include k.cl:3:1: error"},
        {"cret/build/runner and secret/lib.so", "runner and lib.so"},
        {R"(sent "open /scratch/sec...")", R"(sent "open ...")"},
        {"/tmp/dir failed in d2d/api/8B", "dir failed in d2d/api/8B"}}) {
    EXPECT_EQ(with_base_names(text, "/home/a b/"), expected);
  }
}

TEST(BaseNames, LeaveOtherSlashesAlone) {
  for (const char* text :
       {"cuda:0 h2d/pinned/api/8B/wait=each/clock=device: 1.5 GB/s is below 2 GB/s.",
        "Input/output error", "N/A / 3", "round 1/3", "",
        "write the line libnvidia-opencl.so.1 to /etc/OpenCL/vendors/nvidia.icd"}) {
    for (const char* home : {"", "/", "/api"}) {
      EXPECT_EQ(with_base_names(text, home), text) << home;
    }
  }
}

}  // namespace
}  // namespace gpubench::test
