# A script that writes the definition of this_build() to OUTPUT, unless it would stay the same.
set(commit "")
# Without this test, an archive that was unpacked in another project would get that one's commit.
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git -C "${SOURCE}" describe --always --abbrev=12 --dirty "--exclude=*"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#include "model/version.hpp"

gpubench::BuildInfo gpubench::this_build() {
  return {.commit = "@commit@", .compiler = "@COMPILER@"};
}
]])
